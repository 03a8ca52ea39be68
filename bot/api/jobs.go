package api

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"regexp"
	"time"

	"errand/scheduler"
	"errand/storage"
)

func jobRoutes() []route {
	return []route{
		{method: "GET", path: "/jobs", handle: listJobs},
		{method: "POST", path: "/jobs", handle: createJob},
		{method: "GET", path: "/jobs/{id}", handle: getJob},
		{method: "PATCH", path: "/jobs/{id}", handle: patchJob},
		{method: "DELETE", path: "/jobs/{id}", handle: deleteJob},
		{method: "POST", path: "/jobs/{id}/restore", handle: restoreJob},
		{method: "POST", path: "/jobs/{id}/pause", handle: func(c *call) error { return c.update(scheduler.Update{Enabled: new(false)}) }},
		{method: "POST", path: "/jobs/{id}/resume", handle: func(c *call) error { return c.update(scheduler.Update{Enabled: new(true)}) }},
		{method: "POST", path: "/jobs/{id}/run", handle: runJob},
		{method: "POST", path: "/jobs/{id}/webhook-token", handle: newWebhookToken},
	}
}

// jobBody is a job as the caller may see it.
type jobBody struct {
	scheduler.FileJob
	Revision    int              `json:"revision"`
	Kind        storage.Kind     `json:"kind"`
	Description string           `json:"description"`
	Hidden      bool             `json:"hidden,omitempty"`
	RunCount    int              `json:"runCount"`
	LastRun     *time.Time       `json:"lastRun,omitempty"`
	LastState   storage.RunState `json:"lastState,omitempty"`
	CreatedAt   time.Time        `json:"createdAt"`

	// Only the answer to a change has these.
	Proposal int64    `json:"proposal,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// bodyOf takes all of a job's text from its summary, which has only what the viewer may read.
func bodyOf(job storage.Job, summary scheduler.Summary) jobBody {
	entry := scheduler.FileJobOf(job)
	entry.Spec, entry.Reason = summary.Spec, summary.Reason
	return jobBody{FileJob: entry, Revision: job.Revision, Kind: summary.Kind, Description: summary.Words, Hidden: summary.Hidden,
		RunCount: job.RunCount, LastRun: job.LastRunAt, LastState: job.LastState, CreatedAt: job.CreatedAt}
}

func (c *call) describe(job storage.Job) (jobBody, error) {
	summary, err := scheduler.Summarise(c.tx, job, c.caller.Person)
	return bodyOf(job, summary), err
}

// job returns a job on which the caller has a right.
func (c *call) job(id string, right scheduler.Right) (storage.Job, error) {
	job, err := c.Jobs.Job(c.Context(), c.caller, id, right)
	if refusal, ok := errors.AsType[*scheduler.Refusal](err); ok && refusal.Field == "" {
		err = &problem{Status: http.StatusForbidden, Message: refusal.Reason}
	}
	return job, err
}

// answerChange answers with a job as it is stored after a change.
func (c *call) answerChange(status int, receipt scheduler.Notice) error {
	job, err := c.job(receipt.Job.ID, scheduler.See)
	if err != nil {
		return err
	}
	body, err := c.describe(job)
	if err != nil {
		return err
	}
	body.Proposal, body.Notes = receipt.ProposalID, receipt.Notes
	return c.answer(status, body)
}

var jobCursor = regexp.MustCompile(`^(\d{1,13}-\S+)?$`)

// pageOfJobs completes a query with the caller and their place in the list.
func (c *call) pageOfJobs(query storage.JobQuery) (jobs []storage.Job, next string, err error) {
	size, err := c.pageSize()
	if err != nil {
		return nil, "", err
	}
	query.Viewer, query.After, query.Limit = c.caller.Person, c.query("after"), size+1
	if !jobCursor.MatchString(query.After) {
		return nil, "", errCursor
	}
	jobs, err = c.tx.FindJobs(query)
	jobs, next = cut(jobs, size, storage.Job.Cursor)
	return jobs, next, err
}

type jobList struct {
	Jobs []jobBody `json:"jobs"`
	Next string    `json:"next,omitempty"`
}

func listJobs(c *call) error {
	state, wrongState := choice(c, "state", storage.Active, storage.Paused, storage.Proposed, storage.Stopped, storage.Ended, storage.Removed)
	kind, wrongKind := choice(c, "kind", storage.Reminder, storage.Task, storage.Watch)
	whose, wrongWhose := choice(c, "whose", storage.Own)
	if err := errors.Join(wrongState, wrongKind, wrongWhose); err != nil {
		return err
	}
	query := storage.JobQuery{Kind: kind, Whose: whose, Search: scheduler.Shorten(c.query("q"), scheduler.MaxName)}
	if state != "" {
		query.States = []storage.JobState{state}
	}
	jobs, next, err := c.pageOfJobs(query)
	list := jobList{Jobs: make([]jobBody, len(jobs)), Next: next}
	for i := 0; i < len(jobs) && err == nil; i++ {
		list.Jobs[i], err = c.describe(jobs[i])
	}
	if err != nil {
		return err
	}
	return c.answer(http.StatusOK, list)
}

func getJob(c *call) error {
	return c.answerChange(http.StatusOK, scheduler.Notice{Job: scheduler.Summary{ID: c.PathValue("id")}})
}

type newJob struct {
	storage.Spec
	Enabled *bool `json:"enabled"`
}

func createJob(c *call) error {
	var input newJob
	if _, err := c.decode(&input); err != nil {
		return err
	}
	receipt, err := c.Jobs.Add(c.Context(), c.caller, scheduler.Draft{Spec: input.Spec, Paused: input.Enabled != nil && !*input.Enabled})
	if err != nil {
		return err
	}
	c.writer.Header().Set("Location", Prefix+"/jobs/"+receipt.Job.ID)
	return c.answerChange(http.StatusCreated, receipt)
}

type jobPatch struct {
	newJob
	ResumeAt string `json:"resumeAt"`
	Revision int    `json:"revision"`
}

func patchJob(c *call) error {
	var patch jobPatch
	given, err := c.decode(&patch)
	if err != nil {
		return err
	}
	update := scheduler.Update{Enabled: patch.Enabled, ResumeAt: patch.ResumeAt, Revision: patch.Revision}
	var edited [][]int
	specFields := jsonFields(reflect.TypeFor[storage.Spec]())
	for _, name := range given {
		if field, ok := specFields[name]; ok {
			edited = append(edited, field.Index)
		}
	}
	if edited != nil {
		if patch.Revision < 1 {
			return badInput("revision", "Send the revision that you last saw, so that you overwrite nobody's change.")
		}
		update.Edit = func(spec *storage.Spec) {
			for _, index := range edited {
				reflect.ValueOf(spec).Elem().FieldByIndex(index).Set(reflect.ValueOf(patch.Spec).FieldByIndex(index))
			}
		}
	}
	return c.update(update)
}

func (c *call) update(update scheduler.Update) error {
	right := scheduler.Manage
	if update.Edit != nil {
		right = scheduler.Edit
	}
	job, err := c.job(c.PathValue("id"), right)
	if err != nil {
		return err
	}
	switch receipt, err := c.Jobs.Update(c.Context(), c.caller, job.ID, update); {
	case errors.Is(err, scheduler.ErrNothingChanged):
		return getJob(c)
	case errors.Is(err, scheduler.ErrConflict):
		return &problem{Status: http.StatusConflict, Field: "revision", Message: err.Error()}
	case err != nil:
		return err
	case receipt.ProposalID != 0:
		return c.answerChange(http.StatusAccepted, receipt)
	default:
		return c.answerChange(http.StatusOK, receipt)
	}
}

// act calls a method of the service on the job in the path.
func (c *call) act(right scheduler.Right, method func(context.Context, scheduler.Caller, string) (scheduler.Notice, error)) (scheduler.Notice, error) {
	job, err := c.job(c.PathValue("id"), right)
	if err != nil {
		return scheduler.Notice{}, err
	}
	return method(c.Context(), c.caller, job.ID)
}

func deleteJob(c *call) error {
	_, err := c.act(scheduler.Manage, c.Jobs.Remove)
	if err == nil {
		c.writer.WriteHeader(http.StatusNoContent)
	}
	return err
}

func restoreJob(c *call) error {
	receipt, err := c.act(scheduler.Manage, c.Jobs.Restore)
	if err != nil {
		return err
	}
	return c.answerChange(http.StatusOK, receipt)
}

func runJob(c *call) error {
	receipt, err := c.act(scheduler.Edit, c.Jobs.RunNow)
	if err != nil {
		return err
	}
	return c.answerRun(http.StatusAccepted, receipt.RunID)
}

type webhookBody struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

func newWebhookToken(c *call) error {
	job, err := c.job(c.PathValue("id"), scheduler.Edit)
	if err != nil {
		return err
	}
	body := webhookBody{URL: c.Jobs.Settings.Get().BaseURL() + "/hooks/" + job.ID}
	if body.Token, err = c.Jobs.ReplaceWebhookToken(c.Context(), c.caller, job.ID); err != nil {
		return err
	}
	return c.answer(http.StatusCreated, body)
}
