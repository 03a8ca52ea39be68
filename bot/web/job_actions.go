package web

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"errand/bot"
	"errand/scheduler"
)

// said words a receipt in a line or two, as the chat's card begins.
func said(receipt scheduler.Notice) string {
	parts := []string{strings.TrimSuffix(bot.CardOf(receipt).Blocks[0].Text, ".") + "."}
	parts = append(parts, receipt.Notes...)
	if receipt.Job.ID != "" && receipt.Text != "" {
		parts = append(parts, "It sees now: "+receipt.Text)
	}
	return strings.Join(parts, " ")
}

// confirm goes back to the page of the button, with the outcome of a change.
func (r *Request) confirm(receipt scheduler.Notice, err error) error {
	if err != nil {
		return err
	}
	return r.Back(said(receipt))
}

func jobPath(id string) string { return "/jobs/" + id }

// jobAction serves a button that needs nothing but its job.
func jobAction(right scheduler.Right, act func(*scheduler.Service, context.Context, scheduler.Caller, string) (scheduler.Notice, error)) func(*Request) error {
	return func(r *Request) error {
		job, err := r.job(right)
		if err != nil {
			return err
		}
		return r.confirm(act(r.Jobs, r.Context(), r.Caller, job.ID))
	}
}

func resume(jobs *scheduler.Service, ctx context.Context, caller scheduler.Caller, id string) (scheduler.Notice, error) { //nolint:revive // shaped like a method of Service
	return jobs.Update(ctx, caller, id, scheduler.Update{Enabled: new(true)})
}

type jobQuestion struct {
	Job  scheduler.Summary
	Form Form
}

// pauseJob pauses at once for a plain button, and otherwise asks until when.
func pauseJob(r *Request) error {
	job, err := r.job(scheduler.Manage)
	if err != nil {
		return err
	}
	update := scheduler.Update{Enabled: new(false), ResumeAt: strings.TrimSpace(r.PostFormValue("resumeAt"))}
	page := jobQuestion{scheduler.Glance(job, r.Caller.Person), Form{Fields: []*Field{{Name: "resumeAt", Label: "Resume it", Placeholder: "monday 09:00",
		Hint: "Such as “tomorrow”, “in 2 weeks” or “14 march at noon”. Leave it empty to pause until you resume it."}}}}
	switch {
	case r.Method != http.MethodPost:
		return r.Render("job_pause", page)
	case !r.PostForm.Has("resumeAt"):
		return r.confirm(r.Jobs.Update(r.Context(), r.Caller, job.ID, update))
	}
	receipt, err := r.Jobs.Update(r.Context(), r.Caller, job.ID, update)
	if page.Form.Fill(r); page.Form.Refuse(err) {
		return r.RenderRefused("job_pause", page)
	} else if err != nil {
		return err
	}
	return r.Redirect(jobPath(job.ID), said(receipt))
}

func confirmRemoval(r *Request) error {
	job, err := r.job(scheduler.Manage)
	if err != nil {
		return err
	}
	return r.Render("job_remove", scheduler.Glance(job, r.Caller.Person))
}

func removeJob(r *Request) error {
	job, err := r.job(scheduler.Manage)
	if err != nil {
		return err
	}
	receipt, err := r.Jobs.Remove(r.Context(), r.Caller, job.ID)
	if err == nil {
		r.redirect("/jobs", flash{Text: said(receipt), Restore: job.ID})
	}
	return err
}

func revertJob(r *Request) error {
	job, err := r.job(scheduler.Edit)
	if err != nil {
		return err
	}
	return r.confirm(r.Jobs.Revert(r.Context(), r.Caller, job.ID, int(int32(r.Number("revision")))))
}

func decide(activate bool) func(*Request) error {
	return func(r *Request) error { return r.confirm(r.Jobs.Decide(r.Context(), r.Caller, r.ID("id"), activate)) }
}

// shownOnce is a secret on the one page that ever has it.
type shownOnce struct {
	Title, Text string
	Values      []fact
	Back        string
}

func newWebhookToken(r *Request) error {
	job, err := r.job(scheduler.Edit)
	if err != nil {
		return err
	}
	token, err := r.Jobs.ReplaceWebhookToken(r.Context(), r.Caller, job.ID)
	if err != nil {
		return err
	}
	return r.Render("shown_once", shownOnce{Title: "Webhook for " + job.Name, Text: "Any earlier token has stopped working.", Back: jobPath(job.ID), Values: []fact{
		{"Token", token},
		{"Try it", fmt.Sprintf("curl -H 'Authorization: Bearer %s' -d '{}' %s/hooks/%s", token, r.Settings.Get().BaseURL(), job.ID)},
	}})
}
