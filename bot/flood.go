package bot

import (
	"errors"
	"fmt"
	"time"

	"errand/bot/chat"
	"errand/storage"
)

// floodPeriod is the time in which a person may start Limits.Turns turns.
const floodPeriod = time.Minute

// arrival is an event on its way into the database.
type arrival struct {
	in     incoming
	turn   storage.Turn
	person storage.Person // zero if the bot has not met them
	tally  string         // what it counts toward; empty if it is news of a room or a profile
}

// flooding finds whose limit an event counts toward, and reports whether they are past it and know.
// It only reads, so that a flood costs no writes.
func (h host) flooding(tx *storage.Tx, a *arrival) (_ bool, err error) {
	switch a.in.Kind {
	case chat.RoomJoined, chat.RoomLeft, chat.RoomMoved, chat.ProfileChanged:
		return false, nil
	}
	switch a.person, err = tx.PersonWith(a.in.account()); {
	case err == nil:
		a.tally = fmt.Sprint("turns of ", a.person.ID)
	case !errors.Is(err, storage.ErrNotFound):
		return false, err
	case a.in.User == "":
		a.tally = "turns in " + a.in.chat()
	default:
		a.tally = "turns of " + a.in.account()
	}
	count, err := tx.Tally(a.tally)
	return count > h.Settings.Get().Limits.Turns, err
}

// admit stores an event if it is new and within the limit. The first one past the limit is refused
// in words, ahead of the turns that wait. A stranger has their one answer already.
func (h host) admit(tx *storage.Tx, a arrival) error {
	if a.tally == "" {
		return tx.AddTurn(&a.turn)
	}
	if known, err := tx.HasTurn(a.turn.Key); err != nil || known {
		return err
	}
	limit := h.Settings.Get().Limits.Turns
	switch count, err := tx.AddToTally(a.tally, floodPeriod); {
	case err != nil:
		return err
	case count <= limit:
		return errors.Join(h.introduce(tx, a), tx.AddTurn(&a.turn))
	case count > limit+1 || !a.person.Role.AtLeast(storage.Member):
		return nil
	}
	t := turn{in: a.in, platform: h.platform}
	text := fmt.Sprintf("That is more than the limit of %d messages a minute, so I did not take your last one. "+
		"Wait a minute, then send it again with any that followed it.", limit)
	return tx.Send(t.callerFor(a.person).Route(outgoing(chat.Text(text), storage.CardForm)))
}
