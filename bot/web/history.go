package web

import (
	"cmp"
	"time"

	"errand/bot/markup"
	"errand/scheduler"
	"errand/storage"
)

const runsPerPage = 50

func historySection() Section {
	return Section{Nav: Nav{Label: "History", Path: "/runs", Icon: "history"}, Routes: []Route{
		{Pattern: "GET /runs", Handle: listRuns},
		{Pattern: "GET /runs/{id}", Handle: showRun},
		{Pattern: "GET /runs/{id}/files/{file}", Handle: downloadAttachment},
		{Pattern: "POST /actions/{id}", Handle: decideAction},
		{Pattern: "POST /runs/{id}/cancel", Handle: func(r *Request) error { return r.confirm(r.Jobs.CancelRun(r.Context(), r.Caller, r.ID("id"))) }},
		{Pattern: "POST /runs/{id}/resend", Handle: func(r *Request) error { return r.confirm(r.Jobs.SendAgain(r.Context(), r.Caller, r.ID("id"))) }},
	}}
}

// runRow is a run with what lists say of it.
type runRow struct{ scheduler.ListedRun }

// Gist is the start of the run's report, or the reason for its state.
func (run runRow) Gist() string {
	text := cmp.Or(run.Reason, run.Report)
	if run.Reason == "" && run.Kind != storage.Reminder {
		text = markup.Render(markdown(scheduler.Shorten(text, 300))).String()
	}
	return scheduler.Shorten(text, 140)
}

// Tokens is what the run cost.
func (run runRow) Tokens() int { return run.InputTokens + run.OutputTokens }

// Took is how long the run worked, if it has finished.
func (run runRow) Took() string {
	if run.StartedAt == nil || run.FinishedAt == nil {
		return ""
	}
	took := run.FinishedAt.Sub(*run.StartedAt)
	if took < time.Second {
		return "<1s"
	}
	return took.Round(time.Second).String()
}

// Why says what started the run.
func (run runRow) Why() string {
	return cmp.Or(map[storage.Cause]string{storage.BySchedule: "On schedule", storage.ByHand: "By hand", storage.BySnooze: "After a snooze",
		storage.ByRepeat: "Repeated until done"}[run.Cause], "By "+string(run.Cause))
}

func deliveryBadge(state storage.Delivery) badge {
	return map[storage.Delivery]badge{storage.Delivered: {"Delivered", "good"}, storage.Pending: {"Not delivered yet", "warn"},
		storage.Undelivered: {"Undelivered", "bad"}, storage.Rejected: {"Rejected", "bad"}}[state]
}

func (r *Request) runRows(query storage.RunQuery) ([]runRow, error) {
	query.Viewer = r.Caller.Person
	runs, err := scheduler.FindRuns(r.Tx, query)
	rows := make([]runRow, len(runs))
	for i, run := range runs {
		rows[i] = runRow{run}
	}
	return rows, err
}

type runList struct {
	Job    *scheduler.Summary // if the list is of one job
	Tabs   []Choice
	Show   string
	Rows   []runRow
	Paging Paging
}

func listRuns(r *Request) error {
	page := runList{Show: r.FormValue("show"), Tabs: []Choice{{"", "All"}, {string(storage.WithReport), "Reported"},
		{string(storage.Troubled), "Problems"}, {string(storage.Unfinished), "In progress"}}}
	query := storage.RunQuery{JobID: r.FormValue("job"), Outcome: storage.Outcome(page.Show), Before: r.Number("before"), Limit: runsPerPage + 1}
	if query.JobID != "" {
		job, err := r.jobWithID(query.JobID, scheduler.See)
		if err != nil {
			return err
		}
		page.Job = new(scheduler.Glance(job, r.Caller.Person))
	}
	rows, err := r.runRows(query)
	if err != nil {
		return err
	}
	page.Rows, page.Paging = Newest(r, rows, runsPerPage, func(run runRow) int64 { return run.ID })
	return r.Render("runs", page)
}

// runTable is what the template "runs" draws.
type runTable struct {
	clock
	Rows  []runRow
	Named bool // each row names its job
}
