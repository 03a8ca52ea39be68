package storage

import (
	"context"
	"database/sql/driver"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

const (
	// diskCheck is how often a full disk is tried again.
	diskCheck = time.Second
	// roomyChecks is how many tries in a row must pass, so that a disk that hovers at full is one outage.
	roomyChecks = 3
	// postgresDiskFull is the error code for a disk or a quota.
	postgresDiskFull = "53100"
)

// IsDiskFull reports whether a write failed for want of room. SQLite calls a spent quota or a limit
// on a file's size an error of writing.
func IsDiskFull(err error) bool {
	switch sqliteCode(err) {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE:
		return true
	}
	return postgresCode(err) == postgresDiskFull
}

func (s *Store) noteFullDisk() {
	select {
	case s.diskFull <- struct{}{}:
	default:
	}
}

// WatchDisk calls alarm once for each time that the disk fills, on one node, until ctx ends.
// The context of alarm ends when there is room again, and allClear is called after that.
func (s *Store) WatchDisk(ctx context.Context, alarm, allClear func(context.Context)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.diskFull:
		}
		if err := s.tryDisk(ctx); IsDiskFull(err) { // and not just too small for one large file
			s.log.Error("the database's disk is full; work waits until there is room", "error", err)
			s.outlastFullDisk(ctx, alarm, allClear)
		}
	}
}

func (s *Store) outlastFullDisk(ctx context.Context, alarm, allClear func(context.Context)) {
	full, roomAgain := context.WithCancel(ctx)
	go func() {
		defer roomAgain()
		s.awaitRoom(ctx)
	}()
	first, release := s.lockAlarm(ctx)
	defer release()
	if first {
		alarm(full)
	}
	if <-full.Done(); first && ctx.Err() == nil {
		allClear(ctx)
	}
}

func (s *Store) awaitRoom(ctx context.Context) {
	for passed := 0; passed < roomyChecks; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(diskCheck):
		}
		if passed++; s.tryDisk(ctx) != nil {
			passed = 0
		}
	}
	s.log.Info("the database's disk has room again")
}

// tryDisk writes more than any ordinary transaction does, and takes it away again.
func (s *Store) tryDisk(ctx context.Context) error {
	if s.file == "" {
		_, err := s.pools[0].ExecContext(ctx, `CREATE TEMPORARY TABLE disk_check ON COMMIT DROP AS SELECT generate_series(1, 10000)`)
		return err
	}
	_, err := s.pools[0].ExecContext(ctx, `INSERT OR REPLACE INTO effects (key, result, created_at) VALUES ('disk check', hex(zeroblob(200000)), $1)`, s.Now())
	if err == nil {
		_, err = s.pools[0].ExecContext(ctx, `DELETE FROM effects WHERE key = 'disk check'`)
	}
	return err
}

// lockAlarm picks the first of the nodes that meet a full disk. An advisory lock needs no room.
// If it cannot be asked for, to tell twice is better than not to tell.
func (s *Store) lockAlarm(ctx context.Context) (first bool, release func()) {
	if s.file != "" {
		return true, func() {}
	}
	session, err := s.pulse.Conn(ctx)
	if err != nil {
		return true, func() {}
	}
	err = session.QueryRowContext(ctx, `SELECT pg_try_advisory_lock(hashtext('errand disk ' || current_schema()))`).Scan(&first)
	// Ending the session frees the lock, whatever state it is in.
	return first || err != nil, func() {
		_ = session.Raw(func(any) error { return driver.ErrBadConn })
	}
}
