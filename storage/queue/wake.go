package queue

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"
)

// ErrLost means that the lane was given to another node, so this one must write nothing more for it.
var ErrLost = errors.New("another node took over this work")

// Wake asks for a lane to be drained, at once if At is zero.
type Wake struct {
	Lane
	At time.Time
}

// Commit commits tx together with its wakes, and starts the lanes that this node could take.
// If ctx belongs to a lane, it commits only while that lane is still held.
//
// Lane rows are locked here, last and in order, which keeps transactions from deadlocking on them.
// underLocks runs once they are.
func (q *Queue) Commit(ctx context.Context, tx *sql.Tx, wakes []Wake, underLocks ...func() error) error {
	slices.SortFunc(wakes, func(a, b Wake) int { return cmp.Or(compareLanes(a.Lane, b.Lane), a.At.Compare(b.At)) })
	wakes = slices.CompactFunc(wakes, func(a, b Wake) bool { return a.Lane == b.Lane })

	taken, waiting, err := q.record(ctx, tx, wakes)
	for i := 0; err == nil && i < len(underLocks); i++ {
		err = underLocks[i]()
	}
	if err == nil {
		err = q.enqueue(ctx, tx, waiting, usualPriority)
	}
	if err != nil {
		for _, held := range taken {
			q.free(held)
		}
		return err
	}
	// A commit that reports an error may have happened all the same, so the lanes start either way.
	err = tx.Commit()
	for _, held := range taken {
		if held.confirmed = err == nil; held.confirmed {
			go q.drain(held)
		} else {
			go q.drainInDoubt(held)
		}
	}
	q.driver.announce(waiting)
	return err
}

func compareLanes(a, b Lane) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Key, b.Key))
}

// record writes the wakes, and sorts their lanes into those taken here and those that need a worker.
func (q *Queue) record(ctx context.Context, tx *sql.Tx, wakes []Wake) (taken []*lease, waiting []Lane, err error) {
	own, unfenced := ctx.Value(leaseKey{}).(*lease)
	for _, wake := range wakes {
		if unfenced && compareLanes(own.Lane, wake.Lane) <= 0 {
			if unfenced, err = false, own.fence(ctx, tx); err != nil {
				return taken, nil, err
			}
		}
		if !wake.At.IsZero() {
			if err := wakeLater(ctx, tx, wake); err != nil {
				return taken, nil, err
			}
			continue
		}
		offer := q.reserve(wake.Lane)
		holder, err := wakeNow(ctx, tx, wake.Lane, offer)
		switch {
		case errors.Is(err, sql.ErrNoRows):
			continue // it has its place in River's queue
		case offer != nil && holder == offer.hold:
			taken = append(taken, offer)
		case offer != nil:
			q.free(offer)
		case holder == "":
			waiting = append(waiting, wake.Lane)
		}
		if err != nil {
			return taken, nil, err
		}
	}
	if unfenced {
		err = own.fence(ctx, tx)
	}
	return taken, waiting, err
}

// querier is a transaction or a pool.
type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// wakeNow gives the lane to offer unless it is held, and returns whose hold it has then.
// A holder sees the new version when it tries to let go, and looks again. With no offer, a lane that
// already waits for a worker is only locked, and the error is sql.ErrNoRows.
func wakeNow(ctx context.Context, tx querier, lane Lane, offer *lease) (hold string, err error) {
	if offer == nil {
		offer = &lease{node: &node{}}
	}
	err = tx.QueryRowContext(ctx, `
		INSERT INTO lanes (kind, key, node, hold, version, rescued) VALUES ($1, $2, $3, $4, 1, FALSE)
		ON CONFLICT (kind, key) DO UPDATE SET version = lanes.version + 1, wake_at = NULL,
			node = CASE WHEN lanes.node = '' THEN excluded.node ELSE lanes.node END,
			hold = CASE WHEN lanes.node = '' THEN excluded.hold ELSE lanes.hold END
		WHERE lanes.node <> '' OR lanes.wake_at IS NOT NULL OR excluded.node <> ''
		RETURNING hold, version, rescued`,
		lane.Kind, lane.Key, offer.node.id, offer.hold).Scan(&hold, &offer.version, &offer.Rescued)
	return hold, err
}

// wakeLater never delays a lane: one that is held, queued or due sooner stays so.
func wakeLater(ctx context.Context, tx *sql.Tx, wake Wake) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO lanes (kind, key, node, hold, version, rescued, wake_at) VALUES ($1, $2, '', '', 1, FALSE, $3)
		ON CONFLICT (kind, key) DO UPDATE SET version = lanes.version + 1,
			wake_at = CASE WHEN lanes.wake_at > excluded.wake_at THEN excluded.wake_at ELSE lanes.wake_at END`,
		wake.Kind, wake.Key, wake.At.UnixMilli())
	return err
}

// WakeSleepers wakes the lanes whose time has come.
func (q *Queue) WakeSleepers(ctx context.Context) error {
	lanes, err := scanLanes(q.Reader.QueryContext(ctx, `SELECT kind, key FROM lanes WHERE wake_at <= $1 LIMIT 1000`, q.Now().UnixMilli()))
	if err != nil || len(lanes) == 0 {
		return err
	}
	tx, err := q.DB.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	wakes := make([]Wake, len(lanes))
	for i, lane := range lanes {
		wakes[i].Lane = lane
	}
	return q.Commit(ctx, tx, wakes)
}

func scanLanes(rows *sql.Rows, err error) ([]Lane, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var lanes []Lane
	for rows.Next() {
		var lane Lane
		if err := rows.Scan(&lane.Kind, &lane.Key); err != nil {
			return nil, err
		}
		lanes = append(lanes, lane)
	}
	return lanes, rows.Err()
}
