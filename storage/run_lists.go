package storage

import "gorm.io/gorm"

// Outcome is a group of run states that has an index.
type Outcome string

// The outcomes by which runs can be listed.
const (
	WithReport Outcome = "reported"
	Troubled   Outcome = "problems" // failed, missed or expired
	Unfinished Outcome = "open"
)

// RunQuery asks for runs of jobs that a person may see. Zero fields narrow nothing.
type RunQuery struct {
	Viewer  Person
	JobID   string
	Outcome Outcome
	Before  int64 // a run's id
	Limit   int
}

func (q RunQuery) narrow(runs *gorm.DB) *gorm.DB {
	if q.Before > 0 {
		runs = runs.Where("runs.id < ?", q.Before)
	}
	// The conditions are spelled as in the indexes.
	switch q.Outcome {
	case WithReport:
		return runs.Where("runs.state = 'reported'")
	case Troubled:
		return runs.Where("runs.state IN ('failed', 'missed', 'expired')")
	case Unfinished:
		return runs.Where("runs.finished_at IS NULL")
	}
	return runs
}

// FindRuns returns the runs that match, newest first and without their traces. It leaves their
// results in; scheduler.FindRuns blanks those that the viewer may not read.
func (tx *Tx) FindRuns(q RunQuery) ([]Run, error) {
	runs := func() *gorm.DB { return q.narrow(tx.db.Model(&Run{})) }
	found, jobs, order := runs().Select("id"), tx.jobsSeenBy(q.Viewer).Select("id"), "id DESC"
	storable(&q.JobID)
	switch {
	case q.JobID != "" && q.Outcome == Troubled:
		found = found.Where("job_id || '' = (?)", jobs.Where("id = ?", q.JobID)) // the expression keeps to the outcome's small index
	case q.JobID != "":
		found = found.Where("job_id = (?)", jobs.Where("id = ?", q.JobID))
	case q.Viewer.Role.AtLeast(Admin):
	case q.Outcome == Troubled || q.Outcome == Unfinished:
		found = found.Where("job_id || '' IN (?)", jobs) // likewise
	default:
		// A page's runs belong to the jobs that ran last, and are among each one's newest.
		newest := func(limit int) *gorm.DB {
			return runs().Select("id").Where("runs.job_id = jobs.id").Order("job_id DESC, id DESC").Limit(limit)
		}
		latest := tx.db.Table("(?) AS seen", jobs.Select("id, (?) AS last", newest(1))).Order("last DESC NULLS LAST").Limit(q.Limit)
		found = tx.db.Table("(?) AS jobs", latest).Joins("CROSS JOIN runs AS found").Select("found.id").Where("found.id IN (?)", newest(q.Limit))
		if tx.db.Name() == "postgres" {
			found = tx.db.Table("(?) AS jobs, LATERAL (?) AS found", latest, newest(q.Limit)).Select("found.id")
		}
		order = "found.id DESC"
	}
	if q.Outcome == Unfinished {
		order = "id + 0 DESC" // likewise
	}
	return all[Run](tx.db.Omit("trace", "data", "change", "progress").Where("id IN (?)", found.Order(order).Limit(q.Limit)).Order("id DESC"))
}

// Result is how one run went.
type Result struct {
	ID    int64
	JobID string
	State RunState
}

// RecentResults returns the newest runs of each job, oldest first.
func (tx *Tx) RecentResults(jobs []Job, each int) ([]Result, error) {
	if len(jobs) == 0 {
		return nil, nil
	}
	parts := make([]*gorm.DB, len(jobs))
	for i, job := range jobs {
		parts[i] = tx.db.Model(&Run{}).Select("id", "job_id", "state").Where("job_id = ?", job.ID).Order("id DESC").Limit(each)
	}
	return all[Result](tx.db.Table("(?) AS recent", tx.union(parts)).Order("id"))
}
