package queue_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/storage"
	"errand/storage/queue"
	"errand/storage/storagetest"
)

func TestLaneThatWasTakenAwayCannotCommit(t *testing.T) {
	t.Parallel()
	node := open(t, storagetest.Options(t))
	began, taken, written := make(chan struct{}), make(chan struct{}), make(chan error)
	node.serve(1, func(ctx context.Context, _ queue.Work) (time.Time, error) {
		close(began)
		<-taken
		err := node.Persist(ctx, func(tx *storage.Tx) error { return tx.AddEffect(storage.Effect{Key: "late"}) })
		written <- err
		return time.Time{}, err
	}).wake("a")
	receive(t, began)

	node.execute("UPDATE lanes SET hold = 'another'")
	close(taken)
	require.ErrorIs(t, receive(t, written), queue.ErrLost)
	_, err := node.Read(t.Context()).Effect("late")
	require.ErrorIs(t, err, storage.ErrNotFound)
}

func TestNextStartRescuesLanesInHandAndWaiting(t *testing.T) {
	t.Parallel()
	options, seen := storagetest.Options(t), make(chan queue.Work, 10)
	first := open(t, options).serve(1, noting(seen, nil))
	first.wake("a", "b")
	assert.False(t, receive(t, seen).Rescued)
	first.stop()

	open(t, options).serve(1, noting(seen, closed())).awaitIdle()
	assert.ElementsMatch(t, []queue.Work{{Kind: kind, Key: "a", Rescued: true}, {Kind: kind, Key: "b"}},
		[]queue.Work{receive(t, seen), receive(t, seen)})
	assert.Empty(t, seen)
}

func TestLaneWokenByAProcessThatDoesNotServeIsDrained(t *testing.T) {
	t.Parallel()
	options, seen := storagetest.Options(t), make(chan queue.Work, 10)
	open(t, options).wake("a")

	open(t, options).serve(1, noting(seen, closed()))
	assert.Equal(t, "a", receive(t, seen).Key)
}

func TestStopLetsLanesInHandFinish(t *testing.T) {
	t.Parallel()
	node := open(t, storagetest.Options(t))
	seen, release := make(chan queue.Work, 10), make(chan struct{})
	node.Queue.Handle(kind, 1, noting(seen, release))
	require.NoError(t, node.Queue.Start(t.Context()))
	node.wake("a")
	receive(t, seen)

	go close(release)
	require.NoError(t, node.Queue.Stop(t.Context()))
	idle, err := node.Queue.Idle(t.Context())
	require.NoError(t, err)
	assert.True(t, idle)
}

func TestSurvivorRescuesASilentNode(t *testing.T) {
	storagetest.NeedsPostgres(t)
	t.Parallel()
	options, seen := storagetest.Options(t), make(chan queue.Work, 10)
	survivor := open(t, options).serve(1, noting(seen, closed()))
	survivor.execute(`INSERT INTO nodes (id, seen_at) VALUES ('dead', (extract(epoch FROM now()) * 1000)::bigint - 4000);
		INSERT INTO lanes (kind, key, node, hold, version, rescued) VALUES ('turn', 'a', 'dead', 'hold', 1, FALSE)`)

	assert.True(t, receive(t, seen).Rescued)
}

func TestNodeThatWasTakenForDeadDropsItsWorkAndJoinsAgain(t *testing.T) {
	storagetest.NeedsPostgres(t)
	t.Parallel()
	seen := make(chan queue.Work, 10)
	node := open(t, storagetest.Options(t)).serve(1, noting(seen, nil))
	node.wake("a")
	receive(t, seen)

	node.execute("DELETE FROM nodes")
	assert.True(t, receive(t, seen).Rescued, "its one slot is free only if the first handler was interrupted")
}

func TestDutyIsDoneByOneNodeAndPassesOn(t *testing.T) {
	storagetest.NeedsPostgres(t)
	t.Parallel()
	options, onDuty := storagetest.Options(t), make(chan *member, 2)
	for range 2 {
		node := open(t, options).serve(1, noting(nil, nil))
		go func() {
			_ = node.Queue.Alone(t.Context(), "poll", func(ctx context.Context) error {
				onDuty <- node
				<-ctx.Done()
				return nil
			})
		}()
	}

	first := receive(t, onDuty)
	assert.Empty(t, onDuty)
	first.stop()
	assert.NotSame(t, first, receive(t, onDuty))
}

func TestDutyThatEndsIsFreeAgain(t *testing.T) {
	t.Parallel()
	node := open(t, storagetest.Options(t)).serve(1, noting(nil, nil))
	require.ErrorIs(t, node.Queue.Alone(t.Context(), "tidy", func(context.Context) error { return assert.AnError }), assert.AnError)

	var duties int
	require.NoError(t, node.Queue.Reader.QueryRowContext(t.Context(), "SELECT count(*) FROM duties").Scan(&duties))
	assert.Zero(t, duties)
}
