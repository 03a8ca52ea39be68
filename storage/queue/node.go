package queue

import (
	"context"
	"database/sql"
	"time"
)

const (
	upkeepInterval = 500 * time.Millisecond
	// deadAfter is how long a node may go unseen, by the database's clock.
	deadAfter = 5 * time.Second
	// gracePeriod lets the others show that they are alive after the database itself was away.
	gracePeriod = 2 * time.Second
)

// node is one life of this process in the cluster. A process that was taken for dead begins another.
type node struct {
	id     string
	ctx    context.Context
	cancel context.CancelFunc
}

// databaseClock is SQL for the database's own time in Unix milliseconds.
func (q *Queue) databaseClock() string {
	if q.Postgres {
		return `(extract(epoch FROM clock_timestamp()) * 1000)::bigint`
	}
	return `unixepoch() * 1000`
}

func (q *Queue) join(ctx context.Context) error {
	self := &node{id: newID()}
	if _, err := q.DB.ExecContext(ctx, `INSERT INTO nodes (id, seen_at) VALUES ($1, `+q.databaseClock()+`)`, self.id); err != nil {
		return err
	}
	self.ctx, self.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if former := q.node.Swap(self); former != nil {
		former.cancel()
	}
	return nil
}

// leave has the node rescued at once.
func (q *Queue) leave(ctx context.Context, self *node) error {
	_, err := q.DB.ExecContext(ctx, `UPDATE nodes SET seen_at = 0 WHERE id = $1`, self.id)
	return err
}

func (q *Queue) upkeep(ctx context.Context) {
	steadySince, lastBeat := time.Now(), time.Now()
	for sleep(ctx, upkeepInterval) {
		err := q.WakeSleepers(ctx)
		if q.Postgres && err == nil {
			if err = q.beat(ctx); time.Since(lastBeat) > gracePeriod {
				steadySince = time.Now()
			}
			if err == nil {
				lastBeat = time.Now()
			}
			if err == nil && time.Since(steadySince) > gracePeriod {
				err = q.rescue(ctx, false)
			}
		}
		if err != nil && ctx.Err() == nil {
			q.Logger.Warn("queue upkeep failed", "error", err)
		}
	}
}

// beat shows that the node is alive. One that was taken for dead drops its work and joins anew.
func (q *Queue) beat(ctx context.Context) error {
	alive, err := touched(q.DB.ExecContext(ctx, `UPDATE nodes SET seen_at = `+q.databaseClock()+` WHERE id = $1`, q.node.Load().id))
	if err != nil || alive {
		return err
	}
	q.Logger.Warn("the other nodes took this one for dead; it joins again")
	return q.join(ctx)
}

// rescue frees the lanes and duties of dead nodes; with alone, every other node is dead.
func (q *Queue) rescue(ctx context.Context, alone bool) error {
	return q.transact(ctx, func(tx *sql.Tx) ([]Wake, error) {
		buried, err := touched(tx.ExecContext(ctx, `DELETE FROM nodes WHERE id <> $1 AND ($2 OR seen_at < `+q.databaseClock()+` - $3)`,
			q.node.Load().id, alone, deadAfter.Milliseconds()))
		if err != nil {
			return nil, err
		}
		freed, err := touched(tx.ExecContext(ctx,
			`UPDATE lanes SET node = '', hold = '', rescued = TRUE WHERE node <> '' AND node NOT IN (SELECT id FROM nodes)`))
		if err != nil || !buried && !freed {
			return nil, err
		}
		// River may have handed any waiting lane to a dead node, and waking one twice does no harm.
		return scanLanes(tx.QueryContext(ctx, `SELECT kind, key FROM lanes WHERE node = '' AND wake_at IS NULL`))
	})
}

// Alone runs duty on one node at a time, until ctx ends or duty returns of its own accord.
// When that node dies, another that is waiting here takes over.
func (q *Queue) Alone(ctx context.Context, name string, duty func(context.Context) error) error {
	for {
		if self := q.node.Load(); self != nil && q.takeDuty(ctx, name, self) {
			dutyCtx, cancel := context.WithCancel(ctx)
			stop := context.AfterFunc(self.ctx, cancel)
			err := duty(dutyCtx)
			stop()
			cancel()
			if self.ctx.Err() == nil {
				// If this fails, the duty is freed with the node.
				_, _ = q.DB.ExecContext(self.ctx, `DELETE FROM duties WHERE name = $1 AND node = $2`, name, self.id)
				return err
			}
		}
		if !sleep(ctx, upkeepInterval) {
			return nil
		}
	}
}

func (q *Queue) takeDuty(ctx context.Context, name string, self *node) bool {
	taken, err := touched(q.DB.ExecContext(ctx, `
		INSERT INTO duties (name, node) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET node = excluded.node WHERE duties.node = excluded.node`, name, self.id))
	return err == nil && taken
}
