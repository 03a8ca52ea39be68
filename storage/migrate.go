package storage

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-gormigrate/gormigrate/v2"
	"github.com/gofrs/flock"
	"github.com/libtnb/sqlite"
	"gorm.io/gorm"
)

// The migrations apply in the order of their names. A released one is never edited.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrationLock is the PostgreSQL advisory lock under which one process at a time migrates.
const migrationLock = 0x45727261

var errNewerDatabase = errors.New("it was written by a newer version of Errand; upgrade Errand or restore a backup")

// migration is one step of the schema.
type migration struct{ id, script string }

func knownMigrations() []migration {
	files, _ := migrationFiles.ReadDir("migrations") // embedded files can always be read
	migrations := make([]migration, len(files))
	for i, file := range files {
		script, _ := migrationFiles.ReadFile("migrations/" + file.Name())
		migrations[i] = migration{id: strings.TrimSuffix(file.Name(), ".sql"), script: string(script)}
	}
	return migrations
}

// splitMigrations sorts the known migrations into those among ids and the rest. An unknown id is a newer version's.
func splitMigrations(ids []string) (done, pending []migration, newer bool) {
	for _, m := range knownMigrations() {
		if slices.Contains(ids, m.id) {
			done = append(done, m)
		} else {
			pending = append(pending, m)
		}
	}
	return done, pending, len(done) < len(ids)
}

// sql is the script in one database's dialect.
func (m migration) sql(postgres bool) string {
	if postgres {
		return strings.NewReplacer("{{serial}}", "BIGSERIAL PRIMARY KEY", "{{time}}", "TIMESTAMPTZ", "{{bytes}}", "BYTEA").Replace(m.script)
	}
	return strings.NewReplacer("{{serial}}", "INTEGER PRIMARY KEY AUTOINCREMENT", "{{time}}", "DATETIME", "{{bytes}}", "BLOB").Replace(m.script)
}

func (s *Store) migrate(ctx context.Context) error {
	unlock, err := s.lockMigrations(ctx)
	if err != nil {
		return err
	}
	defer unlock()

	var steps []*gormigrate.Migration
	for _, m := range knownMigrations() {
		steps = append(steps, &gormigrate.Migration{ID: m.id, Migrate: func(tx *gorm.DB) error { return tx.Exec(m.sql(s.file == "")).Error }})
	}
	options := gormigrate.Options{TableName: "migrations", UseTransaction: true, ValidateUnknownMigrations: true}
	err = gormigrate.New(s.writer.WithContext(ctx), &options, steps).Migrate()
	if errors.Is(err, gormigrate.ErrUnknownPastMigration) {
		return errNewerDatabase
	} else if err != nil {
		return err
	}
	return s.Queue.Migrate(ctx)
}

// refuseNewerFile looks at a SQLite file before anything opens it for writing, since even closing
// such a connection changes the file. Any other fault is left for the real opening to report.
func refuseNewerFile(file string) error {
	path := url.URL{Path: filepath.ToSlash(file)}
	db, err := sql.Open(sqlite.DriverName, "file:"+path.EscapedPath()+"?mode=ro&_pragma=busy_timeout(5000)")
	if err != nil {
		return err
	}
	defer db.Close()
	var ids string
	_ = db.QueryRow("SELECT group_concat(id, ' ') FROM migrations").Scan(&ids)
	if _, _, newer := splitMigrations(strings.Fields(ids)); newer {
		return errNewerDatabase
	}
	return nil
}

func (s *Store) lockMigrations(ctx context.Context) (unlock func(), err error) {
	if s.file != "" {
		lock := flock.New(s.file + ".migrate")
		_, err := lock.TryLockContext(ctx, 10*time.Millisecond)
		return func() { _ = lock.Close() }, err
	}
	session, err := s.pools[0].Conn(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := session.ExecContext(ctx, "SELECT pg_advisory_lock($1)", migrationLock); err != nil {
		return nil, errors.Join(err, session.Close())
	}
	return func() {
		_, _ = session.ExecContext(context.WithoutCancel(ctx), "SELECT pg_advisory_unlock($1)", migrationLock)
		_ = session.Close()
	}, nil
}
