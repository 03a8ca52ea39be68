package storage_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"errand/storage"
	"errand/storage/storagetest"
)

func TestBatchKeepsEveryGoodItemOnceAndFailsOnlyTheBad(t *testing.T) {
	t.Parallel()
	store, errBad := storagetest.Open(t, storagetest.Options(t)), errors.New("a bad item")
	bad := func(item int) bool { return item%50 == 7 }
	batch := storage.Batch[int]{Commit: store.Write, Change: func(tx *storage.Tx, items []int) error {
		for _, item := range items {
			if err := tx.AddEffect(storage.Effect{Key: fmt.Sprint(item)}); err != nil { // a second time would fail
				return err
			}
			if bad(item) {
				return errBad
			}
		}
		return nil
	}}

	var writers sync.WaitGroup
	for item := range 300 {
		writers.Go(func() {
			written := batch.Write(t.Context(), item)
			_, found := store.Read(t.Context()).Effect(fmt.Sprint(item))
			if bad(item) {
				assert.ErrorIs(t, written, errBad)
				assert.ErrorIs(t, found, storage.ErrNotFound)
			} else {
				assert.NoError(t, errors.Join(written, found))
			}
		})
	}
	writers.Wait()
}
