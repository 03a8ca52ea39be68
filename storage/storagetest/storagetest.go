// Package storagetest gives each test an empty database of its own: on PostgreSQL when
// ERRAND_TEST_DATABASE_URL names a server, otherwise on SQLite.
package storagetest

import (
	"crypto/rand"
	"database/sql"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"errand/storage"
)

// Options returns options for an empty database, which is dropped when the test ends.
func Options(t testing.TB) storage.Options {
	t.Helper()
	options := storage.Options{DataDir: t.TempDir(), Now: time.Now, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}
	server := os.Getenv("ERRAND_TEST_DATABASE_URL")
	if server == "" {
		return options
	}
	execute := func(statement string) {
		admin, err := sql.Open("pgx", server)
		require.NoError(t, err)
		defer admin.Close()
		_, err = admin.Exec(statement)
		require.NoError(t, err)
	}
	schema := "test_" + strings.ToLower(rand.Text())
	execute("CREATE SCHEMA " + schema)
	t.Cleanup(func() { execute("DROP SCHEMA " + schema + " CASCADE") })

	address, err := url.Parse(server)
	require.NoError(t, err)
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	options.DatabaseURL = address.String()
	return options
}

// Open opens a store, and closes it when the test ends.
func Open(t testing.TB, options storage.Options) *storage.Store {
	t.Helper()
	store, err := storage.Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

// NeedsPostgres skips a test of several nodes unless it can have PostgreSQL.
func NeedsPostgres(t testing.TB) {
	t.Helper()
	if os.Getenv("ERRAND_TEST_DATABASE_URL") == "" {
		t.Skip("set ERRAND_TEST_DATABASE_URL to run this test on PostgreSQL")
	}
}
