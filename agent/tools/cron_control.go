package tools

import (
	"context"

	"errand/agent"
	"errand/scheduler"
)

type idArgument struct {
	ID string `json:"id"`
}

func (c *Chat) run(ctx context.Context, args idArgument) (agent.Result, error) {
	return confirm(c.Jobs.RunNow(ctx, c.caller(ctx), args.ID))
}

// remove stops a small model that goes on down the list, past the jobs that it was asked to remove.
func (c *Chat) remove(ctx context.Context, args idArgument) (agent.Result, error) {
	if c.removed++; c.Small && !c.Planned && c.removed > 1 && !allJobs.MatchString(c.Request) {
		if job, err := c.Jobs.Job(ctx, c.Caller, args.ID, scheduler.Manage); err == nil && !c.mentions(job.Name+" "+job.ID) {
			return agent.Result{}, &agent.Mistake{Reason: "The request does not name job " + job.ID + ", so it stays.", NoExample: true}
		}
	}
	return confirm(c.Jobs.Remove(ctx, c.caller(ctx), args.ID))
}
