package queue

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
)

// restAfter is how long River's workers outlast a backlog. That lets River clear its finished jobs away.
const restAfter = 2 * time.Minute

// workers is the state of River's workers, which run only around a backlog. They wake twenty times
// a second, which is most of what an idle service would cost, and a small one never needs them.
type workers struct {
	mu      sync.Mutex // orders their start against Stop
	running bool

	busy     sync.RWMutex // each job in hand holds it for reading
	neededAt atomic.Int64 // in Unix milliseconds
}

// tendWorkers starts the workers if a lane waits for one, and stops them once none has for a while.
func (q *Queue) tendWorkers(ctx context.Context, needed bool) error {
	w := &q.workers
	w.mu.Lock()
	defer w.mu.Unlock()
	if needed {
		w.neededAt.Store(q.Now().UnixMilli())
	}
	switch {
	case q.stopping.Load():
	case needed && !w.running:
		client, err := q.client()
		if err == nil {
			err = client.Start(context.WithoutCancel(ctx))
		}
		w.running = err == nil
		return err
	case w.running && q.Now().Sub(time.UnixMilli(w.neededAt.Load())) > restAfter && w.busy.TryLock():
		defer w.busy.Unlock()
		client, _ := q.client() // it has started
		w.running = false
		return client.Stop(context.WithoutCancel(ctx))
	}
	return nil
}

func (q *Queue) stopWorkers(ctx context.Context) error {
	q.workers.mu.Lock()
	defer q.workers.mu.Unlock()
	if !q.workers.running {
		return nil
	}
	client, _ := q.client() // it has started
	return client.StopAndCancel(ctx)
}

// work never fails a job: a lane that it leaves behind at a stop is found by the node's rescue.
func (q *Queue) work(ctx context.Context, job *river.Job[drainJob]) error {
	if !q.workers.busy.TryRLock() {
		return river.JobSnooze(0) // the workers are going to rest, and its lane will start them again
	}
	defer q.workers.busy.RUnlock()
	if lane := job.Args.Lane; q.kinds[lane.Kind].slots.Acquire(ctx, 1) == nil {
		if held := q.newLease(lane); held != nil {
			q.drain(held)
		}
	}
	q.workers.neededAt.Store(q.Now().UnixMilli())
	return nil
}
