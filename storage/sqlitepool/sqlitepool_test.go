package sqlitepool

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func open(t *testing.T, options string) (w *writer, writers, readers *sql.DB) {
	dsn := "file:" + filepath.Join(t.TempDir(), "test.db") + "?_pragma=journal_mode(WAL)"
	w = &writer{dsn: dsn + options}
	writers, readers = sql.OpenDB(w), Readers(dsn)
	t.Cleanup(func() { require.NoError(t, readers.Close()); require.NoError(t, writers.Close()) })
	_, err := writers.Exec("CREATE TABLE items (id INTEGER PRIMARY KEY, text TEXT)")
	require.NoError(t, err)
	return w, writers, readers
}

func has(t *testing.T, db *sql.DB, id int) (found bool) {
	assert.NoError(t, db.QueryRow("SELECT count(*) > 0 FROM items WHERE id = ?", id).Scan(&found))
	return found
}

func TestEachWriterKeepsItsOwnOutcome(t *testing.T) {
	_, writers, readers := open(t, "")
	var group sync.WaitGroup
	for id := range 300 {
		group.Go(func() {
			tx, err := writers.Begin()
			if !assert.NoError(t, err) {
				return
			}
			_, err = tx.Exec("INSERT INTO items (id) VALUES (?)", id)
			assert.NoError(t, err)
			switch id % 3 {
			case 0:
				assert.NoError(t, tx.Commit())
			case 1:
				assert.NoError(t, tx.Rollback())
			default:
				_, err = tx.Exec("INSERT INTO items (id) VALUES (?)", id)
				assert.ErrorContains(t, err, "UNIQUE")
				assert.Error(t, tx.Commit())
			}
			assert.Equal(t, id%3 == 0, has(t, readers, id), "another connection sees it once Commit has returned")
		})
	}
	group.Wait()
}

func TestFullDiskFailsTheWholeBatchAndNothingAfter(t *testing.T) {
	w, writers, readers := open(t, "&_pragma=max_page_count(8)")
	first, err := writers.Begin()
	require.NoError(t, err)
	_, err = first.Exec("INSERT INTO items (id) VALUES (1)")
	require.NoError(t, err)

	var second sync.WaitGroup
	second.Go(func() {
		tx, err := writers.Begin()
		assert.NoError(t, err)
		_, err = tx.Exec("INSERT INTO items VALUES (2, ?)", strings.Repeat("x", 1<<20))
		assert.ErrorContains(t, err, "full")
		_, err = tx.Exec("INSERT INTO items (id) VALUES (3)")
		assert.Error(t, err)
		assert.Error(t, tx.Commit())
	})
	for w.waiting.Load() == 0 {
		runtime.Gosched()
	}
	committed := first.Commit() == nil
	second.Wait()
	assert.Equal(t, committed, has(t, readers, 1), "Commit tells the truth")
	assert.False(t, has(t, readers, 2) || has(t, readers, 3))

	var id int
	require.NoError(t, writers.QueryRow("INSERT INTO items (id) VALUES (4) RETURNING id").Scan(&id))
	assert.True(t, has(t, readers, id))
}

func TestStatementCanRunWhileItsRowsAreOpen(t *testing.T) {
	_, writers, _ := open(t, "")
	tx, err := writers.Begin()
	require.NoError(t, err)
	const query = "SELECT value FROM json_each(?)"
	rows, err := tx.Query(query, "[1, 2, 3]")
	require.NoError(t, err)
	var seen []int
	for rows.Next() {
		var outer, inner int
		require.NoError(t, rows.Scan(&outer))
		require.NoError(t, tx.QueryRow(query, "[9]").Scan(&inner))
		seen = append(seen, outer, inner)
	}
	require.NoError(t, rows.Err())
	require.NoError(t, tx.Commit())
	assert.Equal(t, []int{1, 9, 2, 9, 3, 9}, seen)
}

func TestCacheIsBounded(t *testing.T) {
	w, writers, _ := open(t, "")
	for i := range 3 * cachedStatements {
		_, err := writers.Exec(fmt.Sprint("SELECT ", i))
		require.NoError(t, err)
	}
	assert.Len(t, w.conn.idle, cachedStatements)
}

func TestOnlyAnUnsyncedTransactionSkipsTheDisk(t *testing.T) {
	const normal, full = 1, 2
	_, writers, readers := open(t, "&_pragma=synchronous(FULL)")
	var group sync.WaitGroup
	for id := range 200 {
		group.Go(func() {
			ctx, allowed := t.Context(), []int{full}
			if id%2 == 0 {
				ctx, allowed = Unsynced(ctx), []int{normal, full}
			}
			assert.Contains(t, allowed, insertAndReadSafety(ctx, t, writers, id))
			assert.True(t, has(t, readers, id))
		})
	}
	group.Wait()
	assert.Equal(t, normal, insertAndReadSafety(Unsynced(t.Context()), t, writers, 1000))
	assert.Equal(t, full, insertAndReadSafety(t.Context(), t, writers, 1001))
}

func TestSyncWritesASyncedCommitOnceAndOnlyAfterAPromise(t *testing.T) {
	w, writers, readers := open(t, "&_pragma=synchronous(FULL)")
	log := Log{w}
	frames := func() (written int) { // in the log since the last call
		require.NoError(t, readers.QueryRow("PRAGMA wal_checkpoint(PASSIVE)").Scan(new(int), &written, new(int)))
		require.NoError(t, readers.QueryRow("PRAGMA wal_checkpoint(TRUNCATE)").Scan(new(int), new(int), new(int)))
		return written
	}
	for id, promised := range []bool{false, true} {
		tx, err := writers.BeginTx(Unsynced(t.Context()), nil)
		require.NoError(t, err)
		_, err = tx.Exec("INSERT INTO items (id) VALUES (?)", id)
		require.NoError(t, err)
		if promised {
			log.Promise()
		}
		require.NoError(t, tx.Commit())
		assert.True(t, has(t, readers, id))
		assert.Positive(t, frames())

		var group sync.WaitGroup
		for range 20 {
			group.Go(func() {
				assert.NoError(t, log.Sync())
				assert.Nil(t, w.owed.Load())
			})
		}
		group.Wait()
		if assert.Equal(t, promised, !w.unsynced); promised {
			assert.Equal(t, 1, frames())
		} else {
			assert.Zero(t, frames())
		}
	}
}

func insertAndReadSafety(ctx context.Context, t *testing.T, writers *sql.DB, id int) (level int) {
	assert.NoError(t, writers.QueryRowContext(ctx, "INSERT INTO items (id) VALUES (?) RETURNING (SELECT * FROM pragma_synchronous)", id).Scan(&level))
	return level
}
