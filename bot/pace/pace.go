// Package pace makes messages wait their turn under a chat platform's rate limits.
package pace

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"errand/bot/chat"
	"errand/storage/queue"
)

const (
	// longestHold is the longest hold that Wait sits out. A longer one would tie up a sender.
	longestHold = 5 * time.Second
	// fewChats is how many chats are remembered before idle ones are looked for.
	fewChats = 256
)

// Limit lets Burst messages pass at once, and PerSecond after that. The zero Limit is no limit.
type Limit struct {
	PerSecond float64
	Burst     int
}

func (l Limit) limiter() *rate.Limiter {
	if l.PerSecond <= 0 {
		return rate.NewLimiter(rate.Inf, 0)
	}
	return rate.NewLimiter(rate.Limit(l.PerSecond), max(l.Burst, 1))
}

// Pacer applies a limit to each chat and one to all of them together.
// It is safe for concurrent use, and runs nothing while no message waits.
type Pacer struct {
	overall line
	limitOf func(chatID string) Limit
	shared  shared

	mu      sync.Mutex
	chats   map[string]*allowance
	sweepAt int // the number of chats at which the idle ones are next forgotten
}

type allowance struct {
	limiter   *rate.Limiter
	heldUntil time.Time
}

// New makes a pacer. perChat gives a chat's limit, which may depend on the kind of chat.
func New(overall Limit, perChat func(chatID string) Limit) *Pacer {
	return &Pacer{
		overall: line{limit: overall, limiter: overall.limiter()},
		limitOf: perChat,
		chats:   map[string]*allowance{},
		sweepAt: fewChats,
	}
}

// Wait returns nil when one message may go to the chat. If ctx ends first, or the chat is held
// for more than a few seconds, it returns a *chat.Failure of kind Unavailable.
func (p *Pacer) Wait(ctx context.Context, chatID string, urgency chat.Urgency) error {
	// A hold can begin or grow during any sleep.
	for reserved := false; ; {
		delay := p.heldFor(chatID)
		if delay > longestHold {
			return &chat.Failure{Kind: chat.Unavailable, Reason: "the platform asked for a pause in this chat", RetryAfter: delay}
		}
		if delay <= 0 {
			if reserved {
				break
			}
			delay, reserved = p.reserve(ctx, chatID), true
		}
		if !queue.Sleep(ctx, delay) {
			return interrupted()
		}
	}
	if !p.overall.wait(ctx, urgency) {
		return interrupted()
	}
	return nil
}

// Hold keeps a chat's messages back for d, as a 429 asks. It never shortens a hold.
func (p *Pacer) Hold(chatID string, d time.Duration) {
	p.holdHere(chatID, d)
	p.shared.hold(chatID, d)
}

func (p *Pacer) holdHere(chatID string, d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if a, until := p.allowance(chatID), time.Now().Add(d); until.After(a.heldUntil) {
		a.heldUntil = until
	}
}

func (p *Pacer) heldFor(chatID string) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Until(p.allowance(chatID).heldUntil)
}

func (p *Pacer) reserve(ctx context.Context, chatID string) time.Duration {
	wait, held := p.shared.reserve(ctx, chatID, p.limitOf(chatID))
	if held > 0 {
		p.holdHere(chatID, held)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(wait, p.allowance(chatID).limiter.Reserve().Delay())
}

// allowance finds or makes a chat's record. The caller holds mu.
func (p *Pacer) allowance(chatID string) *allowance {
	if a, known := p.chats[chatID]; known {
		return a
	}
	if len(p.chats) >= p.sweepAt {
		now := time.Now()
		maps.DeleteFunc(p.chats, func(_ string, a *allowance) bool { return a.idle(now) })
		p.sweepAt = max(fewChats, 2*len(p.chats))
	}
	a := &allowance{limiter: p.limitOf(chatID).limiter()}
	p.chats[chatID] = a
	return a
}

// idle reports whether a new record would behave the same.
func (a *allowance) idle(now time.Time) bool {
	return now.After(a.heldUntil) && a.limiter.TokensAt(now) >= float64(a.limiter.Burst())
}

func interrupted() error {
	return &chat.Failure{Kind: chat.Unavailable, Reason: "stopped while waiting for a turn to send"}
}
