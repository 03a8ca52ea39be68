package storage

import (
	"context"
	"time"
)

// repeatWindow is how long a platform may deliver an event again, with a wide margin.
const repeatWindow = 8 * 24 * time.Hour

// Prune deletes what has outlived its use, a little at a time so that other writes get their turn.
// Quiet runs and traces go after quietDays, reports and conversations after reportDays; zero keeps them.
func (s *Store) Prune(ctx context.Context, quietDays, reportDays int) error {
	now := s.Now()
	type rule struct {
		change, table, key, condition string
		before                        time.Time
	}
	const deleting = "DELETE FROM "
	rules := []rule{
		{deleting + "tokens", "tokens", "hash", "expires_at < ?", now},
		{deleting + "effects", "effects", "key", "created_at < ?", now.Add(-repeatWindow)},
		{deleting + "turns", "turns", "id", "done AND conversation = '' AND created_at < ?", now.Add(-repeatWindow)},
	}
	if before := now.AddDate(0, 0, -quietDays); quietDays > 0 {
		rules = append(rules,
			rule{deleting + "runs", "runs", "id", "state IN ('quiet', 'skipped', 'missed') AND finished_at < ?", before},
			rule{deleting + "requests", "requests", "id", "created_at < ?", before},
			rule{"UPDATE runs SET trace = ''", "runs", "id", "trace <> '' AND finished_at < ?", before})
	}
	if before := now.AddDate(0, 0, -reportDays); reportDays > 0 {
		rules = append(rules,
			rule{deleting + "outbox", "outbox", "id", "state <> 'pending' AND created_at < ?", before},
			rule{deleting + "runs", "runs", "id", "finished_at < ?", before},
			rule{deleting + "turns", "turns", "id", "done AND created_at < ?", before},
			rule{deleting + "actions", "actions", "id", "NOT " + openAction + " AND updated_at < ?", before},
			rule{deleting + "inbox", "inbox", "id", "read_at < ?", before},
			rule{deleting + "posts", "posts", "chat || ' ' || message", "created_at < ?", before})
	}
	for _, r := range rules {
		for {
			// The search runs on a reading connection, so a large table holds up no writer.
			keys, err := all[string](s.Read(ctx).db.Raw("SELECT "+r.key+" FROM "+r.table+" WHERE "+r.condition+" LIMIT 2000", r.before))
			if err == nil && len(keys) > 0 {
				err = s.Write(ctx, func(tx *Tx) error { return tx.db.Exec(r.change+" WHERE "+r.key+" IN ?", keys).Error })
			}
			if err != nil {
				return err
			}
			if len(keys) == 0 || ctx.Err() != nil {
				break
			}
		}
	}
	return s.PruneFiles(ctx)
}
