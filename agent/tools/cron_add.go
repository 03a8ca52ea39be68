package tools

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"errand/agent"
	"errand/scheduler"
)

type addArguments struct {
	Name     string `json:"name,omitempty"`
	Schedule string `json:"schedule"`
	jobFields
	Enabled *bool `json:"enabled,omitempty"`
	Propose bool  `json:"propose,omitempty"`
}

func (c *Chat) add(ctx context.Context, args addArguments) (agent.Result, error) {
	if args.Watch != "" && !c.Kit.mayFetch(args.Watch) {
		return agent.Result{}, errMadeUpAddress
	}
	draft := scheduler.Draft{Name: args.Name, Schedule: args.Schedule, Paused: args.Enabled != nil && !*args.Enabled, Propose: args.Propose}
	args.writeTo(&draft.Spec)
	return c.addOnce(ctx, draft)
}

// addOnce keys a new job by what it is, so that one turn cannot make it twice: small models repeat a
// call that worked. The second repeat ends the turn.
func (c *Chat) addOnce(ctx context.Context, draft scheduler.Draft) (_ agent.Result, err error) {
	if c.IsSmallTalk() && !draft.Propose && c.mayQuestion() {
		return agent.Result{}, errNotAskedFor
	}
	if draft.Schedule, err = c.ownTime(draft.Spec, draft.BareIsOnce); err != nil {
		return agent.Result{}, err
	}
	given := draft.Spec
	draft.Message, draft.Prompt = c.eitherText(draft.Message, draft.Prompt, draft.Watch != "" || draft.Check != "")
	c.completeNew(&draft.Spec)
	unnamed := draft.Spec
	unnamed.Name = ""
	what, err := json.Marshal(unnamed)
	if err != nil {
		return agent.Result{}, err
	}
	caller := c.caller(ctx)
	caller.Key = fmt.Sprintf("%s %x", c.Caller.Key, sha256.Sum256(what))
	if slices.Contains(c.added, caller.Key) {
		c.repeats++
		return agent.Result{Text: "That job is saved already. Do not call this again; just end.", End: c.repeats > 1}, nil
	}
	// After the key, which must be the same in a resumed turn whatever the model says then.
	if err := c.lookAgain(ctx, given, &draft.Spec); err != nil {
		return agent.Result{}, err
	}
	result, err := confirm(c.Jobs.Add(ctx, caller, draft))
	if err == nil {
		c.added = append(c.added, caller.Key)
	}
	return result, err
}
