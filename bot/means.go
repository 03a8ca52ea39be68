package bot

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"errand/bot/chat"
	"errand/scheduler"
	"errand/storage"
)

// assistants lists what the person's jobs can run on and with. They are made on the web page.
func (t *turn) assistants(ctx context.Context, _ string) error {
	choices, err := t.Jobs.ChoicesFor(ctx, t.privateCaller())
	if err != nil {
		return err
	}
	card := heading("Assistants")
	card.AddField(scheduler.DefaultAssistant, "the default")
	for _, assistant := range choices.Assistants {
		card.AddField(assistant.Name, cmp.Or(scheduler.Shorten(assistant.Instructions, 100), string(assistant.State)))
	}
	if len(choices.Connections)+len(choices.Bridges) > 0 {
		card.Add(chat.Heading, "Connections and bridges")
	}
	for _, connection := range choices.Connections {
		card.AddField(connection.Name, scheduler.Plural(len(connection.Tools), "tool"))
	}
	for _, bridge := range choices.Bridges {
		state := "offline"
		if bridge.Online(t.Store.Now()) {
			state = "online"
		}
		card.AddField(bridge.Name, fmt.Sprintf("a bridge, %s. Checks: %s", state, cmp.Or(strings.Join(bridge.Checks, ", "), "none")))
	}
	card.Add(chat.Note, "Name one when you ask for a job. "+t.platform.Spell("settings")+" leads to the page where they are made.")
	t.showPrivately(card)
	return nil
}

func (t *turn) inviteBridge(ctx context.Context, name string) error {
	invitation, err := t.Bridges.Invite(ctx, t.privateCaller(), name)
	if err != nil {
		return err
	}
	t.showSecret(func(*storage.Tx) (chat.Card, error) {
		card := chat.Text("Run this on the machine that you want to lend as " + invitation.Name + ":")
		card.Add(chat.Code, invitation.Command)
		card.Add(chat.Note, "The token works once. The bridge offers only the checks and tools that its own configuration lists.")
		return card, nil
	})
	return nil
}
