package tools

import (
	"context"

	"errand/agent"
)

type idArgument struct {
	ID string `json:"id"`
}

func (c *Chat) run(ctx context.Context, args idArgument) (agent.Result, error) {
	return confirm(c.Jobs.RunNow(ctx, c.caller(ctx), args.ID))
}

func (c *Chat) remove(ctx context.Context, args idArgument) (agent.Result, error) {
	return confirm(c.Jobs.Remove(ctx, c.caller(ctx), args.ID))
}
