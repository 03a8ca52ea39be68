package tools

import (
	"context"

	"errand/agent"
	"errand/scheduler"
	"errand/storage"
)

type addArguments struct {
	Name     string `json:"name"`
	Schedule string `json:"schedule"`
	jobFields
	Enabled *bool `json:"enabled,omitempty"`
	Propose bool  `json:"propose,omitempty"`
}

func (c *Chat) add(ctx context.Context, args addArguments) (agent.Result, error) {
	if args.Watch != "" && !c.Kit.mayFetch(args.Watch) {
		return agent.Result{}, errMadeUpAddress
	}
	if err := c.checkRewording(args.Schedule, args.Timezone); err != nil {
		return agent.Result{}, err
	}
	draft := scheduler.Draft{Spec: storage.Spec{Name: args.Name, Schedule: args.Schedule}, Paused: args.Enabled != nil && !*args.Enabled, Propose: args.Propose}
	args.writeTo(&draft.Spec)
	return confirm(c.Jobs.Add(ctx, c.caller(ctx), draft))
}
