package storage

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"errand/storage/queue"
	"errand/storage/sqlitepool"
)

// ErrNotFound is what a query for one row returns when there is none.
var ErrNotFound = errors.New("not found")

// Tx has all the queries. One from Store.Read may only read.
type Tx struct {
	// Now is the time at which the transaction began.
	Now time.Time

	db    *gorm.DB
	wakes []queue.Wake
	last  []func() error // runs once the woken lanes are locked
}

// Read returns the queries for use outside a transaction.
func (s *Store) Read(ctx context.Context) *Tx {
	return &Tx{Now: s.Now(), db: s.reader.WithContext(s.statementContext(ctx))}
}

// Write runs change in one transaction and starts the lanes that it woke. Inside a lane, it commits
// only while this node still holds that lane. Change may be run again: after a deadlock, once
// another process's long transaction has ended and, inside a lane, once a full disk has room.
func (s *Store) Write(ctx context.Context, change func(*Tx) error) error {
	return s.retrying(ctx, func() error { return s.write(ctx, change) })
}

// Dispatch is Write for a change whose lanes someone is waiting on. On SQLite they start at once, while this
// call waits for the disk. So a handler calls Sync, or writes, before it does what cannot be undone.
func (s *Store) Dispatch(ctx context.Context, change func(*Tx) error) error {
	if err := s.writeAhead(ctx, change); err != nil {
		return err
	}
	return s.Sync(ctx)
}

// writeAhead is the commit of Dispatch, which the next Sync takes to disk.
func (s *Store) writeAhead(ctx context.Context, change func(*Tx) error) error {
	return s.Write(sqlitepool.Unsynced(ctx), func(tx *Tx) error {
		defer s.commits.Promise() // last, so that no sender waits out the change
		return change(tx)
	})
}

// Advance is Write for a step that would simply be taken again if it were lost, and that nobody is told of.
// On SQLite it leaves waiting for the disk to the next Write. If it sends a message, it is Dispatch.
func (s *Store) Advance(ctx context.Context, change func(*Tx) error) error {
	var sends bool
	err := s.Write(sqlitepool.Unsynced(ctx), func(tx *Tx) error {
		err := change(tx)
		if sends = len(tx.last) > 0; sends {
			s.commits.Promise()
		}
		return err
	})
	if err != nil || !sends {
		return err
	}
	return s.Sync(ctx)
}

// Sync waits until what has been dispatched, and can be read, is on disk.
func (s *Store) Sync(ctx context.Context) error { return s.retrying(ctx, s.commits.Sync) }

func (s *Store) retrying(ctx context.Context, try func() error) error {
	for deadlocks := 0; ; {
		err, again := try(), false
		switch {
		case err == nil:
		case postgresCode(err) == deadlockDetected:
			deadlocks++
			again = deadlocks < 5
		case sqliteCode(err) == sqlite3.SQLITE_BUSY:
			again = ctx.Err() == nil
		case IsDiskFull(err):
			s.noteFullDisk()
			again = queue.Linger(ctx, diskCheck)
		}
		if !again {
			return err
		}
	}
}

const deadlockDetected = "40P01"

func postgresCode(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code()
	}
	return 0
}

func (s *Store) write(ctx context.Context, change func(*Tx) error) error {
	ctx = s.statementContext(ctx)
	db := s.writer.WithContext(ctx).Begin()
	if db.Error != nil {
		return db.Error
	}
	sqlTx := db.Statement.ConnPool.(*sql.Tx)
	defer func() { _ = sqlTx.Rollback() }()
	tx := &Tx{Now: s.Now(), db: db}
	if err := change(tx); err != nil {
		return err
	}
	return s.Queue.Commit(ctx, sqlTx, tx.wakes, tx.last...)
}

// Persist is Dispatch for results that cannot be had again, such as a sent message's id. While the
// database is away or its disk is full, it keeps trying until ctx ends or the lane is lost.
func (s *Store) Persist(ctx context.Context, change func(*Tx) error) error {
	lasting := context.WithoutCancel(ctx)
	if err := queue.Insist(ctx, s.log, func() error { return s.writeAhead(lasting, change) }); err != nil {
		return err
	}
	return queue.Insist(ctx, s.log, func() error { return s.Sync(lasting) }) // apart, or its failure would repeat the change
}

// statementContext spares SQLite's quick, local statements the goroutine that watching a context costs.
func (s *Store) statementContext(ctx context.Context) context.Context {
	if s.file != "" {
		return context.WithoutCancel(ctx)
	}
	return ctx
}

// Unhurried lets a long transaction, such as an import, pause for as long as it needs. PostgreSQL
// ends any other that is idle for a few seconds, as a frozen node's.
func (tx *Tx) Unhurried() error {
	if tx.db.Name() != "postgres" {
		return nil
	}
	return tx.db.Exec("SET LOCAL idle_in_transaction_session_timeout = 0").Error
}

// Wake has a lane drained once the transaction has committed.
func (tx *Tx) Wake(kind queue.Kind, key string) { tx.WakeAt(kind, key, time.Time{}) }

// WakeAt has a lane drained at a later time, or sooner if something else wakes it.
func (tx *Tx) WakeAt(kind queue.Kind, key string, at time.Time) {
	tx.wakes = append(tx.wakes, queue.Wake{Kind: kind, Key: key, At: at})
}

// appendTo wakes a lane, and inserts row as the transaction ends, under that lane's lock. A lane's
// rows thus get their ids in the order of their commits, and none turns up ahead of the one in hand.
func (tx *Tx) appendTo(kind queue.Kind, key string, row any) {
	tx.Wake(kind, key)
	tx.last = append(tx.last, func() error { return tx.db.Create(row).Error })
}

// locking holds the rows that a query returns until the transaction ends. SQLite has one writer anyway.
func (tx *Tx) locking() *gorm.DB {
	return tx.db.Clauses(clause.Locking{Strength: "NO KEY UPDATE"})
}

// insertNew inserts row unless its key is taken, and reports which.
func (tx *Tx) insertNew(row any) (bool, error) {
	result := tx.db.Clauses(clause.OnConflict{DoNothing: true}).Create(row)
	return result.RowsAffected > 0, result.Error
}

// upsert inserts row, or overwrites the one with its primary key.
func (tx *Tx) upsert(row any) error {
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(row).Error
}

func one[T any](query *gorm.DB) (T, error) {
	var row T
	result := query.Limit(1).Find(&row)
	if result.Error == nil && result.RowsAffected == 0 {
		return row, ErrNotFound
	}
	return row, result.Error
}

// orZero is one for rows whose absence means their zero value.
func orZero[T any](query *gorm.DB) (T, error) {
	var row T
	err := query.Limit(1).Find(&row).Error
	return row, err
}

func all[T any](query *gorm.DB) ([]T, error) {
	var rows []T
	err := query.Find(&rows).Error
	return rows, err
}

func count(query *gorm.DB) (int, error) {
	var n int64
	err := query.Count(&n).Error
	return int(n), err
}

// storable drops what PostgreSQL refuses in text: NUL and invalid UTF-8.
func storable(texts ...*string) {
	for _, text := range texts {
		*text = strings.ReplaceAll(strings.ToValidUTF8(*text, "\uFFFD"), "\x00", "")
	}
}

// batchSize keeps a statement's parameters well within both databases' limits.
const batchSize = 200
