package tools

import (
	"context"
	"regexp"
	"strings"

	"errand/agent"
	"errand/scheduler"
)

type idArgument struct {
	ID string `json:"id"`
}

func (c *Chat) run(ctx context.Context, args idArgument) (agent.Result, error) {
	return confirm(c.Jobs.RunNow(ctx, c.caller(ctx), args.ID))
}

func (c *Chat) remove(ctx context.Context, args idArgument) (agent.Result, error) {
	return confirm(c.Jobs.Remove(ctx, c.changer(ctx, args.ID), args.ID))
}

// allJobs finds a request about every job, and not the "all" of "all done".
var allJobs = regexp.MustCompile(`(?i)\b(?:(?:all|both)(?: (?:of|my|the|these|those))* (?:\pL+ )?(?:jobs|reminders|tasks|watches|wake-?ups)|every (?:job|reminder)|` +
	`(?:all|both) of (?:them|these|those)|them (?:all|both)|(?:pause|resume|stop|cancel|delete|remove) (?:everything|(?:all|both)\W*$)|` +
	`(?:alle|tous|toutes|tod[oa]s) (?:meine|mes|les|mis|los|las|jobs|erinnerungen)|alles (?:lösch|paus)\pL+)(?:\PL|$)|všech(?:ny|no)`)

// changer is the caller of a change to a job. It needs a press where a small model picks a job that the request
// neither names nor follows. Such a model takes the nearest for one that it cannot find, and may go on down the list.
func (c *Chat) changer(ctx context.Context, reference string) scheduler.Caller {
	caller := c.caller(ctx)
	if c.Small && !allJobs.MatchString(c.Request) {
		job, err := c.Jobs.Job(ctx, caller, reference, scheduler.Manage) // if this fails, the change says why
		caller.Guessing = err == nil && job.ID != c.latest && !c.mentions(job.Name) && !strings.Contains(strings.ToLower(c.Request), job.ID)
	}
	return caller
}
