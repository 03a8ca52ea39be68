package storage_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm/schema"

	"errand/storage"
	"errand/storage/storagetest"
)

func TestModelsMatchTheMigrations(t *testing.T) {
	t.Parallel()
	store := storagetest.Open(t, storagetest.Options(t))
	for _, model := range []any{
		storage.Account{}, storage.Action{}, storage.Assistant{}, storage.AuditEntry{}, storage.Bridge{}, storage.BridgeCall{}, storage.Connection{},
		storage.Effect{}, storage.File{}, storage.InboxItem{}, storage.Installation{}, storage.Job{}, storage.ListedModel{}, storage.Mailbox{},
		storage.Memory{}, storage.NamedToken{}, storage.Outgoing{}, storage.Person{}, storage.Post{}, storage.Proposal{}, storage.Provider{},
		storage.Request{}, storage.Revision{}, storage.Room{}, storage.Run{}, storage.Setting{}, storage.Thread{}, storage.Token{}, storage.Total{}, storage.Turn{},
	} {
		parsed, err := schema.Parse(model, &sync.Map{}, schema.NamingStrategy{})
		require.NoError(t, err)
		rows, err := store.Queue.Reader.QueryContext(t.Context(), "SELECT * FROM "+parsed.Table)
		require.NoError(t, err)
		columns, err := rows.Columns()
		require.NoError(t, err)
		require.NoError(t, rows.Err())
		require.NoError(t, rows.Close())

		missing := slices.DeleteFunc(slices.Clone(parsed.DBNames), func(name string) bool { return slices.Contains(columns, name) })
		assert.Empty(t, missing, "%s has only %s", parsed.Table, strings.Join(columns, ", "))
	}
}

func TestProcessesMayOpenANewDatabaseTogether(t *testing.T) {
	t.Parallel()
	options := storagetest.Options(t)
	var opens sync.WaitGroup
	for range 4 {
		opens.Go(func() {
			if store, err := storage.Open(t.Context(), options); assert.NoError(t, err) {
				assert.NoError(t, store.Close())
			}
		})
	}
	opens.Wait()
}
