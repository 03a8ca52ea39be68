package queue_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/storage"
	"errand/storage/queue"
	"errand/storage/storagetest"
)

const (
	kind     = storage.TurnLane
	patience = 30 * time.Second
)

// member is one process with the database open.
type member struct {
	*storage.Store
	t    *testing.T
	stop func() // interrupts the lanes in hand
}

func open(t *testing.T, options storage.Options) *member {
	return &member{Store: storagetest.Open(t, options), t: t}
}

// serve drains up to size lanes at once, until the test ends.
func (m *member) serve(size int, handler queue.Handler) *member {
	m.Queue.Handle(kind, size, handler)
	require.NoError(m.t, m.Queue.Start(m.t.Context()))
	m.stop = sync.OnceFunc(func() {
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		assert.NoError(m.t, m.Queue.Stop(ctx))
	})
	m.t.Cleanup(m.stop)
	return m
}

func (m *member) wake(keys ...string) {
	require.NoError(m.t, m.Write(m.t.Context(), func(tx *storage.Tx) error {
		for _, key := range keys {
			tx.Wake(kind, key)
		}
		return nil
	}))
}

func (m *member) awaitIdle() {
	m.t.Helper()
	require.Eventually(m.t, func() bool {
		idle, err := m.Queue.Idle(m.t.Context())
		return idle && err == nil
	}, patience, 2*time.Millisecond)
}

func (m *member) execute(statement string) {
	_, err := m.Queue.DB.ExecContext(m.t.Context(), statement)
	require.NoError(m.t, err)
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		require.FailNow(t, "nothing came")
	}
	return value
}

// noting is a handler that passes on its work, and then holds the lane until release closes.
func noting(seen chan<- queue.Work, release <-chan struct{}) queue.Handler {
	return func(ctx context.Context, work queue.Work) (time.Time, error) {
		seen <- work
		select {
		case <-release:
		case <-ctx.Done():
		}
		return time.Time{}, ctx.Err()
	}
}

func closed() <-chan struct{} {
	gate := make(chan struct{})
	close(gate)
	return gate
}

// withClock stops the clock, and returns the function that moves it.
func withClock(options *storage.Options) (advance func(time.Duration)) {
	var now atomic.Int64
	now.Store(time.Date(2027, 3, 1, 8, 0, 0, 0, time.UTC).UnixMilli())
	options.Now = func() time.Time { return time.UnixMilli(now.Load()) }
	return func(d time.Duration) { now.Add(d.Milliseconds()) }
}

func TestEachLaneIsDrainedInOrderByOneWorkerAtATime(t *testing.T) {
	t.Parallel()
	const lanes, turns = 12, 15
	options := storagetest.Options(t)
	nodes := []*member{open(t, options)}
	if options.DatabaseURL != "" {
		nodes = append(nodes, open(t, options))
	}
	var inHand, done sync.Map
	for _, node := range nodes {
		node.serve(3, func(ctx context.Context, work queue.Work) (time.Time, error) {
			_, taken := inHand.LoadOrStore(work.Key, true)
			assert.False(t, taken, "lane %s is drained twice at once", work.Key)
			defer inHand.Delete(work.Key)
			// One turn a call, and no call unless it was woken or asked for one, shows up a lost wake.
			turn, err := node.Read(ctx).NextTurn(work.Key)
			if errors.Is(err, storage.ErrNotFound) {
				return time.Time{}, nil
			}
			order, _ := done.LoadOrStore(work.Key, "")
			done.Store(work.Key, order.(string)+turn.Text)
			turn.Done = true
			return time.Time{}, errors.Join(err, node.Write(ctx, func(tx *storage.Tx) error { tx.Wake(kind, work.Key); return tx.SaveTurn(&turn) }))
		})
	}

	var writers sync.WaitGroup
	for lane := range lanes {
		writers.Go(func() {
			for i := range turns {
				assert.NoError(t, nodes[i%len(nodes)].Write(t.Context(), func(tx *storage.Tx) error {
					return tx.AddTurn(&storage.Turn{Key: fmt.Sprint(lane, "/", i), Lane: fmt.Sprint(lane), Text: string(rune('a' + i))})
				}))
			}
		})
	}
	writers.Wait()
	nodes[0].awaitIdle()
	for lane := range lanes {
		order, _ := done.Load(fmt.Sprint(lane))
		assert.Equal(t, "abcdefghijklmno", order)
	}
}

func TestWakeDuringADrainIsNotLost(t *testing.T) {
	t.Parallel()
	seen, release := make(chan queue.Work, 10), make(chan struct{})
	node := open(t, storagetest.Options(t)).serve(4, noting(seen, release))
	node.wake("a")
	receive(t, seen)

	node.wake("a")
	node.wake("a")
	close(release)
	node.awaitIdle()
	assert.Len(t, seen, 1)
}

func TestLanesBeyondTheCapacityWaitInRiver(t *testing.T) {
	t.Parallel()
	seen, release := make(chan queue.Work, 10), make(chan struct{})
	node := open(t, storagetest.Options(t))
	other := make(chan queue.Work, 1)
	node.Queue.Handle(storage.AnswerLane, 1, noting(other, closed()))
	node.serve(2, noting(seen, release)).wake("a", "b", "c", "d", "e")
	receive(t, seen)
	receive(t, seen)

	require.NoError(t, node.Write(t.Context(), func(tx *storage.Tx) error { tx.Wake(storage.AnswerLane, "a"); return nil }))
	receive(t, other)
	assert.Empty(t, seen, "a third lane was begun")
	var queued int
	require.NoError(t, node.Queue.Reader.QueryRowContext(t.Context(), "SELECT count(*) FROM river_job").Scan(&queued))
	assert.Equal(t, 3, queued)

	close(release)
	node.awaitIdle()
	assert.Len(t, seen, 3)
}

// Workers that run keep a row as River's leader, and give it up as they stop.
func TestWorkersRestAfterABacklogAndReturnForTheNext(t *testing.T) {
	t.Parallel()
	options := storagetest.Options(t)
	advance := withClock(&options)
	seen, release := make(chan queue.Work, 10), make(chan struct{})
	node := open(t, options).serve(1, noting(seen, release))
	workersRun := func() (run bool) {
		assert.NoError(t, node.Queue.Reader.QueryRowContext(t.Context(), "SELECT count(*) > 0 FROM river_leader").Scan(&run))
		return run
	}
	for range 2 {
		node.wake("a", "b", "c")
		require.Eventually(t, workersRun, patience, 2*time.Millisecond)
		for range 3 {
			receive(t, seen)
			advance(time.Hour) // however long it takes, work in hand is not cut short
			release <- struct{}{}
		}
		node.awaitIdle()
		require.Eventually(t, func() bool { advance(time.Minute); return !workersRun() }, patience, 10*time.Millisecond)
	}
	assert.Empty(t, seen)
}

// River polls at most once a second, so without its listener these rounds would outlast the test's patience.
func TestRiverHearsOfThisProcessesOwnJobs(t *testing.T) {
	t.Parallel()
	seen, release := make(chan queue.Work), make(chan struct{})
	node := open(t, storagetest.Options(t)).serve(1, noting(seen, release))
	finished := make(chan struct{})
	go func() {
		for range 2 * 60 {
			<-seen
			release <- struct{}{}
		}
		close(finished)
	}()
	deadline := time.After(patience)
	for round := range 60 {
		node.wake(fmt.Sprint(round, "a"), fmt.Sprint(round, "b"))
		node.awaitIdle()
		select {
		case <-deadline:
			require.FailNow(t, "River waited for its polls")
		default:
		}
	}
	receive(t, finished)
}

func TestWakeOfARolledBackTransactionIsNothing(t *testing.T) {
	t.Parallel()
	seen := make(chan queue.Work, 10)
	node := open(t, storagetest.Options(t)).serve(1, noting(seen, closed()))
	require.Error(t, node.Write(t.Context(), func(tx *storage.Tx) error { tx.Wake(kind, "a"); return errors.New("no") }))

	node.wake("b")
	node.awaitIdle()
	assert.Equal(t, "b", receive(t, seen).Key)
	assert.Empty(t, seen)
}

func TestSleepingLaneWakesAtItsEarliestTime(t *testing.T) {
	t.Parallel()
	options, seen := storagetest.Options(t), make(chan queue.Work, 10)
	advance := withClock(&options)
	node := open(t, options).serve(1, noting(seen, closed()))
	for _, delay := range []time.Duration{time.Hour, time.Minute, 2 * time.Hour} {
		require.NoError(t, node.Write(t.Context(), func(tx *storage.Tx) error { tx.WakeAt(kind, "a", tx.Now.Add(delay)); return nil }))
	}

	advance(59 * time.Second)
	require.NoError(t, node.Queue.WakeSleepers(t.Context()))
	node.awaitIdle()
	assert.Empty(t, seen)
	advance(time.Second)
	receive(t, seen)
}

func TestHandlerThatFailsOrPanicsIsCalledAgainAfterAPause(t *testing.T) {
	t.Parallel()
	options := storagetest.Options(t)
	advance := withClock(&options)
	var calls atomic.Int32
	node := open(t, options).serve(1, func(context.Context, queue.Work) (time.Time, error) {
		switch calls.Add(1) {
		case 1:
			return time.Time{}, errors.New("a fault on purpose")
		case 2:
			panic("a panic on purpose")
		}
		return time.Time{}, nil
	})
	node.wake("a")

	for _, want := range []int32{1, 2, 3, 3} {
		require.NoError(t, node.Queue.WakeSleepers(t.Context()))
		node.awaitIdle()
		assert.Equal(t, want, calls.Load())
		advance(time.Minute)
	}
}
