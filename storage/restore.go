package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"

	"errand/storage/secrets"
)

// Restored says what a restore brought back.
type Restored struct {
	BackupSummary
	// Lost names the secrets that were sealed with another key, and are now blank.
	Lost []string
}

var (
	errServing  = errors.New("a service is running on this database; stop it first")
	errNotEmpty = errors.New("this installation is not empty; restore into a new ERRAND_DATA_DIR or a new database, before the service first starts there")
)

// resumeWork forgets the nodes that were serving, and has their lanes and those that waited for a worker taken up at the next start.
const resumeWork = `
	UPDATE lanes SET rescued = rescued OR node <> '', node = '', hold = '', wake_at = coalesce(wake_at, 0);
	DELETE FROM nodes`

// Restore fills an empty installation from a backup, all or nothing. It builds the tables as the
// backup's version had them, loads them, and then applies the later migrations.
func (s *Store) Restore(ctx context.Context, file io.Reader, box *secrets.Box) (Restored, error) {
	backup, err := readBackup(file)
	if err != nil {
		return Restored{}, err
	}
	done, pending, newer := splitMigrations(backup.Migrations)
	if newer || backup.Format > backupFormat {
		return Restored{}, errors.New("the backup was made by a newer version of Errand; upgrade Errand first")
	}
	if s.LockForServing() != nil {
		return Restored{}, errServing
	}
	conn, err := s.pools[0].Conn(ctx)
	if err != nil {
		return Restored{}, err
	}
	defer conn.Close()
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return Restored{}, err
	}
	defer func() { _ = tx.Rollback() }()

	r := &restorer{conn: conn, tx: tx, postgres: s.file == "", backup: backup, box: box}
	r.TakenAt, r.Rows = backup.TakenAt, map[string]int{}
	if err := r.clear(ctx); err != nil {
		return Restored{}, err
	}
	if err := r.apply(ctx, done); err != nil {
		return Restored{}, err
	}
	if err := r.load(ctx, done); err != nil {
		return Restored{}, err
	}
	if err := r.apply(ctx, pending); err != nil {
		return Restored{}, err
	}
	if err := r.exec(ctx, resumeWork); err != nil {
		return Restored{}, err
	}
	return r.Restored, tx.Commit()
}

type restorer struct {
	Restored
	conn     *sql.Conn // that of tx
	tx       *sql.Tx
	postgres bool
	backup   *backupReader
	box      *secrets.Box
}

func (r *restorer) exec(ctx context.Context, statement string, args ...any) error {
	_, err := r.tx.ExecContext(ctx, statement, args...)
	return err
}

// clear drops the installation's tables, if they are empty.
func (r *restorer) clear(ctx context.Context) error {
	tables, err := tablesAfter(ctx, knownMigrations())
	if err != nil {
		return err
	}
	// The first look takes no lock, so that a mistaken restore holds up no service.
	if err := r.requireEmpty(ctx, tables); err != nil {
		return err
	}
	prepare := bulkCache
	if r.postgres {
		prepare = patientTransaction
		for _, t := range tables {
			prepare += "; LOCK TABLE " + t.name
		}
	}
	if err := r.exec(ctx, prepare); err != nil {
		return err
	}
	if err := r.requireEmpty(ctx, tables); err != nil {
		return err
	}
	for _, t := range slices.Backward(tables) {
		if err := r.exec(ctx, "DROP TABLE "+t.name); err != nil {
			return err
		}
	}
	return nil
}

func (r *restorer) requireEmpty(ctx context.Context, tables []table) error {
	var serving bool
	if r.postgres {
		const lately = "SELECT EXISTS (SELECT 1 FROM nodes WHERE seen_at > extract(epoch FROM now() - interval '10 seconds') * 1000)"
		if err := r.tx.QueryRowContext(ctx, lately).Scan(&serving); err != nil {
			return err
		}
	}
	switch used, err := inUse(ctx, r.tx, tables); {
	case serving:
		return errServing
	case used:
		return errNotEmpty
	default:
		return err
	}
}

func (r *restorer) apply(ctx context.Context, migrations []migration) error {
	for _, m := range migrations {
		if err := r.exec(ctx, m.sql(r.postgres)); err != nil {
			return fmt.Errorf("migration %s: %w", m.id, err)
		}
	}
	return nil
}

// load fills the tables that the migrations made.
func (r *restorer) load(ctx context.Context, migrations []migration) error {
	tables, err := tablesAfter(ctx, migrations)
	if err != nil {
		return err
	}
	for _, t := range tables {
		if err := r.loadTable(ctx, t); err != nil {
			return r.backup.blame(err)
		}
	}
	return r.backup.end()
}
