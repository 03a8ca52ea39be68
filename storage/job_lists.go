package storage

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm"
)

// Whose narrows a list by its jobs' owners.
type Whose string

// The narrower lists. The empty one has all that the viewer may see.
const (
	Own          Whose = "mine"
	OwnAndShared Whose = "mine-and-shared"
)

// JobQuery asks for jobs that a person may see. Zero fields narrow nothing.
type JobQuery struct {
	Viewer    Person
	Whose     Whose
	States    []JobState // the listed ones, if it is empty
	Kind      Kind
	Search    string // a part of a name that the viewer may read, or a whole id
	Recurring bool
	Failing   bool   // its last run failed
	ToReview  bool   // a proposal waits, which the viewer may decide
	After     string // a job's Cursor
	Limit     int
}

// Cursor marks a job's place in lists.
func (j Job) Cursor() string { return fmt.Sprintf("%d-%s", j.CreatedAt.UnixMilli(), j.ID) }

func (q JobQuery) states() []JobState {
	if len(q.States) == 0 {
		return []JobState{Active, Paused, Proposed, Stopped}
	}
	return q.States
}

// readableBy is scheduler.May's right to read, as a condition.
func readableBy(viewer Person) (string, int64) {
	if viewer.Role.AtLeast(Admin) {
		return "(owner_id = ? OR audience <> '')", viewer.ID
	}
	return "(owner_id = ? OR audience = 'everyone')", viewer.ID
}

// jobsSeenBy is scheduler.May's right to see, as a query.
func (tx *Tx) jobsSeenBy(viewer Person) *gorm.DB {
	jobs := tx.db.Model(&Job{})
	switch {
	case viewer.Role.AtLeast(Admin):
		return jobs
	case viewer.Role.AtLeast(Member):
		return jobs.Where(readableBy(viewer))
	}
	return jobs.Where("FALSE")
}

// matching applies all of a query but its place and length.
func (tx *Tx) matching(q JobQuery, states ...JobState) *gorm.DB {
	jobs, admin := tx.jobsSeenBy(q.Viewer), q.Viewer.Role.AtLeast(Admin)
	if q.walksList() {
		jobs = jobs.Where("state IN ?", states)
	} else {
		// These are few, and have indexes of their own. The expression keeps the planner from walking all jobs instead.
		jobs = jobs.Where("state || '' IN ?", states)
	}
	switch q.Whose {
	case Own:
		jobs = jobs.Where("owner_id = ?", q.Viewer.ID)
	case OwnAndShared:
		jobs = jobs.Where("owner_id = ? OR audience = 'everyone'", q.Viewer.ID)
	}
	if q.Kind != "" {
		jobs = jobs.Where("kind = ?", q.Kind)
	}
	if q.Recurring {
		jobs = jobs.Where("NOT once")
	}
	if q.Failing {
		jobs = jobs.Where("last_state = 'failed' AND state IN ('active', 'paused')")
	}
	if q.ToReview {
		jobs = jobs.Where("id IN (SELECT job_id FROM proposals WHERE state = 'undecided')").Where("? OR owner_id = ?", admin, q.Viewer.ID)
	}
	if words := strings.ToLower(strings.Join(strings.Fields(q.Search), " ")); words != "" {
		storable(&words)
		readable, viewerID := readableBy(q.Viewer)
		pattern := "%" + strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(words) + "%"
		jobs = jobs.Where(`folded_name LIKE ? ESCAPE '\' AND `+readable+" OR id = ?", pattern, viewerID, words)
	}
	return jobs
}

func (q JobQuery) walksList() bool { return q.Viewer.Role.AtLeast(Admin) && !q.Failing && !q.ToReview }

// FindJobs returns the jobs that match, newest first.
func (tx *Tx) FindJobs(q JobQuery) ([]Job, error) {
	const order = "created_at DESC, id DESC"
	newest := func(states ...JobState) *gorm.DB {
		jobs := tx.matching(q, states...).Select("id", "created_at").Order(order).Limit(q.Limit)
		if made, id, ok := strings.Cut(q.After, "-"); ok {
			milli, _ := strconv.ParseInt(made, 10, 44) // the width keeps it a date that both databases take
			storable(&id)
			jobs = jobs.Where("(created_at, id) < (?, ?)", time.UnixMilli(milli).UTC(), id)
		}
		return jobs
	}
	parts := []*gorm.DB{newest(q.states()...)}
	if q.walksList() { // the index is in order only within a state
		parts = nil
		for _, state := range q.states() {
			parts = append(parts, newest(state))
		}
	}
	ids := tx.db.Table("(?) AS found", tx.union(parts)).Select("id").Order(order).Limit(q.Limit)
	return all[Job](tx.db.Where("id IN (?)", ids).Order(order))
}

// union joins queries that each have an order and a limit of their own.
func (tx *Tx) union(parts []*gorm.DB) *gorm.DB {
	values := make([]any, len(parts))
	for i, part := range parts {
		values[i] = part
	}
	return tx.db.Raw(strings.Join(slices.Repeat([]string{"SELECT * FROM (?) AS part"}, len(parts)), " UNION ALL "), values...)
}

// JobTally counts listed jobs by state. Those that are failing or to review are among them.
type JobTally struct{ Active, Paused, Proposed, Stopped, Failing, ToReview int }

// TallyJobs counts the jobs that match a query which names no state.
func (tx *Tx) TallyJobs(q JobQuery) (JobTally, error) {
	failing, toReview := q, q
	failing.Failing, toReview.ToReview = true, true
	counted := func(q JobQuery, states ...JobState) *gorm.DB { return tx.matching(q, states...).Select("count(*)") }
	return orZero[JobTally](tx.db.Raw("SELECT (?) AS active, (?) AS paused, (?) AS proposed, (?) AS stopped, (?) AS failing, (?) AS to_review",
		counted(q, Active), counted(q, Paused), counted(q, Proposed), counted(q, Stopped), counted(failing, q.states()...), counted(toReview, q.states()...)))
}

// Revisions returns a job's newest revisions, newest first.
func (tx *Tx) Revisions(jobID string, limit int) ([]Revision, error) {
	return all[Revision](tx.db.Where("job_id = ?", jobID).Order("number DESC").Limit(limit))
}

// HasWebhookToken reports whether a token was made for a job.
func (tx *Tx) HasWebhookToken(jobID string) (bool, error) {
	n, err := count(tx.db.Model(&Token{}).Where("job_id = ?", jobID))
	return n > 0, err
}
