package storage_test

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

func TestNodesShareALimitOnSending(t *testing.T) {
	storagetest.NeedsPostgres(t)
	t.Parallel()
	options := storagetest.Options(t)
	nodes := []*storage.Store{storagetest.Open(t, options), storagetest.Open(t, options)}
	reserve := func(node int, key string) [2]time.Duration {
		wait, held, err := nodes[node].ReserveSend(t.Context(), key, time.Hour, 2)
		require.NoError(t, err)
		return [2]time.Duration{wait.Round(time.Hour), held.Round(time.Hour)}
	}
	for i, want := range []time.Duration{0, 0, time.Hour, 2 * time.Hour} {
		assert.Equal(t, [2]time.Duration{want, 0}, reserve(i%2, "busy"))
	}

	require.NoError(t, nodes[0].HoldSends(t.Context(), "held", 3*time.Hour))
	require.NoError(t, nodes[0].HoldSends(t.Context(), "held", time.Hour))
	assert.Equal(t, [2]time.Duration{0, 3 * time.Hour}, reserve(1, "held"))
}

// Otherwise a rescue would doubt the wrong message, and repeat the one that was on its way without a mark.
func TestMessageCommittedLaterIsSentLater(t *testing.T) {
	storagetest.NeedsPostgres(t)
	t.Parallel()
	store := storagetest.Open(t, storagetest.Options(t))
	send := func(tx *storage.Tx, body string) error {
		return tx.Send(storage.Outgoing{Lane: storage.ReportLane, Chat: "telegram:1", Body: body})
	}
	require.NoError(t, store.Write(t.Context(), func(slow *storage.Tx) error {
		require.NoError(t, send(slow, "begun first"))
		return store.Write(t.Context(), func(quick *storage.Tx) error { return send(quick, "committed first") })
	}))
	next, err := store.Read(t.Context()).NextOutgoing(queue.Lane{Kind: storage.ReportLane, Key: "telegram:1"})
	require.NoError(t, err)
	assert.Equal(t, "committed first", next.Body)
}

// The server reports the timeout by ending the session, so the test waits for a younger transaction to meet it.
func TestOnlyAnUnhurriedTransactionMayIdle(t *testing.T) {
	storagetest.NeedsPostgres(t)
	t.Parallel()
	store := storagetest.Open(t, storagetest.Options(t))
	require.NoError(t, store.Write(t.Context(), func(long *storage.Tx) error {
		require.NoError(t, long.Unhurried())
		require.Error(t, store.Write(t.Context(), func(frozen *storage.Tx) error {
			require.NoError(t, frozen.AddEffect(storage.Effect{Key: "locked"}))
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			require.NoError(t, store.Write(ctx, func(waiter *storage.Tx) error { return waiter.AddEffect(storage.Effect{Key: "locked"}) }))
			return nil
		}))
		return long.AddEffect(storage.Effect{Key: "imported"})
	}))
}
