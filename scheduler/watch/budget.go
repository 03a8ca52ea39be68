package watch

import (
	"context"
	"io"
	"runtime/metrics"
	"time"

	"errand/scheduler/fetch"
)

// What making sense of one source may cost. A few bytes of HTML can ask for far more. Go
// counts memory only for the whole process, so that bound is generous.
const (
	maxWork       = 5 * time.Second
	maxHeapGrowth = 512 << 20
	heapPoll      = time.Millisecond
)

// budget is a context, for one goroutine, that ends when its work has taken too much time or memory.
// It measures whenever it is asked, since a watching goroutine falls behind a value that doubles.
type budget struct {
	context.Context
	cancel    context.CancelFunc
	heapLimit uint64
	polled    time.Time
}

func withinBudget(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, maxWork)
	return &budget{ctx, cancel, heapSize() + maxHeapGrowth, time.Now()}, cancel
}

func (b *budget) Done() <-chan struct{} {
	b.poll()
	return b.Context.Done()
}

func (b *budget) Err() error {
	b.poll()
	return b.Context.Err()
}

func (b *budget) poll() {
	if time.Since(b.polled) < heapPoll {
		return
	}
	if b.polled = time.Now(); heapSize() > b.heapLimit {
		b.cancel()
	}
}

func heapSize() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func overBudget(what string, memory int) error {
	return fetch.Errorf("%s was stopped before it finished; the limits are %s and %d MB of memory", what, maxWork, memory>>20)
}

// stoppable ends a parser, which takes no context, by failing its next read.
type stoppable struct {
	ctx context.Context
	io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.Reader.Read(p[:min(len(p), 1024)])
}
