package storage

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAdvanceWaitsForTheDiskIfItSends(t *testing.T) {
	const normal, full = 1, 2
	store, err := Open(t.Context(), Options{DataDir: t.TempDir(), Now: time.Now, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	safetyOf := func(change func(*Tx) error) (level int) {
		require.NoError(t, store.Advance(t.Context(), func(tx *Tx) error {
			require.NoError(t, tx.db.Raw("SELECT * FROM pragma_synchronous").Scan(&level).Error)
			return change(tx)
		}))
		return level
	}

	assert.Equal(t, normal, safetyOf(func(tx *Tx) error { return tx.AddEffect(Effect{Key: "step"}) }))
	assert.Equal(t, full, safetyOf(func(tx *Tx) error { return tx.Send(Outgoing{Lane: ReportLane, Chat: "telegram:1"}) }))
	sent, err := count(store.Read(t.Context()).db.Model(&Outgoing{}))
	require.NoError(t, err)
	assert.Equal(t, 1, sent)
}
