package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"errand/agent"
	"errand/scheduler"
)

// Chat is the tools of one chat turn.
type Chat struct {
	Jobs   *scheduler.Service
	Caller scheduler.Caller // its Key is the turn's; each call adds its step
	Web    *Web
	// MentionsRoom offers a member the argument that asks to report to a shared place.
	MentionsRoom bool
}

// Tools returns what the caller may use, with only the arguments that they may use.
func (c *Chat) Tools() []agent.Tool {
	add, wakeup, update := newTool(cronAdd, c.add), newTool(scheduleWakeup, c.wakeup), newTool(cronUpdate, c.update)
	add = add.Without("visibility", "catchUp", "repeatEvery")
	update = update.Without("when", "conversationSessionId")
	if !c.Caller.Admin() {
		add, update = add.Without("scope", "check"), update.Without("scope", "check")
		if !c.Caller.Place.Shared && !c.MentionsRoom {
			add, wakeup, update = add.Without("notifyChannelId"), wakeup.Without("notifyChannelId"), update.Without("notifyChannelId")
		}
	}
	return []agent.Tool{
		add, wakeup, newTool("CronList", c.list).Lenient(), update,
		newTool(cronRun, c.run), newTool(cronRemove, c.remove), newTool("CronConversations", c.conversations).Lenient(),
		newTool(setTimezone, c.setTimezone), c.Web.Tool(),
	}
}

// caller is who makes the call that ctx belongs to.
func (c *Chat) caller(ctx context.Context) scheduler.Caller {
	caller := c.Caller
	caller.Key += " " + agent.StepKey(ctx)
	caller.Tainted = caller.Tainted || c.Web.ReadSomething()
	return caller
}

const (
	askForZone  = " Ask the person for it, then call SetTimezone and try again."
	lookForID   = " CronList has the ids."
	receiptSeen = " The person has been shown a receipt."
)

// confirm tells the model how a change ended. It says nothing of the job that the model did not
// send, since a room may be listening.
func confirm(receipt scheduler.Notice, err error) (agent.Result, error) {
	if err != nil {
		return agent.Result{}, asMistake(err)
	}
	job := receipt.Job
	switch receipt.Kind {
	case scheduler.ReviewNeeded, scheduler.AdminAsked:
		return agent.Result{Text: fmt.Sprintf("Proposed for job %s. It takes effect only when a person presses Activate; you cannot.%s", job.ID, receiptSeen)}, nil
	case scheduler.ZoneSet:
		return agent.Result{Text: "The time zone is now " + receipt.Text + ". No job was moved." + receiptSeen}, nil
	}
	text := fmt.Sprintf("Done: job %s %s.", job.ID, receipt.Kind)
	if receipt.Kind == scheduler.JobSaved && len(job.Next) > 0 {
		text += " First time: " + job.Clock(job.Next[0]) + "."
	}
	return agent.Result{Text: text + receiptSeen}, nil
}

// asMistake sends a refusal back to the model, with what to do about it.
func asMistake(err error) error {
	refusal, ok := errors.AsType[*scheduler.Refusal](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, scheduler.ErrNeedsZone):
		return agent.Mistakef("%s", refusal.Reason+askForZone)
	case errors.Is(err, scheduler.ErrNoSuchJob):
		return agent.Mistakef("%s", refusal.Reason+lookForID)
	}
	return agent.Mistakef("%s", refusal.Reason)
}

// forPeople takes the advice to the model out of a refusal.
func forPeople(reason string) string {
	return strings.TrimSuffix(strings.TrimSuffix(reason, askForZone), lookForID)
}
