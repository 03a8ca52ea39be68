package tools

import (
	"context"

	"errand/agent"
	"errand/scheduler"
)

type timezoneArgument struct {
	Timezone string `json:"timezone"`
}

func (c *Chat) setTimezone(ctx context.Context, args timezoneArgument) (agent.Result, error) {
	receipt, err := c.Jobs.SetTimezone(ctx, c.caller(ctx), args.Timezone)
	if receipt.Kind == scheduler.ZoneSet && err == nil {
		c.Caller.Person.Timezone = receipt.Text // for the rest of this turn
	}
	return confirm(receipt, err)
}
