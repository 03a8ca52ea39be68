package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"errand/agent"
	"errand/prompts"
	"errand/scheduler"
	"errand/storage"
)

// Chat is the tools of one chat turn.
type Chat struct {
	Apart  // with the turn's model
	Jobs   *scheduler.Service
	Caller scheduler.Caller // its Key is the turn's; each call adds its step
	Kit    *Kit
	// Planned says that the turn's calls are Plan's, so there is no model to send one back to.
	Planned bool
	// Wished says that Plan found a wish for a change, whether or not it could plan that.
	Wished bool
	// Request, the one before it, and Options decide which of the rarer arguments can matter.
	Request string
	Options scheduler.Choices

	before     string
	unfinished bool   // the request before changed nothing, so this one may be the rest of it
	latest     string // as in Standing
	onlyTalks  bool   // Plan has found no wish for a job in it

	added      []string // the keys of the jobs that this turn has made
	repeats    int
	questioned bool // a schedule has been sent back as not the person's
}

// Follow tells the chat of the turns that came before it.
func (c *Chat) Follow(earlier []storage.Turn) error {
	if len(earlier) == 0 {
		return nil
	}
	steps, err := History(earlier[len(earlier)-1:])
	c.before, c.unfinished = earlier[len(earlier)-1].Text, ChangesIn(steps).Made == 0
	return err
}

// Instructions returns the system prompt, with the names that the rarer arguments take.
func (c *Chat) Instructions() string {
	lines := []string{prompts.Text("chat")}
	for _, connection := range c.Options.Connections {
		var reads, writes []string
		for _, tool := range connection.Tools {
			if tool.Read {
				reads = append(reads, tool.Name)
			} else {
				writes = append(writes, tool.Name)
			}
		}
		lines = append(lines, fmt.Sprintf("Connection %s, for jobs. Reads: %s. Writes: %s.", connection.Name, names(reads), names(writes)))
	}
	for _, bridge := range c.Options.Bridges {
		lines = append(lines, fmt.Sprintf("Bridge %s. Checks: %s.", bridge.Name, names(bridge.Checks)))
	}
	for _, assistant := range c.Options.Assistants {
		lines = append(lines, "Assistant: "+assistant.Name+".")
	}
	return strings.Join(lines, "\n")
}

func names(list []string) string {
	return scheduler.Shorten(cmp.Or(strings.Join(list, ", "), "none"), 600)
}

// caller is who makes the call that ctx belongs to.
func (c *Chat) caller(ctx context.Context) scheduler.Caller {
	caller := c.Caller
	caller.Key += " " + agent.StepKey(ctx)
	caller.Tainted = caller.Tainted || c.Kit.ReadSomething() || c.Kit.sawFiles
	return caller
}

const (
	askForZone  = " Ask the person for it, then call SetTimezone and try again."
	askForTime  = " If the person gave no time, ask them; do not choose one."
	askForDay   = " Ask the person which day they mean."
	lookForID   = " CronList has the ids."
	notAskedFor = "The person asked for no job. Just answer them."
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

// withoutAdvice takes the advice to the model out of a refusal.
func withoutAdvice(reason string) string {
	return strings.NewReplacer(askForZone, "", askForTime, "", askForDay, "", lookForID, "").Replace(reason)
}
