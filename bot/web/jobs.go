package web

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"errand/scheduler"
	"errand/storage"
)

const (
	jobsPerPage = 25
	stripLength = 12
)

func jobsSection() Section {
	return Section{Nav: Nav{Label: "Jobs", Path: "/jobs", Icon: "jobs"}, Routes: []Route{
		{Pattern: "GET /jobs", Handle: listJobs},
		{Pattern: "GET /jobs/new", Handle: showJobForm},
		{Pattern: "POST /jobs/new", Handle: saveJobForm},
		{Pattern: "POST /jobs/preview", Handle: previewSchedule},
		{Pattern: "GET /jobs/{id}", Handle: showJob},
		{Pattern: "GET /jobs/{id}/edit", Handle: showJobForm},
		{Pattern: "POST /jobs/{id}/edit", Handle: saveJobForm},
		{Pattern: "GET /jobs/{id}/pause", Handle: pauseJob},
		{Pattern: "POST /jobs/{id}/pause", Handle: pauseJob},
		{Pattern: "POST /jobs/{id}/resume", Handle: jobAction(scheduler.Manage, resume)},
		{Pattern: "POST /jobs/{id}/run", Handle: jobAction(scheduler.Edit, (*scheduler.Service).RunNow)},
		{Pattern: "GET /jobs/{id}/remove", Handle: confirmRemoval},
		{Pattern: "POST /jobs/{id}/remove", Handle: removeJob},
		{Pattern: "POST /jobs/{id}/restore", Handle: jobAction(scheduler.Manage, (*scheduler.Service).Restore)},
		{Pattern: "POST /jobs/{id}/take", Who: Admins, Handle: jobAction(scheduler.Manage, (*scheduler.Service).TakeOn)},
		{Pattern: "POST /jobs/{id}/revert", Handle: revertJob},
		{Pattern: "POST /jobs/{id}/token", Handle: newWebhookToken},
		{Pattern: "POST /proposals/{id}/activate", Handle: decide(true)},
		{Pattern: "POST /proposals/{id}/discard", Handle: decide(false)},
	}}
}

// jobTab is one filter of the list.
type jobTab struct {
	Name, Label string
	Count       string // ended and removed jobs pile up for good, and are not counted
	Tone        string // set on those that ask for attention, which are left out while they are empty
}

func jobTabs(tally storage.JobTally, current string) []jobTab {
	counted := func(n int) string {
		if n >= storage.MostCounted {
			return fmt.Sprint(storage.MostCounted-1, "+")
		}
		return strconv.Itoa(n)
	}
	in := tally.States
	return slices.DeleteFunc([]jobTab{
		{"", "All", counted(in[storage.Active] + in[storage.Paused] + in[storage.Proposed] + in[storage.Stopped]), ""},
		{"active", "Active", counted(in[storage.Active]), ""},
		{"paused", "Paused", counted(in[storage.Paused]), ""},
		{"failing", "Failing", counted(tally.Failing), "bad"},
		{"review", "To review", counted(tally.ToReview), "info"},
		{"stopped", "Needs an owner", counted(in[storage.Stopped]), "warn"},
		{"ended", "Ended", "", ""},
		{"removed", "Removed", "", ""},
	}, func(tab jobTab) bool { return tab.Tone != "" && tab.Count == "0" && tab.Name != current })
}

type jobList struct {
	Query  storage.JobQuery
	Show   string
	Tabs   []jobTab
	Rows   []jobRow
	Paging Paging
}

func listJobs(r *Request) error {
	query := storage.JobQuery{Viewer: r.Caller.Person, Search: scheduler.Shorten(r.FormValue("q"), 2*scheduler.MaxName),
		Kind: storage.Kind(r.FormValue("kind")), Whose: storage.Whose(r.FormValue("whose")), After: r.FormValue("after"), Limit: jobsPerPage + 1}
	show := r.FormValue("show")
	if query.Failing, query.ToReview = show == "failing", show == "review"; show != "" && !query.Failing && !query.ToReview {
		query.States = []storage.JobState{storage.JobState(show)}
	}
	jobs, tally, err := r.Tx.BrowseJobs(query)
	if err != nil {
		return err
	}
	page := jobList{Query: query, Show: show, Tabs: jobTabs(tally, show)}
	jobs, page.Paging = r.pageOfJobs(jobs, jobsPerPage)
	if page.Rows, err = r.jobRows(jobs...); err != nil {
		return err
	}
	return r.Render("jobs", page)
}

// pageOfJobs is Newest for jobs.
func (r *Request) pageOfJobs(jobs []storage.Job, size int) (_ []storage.Job, paging Paging) {
	if r.FormValue("after") != "" {
		paging.Previous = r.With("after", "")
	}
	if len(jobs) > size {
		jobs = jobs[:size]
		paging.Next = r.With("after", jobs[size-1].Cursor())
	}
	return jobs, paging
}

// jobRow is a job as the viewer may see it.
type jobRow struct {
	scheduler.Summary
	Standing badge
	Runs     int
	Strip    []storage.Result
	Busy     bool // a run is under way
}

// badge is a state in words, with the class that colours it.
type badge struct{ Words, Tone string }

func (r *Request) jobRows(jobs ...storage.Job) ([]jobRow, error) {
	results, err := r.Tx.RecentResults(jobs, stripLength)
	if err != nil {
		return nil, err
	}
	rows := make([]jobRow, len(jobs))
	for i, job := range jobs {
		row := &rows[i]
		if row.Summary, err = scheduler.Summarise(r.Tx, job, r.Caller.Person); err != nil {
			return nil, err
		}
		for _, result := range results {
			if result.JobID == job.ID {
				row.Strip, row.Busy = append(row.Strip, result), row.Busy || result.State == storage.Running
			}
		}
		row.Runs, row.Standing = job.RunCount, r.standing(row)
	}
	return rows, nil
}

func (r *Request) standing(job *jobRow) badge {
	switch clock := r.clock(); {
	case job.State == storage.Proposed:
		return badge{"Waits for review", "info"}
	case job.State == storage.Stopped:
		return badge{"Stopped, needs an owner", "warn"}
	case job.Busy:
		return badge{"Running now", "info"}
	case slices.ContainsFunc(job.Strip, func(run storage.Result) bool { return run.State == storage.Waiting }) && job.State.Listed():
		return badge{"A run is waiting", "info"}
	case job.ResumeAt != nil:
		return badge{"Paused until " + job.ResumeAt.In(clock.Zone).Format("2 Jan, 15:04"), "warn"}
	case job.State == storage.Paused && job.LastState == storage.Failed:
		return badge{"Paused, failing", "bad"}
	case job.State == storage.Paused:
		return badge{"Paused", "warn"}
	case job.State != storage.Active:
		return badge{Words: capital(string(job.State))}
	case job.LastState == storage.Failed:
		return badge{"Failing", "bad"}
	}
	return badge{"Active", "good"}
}

// runBadge words a run's state.
func runBadge(state storage.RunState) badge {
	tones := map[storage.RunState]string{storage.Reported: "good", storage.Failed: "bad", storage.Expired: "bad", storage.Missed: "warn",
		storage.Quiet: "calm", storage.Skipped: "plain", storage.Cancelled: "plain"}
	return badge{capital(string(state)), cmp.Or(tones[state], "info")}
}

func kindIcon(kind storage.Kind) string {
	return map[storage.Kind]string{storage.Reminder: "bell", storage.Task: "spark", storage.Watch: "eye"}[kind]
}
