package queue

import (
	"context"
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
	poll := time.NewTimer(UntilPoll(upkeepInterval))
	defer poll.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-q.bereaved:
			err = q.rescue(ctx)
		case <-q.driver.backlog:
			if err = q.tendWorkers(ctx, true); err == nil {
				continue // which says nothing of whether the upkeep works
			}
		case <-poll.C:
			err = q.lookAround(ctx)
			poll.Reset(UntilPoll(upkeepInterval))
		}
		log.note(ctx, err)
	}
}

// lookAround is one round of upkeep. It costs an idle service a single query.
func (q *Queue) lookAround(ctx context.Context) error {
	if idle, err := q.Idle(ctx); err != nil || idle {
		return errors.Join(err, q.tendWorkers(ctx, false))
	}
	err := q.WakeSleepers(ctx)
	if err == nil && q.Postgres {
		err = q.rescueIfNeeded(ctx)
	}
	return errors.Join(err, q.serveWaiting(ctx))
}

// rescueIfNeeded covers a rescue that failed, and a node that took a lane before it knew that it was buried.
func (q *Queue) rescueIfNeeded(ctx context.Context) error {
	var needed bool
	if err := q.DB.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM lanes`+orphaned+`)`).Scan(&needed); err != nil || !needed {
		return err
	}
	return q.rescue(ctx)
}

// rescue frees the lanes of the nodes that are gone, and puts them ahead of any backlog. So it does
// with the waiting lanes whose jobs River may have handed to such a node.
func (q *Queue) rescue(ctx context.Context) error {
	tx, err := q.DB.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	which := `SELECT kind, key FROM lanes` + orphaned
	if q.Postgres {
		which += ` FOR UPDATE SKIP LOCKED` // the next round gets the rest, and nothing can deadlock
	}
	freed, err := scanLanes(tx.QueryContext(ctx, `UPDATE lanes SET node = '', hold = '', rescued = TRUE WHERE (kind, key) IN (`+which+`) RETURNING kind, key`))
	if err != nil {
		return err
	}
	urgent, err := scanLanes(tx.QueryContext(ctx, waitingLanes+`
		EXCEPT SELECT queue, args -> 'lane' ->> 'key' FROM river_job WHERE state = 'available'
		UNION `+waitingLanes+` AND rescued ORDER BY 1`))
	if err == nil {
		err = q.enqueue(ctx, tx, urgent, rescuePriority)
	}
	if err == nil {
		err = tx.Commit()
	}
	if err != nil {
		return err
	}
	if len(freed) > 0 {
		q.Logger.Info("resuming interrupted work", "lanes", len(freed))
	}
	q.take(freed)
	q.driver.announce(urgent)
	return nil
}

// serveWaiting sees that waiting lanes have workers, whichever process woke them. On PostgreSQL it also
// gives them the free slots, since River loses a job when the answer to its fetch is lost.
func (q *Queue) serveWaiting(ctx context.Context) error {
	which := waitingLanes + ` LIMIT 1`
	if q.Postgres {
		which = waitingLanes + ` ORDER BY rescued DESC LIMIT 1000`
	}
	lanes, err := scanLanes(q.Reader.QueryContext(ctx, which))
	if q.Postgres {
		q.take(lanes)
	}
	return errors.Join(err, q.tendWorkers(ctx, len(lanes) > 0))
}

// take drains those of the waiting lanes for which a slot is free now.
func (q *Queue) take(lanes []Lane) {
	for _, lane := range lanes {
		if held := q.reserve(lane); held != nil {
			go q.drain(held)
		}
	}
}
