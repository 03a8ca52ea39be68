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
	OwnerID   int64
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

// jobsSeenBy is scheduler.May's right to see, as a query.
func (tx *Tx) jobsSeenBy(viewer Person) *gorm.DB {
	jobs := tx.db.Model(&Job{})
	switch {
	case viewer.Role.AtLeast(Admin):
		return jobs
	case viewer.Role.AtLeast(Member):
		return jobs.Where("owner_id = ? OR audience = 'everyone'", viewer.ID)
	}
	return jobs.Where("FALSE")
}

// jobPlan is a query with the way to answer it.
type jobPlan struct {
	JobQuery
	tx  *Tx
	id  string // the search, if it is a job's id
	few bool   // small indexes find the matches, which are then sorted; otherwise all jobs are walked in order
}

// manyJobs is where sorting starts to cost more than walking.
const manyJobs = 2000

func (tx *Tx) plan(q JobQuery) (jobPlan, error) {
	q.Search = strings.ToLower(strings.Join(strings.Fields(q.Search), " "))
	storable(&q.Search)
	p := jobPlan{JobQuery: q, tx: tx}
	if q.Search != "" {
		if n, err := count(tx.jobsSeenBy(q.Viewer).Where("id = ?", q.Search)); err != nil || n > 0 {
			p.id, p.Search, p.few = q.Search, "", true
			return p, err
		}
	} else if q.Whose == "" && q.Viewer.Role.AtLeast(Admin) {
		p.few = q.OwnerID != 0
		return p, nil
	}
	readable := tx.db.Raw(`SELECT 1 FROM jobs WHERE owner_id = ? UNION ALL SELECT 1 FROM jobs WHERE audience = 'everyone'
		UNION ALL SELECT 1 FROM jobs WHERE audience = 'admins' AND ? LIMIT ?`, q.Viewer.ID, q.Viewer.Role.AtLeast(Admin), manyJobs)
	n, err := count(tx.db.Table("(?) AS readable", readable))
	p.few = n < manyJobs
	return p, err
}

// matching applies the viewer's rights and all of the query but its states, place and length.
// A column inside an expression keeps the planner off that column's index.
func (p jobPlan) matching() *gorm.DB {
	jobs, admin, me, own := p.tx.db.Model(&Job{}), p.Viewer.Role.AtLeast(Admin), p.Viewer.ID, "owner_id + 0 = ?"
	if p.few {
		own = "owner_id = ?"
	}
	switch {
	case !p.Viewer.Role.AtLeast(Member):
		jobs = jobs.Where("FALSE")
	case p.Whose == Own || p.ToReview && !admin:
		jobs = jobs.Where(own, me)
	case p.Whose == OwnAndShared || !admin:
		jobs = jobs.Where(own+" OR audience = 'everyone'", me)
	case p.Search != "": // an admin sees more jobs than they may read the names of
		jobs = jobs.Where(own+" OR audience = 'everyone' OR audience = 'admins'", me)
	}
	if p.OwnerID != 0 {
		jobs = jobs.Where(own, p.OwnerID)
	}
	if p.id != "" {
		jobs = jobs.Where("id = ?", p.id)
	}
	if p.Kind != "" {
		jobs = jobs.Where("kind = ?", p.Kind)
	}
	if p.Recurring {
		jobs = jobs.Where("NOT once")
	}
	if p.Failing {
		jobs = jobs.Where("last_state = 'failed'")
	}
	if p.ToReview {
		jobs = jobs.Where("id IN (SELECT job_id FROM proposals WHERE state = 'undecided')")
	}
	if p.Search != "" {
		jobs = jobs.Where(`folded_name LIKE ? ESCAPE '\'`, containing(p.Search))
	}
	return jobs
}

func (p jobPlan) amongFew() *gorm.DB { return p.matching().Where("state || '' IN ?", p.states()) }

const newestFirst = "created_at DESC, id DESC"

// candidates selects the matches, at least the newest p.Limit of each state, in at most one pass over an index.
func (p jobPlan) candidates() *gorm.DB {
	selected := func(jobs *gorm.DB) *gorm.DB {
		if made, id, ok := strings.Cut(p.After, "-"); ok {
			milli, _ := strconv.ParseInt(made, 10, 44) // the width keeps it a date that both databases take
			storable(&id)
			jobs = jobs.Where("(created_at, id) < (?, ?)", time.UnixMilli(milli).UTC(), id)
		}
		return jobs.Select("id", "state", "created_at")
	}
	if p.few || p.Failing || p.ToReview {
		return p.tx.db.Table("(?) AS found", selected(p.amongFew()))
	}
	var parts []*gorm.DB
	for _, state := range p.states() { // the index is in order only within a state
		parts = append(parts, selected(p.matching().Where("state = ?", state)).Order(newestFirst).Limit(p.Limit))
	}
	return p.tx.db.Table("(?) AS found", p.tx.union(parts))
}

func (p jobPlan) find() ([]Job, error) {
	return all[Job](p.tx.db.Where("id IN (?)", p.candidates().Select("id").Order(newestFirst).Limit(p.Limit)).Order(newestFirst))
}

// FindJobs returns the jobs that match, newest first.
func (tx *Tx) FindJobs(q JobQuery) ([]Job, error) {
	p, err := tx.plan(q)
	if err != nil {
		return nil, err
	}
	return p.find()
}

// union joins queries that each have an order and a limit of their own.
func (tx *Tx) union(parts []*gorm.DB) *gorm.DB {
	values := make([]any, len(parts))
	for i, part := range parts {
		values[i] = part
	}
	return tx.db.Raw(strings.Join(slices.Repeat([]string{"SELECT * FROM (?) AS part"}, len(parts)), " UNION ALL "), values...)
}

// MostCounted is where a JobTally may stop counting.
const MostCounted = 1000

// JobTally counts listed jobs. Those that are failing or to review are among those in States.
type JobTally struct {
	States            map[JobState]int
	Failing, ToReview int
}

// BrowseJobs is FindJobs, with a tally of what the query would match among all listed jobs.
func (tx *Tx) BrowseJobs(q JobQuery) (jobs []Job, tally JobTally, err error) {
	p, err := tx.plan(q)
	if err != nil {
		return nil, tally, err
	}
	wide := p
	wide.States, wide.Failing, wide.ToReview, wide.After, wide.Limit = nil, false, false, "", MostCounted
	matches, err := all[struct {
		ID    string
		State JobState
	}](wide.candidates().Select("id", "state").Order(newestFirst))
	if err != nil {
		return nil, tally, err
	}
	var firstPage []string
	tally.States = map[JobState]int{}
	for _, match := range matches {
		if tally.States[match.State]++; len(firstPage) < q.Limit && slices.Contains(q.states(), match.State) {
			firstPage = append(firstPage, match.ID)
		}
	}
	failing, toReview := wide, wide
	failing.Failing, toReview.ToReview = true, true
	for counted, query := range map[*int]jobPlan{&tally.Failing: failing, &tally.ToReview: toReview} {
		*counted, err = count(tx.db.Table("(?) AS found", query.amongFew().Select("1").Limit(MostCounted)))
		if err != nil {
			return nil, tally, err
		}
	}
	if q.After != "" || q.Failing || q.ToReview || slices.ContainsFunc(q.States, func(state JobState) bool { return !state.Listed() }) {
		jobs, err = p.find()
	} else { // a search with few matches has read the whole index once already
		jobs, err = all[Job](tx.db.Where("id IN ?", firstPage).Order(newestFirst))
	}
	return jobs, tally, err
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
