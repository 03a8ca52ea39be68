package storage

import (
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

// BackupSummary says what a backup holds.
type BackupSummary struct {
	TakenAt time.Time
	Rows    map[string]int // by table
}

// patientTransaction lets a PostgreSQL transaction wait for a slow disk, and for a large table.
const patientTransaction = "SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0"

// Backup writes every table as it is at one instant, a row at a time, and holds up no writer.
// Secrets stay sealed.
func (s *Store) Backup(ctx context.Context, out io.Writer) (BackupSummary, error) {
	return s.backUp(ctx, knownMigrations(), out)
}

func (s *Store) backUp(ctx context.Context, migrations []migration, out io.Writer) (BackupSummary, error) {
	summary := BackupSummary{TakenAt: s.Now(), Rows: map[string]int{}}
	header := backupHeader{Format: backupFormat, TakenAt: summary.TakenAt}
	for _, m := range migrations {
		header.Migrations = append(header.Migrations, m.id)
	}
	tables, err := tablesAfter(ctx, migrations)
	if err != nil {
		return summary, err
	}
	tx, err := s.snapshot(ctx)
	if err != nil {
		return summary, err
	}
	defer func() { _ = tx.Rollback() }()
	// An empty backup is taken for a good one until it is needed.
	if used, err := inUse(ctx, tx, tables); err != nil {
		return summary, err
	} else if !used {
		return summary, errors.New("this installation is empty; use the service's own ERRAND_DATA_DIR or ERRAND_DATABASE_URL")
	}

	compressed, _ := gzip.NewWriterLevel(out, gzip.BestSpeed)
	lines := json.NewEncoder(compressed)
	lines.SetEscapeHTML(false)
	if err := lines.Encode(header); err != nil {
		return summary, err
	}
	for _, t := range tables {
		if summary.Rows[t.name], err = s.backUpTable(ctx, tx, t, lines); err != nil {
			return summary, fmt.Errorf("table %s: %w", t.name, err)
		}
	}
	return summary, compressed.Close()
}

// snapshot begins a transaction that sees no later change.
func (s *Store) snapshot(ctx context.Context) (*sql.Tx, error) {
	pool, err := s.reader.DB()
	if err != nil {
		return nil, err
	}
	if s.file != "" {
		return pool.BeginTx(ctx, nil)
	}
	tx, err := pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return nil, err
	}
	if _, err := tx.ExecContext(ctx, patientTransaction); err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return tx, nil
}

func (s *Store) backUpTable(ctx context.Context, tx *sql.Tx, t table, lines *json.Encoder) (written int, err error) {
	header := tableHeader{Table: t.name, Columns: t.columns}
	if header.LastID, err = s.lastID(ctx, tx, t); err != nil {
		return 0, err
	}
	if err := lines.Encode(header); err != nil {
		return 0, err
	}
	rows, err := tx.QueryContext(ctx, "SELECT "+t.columnList()+" FROM "+t.name)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	row, targets := make([]any, len(t.columns)), make([]any, len(t.columns))
	for i := range row {
		targets[i] = &row[i]
	}
	for ; rows.Next(); written++ {
		if err := rows.Scan(targets...); err != nil {
			return 0, err
		}
		for i := range row {
			row[i] = toBackup(row[i], t.types[i])
		}
		if err := lines.Encode(row); err != nil {
			return 0, err
		}
	}
	if err := rows.Err(); err != nil {
		return 0, err
	}
	return written, lines.Encode(nil)
}

func (s *Store) lastID(ctx context.Context, tx *sql.Tx, t table) (id int64, err error) {
	switch {
	case t.serial == "":
	case s.file == "":
		err = tx.QueryRowContext(ctx, "SELECT coalesce(pg_sequence_last_value(pg_get_serial_sequence($1, $2)), 0)", t.name, t.serial).Scan(&id)
	default:
		err = tx.QueryRowContext(ctx, "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = $1", t.name).Scan(&id)
	}
	return id, err
}
