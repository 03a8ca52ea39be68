package storage

import (
	"time"

	"gorm.io/gorm"
)

// RunState is how far a run has come. Its delivery has a state of its own, in the outbox.
type RunState string

// The states of a run.
const (
	Queued    RunState = "queued"
	Running   RunState = "running"
	Waiting   RunState = "waiting" // for a person or a bridge, holding no worker
	Reported  RunState = "reported"
	Quiet     RunState = "quiet"
	Skipped   RunState = "skipped"
	Missed    RunState = "missed"
	Failed    RunState = "failed"
	Cancelled RunState = "cancelled"
	Expired   RunState = "expired"
)

// Cause is what started a run.
type Cause string

// The causes of a run.
const (
	BySchedule Cause = "schedule"
	ByHand     Cause = "manual"
	ByWebhook  Cause = "webhook"
	ByEvent    Cause = "event"
	BySnooze   Cause = "snooze"
	ByRepeat   Cause = "repeat" // a reminder that nobody has marked as done
)

// Verdict is whether a run met its job's success criteria. It is empty if the job has none.
type Verdict string

// The verdicts.
const (
	Verified    Verdict = "verified"
	NotVerified Verdict = "not verified"
)

// Run is one entry in a job's history.
type Run struct {
	ID       int64
	JobID    string
	OwnerID  int64
	Kind     Kind // names the lane in which it waits
	Cause    Cause
	Key      string // unique within the job: its due time, or the caller's idempotency key
	Revision int
	Timezone string

	DueAt     time.Time
	NotBefore time.Time
	Final     bool   // the job ended with it
	Data      string // what the trigger brought
	Chain     string // the ids of the jobs whose events led here, with spaces between

	State      RunState
	Reason     string
	Attempts   int // starts, including those that a crash cut short
	Errors     int // attempts that failed
	StartedAt  *time.Time
	FinishedAt *time.Time // nil while it is open

	Progress  string     // where it goes on from, as JSON; dropped when it finishes
	ExpiresAt *time.Time // when it stops waiting

	Verdict       Verdict
	VerdictReason string
	Change        string // what a watch or check saw
	Report        string
	ModelCalls    int
	InputTokens   int
	OutputTokens  int
	Trace         string // the tool calls and their results, as JSON

	CreatedAt time.Time
}

// BeforeSave is GORM's hook.
func (r *Run) BeforeSave(*gorm.DB) error {
	storable(&r.Key, &r.Data, &r.Reason, &r.Change, &r.Report, &r.VerdictReason)
	return nil
}

// Finish gives the run its last state.
func (r *Run) Finish(state RunState, reason string, at time.Time) {
	r.State, r.Reason, r.FinishedAt, r.Progress = state, reason, &at, ""
}

// AddRun stores a run unless the job has one with its key, and reports which.
func (tx *Tx) AddRun(run *Run) (bool, error) { return tx.insertNew(run) }

// Run returns a run by id.
func (tx *Tx) Run(id int64) (Run, error) { return one[Run](tx.db.Where("id = ?", id)) }

// HasRun reports whether a job has a run with that key.
func (tx *Tx) HasRun(jobID, key string) (bool, error) {
	storable(&key)
	n, err := count(tx.db.Model(&Run{}).Where("job_id = ? AND key = ?", jobID, key))
	return n > 0, err
}

// stillOpen is for one run by its id. Asked by finished_at, PostgreSQL may walk all the open runs in its place.
const stillOpen = "state IN ('queued', 'running', 'waiting')"

// SaveOpenRun stores a run's progress. It reports false if the run was finished meanwhile, as by a cancellation.
func (tx *Tx) SaveOpenRun(run *Run) (bool, error) {
	columns := []string{"revision", "timezone", "not_before", "state", "reason", "attempts", "errors", "started_at", "finished_at",
		"expires_at", "verdict", "verdict_reason", "change", "report", "model_calls", "input_tokens", "output_tokens", "trace"}
	if run.FinishedAt != nil {
		columns = append(columns, "progress")
	}
	result := tx.db.Where(stillOpen).Select(columns).Updates(run)
	return result.RowsAffected > 0, result.Error
}

// SaveRunProgress stores where an open run would go on from.
func (tx *Tx) SaveRunProgress(id int64, progress string) error {
	return tx.db.Exec("UPDATE runs SET progress = ? WHERE id = ? AND "+stillOpen, progress, id).Error
}

// NextRun returns the open run that is first in one of a job's lanes. Reminders go by time, so that
// a snoozed one holds up no other; the rest keep their order.
func (tx *Tx) NextRun(jobID string, kind Kind) (Run, error) {
	order := "id"
	if kind == Reminder {
		order = "not_before, id"
	}
	return one[Run](tx.openRuns(jobID).Where("kind = ?", kind).Order(order))
}

// CountOpenRuns counts a job's runs that are queued or running.
func (tx *Tx) CountOpenRuns(jobID string) (int, error) { return count(tx.openRuns(jobID)) }

// CancelRuns cancels a job's open runs with one of the causes, or all of them.
func (tx *Tx) CancelRuns(jobID, reason string, causes ...Cause) error {
	query := tx.openRuns(jobID)
	if len(causes) > 0 {
		query = query.Where("cause IN ?", causes)
	}
	return tx.cancel(query, reason)
}

// CancelRunsUnlessAsking cancels a job's open runs, less those that wait for a person.
func (tx *Tx) CancelRunsUnlessAsking(jobID, reason string) error {
	return tx.cancel(tx.openRuns(jobID).Where("id NOT IN (SELECT run_id FROM actions WHERE job_id = ? AND state = 'asked')", jobID), reason)
}

func (tx *Tx) cancel(runs *gorm.DB, reason string) error {
	storable(&reason)
	return runs.Select("state", "reason", "finished_at", "progress").Updates(&Run{State: Cancelled, Reason: reason, FinishedAt: &tx.Now}).Error
}

func (tx *Tx) openRuns(jobID string) *gorm.DB {
	return tx.db.Model(&Run{}).Where("job_id = ? AND finished_at IS NULL", jobID)
}

// LatestRuns returns a job's newest runs, newest first and without their traces.
func (tx *Tx) LatestRuns(jobID string, limit int) ([]Run, error) {
	return all[Run](tx.db.Omit("trace", "data", "change", "progress").Where("job_id = ?", jobID).Order("id DESC").Limit(limit))
}

// LatestReports returns the newest of a job's runs that reported to its present owner, newest first.
func (tx *Tx) LatestReports(job Job, limit int) ([]Run, error) {
	return all[Run](tx.db.Select("id", "finished_at", "report").
		Where("job_id = ? AND state = 'reported' AND id >= ?", job.ID, job.ResultsFrom).Order("id DESC").Limit(limit))
}

// CountRunsSince counts how many of a job's newest runs, up to limit, were made after a time.
func (tx *Tx) CountRunsSince(jobID string, since time.Time, limit int) (int, error) {
	newest := tx.db.Model(&Run{}).Select("created_at").Where("job_id = ?", jobID).Order("id DESC").Limit(limit)
	return count(tx.db.Table("(?) AS newest", newest).Where("created_at > ?", since))
}

// RunIsOpen reports whether a run has yet to finish.
func (tx *Tx) RunIsOpen(id int64) (bool, error) {
	n, err := count(tx.db.Model(&Run{}).Where("id = ? AND "+stillOpen, id))
	return n > 0, err
}

// NextRunID returns a number above the ids of all of a job's runs.
func (tx *Tx) NextRunID(jobID string) (int64, error) {
	last, err := orZero[Run](tx.db.Select("id").Where("job_id = ?", jobID).Order("id DESC"))
	return last.ID + 1, err
}

// LastDue returns when the latest of a job's runs that was not passed over was due; zero if there is none.
func (tx *Tx) LastDue(jobID string) (time.Time, error) {
	last, err := orZero[Run](tx.db.Select("due_at").Where("job_id = ? AND state NOT IN ('skipped', 'missed')", jobID).Order("id DESC"))
	return last.DueAt, err
}
