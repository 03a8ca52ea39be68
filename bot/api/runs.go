package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"errand/scheduler"
	"errand/storage"
)

func runRoutes() []route {
	return []route{
		{method: "GET", path: "/runs", handle: listRuns},
		{method: "GET", path: "/runs/{id}", handle: func(c *call) error { return c.answerRun(http.StatusOK, c.id()) }},
		{method: "POST", path: "/runs/{id}/cancel", handle: func(c *call) error { return c.actOnRun(scheduler.Manage, c.Jobs.CancelRun) }},
		{method: "POST", path: "/runs/{id}/send-again", handle: func(c *call) error { return c.actOnRun(scheduler.Edit, c.Jobs.SendAgain) }},
	}
}

type runBody struct {
	ID       int64            `json:"id"`
	Job      string           `json:"job"`
	JobName  string           `json:"jobName,omitempty"`
	Hidden   bool             `json:"hidden,omitempty"`
	Revision int              `json:"revision"`
	Cause    storage.Cause    `json:"cause"`
	State    storage.RunState `json:"state"`
	Reason   string           `json:"reason,omitempty"`
	Attempts int              `json:"attempts"`

	DueAt      time.Time  `json:"dueAt"`
	StartedAt  *time.Time `json:"startedAt,omitempty"`
	FinishedAt *time.Time `json:"finishedAt,omitempty"`
	ExpiresAt  *time.Time `json:"expiresAt,omitempty"`

	Verdict       storage.Verdict `json:"verdict,omitempty"`
	VerdictReason string          `json:"verdictReason,omitempty"`

	ModelCalls   int `json:"modelCalls"`
	InputTokens  int `json:"inputTokens"`
	OutputTokens int `json:"outputTokens"`

	Report   string          `json:"report,omitempty"`
	Data     string          `json:"data,omitempty"`
	Change   string          `json:"change,omitempty"`
	Trace    json.RawMessage `json:"trace,omitempty"`
	Delivery deliveryBody    `json:"delivery,omitzero"`
}

type deliveryBody struct {
	State     storage.Delivery `json:"state"`
	SentAt    *time.Time       `json:"sentAt,omitempty"`
	Error     string           `json:"error,omitempty"`
	Uncertain bool             `json:"uncertain,omitempty"`
}

func runBodyOf(run scheduler.ListedRun) runBody {
	sent := run.Delivery
	return runBody{ID: run.ID, Job: run.JobID, JobName: run.Job.Spec.Name, Hidden: !run.Readable, Revision: run.Revision, Cause: run.Cause,
		State: run.State, Reason: run.Reason, Attempts: run.Attempts, DueAt: run.DueAt, StartedAt: run.StartedAt, FinishedAt: run.FinishedAt,
		ExpiresAt: run.ExpiresAt, Verdict: run.Verdict, VerdictReason: run.VerdictReason,
		ModelCalls: run.ModelCalls, InputTokens: run.InputTokens, OutputTokens: run.OutputTokens,
		Report: run.Report, Data: run.Data, Change: run.Change, Trace: json.RawMessage(run.Trace),
		Delivery: deliveryBody{State: sent.State, SentAt: sent.SentAt, Error: sent.Error, Uncertain: sent.Uncertain}}
}

type runList struct {
	Runs []runBody `json:"runs"`
	Next string    `json:"next,omitempty"`
}

func listRuns(c *call) error {
	size, err := c.pageSize()
	if err != nil {
		return err
	}
	query := storage.RunQuery{Viewer: c.caller.Person, Limit: size + 1}
	if query.Outcome, err = choice(c, "outcome", storage.WithReport, storage.Troubled, storage.Unfinished); err != nil {
		return err
	}
	if query.Before, err = strconv.ParseInt(cmp.Or(c.query("after"), "0"), 10, 64); err != nil || query.Before < 0 {
		return errCursor
	}
	if id := c.query("job"); id != "" {
		job, err := c.job(id, scheduler.See)
		if err != nil {
			return err
		}
		query.JobID = job.ID
	}
	runs, err := scheduler.FindRuns(c.tx, query)
	if err != nil {
		return err
	}
	runs, next := cut(runs, size, func(run scheduler.ListedRun) string { return strconv.FormatInt(run.ID, 10) })
	list := runList{Runs: make([]runBody, len(runs)), Next: next}
	for i, run := range runs {
		list.Runs[i] = runBodyOf(run)
	}
	return c.answer(http.StatusOK, list)
}

func (c *call) answerRun(status int, id int64) error {
	run, err := scheduler.VisibleRun(c.tx, c.caller, id)
	if err != nil {
		return missing(err, "run")
	}
	return c.answer(status, runBodyOf(run))
}

func (c *call) actOnRun(right scheduler.Right, method func(context.Context, scheduler.Caller, int64) (scheduler.Notice, error)) error {
	run, err := scheduler.VisibleRun(c.tx, c.caller, c.id())
	if err == nil {
		_, err = c.job(run.JobID, right)
	}
	if err == nil {
		_, err = method(c.Context(), c.caller, run.ID)
	}
	if err != nil {
		return missing(err, "run")
	}
	return c.answerRun(http.StatusOK, run.ID)
}
