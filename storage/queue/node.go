package queue

import (
	"context"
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

// NewProcessName returns a name for Options.Process.
func NewProcessName() string { return "errand_" + newID() }

// serving returns nil unless the node takes new work.
func (q *Queue) serving() *node {
	if q.stopping.Load() {
		return nil
	}
	return q.node.Load()
}

// Crowded reports whether other nodes were serving at the last heartbeat.
func (q *Queue) Crowded() bool { return q.crowded.Load() }

// databaseClock is SQL for the database's own time in Unix milliseconds.
func (q *Queue) databaseClock() string {
	if q.Postgres {
		return `(extract(epoch FROM clock_timestamp()) * 1000)::bigint`
	}
	return `unixepoch() * 1000`
}

func (q *Queue) join(ctx context.Context) error {
	self := &node{id: q.Process + "/" + newID()[:6]}
	if _, err := q.Pulse.ExecContext(ctx, `INSERT INTO nodes (id, seen_at) VALUES ($1, `+q.databaseClock()+`)`, self.id); err != nil {
		return err
	}
	self.ctx, self.cancel = context.WithCancel(q.life)
	if former := q.node.Swap(self); former != nil {
		former.cancel()
	}
	q.Logger.Info("joined as a node", "node", self.id)
	return nil
}

// leave has the node rescued at once.
func (q *Queue) leave(ctx context.Context) error {
	_, err := q.Pulse.ExecContext(ctx, `UPDATE nodes SET seen_at = 0 WHERE id = $1`, q.node.Load().id)
	return err
}

// keepBeating shows that the node is alive, and buries those that are not. It waits for no lane's
// lock and for none of the busy connections, or a node that froze would take the others with it.
func (q *Queue) keepBeating(ctx context.Context) {
	log := troubleLog{Logger: q.Logger, message: "the node's heartbeat failed"}
	steadySince, lastBeat := time.Now(), time.Now()
	for Sleep(ctx, UntilPoll(upkeepInterval)) {
		beatCtx, cancel := context.WithTimeout(ctx, deadAfter)
		err := q.beat(beatCtx)
		if time.Since(lastBeat) > gracePeriod {
			steadySince = time.Now()
		}
		if err == nil {
			lastBeat = time.Now()
			err = q.bury(beatCtx, time.Since(steadySince) > gracePeriod)
		}
		cancel()
		log.note(ctx, err)
	}
}

// beat has a node that was taken for dead drop its work and join anew.
func (q *Queue) beat(ctx context.Context) error {
	var alive, others bool
	err := q.Pulse.QueryRowContext(ctx, `
		WITH beat AS (UPDATE nodes SET seen_at = `+q.databaseClock()+` WHERE id = $1 RETURNING id)
		SELECT EXISTS (SELECT FROM beat), EXISTS (SELECT FROM nodes WHERE id <> $1)`, q.node.Load().id).Scan(&alive, &others)
	if err != nil {
		return err
	}
	if q.crowded.Store(others); alive {
		return nil
	}
	q.Logger.Warn("the other nodes took this one for dead; it joins again")
	return q.join(ctx)
}

// bury removes the nodes that have left and, with silentToo, those that fell silent before this
// one's last beat. It ends their open transactions, which would otherwise time out one after another.
func (q *Queue) bury(ctx context.Context, silentToo bool) error {
	if !q.Crowded() {
		return nil
	}
	var buried, ended int
	err := q.Pulse.QueryRowContext(ctx, `
		WITH dead AS (
			DELETE FROM nodes WHERE seen_at = 0 OR $2 AND seen_at < (SELECT seen_at FROM nodes WHERE id = $1) - $3
			RETURNING id, seen_at)
		SELECT (SELECT count(*) FROM dead), (
			SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity JOIN dead ON application_name = split_part(id, '/', 1)
			WHERE seen_at > 0 AND xact_start IS NOT NULL AND usename = current_user AND application_name <> $4)`,
		q.node.Load().id, silentToo, deadAfter.Milliseconds(), q.Process).Scan(&buried, &ended)
	if buried > 0 {
		select {
		case q.bereaved <- struct{}{}:
		default:
		}
	}
	return err
}
