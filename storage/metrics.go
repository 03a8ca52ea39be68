package storage

import (
	"time"

	"gorm.io/gorm"
)

// countBy counts a query's rows by the value of a column.
func countBy[K comparable](query *gorm.DB, column string) (map[K]int, error) {
	rows, err := query.Select(column + ", count(*)").Group(column).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	counts := map[K]int{}
	for rows.Next() {
		var key K
		var n int
		if err := rows.Scan(&key, &n); err != nil {
			return nil, err
		}
		counts[key] = n
	}
	return counts, rows.Err()
}

// Backlog is the work that waits, and the jobs that make it.
type Backlog struct {
	Jobs        map[JobState]int // the listed ones
	OpenRuns    map[RunState]int
	Pending     map[string]int // messages, by lane
	Undelivered int
	Lanes       map[string]int // those that wait for a free slot, by kind
	Overdue     time.Duration  // by how much the clock is behind
}

// Backlog reads only indexes of what is still open, so history does not slow it.
func (tx *Tx) Backlog() (b Backlog, err error) {
	if b.Jobs, err = countBy[JobState](tx.db.Table("jobs").Where("state IN ?", []JobState{Active, Paused, Proposed, Stopped}), "state"); err != nil {
		return b, err
	}
	if b.OpenRuns, err = countBy[RunState](tx.db.Table("runs").Where("finished_at IS NULL"), "state"); err != nil {
		return b, err
	}
	if b.Pending, err = countBy[string](tx.db.Table("outbox").Where("state = 'pending'"), "lane"); err != nil {
		return b, err
	}
	if b.Undelivered, err = count(tx.db.Table("outbox").Where("state = 'undelivered'")); err != nil {
		return b, err
	}
	if b.Lanes, err = countBy[string](tx.db.Table("lanes").Where("node = '' AND wake_at IS NULL"), "kind"); err != nil {
		return b, err
	}
	due, found, err := tx.EarliestWake()
	if found {
		b.Overdue = max(0, tx.Now.Sub(due))
	}
	return b, err
}

// EachFinishedRun calls visit with the state of each run that finished after one time and up to another.
// For a scheduled run that needed one attempt, late is how long after its time it started.
func (tx *Tx) EachFinishedRun(after, until time.Time, visit func(state RunState, late *time.Duration)) error {
	rows, err := tx.db.Table("runs").Select("state, cause, attempts, due_at, started_at").Where("finished_at > ? AND finished_at <= ?", after, until).Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var run Run
		if err := rows.Scan(&run.State, &run.Cause, &run.Attempts, &run.DueAt, &run.StartedAt); err != nil {
			return err
		}
		var late *time.Duration
		if run.Cause == BySchedule && run.Attempts == 1 && run.StartedAt != nil {
			late = new(max(0, run.StartedAt.Sub(run.DueAt)))
		}
		visit(run.State, late)
	}
	return rows.Err()
}

// AllTimeTotal sums the model requests of all days.
func (tx *Tx) AllTimeTotal() (Total, error) {
	return orZero[Total](tx.db.Table("totals").Where("person_id = ?", Everyone).Select(`coalesce(sum(requests), 0) AS requests,
		coalesce(sum(input), 0) AS input, coalesce(sum(cached), 0) AS cached, coalesce(sum(output), 0) AS output, coalesce(sum(cost), 0) AS cost`))
}
