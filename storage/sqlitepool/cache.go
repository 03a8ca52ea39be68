// Package sqlitepool opens SQLite for many goroutines. Its connections keep their prepared statements,
// and its writers share commits, since parsing and syncing are most of what a small transaction costs.
package sqlitepool

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"reflect"

	"modernc.org/sqlite"
)

const (
	cachedStatements = 64
	// longestCached leaves out scripts and batches, which do not come again.
	longestCached = 6000
)

// Readers returns a pool of independent connections.
func Readers(dsn string) *sql.DB { return sql.OpenDB(readers{dsn}) }

type readers struct{ dsn string }

func (r readers) Connect(context.Context) (driver.Conn, error) { return openCaching(r.dsn) }
func (readers) Driver() driver.Driver                          { return &sqlite.Driver{} }

// connection is what the SQLite driver's connections offer.
type connection interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.SessionResetter
	driver.Validator
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// cachingConn keeps the statements that are not in use, by their text.
type cachingConn struct {
	connection
	idle map[string]statement
}

func openCaching(dsn string) (*cachingConn, error) {
	conn, err := (&sqlite.Driver{}).Open(dsn)
	if err != nil {
		return nil, err
	}
	return &cachingConn{connection: conn.(connection), idle: map[string]statement{}}, nil
}

func (c *cachingConn) take(ctx context.Context, query string) (statement, error) {
	if kept, ok := c.idle[query]; ok {
		delete(c.idle, query)
		return kept, nil
	}
	prepared, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return prepared.(statement), nil
}

// giveBack keeps a statement that worked, in place of an arbitrary other if the cache is full.
func (c *cachingConn) giveBack(query string, used statement, err error) {
	if _, twin := c.idle[query]; twin || err != nil || len(query) > longestCached {
		_ = used.Close() // it only repeats the statement's last error
		return
	}
	for text, other := range c.idle {
		if len(c.idle) < cachedStatements {
			break
		}
		_ = other.Close()
		delete(c.idle, text)
	}
	c.idle[query] = used
}

func (c *cachingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	prepared, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	result, err := prepared.ExecContext(ctx, args)
	c.giveBack(query, prepared, err)
	return result, err
}

func (c *cachingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	prepared, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := prepared.QueryContext(ctx, args)
	if err != nil {
		c.giveBack(query, prepared, err)
		return nil, err
	}
	return closingRows{rows.(typedRows), func(err error) error { c.giveBack(query, prepared, err); return err }}, nil
}

func (c *cachingConn) Close() error {
	var errs []error
	for _, kept := range c.idle {
		errs = append(errs, kept.Close())
	}
	return errors.Join(append(errs, c.connection.Close())...)
}

type typedRows interface {
	driver.RowsColumnScanner
	driver.RowsColumnTypeDatabaseTypeName
	ColumnTypeScanType(index int) reflect.Type
}

// closingRows has closed see how the rows ended, and decide what Close returns.
type closingRows struct {
	typedRows
	closed func(error) error
}

func (r closingRows) Close() error { return r.closed(r.typedRows.Close()) }
