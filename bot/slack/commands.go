package slack

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"errand/bot/chat"
)

func (in inbound) command(ctx context.Context, payload []byte) (reply any, err error) {
	var c struct {
		Text        string `json:"text"`
		User        string `json:"user_id"`
		UserName    string `json:"user_name"`
		Channel     string `json:"channel_id"`
		ChannelName string `json:"channel_name"`
		ResponseURL string `json:"response_url"`
		Trigger     string `json:"trigger_id"`
	}
	if err := decode(payload, &c); err != nil {
		return nil, err
	}
	if c.User == "" || c.Trigger == "" {
		return nil, fmt.Errorf("%w: a command needs a user and a trigger", errMalformed)
	}
	event := chat.Event{Key: "command:" + c.Trigger, User: c.User, UserName: c.UserName, Unseen: true, Ticket: c.ResponseURL}
	in.locate(ctx, &event, c.Channel, c.ChannelName)

	text := cmp.Or(asTyped(c.Text), "help")
	words := strings.Fields(text)
	if event.Action = formAction(words); event.Action != "" {
		return nil, in.openForm(ctx, event, c.Trigger)
	}
	if strings.ContainsFunc(words[0], func(r rune) bool { return r < 'a' || r > 'z' }) {
		event.Kind, event.Text = chat.Said, text
	} else {
		event.Kind, event.Command, event.Text = chat.Commanded, words[0], strings.TrimSpace(text[len(words[0]):])
	}
	return nil, in.host.Accept(ctx, event)
}

// formAction returns the action for "new" or "edit ID". With more words they are a request like any other.
func formAction(words []string) string {
	switch {
	case len(words) == 1 && strings.EqualFold(words[0], "new"):
		return "new"
	case len(words) == 2 && strings.EqualFold(words[0], "edit"):
		return "edit:" + words[1]
	}
	return ""
}
