package tools

import (
	"context"
	"fmt"
	"strings"

	"errand/agent"
)

func (c *Chat) conversations(ctx context.Context, _ struct{}) (agent.Result, error) {
	conversations, rooms, err := c.Jobs.Places(ctx, c.Caller)
	if err != nil {
		return agent.Result{}, err
	}
	var text strings.Builder
	text.WriteString("By default a job has a conversation of its own and reports to its owner.\n")
	for _, conversation := range conversations {
		fmt.Fprintf(&text, "conversationSessionId %s: %q\n", conversation.ID, conversation.Name)
	}
	for _, room := range rooms {
		fmt.Fprintf(&text, "notifyChannelId %s: %q\n", room.ID, room.Name)
	}
	return agent.Result{Text: text.String()}, nil
}
