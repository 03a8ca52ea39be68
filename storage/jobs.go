package storage

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// JobState is where a job is in its life.
type JobState string

// The states of a job. Ended and removed jobs leave the lists and keep their history.
const (
	Active   JobState = "active"
	Paused   JobState = "paused"
	Proposed JobState = "proposed"
	Stopped  JobState = "stopped" // it needs an owner
	Ended    JobState = "ended"
	Removed  JobState = "removed"
)

// Listed reports whether jobs in this state appear in lists.
func (s JobState) Listed() bool { return s != Ended && s != Removed }

const listed = "state NOT IN ('ended', 'removed')"

// Job is a spec with its owner and its progress.
type Job struct {
	ID       string
	OwnerID  int64
	Home     string // the owner's account whose direct chat gets what is private
	Origin   string // the conversation in which it was made
	Spec     Spec   `gorm:"serializer:json"`
	Revision int
	Once     bool // a wake-up

	State      JobState
	PriorState JobState // what undoing a removal goes back to
	Reason     string   // why it is not active
	Held       bool     // paused by an outage, and resumed at its end

	Anchor    time.Time // what intervals count from
	NextRunAt *time.Time
	ResumeAt  *time.Time
	WakeAt    *time.Time // when the clock must next look at it

	Fired     int // runs that count toward Spec.Times
	RunCount  int
	Errors    int  // in a row
	Refusals  int  // in a row
	Warned    bool // its owner knows that it is failing
	LastRunAt *time.Time
	LastState RunState
	// ResultsFrom is the first run id that the owner may read: those before were a former owner's.
	ResultsFrom int64

	Listens   string // the event that triggers it
	ImportKey string // the same for every import of one entry

	// These follow Spec, for queries.
	Kind       Kind
	Name       string
	FoldedName string // in lower case, for searching
	Audience   Visibility
	Room       string
	Assistant  string

	CreatedAt time.Time
}

// BeforeSave is GORM's hook.
func (j *Job) BeforeSave(*gorm.DB) error {
	j.Kind, j.Name, j.Audience, j.Room = j.Spec.Kind(), j.Spec.Name, j.Spec.Audience(), j.Spec.Room
	j.Assistant = j.Spec.Assistant
	storable(&j.Name, &j.Reason)
	j.FoldedName = strings.ToLower(j.Name)
	return nil
}

// Revision is a job's spec as it once was.
type Revision struct {
	JobID     string `gorm:"primaryKey"`
	Number    int    `gorm:"primaryKey"`
	Spec      Spec   `gorm:"serializer:json"`
	Home      string
	Anchor    *time.Time // nil if it is not known
	AuthorID  int64
	CreatedAt time.Time
}

// Job returns a job in any state.
func (tx *Tx) Job(id string) (Job, error) {
	storable(&id)
	return one[Job](tx.db.Where("id = ?", id))
}

// LockJob also keeps others from changing the job until the transaction ends.
func (tx *Tx) LockJob(id string) (Job, error) { return one[Job](tx.locking().Where("id = ?", id)) }

// AddJobs stores new jobs with their first revisions. Those without an id get one.
func (tx *Tx) AddJobs(jobs ...*Job) error {
	for batch := range slices.Chunk(jobs, batchSize) {
		if err := tx.assignIDs(batch); err != nil {
			return err
		}
		revisions := make([]Revision, len(batch))
		for i, job := range batch {
			job.Revision = 1
			revisions[i] = Revision{JobID: job.ID, Number: 1, Spec: job.Spec, Home: job.Home, Anchor: &job.Anchor, AuthorID: job.OwnerID}
		}
		if err := tx.db.Create(batch).Error; err != nil {
			return err
		}
		if err := tx.db.Create(revisions).Error; err != nil {
			return err
		}
	}
	return nil
}

// assignIDs draws ids short enough to type, and draws again for those that are taken.
func (tx *Tx) assignIDs(jobs []*Job) error {
	drawn := map[string]*Job{}
	for {
		var ids []string
		for _, job := range jobs {
			for job.ID == "" {
				if id := strings.ToLower(rand.Text()[:6]); drawn[id] == nil {
					job.ID, drawn[id], ids = id, job, append(ids, id)
				}
			}
		}
		taken, err := all[string](tx.db.Model(&Job{}).Select("id").Where("id IN ?", ids))
		if err != nil || len(taken) == 0 {
			return err
		}
		for _, id := range taken {
			drawn[id].ID = ""
		}
	}
}

// SaveJob stores all of a changed job.
func (tx *Tx) SaveJob(job *Job) error { return tx.db.Select("*").Omit("id").Updates(job).Error }

// SaveProgress stores what the clock and the runs change, which leaves most indexes alone.
func (tx *Tx) SaveProgress(job *Job) error {
	storable(&job.Reason)
	return tx.db.Exec(`UPDATE jobs SET state = ?, reason = ?, held = ?, next_run_at = ?, resume_at = ?, wake_at = ?, fired = ?,
		run_count = ?, errors = ?, refusals = ?, warned = ?, last_run_at = ?, last_state = ? WHERE id = ?`,
		job.State, job.Reason, job.Held, job.NextRunAt, job.ResumeAt, job.WakeAt, job.Fired,
		job.RunCount, job.Errors, job.Refusals, job.Warned, job.LastRunAt, job.LastState, job.ID).Error
}

// AddRevision keeps the job's spec under its next revision number. The caller saves the job.
func (tx *Tx) AddRevision(job *Job, authorID int64) error {
	job.Revision++
	return tx.db.Create(&Revision{JobID: job.ID, Number: job.Revision, Spec: job.Spec, Home: job.Home, Anchor: &job.Anchor, AuthorID: authorID}).Error
}

// Revision returns one revision of a job.
func (tx *Tx) Revision(jobID string, number int) (Revision, error) {
	return one[Revision](tx.db.Where("job_id = ? AND number = ?", jobID, number))
}

// EarliestWake returns when the clock next has something to do.
func (tx *Tx) EarliestWake() (at time.Time, found bool, err error) {
	err = tx.db.Raw("SELECT wake_at FROM jobs WHERE wake_at IS NOT NULL ORDER BY wake_at LIMIT 1").Row().Scan(&at)
	if errors.Is(err, sql.ErrNoRows) {
		return at, false, nil
	}
	return at, err == nil, err
}

// LockDueJobs returns jobs that the clock must look at, leaving out those that another node has in hand.
func (tx *Tx) LockDueJobs(limit int) ([]Job, error) {
	return all[Job](tx.db.Clauses(clause.Locking{Strength: "NO KEY UPDATE", Options: clause.LockingOptionsSkipLocked}).
		Where("wake_at <= ?", tx.Now).Order("wake_at").Limit(limit))
}

// JobsOf returns a person's listed jobs, oldest first.
func (tx *Tx) JobsOf(ownerID int64) ([]Job, error) {
	return all[Job](tx.db.Where("owner_id = ? AND "+listed, ownerID).Order("created_at, id"))
}

// SomeJobsOf returns up to limit of a person's listed jobs, oldest first. Which ones is left open, so
// that it is quick however many there are.
func (tx *Tx) SomeJobsOf(ownerID int64, limit int) ([]Job, error) {
	jobs, err := all[Job](tx.db.Where("owner_id = ? AND "+listed, ownerID).Limit(limit))
	slices.SortFunc(jobs, func(a, b Job) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.Name, b.Name)) })
	return jobs, err
}

// LockHeldJobs returns a person's jobs that an outage has paused, less one.
func (tx *Tx) LockHeldJobs(ownerID int64, except string) ([]Job, error) {
	return all[Job](tx.locking().Where("owner_id = ? AND held AND id <> ?", ownerID, except).Order("id"))
}

// HeldJobs returns the jobs that outages have paused.
func (tx *Tx) HeldJobs() ([]Job, error) {
	return all[Job](tx.db.Where("held AND owner_id IN (SELECT id FROM people WHERE outage > 0)").Order("owner_id, id"))
}

// HasFailingJobs reports whether another of a person's jobs is held, or failed at its last run without a notice of its own.
func (tx *Tx) HasFailingJobs(ownerID int64, except string) (bool, error) {
	n, err := count(tx.db.Model(&Job{}).
		Where("owner_id = ? AND id <> ? AND (held OR state = 'active' AND errors + refusals > 0 AND NOT warned)", ownerID, except))
	return n > 0, err
}

// LockJobsOf returns all of a person's jobs that are not removed, for a change.
func (tx *Tx) LockJobsOf(ownerID int64) ([]Job, error) {
	return all[Job](tx.locking().Where("owner_id = ? AND state <> 'removed'", ownerID).Order("id"))
}

// PublicJobs returns listed jobs that everyone may see, oldest first.
func (tx *Tx) PublicJobs(limit int) ([]Job, error) {
	return all[Job](tx.db.Where("audience = 'everyone' AND " + listed).Order("created_at, id").Limit(limit))
}

// LockJobsReportingTo returns the jobs that report to a room, for a change.
func (tx *Tx) LockJobsReportingTo(room string) ([]Job, error) {
	return all[Job](tx.locking().Where("room <> '' AND room = ?", room).Order("id"))
}

// JobsListeningTo returns the active jobs that one of the events triggers.
func (tx *Tx) JobsListeningTo(events ...string) ([]Job, error) {
	// Every run asks this. With the state in the query, SQLite walks all active jobs instead of the few that listen.
	jobs, err := all[Job](tx.db.Where("listens <> '' AND listens IN ?", events).Order("id"))
	return slices.DeleteFunc(jobs, func(job Job) bool { return job.State != Active }), err
}

// JobsAfter pages through all listed jobs in the order of their ids.
func (tx *Tx) JobsAfter(id string, limit int) ([]Job, error) {
	return all[Job](tx.db.Where("id > ? AND "+listed, id).Order("id").Limit(limit))
}

// JobsWithIDs returns those of the jobs that exist, in any state.
func (tx *Tx) JobsWithIDs(ids []string) ([]Job, error) {
	return inBatches[Job](tx.db, "id IN ?", ids)
}

// KnownImportKeys returns those of the keys that a job has.
func (tx *Tx) KnownImportKeys(keys []string) ([]string, error) {
	return inBatches[string](tx.db.Model(&Job{}).Select("import_key").Session(&gorm.Session{}), "import_key <> '' AND import_key IN ?", keys)
}

func inBatches[T any](query *gorm.DB, condition string, values []string) ([]T, error) {
	var found []T
	for batch := range slices.Chunk(values, batchSize) {
		rows, err := all[T](query.Where(condition, batch))
		if err != nil {
			return nil, err
		}
		found = append(found, rows...)
	}
	return found, nil
}

// JobCounts is how many listed jobs a person has.
type JobCounts struct{ Active, Recurring, Wakeups int }

// CountJobs counts a person's jobs, less one that is being changed.
func (tx *Tx) CountJobs(ownerID int64, except string) (JobCounts, error) {
	return orZero[JobCounts](tx.db.Model(&Job{}).Select(`
		count(*) FILTER (WHERE NOT once AND (state = 'active' OR held OR resume_at IS NOT NULL)) AS active,
		count(*) FILTER (WHERE NOT once) AS recurring,
		count(*) FILTER (WHERE once) AS wakeups`).Where("owner_id = ? AND id <> ? AND "+listed, ownerID, except))
}
