package queue_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/storage"
	"errand/storage/queue"
	"errand/storage/storagetest"
)

func (m *member) number(query string) (n int64) {
	assert.NoError(m.t, m.Queue.Reader.QueryRowContext(m.t.Context(), query).Scan(&n))
	return n
}

func TestThawedNodeDoesNotProceedWithALaneThatItLost(t *testing.T) {
	storagetest.NeedsPostgres(t)
	t.Parallel()
	node, verdicts := open(t, storagetest.Options(t)), make(chan error, 2)
	node.serve(1, func(ctx context.Context, _ queue.Work) (time.Time, error) {
		verdicts <- node.Queue.Proceed(ctx)
		node.execute("UPDATE lanes SET hold = 'another'")
		verdicts <- node.Queue.Proceed(ctx)
		return time.Time{}, nil
	}).wake("a")
	require.NoError(t, receive(t, verdicts))
	require.ErrorIs(t, receive(t, verdicts), queue.ErrLost)
}

func TestStoppingNodeHandsALaneOverBetweenItsSteps(t *testing.T) {
	t.Parallel()
	options, seen := storagetest.Options(t), make(chan queue.Work, 10)
	first := open(t, options)
	first.serve(1, func(ctx context.Context, work queue.Work) (_ time.Time, err error) {
		seen <- work
		assert.Eventually(t, func() bool { err = first.Queue.Proceed(ctx); return err != nil }, patience, time.Millisecond)
		return time.Time{}, err
	}).wake("a")
	receive(t, seen)
	require.NoError(t, first.Queue.Stop(t.Context()))

	open(t, options).serve(1, noting(seen, closed()))
	assert.False(t, receive(t, seen).Rescued, "nothing was cut short, so nothing is in doubt")
}

func TestStoppingNodeBeatsUntilItsWorkIsDone(t *testing.T) {
	storagetest.NeedsPostgres(t)
	t.Parallel()
	seen, release := make(chan queue.Work, 1), make(chan struct{})
	node := open(t, storagetest.Options(t)).serve(1, noting(seen, release))
	node.wake("a")
	receive(t, seen)

	var stopping sync.WaitGroup
	stopping.Go(func() { assert.NoError(t, node.Queue.Stop(t.Context())) })
	for range 3 {
		node.execute("UPDATE nodes SET seen_at = 1")
		assert.Eventually(t, func() bool { return node.number("SELECT seen_at FROM nodes") > 1 }, patience, 10*time.Millisecond)
	}
	close(release)
	stopping.Wait()
}

func TestLaneWhoseRiverJobWasLostIsDrained(t *testing.T) {
	storagetest.NeedsPostgres(t)
	t.Parallel()
	seen := make(chan queue.Work, 1)
	node := open(t, storagetest.Options(t)).serve(1, noting(seen, closed()))
	node.execute(`INSERT INTO lanes (kind, key, node, hold, version, rescued) VALUES ('turn', 'a', '', '', 1, FALSE)`)
	assert.Equal(t, "a", receive(t, seen).Key)
}

func TestLaneIsDrainedWhenItsCommitOutlivesItsCaller(t *testing.T) {
	storagetest.NeedsPostgres(t)
	t.Parallel()
	seen := make(chan queue.Work, 10)
	node := open(t, storagetest.Options(t)).serve(1, noting(seen, closed()))
	// The commit takes a while, and outlasts the driver's first request to cancel it. A second may stop it.
	node.execute(`
		CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			BEGIN PERFORM pg_sleep(20); EXCEPTION WHEN query_canceled THEN END;
			PERFORM pg_sleep(0.5); RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER slow AFTER INSERT ON effects INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION slow()`)

	committing := func() bool {
		return node.number(`SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND application_name = '`+node.Queue.Process+`'`) > 0
	}
	ctx, hangUp := context.WithCancel(t.Context())
	go func() {
		defer hangUp()
		assert.Eventually(t, committing, patience, 5*time.Millisecond)
	}()
	require.Error(t, node.Write(ctx, func(tx *storage.Tx) error {
		tx.Wake(kind, "a")
		return tx.AddEffect(storage.Effect{Key: "stored"})
	}))
	receive(t, seen)
	assert.False(t, committing(), "the lane must wait until the commit has ended, either way")
}

func TestDeadNodesOpenTransactionsAreEnded(t *testing.T) {
	storagetest.NeedsPostgres(t)
	t.Parallel()
	options, seen := storagetest.Options(t), make(chan queue.Work, 1)
	frozen, survivor := open(t, options), open(t, options).serve(1, noting(seen, closed()))
	require.Error(t, frozen.Write(t.Context(), func(tx *storage.Tx) error {
		require.NoError(t, tx.Unhurried())
		id := "'" + frozen.Queue.Process + "/1'"
		survivor.execute(`INSERT INTO nodes (id, seen_at) VALUES (` + id + `, 1);
			INSERT INTO lanes (kind, key, node, hold, version, rescued) VALUES ('turn', 'a', ` + id + `, 'hold', 1, FALSE)`)
		receive(t, seen)
		return nil
	}))
}

func TestBacklogKeepsOneJobForEachLaneThroughWakesAndRestarts(t *testing.T) {
	t.Parallel()
	options, seen := storagetest.Options(t), make(chan queue.Work, 10)
	idle := open(t, options)
	for range 3 {
		idle.wake("a", "b", "c", "d", "e")
	}
	assert.EqualValues(t, 5, idle.number("SELECT count(*) FROM river_job"))

	// A dead node had one lane in hand, and had fetched the job of another.
	idle.execute(`UPDATE lanes SET node = 'dead', hold = 'hold' WHERE key = 'e'`)
	idle.execute(`UPDATE river_job SET state = 'running' WHERE args -> 'lane' ->> 'key' IN ('d', 'e')`)
	release := make(chan struct{})
	node := open(t, options).serve(1, noting(seen, release))
	assert.Equal(t, queue.Work{Kind: kind, Key: "e", Rescued: true}, receive(t, seen))
	assert.EqualValues(t, 5+2, node.number("SELECT count(*) FROM river_job"))
	close(release)
	node.awaitIdle()
	assert.Len(t, seen, 4)
}
