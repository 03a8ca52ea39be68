package tools

import (
	"context"
	"encoding/json"

	"errand/agent"
	"errand/agent/llm"
	"errand/scheduler"
)

type wakeupArguments struct {
	When            string `json:"when"`
	Message         string `json:"message,omitempty"`
	Prompt          string `json:"prompt,omitempty"`
	Name            string `json:"name,omitempty"`
	Timezone        string `json:"timezone,omitempty"`
	RepeatUntilDone bool   `json:"repeatUntilDone,omitempty"`
	Room            string `json:"notifyChannelId,omitempty"`
}

func (c *Chat) wakeup(ctx context.Context, args wakeupArguments) (agent.Result, error) {
	return c.addOnce(ctx, scheduler.Draft{BareIsOnce: true,
		Name: args.Name, Schedule: args.When, Message: args.Message, Prompt: args.Prompt, Timezone: args.Timezone,
		RepeatUntilDone: args.RepeatUntilDone, Room: args.Room})
}

// ReminderSteps are the steps that a model would have taken for a reminder that code saved by itself,
// so that "make it 8:30 instead" finds it in the conversation.
func ReminderSteps(request, when string, receipt scheduler.Notice) ([]llm.Message, error) {
	call := llm.Call{ID: "call_" + receipt.Job.ID, Name: scheduleWakeup}
	arguments, err := json.Marshal(wakeupArguments{When: when, Message: receipt.Job.Spec.Message})
	if !receipt.Job.Once {
		call.Name = cronAdd
		arguments, err = json.Marshal(addArguments{Name: receipt.Job.Spec.Name, Schedule: when, Message: receipt.Job.Spec.Message})
	}
	call.Arguments = string(arguments)
	result, err := confirm(receipt, err)
	return []llm.Message{
		{Role: llm.User, Text: request},
		{Role: llm.Assistant, Calls: []llm.Call{call}},
		{Role: llm.ToolResult, CallID: call.ID, Text: result.Text},
	}, err
}
