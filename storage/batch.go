package storage

import (
	"context"
	"slices"
	"sync"

	"errand/storage/queue"
)

// largestBatch bounds the items of one shared transaction.
const largestBatch = 64

// Batch makes the changes that goroutines ask for at the same time in one transaction. It is for changes
// that would otherwise queue for the lock of one row. A lone change is made at once.
type Batch[T any] struct {
	Commit func(context.Context, func(*Tx) error) error // Store.Write or Store.Advance
	Change func(*Tx, []T) error

	mu    sync.Mutex
	queue []*batched[T] // the first is at work
}

type batched[T any] struct {
	item  T
	woken chan struct{}
	ended bool // it was in another's transaction
	err   error
}

// Write commits one item. If the shared transaction fails, each item is tried by itself.
func (b *Batch[T]) Write(ctx context.Context, item T) error {
	own := &batched[T]{item: item, woken: make(chan struct{})}
	b.mu.Lock()
	b.queue = append(b.queue, own)
	first := len(b.queue) == 1
	b.mu.Unlock()
	if !first {
		<-own.woken
	}
	if !own.ended && b.lead(ctx) == 1 || own.err == nil {
		return own.err
	}
	return b.Commit(ctx, func(tx *Tx) error { return b.Change(tx, []T{item}) })
}

// lead writes the items at the head of the queue, hands on the lead, and returns how many there were.
func (b *Batch[T]) lead(ctx context.Context) int {
	b.mu.Lock()
	members := slices.Clone(b.queue[:min(len(b.queue), largestBatch)])
	b.mu.Unlock()
	items := make([]T, len(members))
	for i, member := range members {
		items[i] = member.item
	}
	err := queue.Guarded(func() error { return b.Commit(ctx, func(tx *Tx) error { return b.Change(tx, items) }) })

	b.mu.Lock()
	defer b.mu.Unlock()
	for i, member := range members {
		if member.ended, member.err = true, err; i > 0 {
			close(member.woken)
		}
	}
	if b.queue = slices.Delete(b.queue, 0, len(members)); len(b.queue) > 0 {
		close(b.queue[0].woken)
	}
	return len(members)
}
