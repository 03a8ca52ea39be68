package storage

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The commit that syncs an earlier one marks the file's header.
func TestWhatIsDispatchedOrSentEndsInASyncedCommit(t *testing.T) {
	const normal = 1
	store, err := Open(t.Context(), Options{DataDir: t.TempDir(), Now: time.Now, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	synced := func(commit func(context.Context, func(*Tx) error) error, change func(*Tx) error) bool {
		require.NoError(t, store.writer.Exec("PRAGMA application_id = 0").Error)
		require.NoError(t, commit(t.Context(), func(tx *Tx) error {
			level, err := one[int](tx.db.Raw("SELECT * FROM pragma_synchronous"))
			assert.Equal(t, normal, level)
			return errors.Join(err, change(tx))
		}))
		touched, err := one[int](store.Read(t.Context()).db.Raw("SELECT * FROM pragma_application_id"))
		require.NoError(t, err)
		return touched != 0
	}

	assert.False(t, synced(store.Advance, func(tx *Tx) error { return tx.AddEffect(Effect{Key: "step"}) }))
	assert.True(t, synced(store.Advance, func(tx *Tx) error { return tx.Send(Outgoing{Lane: ReportLane, Chat: "telegram:1"}) }))
	assert.True(t, synced(store.Dispatch, func(tx *Tx) error { return tx.AddEffect(Effect{Key: "turn"}) }))
	assert.True(t, synced(store.Persist, func(tx *Tx) error { return tx.AddEffect(Effect{Key: "result"}) }))
	sent, err := count(store.Read(t.Context()).db.Model(&Outgoing{}))
	require.NoError(t, err)
	assert.Equal(t, 1, sent)
}
