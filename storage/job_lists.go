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

// matching applies all of a query but its states, place and length.
func (tx *Tx) matching(q JobQuery) *gorm.DB {
	jobs := tx.jobsSeenBy(q.Viewer)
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
		jobs = jobs.Where("last_state = 'failed'")
	}
	if q.ToReview {
		jobs = jobs.Where("id IN (SELECT job_id FROM proposals WHERE state = 'undecided')")
		if !q.Viewer.Role.AtLeast(Admin) {
			jobs = jobs.Where("owner_id = ?", q.Viewer.ID)
		}
	}
	if words := strings.ToLower(strings.Join(strings.Fields(q.Search), " ")); words != "" {
		storable(&words)
		readable, viewerID := readableBy(q.Viewer)
		pattern := "%" + strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(words) + "%"
		jobs = jobs.Where(`folded_name LIKE ? ESCAPE '\' AND `+readable+" OR id = ?", pattern, viewerID, words)
	}
	return jobs
}

// amongFew keeps the planner off the index of all jobs by state, where a smaller one finds the matches.
const amongFew = "state || '' IN ?"

// manyJobs is where sorting a person's own and shared jobs starts to cost more than walking all in order.
const manyJobs = 2000

const newestFirst = "created_at DESC, id DESC"

// candidates selects the matches, at least the newest q.Limit of each state, in at most one pass over an index.
func (tx *Tx) candidates(q JobQuery) (*gorm.DB, error) {
	selected := func() *gorm.DB {
		jobs := tx.matching(q).Select("id", "state", "created_at")
		if made, id, ok := strings.Cut(q.After, "-"); ok {
			milli, _ := strconv.ParseInt(made, 10, 44) // the width keeps it a date that both databases take
			storable(&id)
			jobs = jobs.Where("(created_at, id) < (?, ?)", time.UnixMilli(milli).UTC(), id)
		}
		return jobs
	}
	few := q.Failing || q.ToReview
	if !few && (q.Whose != "" || !q.Viewer.Role.AtLeast(Admin)) {
		ownAndShared := tx.db.Raw("SELECT 1 FROM jobs WHERE owner_id = ? UNION ALL SELECT 1 FROM jobs WHERE audience = 'everyone' LIMIT ?", q.Viewer.ID, manyJobs)
		n, err := count(tx.db.Table("(?) AS theirs", ownAndShared))
		if err != nil {
			return nil, err
		}
		few = n < manyJobs
	}
	if few {
		return tx.db.Table("(?) AS found", selected().Where(amongFew, q.states())), nil
	}
	var parts []*gorm.DB
	for _, state := range q.states() { // the index is in order only within a state
		parts = append(parts, selected().Where("state = ?", state).Order(newestFirst).Limit(q.Limit))
	}
	return tx.db.Table("(?) AS found", tx.union(parts)), nil
}

// FindJobs returns the jobs that match, newest first.
func (tx *Tx) FindJobs(q JobQuery) ([]Job, error) {
	found, err := tx.candidates(q)
	if err != nil {
		return nil, err
	}
	return all[Job](tx.db.Where("id IN (?)", found.Select("id").Order(newestFirst).Limit(q.Limit)).Order(newestFirst))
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
	wide := JobQuery{Viewer: q.Viewer, Whose: q.Whose, Kind: q.Kind, Search: q.Search, Recurring: q.Recurring, Limit: MostCounted}
	found, err := tx.candidates(wide)
	if err != nil {
		return nil, tally, err
	}
	matches, err := all[struct {
		ID    string
		State JobState
	}](found.Select("id", "state").Order(newestFirst))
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
	for counted, query := range map[*int]JobQuery{&tally.Failing: failing, &tally.ToReview: toReview} {
		*counted, err = count(tx.db.Table("(?) AS found", tx.matching(query).Select("1").Where(amongFew, query.states()).Limit(MostCounted)))
		if err != nil {
			return nil, tally, err
		}
	}
	if q.After != "" || q.Failing || q.ToReview || slices.ContainsFunc(q.States, func(state JobState) bool { return !state.Listed() }) {
		jobs, err = tx.FindJobs(q)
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
