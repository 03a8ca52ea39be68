package storage

import (
	"context"
	"time"
)

// databaseMicros is PostgreSQL's own time in Unix microseconds, the same throughout a statement.
const databaseMicros = `(extract(epoch FROM statement_timestamp()) * 1000000)::bigint`

// Crowded reports whether other nodes share the rate limits, which they can only on PostgreSQL.
func (s *Store) Crowded() bool { return s.Queue.Crowded() }

// ReserveSend takes the next place under a limit of one message in each gap, after a first burst.
// It returns how long it is to that place, and for how long the key is held. A key has one row.
func (s *Store) ReserveSend(ctx context.Context, key string, gap time.Duration, burst int) (wait, held time.Duration, err error) {
	var busy, paused int64
	err = s.pulse.QueryRowContext(ctx, `
		INSERT INTO paces (key, free_at, held_until) VALUES ($1, `+databaseMicros+` + $2, 0)
		ON CONFLICT (key) DO UPDATE SET free_at = greatest(paces.free_at + $2, excluded.free_at)
		RETURNING free_at - `+databaseMicros+`, held_until - `+databaseMicros, key, gap.Microseconds()).Scan(&busy, &paused)
	return max(time.Duration(busy)*time.Microsecond-time.Duration(burst)*gap, 0), max(time.Duration(paused)*time.Microsecond, 0), err
}

// HoldSends keeps a key's messages back for a while. It never shortens a hold.
func (s *Store) HoldSends(ctx context.Context, key string, pause time.Duration) error {
	_, err := s.pulse.ExecContext(ctx, `
		INSERT INTO paces (key, free_at, held_until) VALUES ($1, 0, `+databaseMicros+` + $2)
		ON CONFLICT (key) DO UPDATE SET held_until = greatest(paces.held_until, excluded.held_until)`, key, pause.Microseconds())
	return err
}

// Tally returns how often something has happened in its current period.
func (tx *Tx) Tally(key string) (int, error) {
	return orZero[int](tx.db.Raw(`SELECT count FROM tallies WHERE key = ? AND until > ?`, key, tx.Now.UnixMilli()))
}

// AddToTally counts something once more, and returns the count. The first time after a period has
// ended begins the next. A key has one row.
func (tx *Tx) AddToTally(key string, period time.Duration) (int, error) {
	now := tx.Now.UnixMilli()
	return one[int](tx.db.Raw(`
		INSERT INTO tallies (key, until, count) VALUES (?, ?, 1)
		ON CONFLICT (key) DO UPDATE SET
			count = CASE WHEN tallies.until > ? THEN tallies.count + 1 ELSE 1 END,
			until = CASE WHEN tallies.until > ? THEN tallies.until ELSE excluded.until END
		RETURNING count`, key, now+period.Milliseconds(), now, now))
}

// HasTurn reports whether an event is stored under key.
func (tx *Tx) HasTurn(key string) (bool, error) {
	n, err := count(tx.db.Model(&Turn{}).Where("key = ?", key))
	return n > 0, err
}
