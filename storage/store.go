// Package storage keeps everything that Errand knows, on SQLite or PostgreSQL through one code path.
// It is the only importer of GORM.
package storage

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/libtnb/sqlite"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"errand/configs"
	"errand/storage/queue"
	"errand/storage/sqlitepool"
)

// Options say where the data is.
type Options struct {
	DataDir     string // holds the SQLite file
	DatabaseURL string // PostgreSQL instead
	Now         func() time.Time
	Logger      *slog.Logger
}

// Store is an open, migrated database.
type Store struct {
	Queue *queue.Queue

	reader, writer *gorm.DB
	pools          []*sql.DB
	pulse          *sql.DB        // for heartbeats and rate limits, which must not wait behind transactions
	commits        sqlitepool.Log // zero on PostgreSQL, where nothing can be read before it is on disk
	diskFull       chan struct{}
	file           string // empty on PostgreSQL
	serving        *flock.Flock
	now            func() time.Time
	log            *slog.Logger
}

// Open connects and migrates. A database that cannot be read is left untouched.
func Open(ctx context.Context, options Options) (*Store, error) {
	s := &Store{now: options.Now, log: options.Logger, diskFull: make(chan struct{}, 1)}
	process := queue.NewProcessName()
	var err error
	where := "the PostgreSQL database of ERRAND_DATABASE_URL"
	if options.DatabaseURL != "" {
		err = s.connectPostgres(options.DatabaseURL, process)
	} else {
		s.file = filepath.Join(options.DataDir, configs.DatabaseFile)
		where, err = s.file, s.connectSQLite()
	}
	if err == nil {
		s.Queue = queue.New(queue.Options{DB: s.pools[0], Reader: s.pools[len(s.pools)-1], Pulse: cmp.Or(s.pulse, s.pools[0]),
			Process: process, Postgres: s.file == "", Now: s.Now, Logger: s.log})
		err = s.migrate(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open %s: %w", where, err), s.Close())
	}
	return s, nil
}

// connectSQLite opens a pool whose writers share one connection and its commits, and a few for reading.
func (s *Store) connectSQLite() (err error) {
	if err := refuseNewerFile(s.file); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.file), 0o700); err != nil {
		return err
	}
	// SQLite gives its journals the mode of the file.
	file, err := os.OpenFile(s.file, os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	path := url.URL{Path: filepath.ToSlash(s.file)}
	dsn := "file:" + path.EscapedPath() + "?_timezone=UTC&_time_format=sqlite&_pragma=busy_timeout(60000)&_pragma=temp_store(MEMORY)&"
	var writers *sql.DB
	writers, s.commits = sqlitepool.Writers(dsn + "_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)")
	if s.writer, err = s.adopt(writers, 256, sqlite.New(sqlite.Config{Conn: writers})); err != nil {
		return err
	}
	readers := sqlitepool.Readers(dsn + "_pragma=query_only(1)")
	s.reader, err = s.adopt(readers, 4, sqlite.New(sqlite.Config{Conn: readers}))
	return err
}

const pulseConnections = 4

func (s *Store) connectPostgres(databaseURL, process string) error {
	config, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		return err
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	// A node that freezes inside a transaction must not keep its locks.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = "5000"
	config.RuntimeParams["application_name"] = process
	unsynced := config.Copy()
	unsynced.RuntimeParams["synchronous_commit"] = "off"
	s.pulse = stdlib.OpenDB(*unsynced)
	s.pulse.SetMaxOpenConns(pulseConnections)
	s.pulse.SetMaxIdleConns(pulseConnections)

	pool := stdlib.OpenDB(*config)
	s.writer, err = s.adopt(pool, 16, postgres.New(postgres.Config{Conn: pool}))
	s.reader = s.writer
	return err
}

func (s *Store) adopt(pool *sql.DB, connections int, dialect gorm.Dialector) (*gorm.DB, error) {
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	s.pools = append(s.pools, pool)
	return gorm.Open(dialect, &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true, NowFunc: s.Now})
}

// Now is the service's clock, in UTC and to the millisecond that both databases keep.
func (s *Store) Now() time.Time { return s.now().UTC().Truncate(time.Millisecond) }

// Until is how long it is to a time on that clock.
func (s *Store) Until(at time.Time) time.Duration { return at.Sub(s.now()) }

// LockForServing makes this the only service on a SQLite file. PostgreSQL takes any number.
func (s *Store) LockForServing() error {
	if s.file == "" {
		return nil
	}
	if s.serving == nil {
		s.serving = flock.New(s.file + ".lock")
	}
	locked, err := s.serving.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("another errand is already serving %s; several nodes need PostgreSQL", s.file)
	}
	return err
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.Read(ctx).db.Exec("SELECT 1").Error }

// Close lets go of the database.
func (s *Store) Close() error {
	var errs []error
	for _, pool := range s.pools {
		errs = append(errs, pool.Close())
	}
	if s.pulse != nil {
		errs = append(errs, s.pulse.Close())
	}
	if s.serving != nil {
		errs = append(errs, s.serving.Close())
	}
	return errors.Join(errs...)
}
