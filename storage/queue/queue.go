// Package queue dispatches work by lanes. A lane, such as one chat's outgoing messages, is drained
// by one goroutine of one node at a time. The work itself waits in the caller's own tables; a lane's
// row only says that there is some, and who has it.
//
// A node with a free slot takes a lane in the transaction that wakes it. Otherwise River hands the
// lane to the next free worker of any node.
package queue

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"golang.org/x/sync/semaphore"
)

// Kind is a class of lanes with a handler and a capacity of its own, so that none starves another.
type Kind string

// Lane is a line of work that is done in order.
type Lane struct {
	Kind Kind   `json:"kind"`
	Key  string `json:"key"`
}

// Work is a lane as its handler gets it.
type Work struct {
	Lane
	// Rescued says that a node died while it held the lane, perhaps in the middle of something.
	Rescued bool
}

// Handler does all that is ready in a lane, and says when to come back; the zero time means never.
// After an error, a panic or a crash it is called again, so it must be safe to repeat.
type Handler func(ctx context.Context, work Work) (again time.Time, err error)

// Options connect a queue to its database.
type Options struct {
	DB, Reader *sql.DB
	// Pulse has connections that no transaction ties up, for heartbeats.
	Pulse *sql.DB
	// Process is the application name of this process's sessions on PostgreSQL.
	Process  string
	Postgres bool
	Now      func() time.Time
	Logger   *slog.Logger
}

// Queue wakes lanes and, once started, drains them.
type Queue struct {
	Options
	driver  *localDriver
	kinds   map[Kind]*capacity
	client  func() (*river.Client[*sql.Tx], error)
	workers workers

	node     atomic.Pointer[node] // nil until Start
	life     context.Context      // of all this process's nodes
	crowded  atomic.Bool
	stopping atomic.Bool
	bereaved chan struct{} // a node was buried

	interrupt, endUpkeep, endBeats context.CancelFunc
	routines                       sync.WaitGroup

	mu       sync.Mutex // orders new drains against Stop
	draining sync.WaitGroup
}

type capacity struct {
	handle Handler
	size   int
	slots  *semaphore.Weighted
}

// New makes a queue that can wake lanes for a serving process to drain.
func New(options Options) *Queue {
	q := &Queue{Options: options, driver: newLocalDriver(options), kinds: map[Kind]*capacity{}, bereaved: make(chan struct{}, 1)}
	q.client = sync.OnceValues(q.newClient)
	return q
}

// Handle has up to size lanes of a kind drained at once. Call it before any lane is woken.
func (q *Queue) Handle(kind Kind, size int, handler Handler) {
	q.kinds[kind] = &capacity{handle: handler, size: size, slots: semaphore.NewWeighted(int64(size))}
}

// Start makes this process a node that drains lanes, until Stop.
func (q *Queue) Start(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	// On SQLite the caller holds the file's lock, so every other node is dead.
	if _, err := q.DB.ExecContext(ctx, `DELETE FROM nodes WHERE $1 OR seen_at = 0`, !q.Postgres); err != nil {
		return err
	}
	q.life, q.interrupt = context.WithCancel(ctx)
	if err := q.join(ctx); err != nil {
		return err
	}
	upkeepCtx, endUpkeep := context.WithCancel(ctx)
	beatCtx, endBeats := context.WithCancel(ctx)
	q.endUpkeep, q.endBeats = endUpkeep, endBeats
	if q.Postgres {
		if err := q.beat(ctx); err != nil {
			return err
		}
		q.routines.Go(func() { q.keepBeating(beatCtx) })
	}
	// Interrupted work gets its slots before River fills them from a backlog.
	if err := q.rescue(ctx); err != nil {
		return err
	}
	q.routines.Go(func() { q.upkeep(upkeepCtx) })
	return q.serveWaiting(ctx)
}

// Stop takes no more lanes, lets those in hand finish until ctx ends, and leaves the rest to other nodes.
func (q *Queue) Stop(ctx context.Context) error {
	q.mu.Lock()
	stopped := q.stopping.Swap(true)
	q.mu.Unlock()
	if stopped || q.node.Load() == nil {
		return nil
	}
	q.endUpkeep()
	defer context.AfterFunc(ctx, q.interrupt)()

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	err := q.stopWorkers(ctx)
	q.draining.Wait()
	q.interrupt()
	q.endBeats() // only now, or the others would take the work in hand for a dead node's
	q.routines.Wait()
	return errors.Join(err, q.leave(ctx))
}

// Idle reports whether every lane is either gone or asleep until a later time.
func (q *Queue) Idle(ctx context.Context) (bool, error) {
	var idle bool
	err := q.Reader.QueryRowContext(ctx, `SELECT NOT EXISTS (SELECT 1 FROM lanes WHERE wake_at IS NULL OR wake_at <= $1)`, q.Now().UnixMilli()).Scan(&idle)
	return idle, err
}

// Insist calls try until it succeeds, the lane is lost, or ctx ends.
func Insist(ctx context.Context, log *slog.Logger, try func() error) error {
	trouble := troubleLog{Logger: log, message: "the database refused a write; trying again"}
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := try()
		if err == nil || errors.Is(err, ErrLost) || ctx.Err() != nil {
			return err
		}
		trouble.note(ctx, err)
		if !Sleep(ctx, pause) {
			return err
		}
	}
}

// troubleLog warns of each error once, however long it lasts.
type troubleLog struct {
	*slog.Logger
	message, last string
}

func (l *troubleLog) note(ctx context.Context, err error) {
	if err == nil {
		l.last = ""
	} else if ctx.Err() == nil && err.Error() != l.last {
		l.last = err.Error()
		l.Warn(l.message, "error", err)
	}
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

func newID() string { return rand.Text()[:16] }

// UntilPoll is how long to wait for the next of polls that come at an interval. Those that use it wake
// together, since waking is most of what an idle process costs, and never on a whole second, when jobs fall due.
func UntilPoll(interval time.Duration) time.Duration {
	const offset = 250 * time.Millisecond
	return interval - time.Duration(time.Now().Add(-offset).UnixNano())%interval
}
