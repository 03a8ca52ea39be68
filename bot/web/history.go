package web

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"errand/agent/models"
	"errand/agent/tools"
	"errand/bot"
	"errand/bot/chat"
	"errand/bot/markup"
	"errand/scheduler"
	"errand/storage"
)

const runsPerPage = 50

func historySection() Section {
	return Section{Nav: Nav{Label: "History", Path: "/runs", Icon: "history"}, Routes: []Route{
		{Pattern: "GET /runs", Handle: listRuns},
		{Pattern: "GET /runs/{id}", Handle: showRun},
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

type runPage struct {
	runRow
	Card     card
	Changed  card
	Actions  []card
	Files    []storage.File
	Timeline []moment
	Calls    []tools.TracedCall
	Cost     string
	RanWith  []fact
}

// moment is one point of a run's timeline.
type moment struct {
	At time.Time
	badge
	Detail string
}

func showRun(r *Request) error {
	run, err := scheduler.VisibleRun(r.Tx, r.Caller, r.ID("id"))
	if err != nil {
		return err
	}
	page := runPage{runRow: runRow{run}}
	deliveries, err := r.Tx.Deliveries(run.ID)
	if err != nil {
		return err
	}
	if page.Timeline, err = r.timeline(run, deliveries); err != nil {
		return err
	}
	if charge, err := r.Tx.RunCharge(run.ID); err != nil {
		return err
	} else if charge.Cost > 0 {
		page.Cost = models.FormatMoney(charge.Cost)
	}
	if run.Trace != "" {
		if err := json.Unmarshal([]byte(run.Trace), &page.Calls); err != nil {
			return err
		}
	}
	if run.Readable {
		page.Card, page.Changed = drawCard(reportOf(run, deliveries), ""), drawCard(markdown(run.Change), "")
		if err := r.addResults(&page); err != nil {
			return err
		}
	}
	return r.Render("run", page)
}

// addResults adds what only those who may read a run are shown.
func (r *Request) addResults(page *runPage) error {
	run := page.runRow
	job, err := r.Tx.Job(run.JobID)
	if err != nil {
		return err
	}
	actions, err := r.Tx.ActionsOf(run.ID)
	if err != nil {
		return err
	}
	for _, action := range actions {
		if action.Tool != "" || action.State == storage.Asked { // a past question is among the tool calls
			page.Actions = append(page.Actions, drawAction(scheduler.ActionNotice(job, action), run.Job.Mine))
		}
	}
	if page.Files, err = r.Tx.AttachedFiles(run.ID); err != nil {
		return err
	}
	then, err := r.Tx.Revision(run.JobID, run.Revision)
	if err != nil {
		return err
	}
	if r.mayReadRevision(job, then) {
		page.RanWith = append(factsOf(then.Spec), fact{"Schedule", then.Spec.Schedule})
	}
	return nil
}

// reportOf is a readable run's report as it was sent, with what code noted under it, less the job's name.
func reportOf(run scheduler.ListedRun, deliveries []storage.Outgoing) chat.Card {
	if at := slices.IndexFunc(deliveries, func(message storage.Outgoing) bool { return message.RunID == run.ID }); at >= 0 {
		if notice, err := scheduler.DecodeNotice(deliveries[at].Body); err == nil {
			notice.Job.Spec.Plain = true
			return bot.CardOf(notice)
		}
	}
	return markdown(run.Report)
}

func markdown(text string) (source chat.Card) {
	source.Add(chat.Markdown, text)
	return source
}

func (r *Request) timeline(run scheduler.ListedRun, deliveries []storage.Outgoing) ([]moment, error) {
	moments := []moment{{run.DueAt, badge{"Due", "plain"}, runRow{run}.Why()}}
	if run.StartedAt != nil {
		started := moment{At: *run.StartedAt, badge: badge{"Started", "plain"}}
		if run.Attempts > 1 {
			started.Detail = "It took " + scheduler.Plural(run.Attempts, "attempt") + "."
		}
		moments = append(moments, started)
	}
	if run.FinishedAt != nil {
		moments = append(moments, moment{*run.FinishedAt, runBadge(run.State), bot.Sentence(run.Reason)})
	} else if run.State == storage.Waiting && run.ExpiresAt != nil {
		moments = append(moments, moment{*run.ExpiresAt, badge{"Waits until", "info"}, run.Reason})
	} else if run.State == storage.Queued && run.Errors > 0 {
		moments = append(moments, moment{run.NotBefore, badge{"Next attempt", "warn"}, bot.Sentence(run.Reason)})
	}
	for _, message := range deliveries {
		sending := moment{At: *cmp.Or(message.SentAt, &message.CreatedAt), badge: deliveryBadge(message.State)}
		if run.Readable {
			place, err := scheduler.ConversationName(r.Tx, message.Chat)
			if err != nil {
				return nil, err
			}
			sending.Detail = place + ". " + bot.Sentence(message.Error)
			if message.Uncertain {
				sending.Detail += " An answer was lost, so it may have arrived twice."
			}
		}
		moments = append(moments, sending)
	}
	return moments, nil
}

// runTable is what the template "runs" draws.
type runTable struct {
	clock
	Rows  []runRow
	Named bool // each row names its job
}
