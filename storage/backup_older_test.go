package storage

import (
	"context"
	"database/sql"
	"io"
	"time"

	"github.com/libtnb/sqlite"
)

// FirstMigration is the script of the oldest schema, for SQLite.
func FirstMigration() string { return knownMigrations()[0].sql(false) }

// BackUpFirstVersion backs up a SQLite database as a version that had only that migration would.
func BackUpFirstVersion(ctx context.Context, db *sql.DB, out io.Writer) (err error) {
	s := &Store{file: "older", now: time.Now}
	if s.reader, err = s.adopt(db, 1, sqlite.New(sqlite.Config{Conn: db})); err == nil {
		_, err = s.backUp(ctx, knownMigrations()[:1], out)
	}
	return err
}
