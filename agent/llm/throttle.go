package llm

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// successesPerSlot is how many successes win back one slot.
const successesPerSlot = 4

// throttle admits requests in order of arrival, up to a limit that follows what the provider can take.
type throttle struct {
	ceiling int

	mu       sync.Mutex
	limit    float64
	active   int
	halvings int
	waiting  []chan int // each receives the count of halvings as it is admitted
}

func newThrottle(ceiling int) *throttle {
	return &throttle{ceiling: ceiling, limit: float64(ceiling)}
}

// acquire waits for a slot, and says if none was free. The caller gives it back by calling release with the request's outcome.
func (t *throttle) acquire(ctx context.Context) (release func(error), queued bool, err error) {
	admitted := make(chan int, 1)
	t.mu.Lock()
	t.waiting = append(t.waiting, admitted)
	t.admit()
	queued = len(admitted) == 0
	t.mu.Unlock()

	select {
	case halvings := <-admitted:
		return func(outcome error) { t.release(halvings, outcome) }, queued, nil
	case <-ctx.Done():
		t.withdraw(admitted)
		return nil, queued, ctx.Err()
	}
}

func (t *throttle) withdraw(admitted chan int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := slices.Index(t.waiting, admitted); i >= 0 {
		t.waiting = slices.Delete(t.waiting, i, i+1)
		return
	}
	t.active--
	t.admit()
}

func (t *throttle) release(halvings int, outcome error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch failure, _ := errors.AsType[*Error](outcome); {
	case halvings != t.halvings: // it began under an earlier limit, so one burst of refusals halves once
	case outcome == nil:
		t.limit = min(t.limit+1.0/successesPerSlot, float64(t.ceiling))
	case failure != nil && failure.overloaded:
		t.limit = max(t.limit/2, 1)
		t.halvings++
	}
	t.active--
	t.admit()
}

// admit needs t.mu held.
func (t *throttle) admit() {
	for len(t.waiting) > 0 && t.active < int(t.limit) {
		t.waiting[0] <- t.halvings
		t.waiting = t.waiting[1:]
		t.active++
	}
}
