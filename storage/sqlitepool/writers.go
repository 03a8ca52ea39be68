package sqlitepool

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
)

// longestBatch is how long a transaction may be kept open for more writers to join.
const longestBatch = 10 * time.Millisecond

// Writers returns a pool whose connections take turns on one real connection. Each transaction is as
// atomic and as durable as ever, and sees those before it. But one that ends while others wait becomes
// a savepoint in a batch, and its Commit returns when the batch is on disk. A lone one commits at once.
//
// Contexts do not interrupt statements, since that would roll back the whole batch.
func Writers(dsn string) (*sql.DB, Log) {
	_, _ = sqlite.Fdatasync(true) // as durable as fsync, which stays where this is refused
	w := &writer{dsn: dsn}
	return sql.OpenDB(w), Log{w}
}

type writer struct {
	dsn     string
	waiting atomic.Int64
	owed    atomic.Pointer[debt] // nil while every promised commit is on disk

	turn     sync.Mutex // guards the rest, and is held for the length of a transaction
	conn     *cachingConn
	unsynced bool   // conn's commits do not wait for the disk, so nobody joins its batch
	batch    *batch // nil unless SQLite has a transaction open
}

// batch is the transactions that one commit will settle.
type batch struct {
	began   time.Time
	members int // those that have ended, and wait
	done    chan struct{}
	err     error
}

func (w *writer) Connect(context.Context) (driver.Conn, error) { return &writerConn{writer: w}, nil }
func (*writer) Driver() driver.Driver                          { return &sqlite.Driver{} }

// Close is called by sql.DB.Close.
func (w *writer) Close() error {
	w.turn.Lock()
	defer w.turn.Unlock()
	if w.batch != nil {
		w.settle(nil)
	}
	if w.conn == nil {
		return nil
	}
	conn := w.conn
	w.conn, w.dsn = nil, ""
	return conn.Close()
}

func (w *writer) exec(statement string) error {
	_, err := w.conn.ExecContext(context.Background(), statement, nil)
	return err
}

// begin returns with the turn, unless it fails.
func (w *writer) begin(unsynced bool) (err error) {
	w.waiting.Add(1)
	w.turn.Lock()
	w.waiting.Add(-1)
	switch {
	case w.dsn == "":
		err = sql.ErrConnDone
	case w.batch != nil:
		if err = w.exec("SAVEPOINT member"); err != nil {
			w.settle(err)
		}
	default:
		if w.conn == nil {
			w.conn, err = openCaching(w.dsn)
		}
		if err == nil {
			err = w.setUnsynced(unsynced && w.waiting.Load() == 0) // a crowd does better to share one commit
		}
		if err == nil {
			err = w.exec("BEGIN IMMEDIATE")
		}
		if err == nil {
			w.batch = &batch{began: time.Now(), done: make(chan struct{})}
		}
	}
	if err != nil {
		w.turn.Unlock()
	}
	return err
}

var errRolledBack = errors.New("rolled back")

// end gives up the turn. With keep, it returns once the transaction is on disk, or is lost.
// The others in a batch that SQLite has rolled back are told the cause.
func (w *writer) end(keep bool, cause error) error {
	joined := w.batch
	var err error
	switch first := joined.members == 0; {
	case first && !keep:
		err = errRolledBack
	case !keep:
		if err = w.exec("ROLLBACK TO member; RELEASE member"); err != nil {
			err = errors.Join(cause, err)
		}
	case !first:
		err = w.exec("RELEASE member")
	}
	joined.members++
	if err != nil || w.unsynced || w.waiting.Load() == 0 || time.Since(joined.began) > longestBatch {
		w.settle(err)
	}
	w.turn.Unlock()
	if !keep {
		return nil
	}
	<-joined.done
	return joined.err
}

// settle commits the batch or, after an error, rolls all of it back, and tells its members.
func (w *writer) settle(err error) {
	pays := !w.unsynced && w.owed.Load() != nil
	if err == nil && pays {
		err = w.exec(touchHeader)
	}
	if err == nil {
		err = w.exec("COMMIT")
	}
	if err != nil {
		_ = w.exec("ROLLBACK") // SQLite may have done that already
	} else if pays {
		w.owed.Store(nil)
	}
	w.batch.err = err
	close(w.batch.done)
	w.batch = nil
}

// writerConn is one of the pool's connections. A statement outside a transaction is a transaction of its own.
type writerConn struct {
	writer *writer
	inTx   bool
	// failed is the error of a statement in this transaction. Some, such as a full disk, make SQLite roll
	// back by itself, and later statements would then commit one by one. As on PostgreSQL, none runs.
	failed error
}

func (c *writerConn) Begin() (driver.Tx, error) {
	return c.BeginTx(context.Background(), driver.TxOptions{})
}

func (c *writerConn) BeginTx(ctx context.Context, _ driver.TxOptions) (driver.Tx, error) {
	if err := c.writer.begin(ctx.Value(unsyncedKey{}) != nil); err != nil {
		return nil, err
	}
	c.inTx, c.failed = true, nil
	return c, nil
}

func (c *writerConn) Commit() error {
	c.inTx = false
	return errors.Join(c.failed, c.writer.end(c.failed == nil, c.failed))
}

func (c *writerConn) Rollback() error {
	c.inTx = false
	return c.writer.end(false, c.failed)
}

// enter prepares for one statement, and returns what to call with its outcome.
func (c *writerConn) enter(ctx context.Context) (leave func(error) error, err error) {
	if c.inTx && c.failed != nil {
		return nil, fmt.Errorf("the transaction has failed: %w", c.failed)
	}
	alone := !c.inTx
	if alone {
		if _, err := c.BeginTx(ctx, driver.TxOptions{}); err != nil {
			return nil, err
		}
	}
	return func(err error) error {
		if c.failed = err; alone {
			return c.Commit()
		}
		return err
	}, nil
}

func (c *writerConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	leave, err := c.enter(ctx)
	if err != nil {
		return nil, err
	}
	result, err := c.writer.conn.ExecContext(context.Background(), query, args)
	return result, leave(err)
}

func (c *writerConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	leave, err := c.enter(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := c.writer.conn.QueryContext(context.Background(), query, args)
	if err != nil {
		return nil, leave(err)
	}
	return closingRows{rows.(typedRows), leave}, nil
}

// Prepare leaves the preparing to the cache.
func (c *writerConn) Prepare(query string) (driver.Stmt, error) { return deferred{c, query}, nil }

func (*writerConn) Close() error { return nil }

type deferred struct {
	conn  *writerConn
	query string
}

func (deferred) Close() error  { return nil }
func (deferred) NumInput() int { return -1 }

func (deferred) Exec([]driver.Value) (driver.Result, error) { return nil, errors.ErrUnsupported }
func (deferred) Query([]driver.Value) (driver.Rows, error)  { return nil, errors.ErrUnsupported }

func (d deferred) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return d.conn.ExecContext(ctx, d.query, args)
}

func (d deferred) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return d.conn.QueryContext(ctx, d.query, args)
}
