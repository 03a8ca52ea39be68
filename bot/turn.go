package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"errand/agent/models"
	"errand/bot/chat"
	"errand/scheduler"
	"errand/storage"
	"errand/storage/queue"
)

const (
	// mostStumbles is how often a turn is tried before its person is told that it failed.
	mostStumbles = 5
	// platformPause is how long a turn waits when its platform cannot say who wrote it.
	platformPause = 5 * time.Second
)

// turn is one event being answered. What it queues is stored with the mark that it is done, and what
// it changes before that is keyed by its id, so a turn that is cut short can simply run again.
type turn struct {
	*Bot
	row      storage.Turn
	in       incoming
	platform chat.Platform
	caller   scheduler.Caller
	tab      models.Tab // settled once the answer is on its way
	atEnd    []func(*storage.Tx) error
}

var errPlatformAway = errors.New("the platform is not answering")

func (b *Bot) answerTurns(ctx context.Context, work queue.Work) (time.Time, error) {
	for {
		row, err := b.Store.Read(ctx).NextTurn(work.Key)
		if errors.Is(err, storage.ErrNotFound) {
			return time.Time{}, nil
		}
		if err == nil {
			err = b.answer(ctx, row)
		}
		if errors.Is(err, errPlatformAway) {
			return b.Store.Now().Add(platformPause), nil
		} else if err != nil {
			return time.Time{}, err
		}
	}
}

func (b *Bot) answer(ctx context.Context, row storage.Turn) error {
	t := &turn{Bot: b, row: row}
	defer t.tab.Settle()
	if err := json.Unmarshal([]byte(row.Event), &t.in); err != nil {
		return err
	}
	if t.platform = b.Platforms.Named(t.in.Platform); t.platform == nil {
		return errPlatformAway
	}
	t.caller = t.callerFor(storage.Person{})

	err := queue.Guarded(func() error { return t.take(ctx) })
	if err == nil {
		err = t.Store.Dispatch(ctx, t.finish)
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, errPlatformAway) && b.givesUp(row.ID) {
		b.Logger.Error("a message could not be answered", "turn", row.ID, "error", err)
		t.atEnd = nil
		t.say("Something went wrong on my side, and I could not finish that. Only what you got a receipt for was saved.")
		err = t.Store.Dispatch(ctx, t.finish)
	}
	if err == nil {
		b.stumbles.Delete(row.ID)
	}
	return err
}

func (b *Bot) givesUp(turnID int64) bool {
	before, _ := b.stumbles.LoadOrStore(turnID, 0)
	b.stumbles.Store(turnID, before.(int)+1)
	return before.(int)+1 >= mostStumbles
}

func (t *turn) take(ctx context.Context) error {
	if t.followRoom() {
		return nil
	}
	if t.in.User == "" {
		if !t.in.Overheard {
			t.refuse(ctx, "I cannot tell who you are while you write anonymously or as a channel.")
		}
		return nil
	}
	person, err := t.meet(ctx, t.platform, t.in.User, t.in.UserName)
	if err != nil {
		return err
	}
	t.caller, t.row.PersonID = t.callerFor(person), person.ID
	switch {
	case t.in.Kind == chat.ProfileChanged:
	case !person.Role.AtLeast(storage.Member):
		err = t.turnAway(ctx)
	default:
		err = t.serveMember(ctx)
	}
	if refusal, ok := errors.AsType[*scheduler.Refusal](err); ok {
		t.refuse(ctx, t.explain(refusal))
		return nil
	}
	return err
}

func (t *turn) serveMember(ctx context.Context) error {
	if t.in.Shared && t.in.RoomName != "" {
		t.rememberRoom()
	} else if !t.in.Shared && t.in.Kind != chat.HomeOpened {
		t.atEnd = append(t.atEnd, func(tx *storage.Tx) error { return tx.Redeliver(t.caller.Account) })
	}
	switch t.in.Kind {
	case chat.Said:
		return t.hear(ctx)
	case chat.Commanded:
		return t.command(ctx)
	case chat.Pressed:
		return t.press(ctx)
	case chat.HomeOpened:
		return t.showHome(ctx)
	}
	if !t.in.Overheard {
		t.say("I can take text, voice notes, photos and files. Tell me what you would like me to do.")
	}
	return nil
}

// followRoom deals with the events that are about a room and not from a person.
func (t *turn) followRoom() bool {
	switch t.in.Kind {
	case chat.RoomJoined:
		t.rememberRoom()
	case chat.RoomLeft:
		t.atEnd = append(t.atEnd, func(tx *storage.Tx) error { return scheduler.LeaveRoom(tx, t.in.chat()) })
	case chat.RoomMoved:
		t.atEnd = append(t.atEnd, func(tx *storage.Tx) error {
			return tx.MoveRoom(t.in.chat(), scheduler.Address(t.in.Platform, t.in.MovedTo))
		})
	default:
		return false
	}
	return true
}

func (t *turn) rememberRoom() {
	if t.in.RoomName != "" {
		t.atEnd = append(t.atEnd, func(tx *storage.Tx) error { return tx.SaveRoom(storage.Room{ID: t.in.chat(), Name: t.in.RoomName}) })
	}
}

func (t *turn) callerFor(person storage.Person) scheduler.Caller {
	in := t.in
	place := &scheduler.Place{Chat: in.chat(), Thread: in.Place.Thread, Shared: in.Shared, Conversation: scheduler.ConversationIn(in.chat(), in.Place.Thread)}
	place.Conversation = cmp.Or(in.Conversation, place.Conversation)
	if _, lasting := t.platform.(chat.TopicMaker); lasting {
		place.Topic = place.Thread
	}
	if in.Unseen && in.Shared {
		// The answer is private and may show private things, so the talk is no part of the room's.
		place.OnlyFor, place.Ticket, place.Conversation = in.User, in.Ticket, in.account()
	}
	return scheduler.Caller{Person: person, Account: in.account(), Place: place, Key: fmt.Sprint("turn ", t.row.ID)}
}

func (t *turn) finish(tx *storage.Tx) error {
	for _, step := range t.atEnd {
		if err := step(tx); err != nil {
			return err
		}
	}
	done := t.row
	done.Done = true
	return tx.SaveTurn(&done)
}

// say answers in plain text, where the person asked.
func (t *turn) say(text string) { t.show(chat.Text(text)) }

// show answers with a card, where the person asked.
func (t *turn) show(card chat.Card) {
	t.atEnd = append(t.atEnd, func(tx *storage.Tx) error { return tx.Send(t.caller.Route(outgoing(card, storage.CardForm))) })
}

// showPrivately answers with a card that a room must not read.
func (t *turn) showPrivately(card chat.Card) {
	if !t.caller.InRoom() {
		t.show(card)
		return
	}
	t.atEnd = append(t.atEnd, func(tx *storage.Tx) error { return t.caller.SendPrivately(tx, outgoing(card, storage.CardForm)) })
}

// showSecret makes a secret in the turn's last transaction, and sends it where only the person can read it.
func (t *turn) showSecret(card func(*storage.Tx) (chat.Card, error)) {
	t.atEnd = append(t.atEnd, func(tx *storage.Tx) error {
		secret, err := card(tx)
		if err != nil {
			return err
		}
		return t.caller.SendPrivately(tx, outgoing(secret, storage.SecretForm))
	})
}

// refuse gives a short no: on the button that was pressed, or as a message.
func (t *turn) refuse(ctx context.Context, reason string) {
	if t.in.Kind != chat.Pressed || !t.answerPress(ctx, reason) {
		t.say(reason)
	}
}

// explain adds to a refusal the command that mends it.
func (t *turn) explain(refusal *scheduler.Refusal) string {
	switch refusal {
	case scheduler.ErrNeedsZone:
		return fmt.Sprintf("%s Set it with %s Europe/Prague (or your own), then ask again.", refusal.Reason, t.platform.Spell("timezone"))
	case scheduler.ErrNoSuchJob:
		return fmt.Sprintf("%s %s lists yours.", refusal.Reason, t.platform.Spell("jobs"))
	}
	return refusal.Reason
}

func outgoing(card chat.Card, form storage.Form) storage.Outgoing {
	body, _ := json.Marshal(card) // a card is only strings
	return storage.Outgoing{Form: form, Body: string(body)}
}
