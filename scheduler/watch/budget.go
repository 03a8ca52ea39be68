package watch

import (
	"context"
	"io"
	"runtime/metrics"
	"time"

	"errand/scheduler/fetch"
)

// What making sense of one source may cost. A few bytes of HTML or jq can ask for far more.
const (
	maxWork       = 5 * time.Second
	maxHeapGrowth = 512 << 20
	heapPoll      = 20 * time.Millisecond
)

// withinBudget returns a context that ends when the work has taken too much time or memory. Go
// counts memory only for the whole process, so that bound is generous.
func withinBudget(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, maxWork)
	watcher := time.AfterFunc(heapPoll, func() {
		defer cancel()
		ticker := time.NewTicker(heapPoll)
		defer ticker.Stop()
		for limit := heapSize() + maxHeapGrowth; ctx.Err() == nil && heapSize() < limit; {
			<-ticker.C
		}
	})
	return ctx, func() {
		watcher.Stop()
		cancel()
	}
}

func heapSize() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func overBudget(what string) error {
	return fetch.Errorf("%s was stopped before it finished; the limits are %s and %d MB of memory", what, maxWork, maxHeapGrowth>>20)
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
