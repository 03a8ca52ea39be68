// Package scheduler holds the rules of jobs and people, the clock that starts runs, and the life of a run.
//
// Every front end calls the same Service with the caller's identity. What the scheduler has to say, it
// writes to the outbox as a Notice, in the transaction that makes it true.
package scheduler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"errand/configs"
	"errand/scheduler/fetch"
	"errand/storage"
)

// Options are what a Service is made of.
type Options struct {
	Store    *storage.Store
	Settings *configs.Live
	Rooms    Rooms
	Runner   Runner
	Bridges  Bridges
	Fetcher  func() *fetch.Client
	Logger   *slog.Logger
}

// Service is the one way to read or change jobs and people.
type Service struct {
	Options
	poked   chan struct{}
	upSince time.Time
	probe   probeState
}

// New makes a service. It starts no work by itself: see HandleRuns and KeepTime.
func New(options Options) *Service {
	return &Service{Options: options, poked: make(chan struct{}, 1), upSince: options.Store.Now()}
}

// Rooms asks the platforms about shared places. Its errors for people are Refusals.
type Rooms interface {
	// Find checks that the bot can post at an address, and returns the room under its one spelling.
	Find(ctx context.Context, address string) (storage.Room, error)
	// CanMake refuses an account whose platform does not let bots open rooms.
	CanMake(account string) error
	// Make opens a room for a job, with the account's user in it.
	Make(ctx context.Context, name, account string) (storage.Room, error)
}

// Bridges runs checks on people's own machines.
type Bridges interface {
	Check(ctx context.Context, bridge, check string) (output string, err error)
}

// Caller is who asks for something. It comes from a platform or a session, never from a model.
type Caller struct {
	Person  storage.Person
	Account string // the one they are using
	// Place is where they asked, and so where receipts go. It is nil for forms and the API, which show results themselves.
	Place *Place
	// Tainted says that a tool has read outside content in this turn, so every change needs a press.
	Tainted bool
	// Guessing says that a model may have picked the wrong job, so a change to it needs a press.
	Guessing bool
	// Key, if set, makes the change happen once however often it is asked for.
	Key string
}

// Place is a chat, or a thread in one.
type Place struct {
	Chat, Thread string
	Topic        string // Thread, if it is a lasting topic rather than the replies to one message
	Shared       bool
	Conversation string
	// OnlyFor and Ticket keep answers in a shared place for one user's eyes.
	OnlyFor, Ticket string
}

// Admin reports whether the caller has an admin's rights.
func (c Caller) Admin() bool { return c.Person.Role.AtLeast(storage.Admin) }

func (c Caller) name() string { return cmp.Or(c.Person.Name, c.Account) }

// InRoom reports whether others can read the answer.
func (c Caller) InRoom() bool { return c.Place != nil && c.Place.Shared && c.Place.OnlyFor == "" }

// Refusal is an error meant for the person who asked. Nothing was changed.
type Refusal struct {
	Field  string // the job's field that is wrong, by its public name, if it is one
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// Refuse makes a Refusal, whose reason is formatted as by fmt.
func Refuse(field, format string, args ...any) error {
	return &Refusal{Field: field, Reason: fmt.Sprintf(format, args...)}
}

// The refusals that callers tell apart.
var (
	ErrNoSuchJob  = &Refusal{Field: "id", Reason: "There is no such job."}
	ErrAdminsOnly = &Refusal{Reason: "Only an admin can do that."}
	ErrNeedsZone  = &Refusal{Field: "timezone", Reason: "I do not know your time zone yet, and this schedule needs one."}
	ErrConflict   = &Refusal{Reason: "This job was changed meanwhile. Look at it again, then repeat your change."}
)

// step is the part of a change that runs in its transaction. It returns the receipt.
type step func(tx *storage.Tx) (Notice, error)

// commit makes a change that needs no preparation.
func (s *Service) commit(ctx context.Context, caller Caller, change step) (Notice, error) {
	return s.prepareAndCommit(ctx, caller, func() (step, error) { return change, nil })
}

// prepareAndCommit makes a change once for the caller's key. Slow checks belong in prepare, which
// runs outside the transaction. The change and its receipt are stored together.
func (s *Service) prepareAndCommit(ctx context.Context, caller Caller, prepare func() (step, error)) (receipt Notice, err error) {
	if caller.Key != "" {
		if effect, err := s.Store.Read(ctx).Effect(caller.Key); err == nil {
			return DecodeNotice(effect.Result)
		} else if !errors.Is(err, storage.ErrNotFound) {
			return receipt, err
		}
	}
	change, err := prepare()
	if err != nil {
		return receipt, err
	}
	defer s.poke()
	err = s.Store.Write(ctx, func(tx *storage.Tx) error {
		if err := stillHasRole(tx, caller); err != nil {
			return err
		}
		if receipt, err = change(tx); err != nil {
			return err
		}
		if err := answer(tx, caller, receipt); err != nil || caller.Key == "" {
			return err
		}
		return tx.AddEffect(storage.Effect{Key: caller.Key, Result: receipt.encode()})
	})
	return receipt, err
}

// stillHasRole also locks the caller's row, so that two of their changes cannot both pass a limit.
func stillHasRole(tx *storage.Tx, caller Caller) error {
	person, err := tx.LockPerson(caller.Person.ID)
	if err != nil && !errors.Is(err, storage.ErrNotFound) {
		return err
	}
	if person.ID == 0 || !person.Role.AtLeast(caller.Person.Role) {
		return Refuse("", "You no longer have the right to do that.")
	}
	return nil
}

// mustJSON encodes this package's own types, none of which can fail to encode.
func mustJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
