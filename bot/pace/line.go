package pace

import (
	"context"
	"slices"
	"sort"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"errand/bot/chat"
)

// line hands a limiter's tokens to the most urgent waiter, and among equals to the earliest.
type line struct {
	limit   Limit
	limiter *rate.Limiter
	shared  shared

	mu      sync.Mutex
	waiting []*waiter // in the order in which they will go
	armed   bool      // admit will be called
}

type waiter struct {
	urgency chat.Urgency
	turn    chan struct{}
}

// wait reports false if ctx ended before the caller's turn.
func (q *line) wait(ctx context.Context, urgency chat.Urgency) bool {
	w := q.join(urgency)
	if w == nil {
		return true
	}
	select {
	case <-w.turn:
		return true
	case <-ctx.Done():
		q.mu.Lock()
		defer q.mu.Unlock()
		q.waiting = slices.DeleteFunc(q.waiting, func(other *waiter) bool { return other == w })
		return false
	}
}

// join returns nil if there is no need to wait.
func (q *line) join(urgency chat.Urgency) *waiter {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.armed && !q.shared.active() && q.limiter.Allow() {
		return nil
	}
	w := &waiter{urgency: urgency, turn: make(chan struct{})}
	place := sort.Search(len(q.waiting), func(i int) bool { return q.waiting[i].urgency > urgency })
	q.waiting = slices.Insert(q.waiting, place, w)
	if !q.armed {
		q.arm()
	}
	return w
}

// arm reserves the next token. Who gets it is decided only when it is due, and a node has one
// reservation at a time, so an answer never waits behind another node's backlog of reports.
func (q *line) arm() {
	q.armed = true
	here := q.limiter.Reserve()
	go func() {
		wait, _ := q.shared.reserve(context.Background(), "", q.limit)
		time.AfterFunc(max(wait, here.Delay()), q.admit)
	}()
}

func (q *line) admit() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.armed = false
	if len(q.waiting) > 0 {
		close(q.waiting[0].turn)
		q.waiting = q.waiting[1:]
	}
	if len(q.waiting) > 0 {
		q.arm()
	}
}
