package chat

import (
	"context"
	"time"
)

// Host is the bot as one adapter sees it.
type Host interface {
	// Accept stores events durably. The adapter acknowledges them only after a nil error.
	// An event whose key is already stored is dropped.
	Accept(ctx context.Context, events ...Event) error
	// OpenForm describes the form behind a button's action. With no form to show, refusal says why.
	OpenForm(ctx context.Context, user, action string) (form Form, refusal string, err error)
	// SubmitForm saves a submission, or says what is wrong with it.
	SubmitForm(ctx context.Context, submission Submission) (InputErrors, error)
}

// Platform is what every front end offers the bot. Failed calls return a *Failure.
type Platform interface {
	// Name is the prefix of the platform's accounts and rooms, such as "telegram".
	Name() string
	// Listen hands events to host until ctx ends. It outlasts outages, and returns an error
	// only for what waiting cannot mend, such as a revoked token.
	Listen(ctx context.Context, host Host) error
	// Draw renders a card as one or more messages. The same card always gives the same parts.
	Draw(card Card) []Part
	// Spell returns a command as people type it here: "/jobs" or "/errand jobs".
	Spell(command string) string
	// Room checks that the bot can post in a room, given by id or by a public name.
	// A Gone failure's reason says how to invite the bot.
	Room(ctx context.Context, room string) (Room, error)
}

// Room is a group or channel.
type Room struct{ ID, Name string }

// Part sends one message, after waiting for its turn under the platform's rate limits. It does not retry.
type Part func(ctx context.Context, to Destination) (Sent, error)

// Urgency orders the messages that wait on a platform's overall rate limit; the lowest goes first.
type Urgency int

// The urgencies.
const (
	Answering Urgency = iota
	Reminding
	Reporting
)

// Destination is where a part goes.
type Destination struct {
	Place
	Urgency Urgency
	// OnlyFor, with the Ticket of an Unseen event, shows the message to that user alone.
	OnlyFor string
	Ticket  string
}

// Sent is a message that the platform took.
type Sent struct {
	Message string // its id; empty if it has none
	Thread  string // the thread in which it really landed
}

// Typist shows that the bot is working. One call lasts about five seconds.
type Typist interface {
	Typing(ctx context.Context, in Place) error
}

// PressAnswerer ends a button's spinner, with a short text for the person who pressed it.
type PressAnswerer interface {
	AnswerPress(ctx context.Context, press Event, text string) error
}

// Reviser redraws one of the bot's messages as a card's last part.
type Reviser interface {
	Revise(ctx context.Context, in Place, message string, card Card) error
}

// TopicMaker gives a job a topic of its own. It returns an empty id where the chat allows no topics.
type TopicMaker interface {
	MakeTopic(ctx context.Context, chat, name string) (thread string, err error)
	RenameTopic(ctx context.Context, topic Place, name string) error
}

// Threader is a platform on which any message can start a thread.
type Threader interface {
	ThreadUnder(sent Sent) (thread string)
}

// RoomMaker gives a job a private channel of its own, with user in it.
type RoomMaker interface {
	MakeRoom(ctx context.Context, name, user string) (Room, error)
}

// HomeKeeper shows a person their own page of cards.
type HomeKeeper interface {
	ShowHome(ctx context.Context, user string, cards []Card) error
}

// Directory is a platform that knows who belongs to the team.
type Directory interface {
	Profile(ctx context.Context, user string) (Profile, error)
}

// Profile is what a Directory knows of a user.
type Profile struct {
	Name        string
	Timezone    string // IANA; may be empty
	Member      bool   // a full member: not a guest, a bot or someone from outside
	Deactivated bool
}

// FailureKind says what the bot should do about a failed call.
type FailureKind int

// The kinds of failure.
const (
	Unavailable FailureKind = iota // nothing was sent; try again later
	Uncertain                      // the answer was lost, so the message may have arrived
	Gone                           // the bot cannot post in this chat
	ThreadGone                     // the chat is there, but the thread is deleted or closed
	Moved                          // the chat has the id MovedTo
	Rejected                       // the platform will never take this message
)

// Failure is a platform's error, sorted. It holds no secret.
type Failure struct {
	Kind       FailureKind
	Reason     string        // in words that a person can act on
	RetryAfter time.Duration // what the platform asked for, if anything
	MovedTo    string
}

func (f *Failure) Error() string { return f.Reason }

// MayPass reports whether the same request is worth another try.
func (f *Failure) MayPass() bool { return f.Kind == Unavailable || f.Kind == Uncertain }
