package storage

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/go-gormigrate/gormigrate/v2"
	"github.com/gofrs/flock"
	"gorm.io/gorm"
)

// The migrations apply in the order of their names. A released one is never edited.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrationLock is the PostgreSQL advisory lock under which one process at a time migrates.
const migrationLock = 0x45727261

func (s *Store) migrate(ctx context.Context) error {
	unlock, err := s.lockMigrations(ctx)
	if err != nil {
		return err
	}
	defer unlock()

	migrations, err := s.migrations()
	if err != nil {
		return err
	}
	options := gormigrate.Options{TableName: "migrations", UseTransaction: true, ValidateUnknownMigrations: true}
	err = gormigrate.New(s.writer.WithContext(ctx), &options, migrations).Migrate()
	if errors.Is(err, gormigrate.ErrUnknownPastMigration) {
		return errors.New("it was written by a newer version of Errand; upgrade Errand or restore a backup")
	} else if err != nil {
		return err
	}
	return s.Queue.Migrate(ctx)
}

func (s *Store) migrations() ([]*gormigrate.Migration, error) {
	types := strings.NewReplacer("{{serial}}", "BIGSERIAL PRIMARY KEY", "{{time}}", "TIMESTAMPTZ", "{{bytes}}", "BYTEA")
	if s.file != "" {
		types = strings.NewReplacer("{{serial}}", "INTEGER PRIMARY KEY AUTOINCREMENT", "{{time}}", "DATETIME", "{{bytes}}", "BLOB")
	}
	files, err := fs.ReadDir(migrationFiles, "migrations")
	var migrations []*gormigrate.Migration
	for _, file := range files {
		migrations = append(migrations, &gormigrate.Migration{
			ID: strings.TrimSuffix(file.Name(), ".sql"),
			Migrate: func(tx *gorm.DB) error {
				script, err := migrationFiles.ReadFile("migrations/" + file.Name())
				if err != nil {
					return err
				}
				return tx.Exec(types.Replace(string(script))).Error
			},
		})
	}
	return migrations, err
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
