package slack

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/slack-go/slack"

	"errand/bot/chat"
)

const (
	maxHomeBlocks = 100
	maxHomeBytes  = 200_000 // Slack refuses a view at 250 kB
)

// ShowHome publishes a user's home tab. It shows as many whole cards as fit, and says how many did not.
func (a *Adapter) ShowHome(ctx context.Context, user string, cards []chat.Card) error {
	view := slack.HomeTabViewRequest{Type: slack.VTHomeTab, Blocks: slack.Blocks{BlockSet: a.drawHome(cards)}}
	return a.call(ctx, func(ctx context.Context) error {
		_, err := a.api.PublishViewContext(ctx, slack.PublishViewContextRequest{UserID: user, View: view})
		return err
	})
}

func (a *Adapter) drawHome(cards []chat.Card) []slack.Block {
	home, size := []slack.Block{}, 0
	for i, card := range cards {
		var blocks []slack.Block
		if i > 0 {
			blocks = append(blocks, slack.NewDividerBlock())
		}
		for _, p := range paginate(card) {
			blocks = append(blocks, p.blocks()...)
		}
		encoded, _ := json.Marshal(blocks) // the library reports a failure when it does the same
		// The last block is kept for the note.
		if size += len(encoded); size > maxHomeBytes || len(home)+len(blocks) >= maxHomeBlocks {
			note := fmt.Sprintf("%d more did not fit on this page. %s lists your jobs.", len(cards)-i, a.Spell("jobs"))
			return append(home, slack.NewContextBlock("", label(note, maxSection)))
		}
		home = append(home, blocks...)
	}
	return home
}
