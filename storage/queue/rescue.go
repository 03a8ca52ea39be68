package queue

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

const (
	waitingLanes = `SELECT kind, key FROM lanes WHERE node = '' AND wake_at IS NULL`
	orphaned     = ` WHERE node <> '' AND node NOT IN (SELECT id FROM nodes)`
)

// upkeep finds the lanes that nothing else will start.
func (q *Queue) upkeep(ctx context.Context) {
	log := troubleLog{Logger: q.Logger, message: "queue upkeep failed"}
	for tick := time.Tick(upkeepInterval); ; {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-q.bereaved:
			err = q.rescue(ctx)
		case <-tick:
			if err = q.WakeSleepers(ctx); err == nil && q.Postgres {
				err = errors.Join(q.rescueIfNeeded(ctx), q.takeWaiting(ctx))
			}
		}
		log.note(ctx, err)
	}
}

// rescueIfNeeded covers a rescue that failed, and a node that took a lane before it knew that it was buried.
func (q *Queue) rescueIfNeeded(ctx context.Context) error {
	var needed bool
	if err := q.DB.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM lanes`+orphaned+`)`).Scan(&needed); err != nil || !needed {
		return err
	}
	return q.rescue(ctx)
}

// rescue frees the lanes of the nodes that are gone.
func (q *Queue) rescue(ctx context.Context) error {
	var freed int64
	err := q.transact(ctx, func(tx *sql.Tx) ([]Wake, error) {
		result, err := tx.ExecContext(ctx, `UPDATE lanes SET node = '', hold = '', rescued = TRUE`+orphaned)
		if err != nil {
			return nil, err
		}
		freed, _ = result.RowsAffected() // both drivers know it
		// River may have handed any waiting lane to a dead node, and waking one twice does no harm.
		return scanLanes(tx.QueryContext(ctx, waitingLanes))
	})
	if err == nil && freed > 0 {
		q.Logger.Info("resuming interrupted work", "lanes", freed)
	}
	return err
}

// takeWaiting gives free slots to waiting lanes. River loses a job when the answer to its fetch is lost.
func (q *Queue) takeWaiting(ctx context.Context) error {
	lanes, err := scanLanes(q.DB.QueryContext(ctx, waitingLanes+` LIMIT 1000`))
	for _, lane := range lanes {
		if held := q.reserve(lane.Lane); held != nil {
			go q.drain(held)
		}
	}
	return err
}
