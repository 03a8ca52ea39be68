package web

import (
	"strings"

	"errand/bot/chat"
	"errand/bot/markup"
)

// card is a chat.Card as the template "card" draws it.
type card struct {
	Blocks  []block
	Files   []attachment
	Buttons []cardButton
	Asks    bool   // it takes an answer in words
	PressAt string // the path that takes its buttons
}

type block struct {
	chat.Block
	Fields []chat.Block // a field and those that follow it
	Runs   markup.Text  // of Markdown: styled text, with no HTML or images, and only safe links
}

type cardButton struct {
	chat.Button
	Link string // set if a page does the button's work
}

// drawCard leaves out the buttons unless they have a path to be pressed at.
func drawCard(source chat.Card, pressAt string) card {
	drawn := card{PressAt: pressAt}
	for _, part := range source.Blocks {
		switch last := len(drawn.Blocks) - 1; {
		case part.Style == chat.Markdown:
			drawn.Blocks = append(drawn.Blocks, block{Block: part, Runs: markup.Render(chat.Card{Blocks: []chat.Block{part}})})
		case part.Style != chat.Field:
			drawn.Blocks = append(drawn.Blocks, block{Block: part})
		case last >= 0 && drawn.Blocks[last].Style == chat.Field:
			drawn.Blocks[last].Fields = append(drawn.Blocks[last].Fields, part)
		default:
			drawn.Blocks = append(drawn.Blocks, block{Block: part, Fields: []chat.Block{part}})
		}
	}
	for _, button := range source.Buttons {
		if link := pageFor(button.Action); pressAt != "" && (link != "" || !button.OpensForm) {
			drawn.Buttons = append(drawn.Buttons, cardButton{button, link})
		}
	}
	return drawn
}

// pageFor returns the page that stands in for a button, or "". A token is among them since a
// message that holds one is erased as soon as it is sent.
func pageFor(action string) string {
	switch verb, jobID, _ := strings.Cut(action, ":"); verb {
	case "new":
		return "/jobs/new"
	case "edit":
		return jobPath(jobID) + "/edit"
	case "token":
		return jobPath(jobID) + "#webhook"
	case "show", "history":
		return jobPath(jobID)
	}
	return ""
}
