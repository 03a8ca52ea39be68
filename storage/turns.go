package storage

import (
	"slices"
	"time"

	"errand/storage/queue"
)

// TurnLane answers the events of one person in one place, in order.
const TurnLane queue.Kind = "turn"

// Turn is an event from a platform and, if it was talk, that piece of its conversation.
type Turn struct {
	ID    int64
	Key   string // the platform's own identity for the event
	Lane  string
	Event string // as JSON; dropped when the turn is done
	Done  bool

	PersonID     int64
	Conversation string // a place's address or "job:" and an id; empty unless it is part of one
	Text         string // what the person wrote
	Steps        string // the messages to and from the model, as JSON
	InputTokens  int
	OutputTokens int

	CreatedAt time.Time
}

// AddTurn stores an event and wakes its lane, unless its key is known.
func (tx *Tx) AddTurn(turn *Turn) error {
	added, err := tx.insertNew(turn)
	if added {
		tx.Wake(TurnLane, turn.Lane)
	}
	return err
}

// NextTurn returns the oldest turn of a lane that is not done.
func (tx *Tx) NextTurn(lane string) (Turn, error) {
	return one[Turn](tx.db.Where("lane = ? AND NOT done", lane).Order("id"))
}

// SaveTurn stores a turn's progress.
func (tx *Tx) SaveTurn(turn *Turn) error {
	if turn.Done {
		turn.Event = ""
	}
	storable(&turn.Text)
	return tx.db.Select("event", "done", "person_id", "conversation", "text", "steps", "input_tokens", "output_tokens").Updates(turn).Error
}

// LatestTurns returns the end of a person's conversation, oldest first.
func (tx *Tx) LatestTurns(personID int64, conversation string, limit int) ([]Turn, error) {
	turns, err := all[Turn](tx.db.Select("id", "text", "steps", "created_at").
		Where("person_id = ? AND conversation = ? AND done AND steps <> ''", personID, conversation).Order("id DESC").Limit(limit))
	slices.Reverse(turns)
	return turns, err
}

// Conversations returns a person's conversations, the most recent first.
func (tx *Tx) Conversations(personID int64, limit int) ([]string, error) {
	return all[string](tx.db.Model(&Turn{}).Select("conversation").Where("person_id = ? AND conversation <> ''", personID).
		Group("conversation").Order("max(id) DESC").Limit(limit))
}

// Effect is the result of a change that must happen once, however often it is asked for.
type Effect struct {
	Key       string `gorm:"primaryKey"`
	Result    string
	CreatedAt time.Time
}

// Effect returns the result of the change that was made under key.
func (tx *Tx) Effect(key string) (Effect, error) { return one[Effect](tx.db.Where("key = ?", key)) }

// AddEffect records a change. It fails if the key is taken.
func (tx *Tx) AddEffect(effect Effect) error { return tx.db.Create(&effect).Error }
