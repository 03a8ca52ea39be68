package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"errand/storage/sqlitepool"
)

// lease is a node's hold on a lane, with a slot of the lane's kind.
type lease struct {
	Work
	node      *node
	hold      string
	version   int64
	confirmed bool // the lane's row is known to carry hold
	mended    bool // the handler has dealt with any rescue
}

type leaseKey struct{}

// pauseAfterError keeps a lane whose handler fails from spinning.
const pauseAfterError = 2 * time.Second

// reserve returns a lease if this node is serving and has a slot free right now.
func (q *Queue) reserve(lane Lane) *lease {
	if kind := q.kinds[lane.Kind]; kind == nil || !kind.slots.TryAcquire(1) {
		return nil
	}
	return q.newLease(lane)
}

// newLease takes over an acquired slot. It returns nil if the node is not serving.
func (q *Queue) newLease(lane Lane) *lease {
	q.mu.Lock()
	defer q.mu.Unlock()
	self := q.serving()
	if self == nil {
		q.kinds[lane.Kind].slots.Release(1)
		return nil
	}
	q.draining.Add(1)
	return &lease{Lane: lane, node: self, hold: newID()}
}

func (q *Queue) free(held *lease) {
	q.kinds[held.Kind].slots.Release(1)
	q.draining.Done()
}

// drain calls the handler until nothing has woken the lane since it last began.
// If the node stops or dies first, the lane stays in its name until it is rescued.
func (q *Queue) drain(held *lease) {
	defer q.free(held)
	ctx := held.node.ctx
	for {
		if !held.confirmed && Insist(ctx, q.Logger, func() error { return q.claim(ctx, held) }) != nil {
			return
		}
		again, err := q.handle(context.WithValue(ctx, leaseKey{}, held), held.Work)
		if ctx.Err() != nil || errors.Is(err, ErrLost) {
			return
		}
		if errors.Is(err, errStopping) {
			again = q.Now()
		} else if err != nil {
			q.Logger.Error("work failed and will be tried again", "kind", held.Kind, "key", held.Key, "error", err)
			again = q.Now().Add(pauseAfterError)
		}
		held.mended, held.Rescued = err == nil, held.Rescued && err != nil
		var released bool
		if Insist(ctx, q.Logger, func() (err error) { released, err = q.release(ctx, held, again); return err }) != nil || released {
			return
		}
		held.confirmed = false
	}
}

// errStopping makes a handler give its lane back, for another node or the next start.
var errStopping = errors.New("this node is stopping")

// Proceed comes before a step that cannot be undone, and after reading what to do. A handler returns
// its error: the lane was taken away while this node was frozen, or the node is stopping.
func (q *Queue) Proceed(ctx context.Context) error {
	held, inLane := ctx.Value(leaseKey{}).(*lease)
	if q.stopping.Load() {
		return errStopping
	} else if !inLane || !q.Postgres {
		return nil
	}
	err := q.DB.QueryRowContext(ctx, `SELECT 1 FROM lanes WHERE kind = $1 AND key = $2 AND hold = $3`, held.Kind, held.Key, held.hold).Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		return ErrLost
	}
	return err
}

// Linger pauses the handler that ctx belongs to, and reports whether it may then go on.
// Outside a lane, where someone waits for an answer, it reports false at once.
func Linger(ctx context.Context, pause time.Duration) bool {
	held, inLane := ctx.Value(leaseKey{}).(*lease)
	return inLane && Sleep(ctx, pause) && held.node.ctx.Err() == nil
}

func (q *Queue) handle(ctx context.Context, work Work) (again time.Time, err error) {
	err = Guarded(func() (err error) { again, err = q.kinds[work.Kind].handle(ctx, work); return err })
	return again, err
}

// Guarded makes a panic an error, with its stack, so that it fails one piece of work and not the process.
func Guarded(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return do()
}

// drainInDoubt is drain after a commit that reported an error, and may yet have happened or be about to.
// Waking the lane again waits for that commit's locks, where a claim would not see its row.
func (q *Queue) drainInDoubt(held *lease) {
	ctx := held.node.ctx
	_ = Insist(ctx, q.Logger, func() error { // it fails only once the node has ended
		_, err := wakeNow(ctx, q.DB, held.Lane, held)
		return err
	})
	q.drain(held)
}

// claim takes a lane that waits for a worker, or reads the newest version of one already held.
func (q *Queue) claim(ctx context.Context, held *lease) error {
	err := q.DB.QueryRowContext(ctx, `
		UPDATE lanes SET node = $1, hold = $2, rescued = rescued AND NOT (hold = $2 AND $5)
		WHERE kind = $3 AND key = $4 AND (hold = $2 OR node = '' AND wake_at IS NULL)
		RETURNING version, rescued`,
		held.node.id, held.hold, held.Kind, held.Key, held.mended).Scan(&held.version, &held.Rescued)
	if errors.Is(err, sql.ErrNoRows) {
		return ErrLost
	}
	return err
}

// release lets go of a lane, unless it was woken or taken away meanwhile.
func (q *Queue) release(ctx context.Context, held *lease, again time.Time) (bool, error) {
	const unchanged = ` WHERE kind = $1 AND key = $2 AND hold = $3 AND version = $4`
	ctx = sqlitepool.Unsynced(ctx) // if this is lost, the lane is rescued
	if again.IsZero() {
		return touched(q.DB.ExecContext(ctx, `DELETE FROM lanes`+unchanged, held.Kind, held.Key, held.hold, held.version))
	}
	return touched(q.DB.ExecContext(ctx, `UPDATE lanes SET node = '', hold = '', wake_at = $5, rescued = $6`+unchanged,
		held.Kind, held.Key, held.hold, held.version, again.UnixMilli(), held.Rescued))
}

// fence locks the lane's row for the rest of tx, or fails if a rescue has taken the lane away.
func (l *lease) fence(ctx context.Context, tx *sql.Tx) error {
	held, err := touched(tx.ExecContext(ctx, `UPDATE lanes SET hold = hold WHERE kind = $1 AND key = $2 AND hold = $3`, l.Kind, l.Key, l.hold))
	if err == nil && !held {
		return ErrLost
	}
	return err
}

func touched(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}
