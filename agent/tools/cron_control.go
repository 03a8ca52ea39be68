package tools

import (
	"context"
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

// remove asks for a press where a small model picks a job that the request neither names nor follows.
// Such a model takes the nearest for one that does not exist, and may go on down the list.
func (c *Chat) remove(ctx context.Context, args idArgument) (agent.Result, error) {
	caller := c.caller(ctx)
	if c.Small && !allJobs.MatchString(c.Request) {
		job, err := c.Jobs.Job(ctx, caller, args.ID, scheduler.Manage) // if this fails, Remove says why
		caller.Guessing = err == nil && job.ID != c.latest && !c.mentions(job.Name) && !strings.Contains(strings.ToLower(c.Request), job.ID)
	}
	return confirm(c.Jobs.Remove(ctx, caller, args.ID))
}
