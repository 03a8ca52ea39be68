package telegram

import (
	"html"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"

	"errand/bot/chat"
	"errand/bot/markup"
)

const (
	longestText = 4096
	// mostStyles stays under the hundred or so entities of a message that take effect.
	mostStyles = 90
	// mostLinkBytes leaves room for the text within the 32 KB that a message's HTML may take.
	mostLinkBytes = 8 << 10

	buttonsInRow = 3
	rowWidth     = 30 // characters that fit across a phone
)

// message is one part of a card.
type message struct {
	text     markup.Text
	keyboard models.ReplyMarkup // nil if there are no buttons
}

// layOut returns at least one message, as Telegram takes no buttons without text.
func layOut(card chat.Card) []message {
	parts := fit(markup.Render(card), restyle)
	if len(parts) == 0 {
		parts = []markup.Text{{{Text: "…"}}}
	}
	messages := make([]message, len(parts))
	for i, part := range parts {
		messages[i].text = part
	}
	messages[len(parts)-1].keyboard = keyboard(card.Buttons)
	return messages
}

// fit defuses and splits text. A cut inside a word can uncover a mention, so each part is fitted again.
func fit(text markup.Text, cure remedy) []markup.Text {
	parts := defuse(text, cure).Split(markup.Limits{Units: longestText, Styles: mostStyles, LinkBytes: mostLinkBytes})
	if len(parts) <= 1 {
		return parts
	}
	var fitted []markup.Text
	for _, part := range parts {
		fitted = append(fitted, fit(part, cure)...)
	}
	return fitted
}

// keyboard fills rows in order. A row's buttons share its width equally, so the longest label decides.
func keyboard(buttons []chat.Button) models.ReplyMarkup {
	var rows [][]models.InlineKeyboardButton
	longest := 0
	for _, button := range buttons {
		if button.OpensForm {
			continue
		}
		length, last := utf8.RuneCountInString(button.Label), len(rows)-1
		longest = max(longest, length)
		if last < 0 || len(rows[last]) == buttonsInRow || longest*(len(rows[last])+1) > rowWidth {
			rows, longest, last = append(rows, nil), length, last+1
		}
		rows[last] = append(rows[last], models.InlineKeyboardButton{Text: button.Label, CallbackData: button.Action})
	}
	if len(rows) == 0 {
		return nil
	}
	return models.InlineKeyboardMarkup{InlineKeyboard: rows}
}

// toHTML writes Telegram's HTML. Every run closes its own tags, so they are always balanced.
func toHTML(text markup.Text) string {
	var out strings.Builder
	for i, run := range text {
		if run.Quote && (i == 0 || !text[i-1].Quote) {
			out.WriteString("<blockquote>")
		}
		tags := tagsOf(run.Style)
		for _, tag := range tags {
			out.WriteString("<" + tag + ">")
		}
		out.WriteString(html.EscapeString(run.Text))
		for _, tag := range slices.Backward(tags) {
			name, _, _ := strings.Cut(tag, " ")
			out.WriteString("</" + name + ">")
		}
		if run.Quote && (i == len(text)-1 || !text[i+1].Quote) {
			out.WriteString("</blockquote>")
		}
	}
	return out.String()
}

// tagsOf lists a style's tags with their attributes, the outermost first.
func tagsOf(style markup.Style) []string {
	var tags []string
	if style.Bold {
		tags = append(tags, "b")
	}
	if style.Italic {
		tags = append(tags, "i")
	}
	if style.Strike {
		tags = append(tags, "s")
	}
	switch { // Telegram nests none of these in another
	case style.Link != "":
		tags = append(tags, `a href="`+html.EscapeString(style.Link)+`"`)
	case style.Pre && style.Language != "":
		tags = append(tags, "pre", `code class="language-`+style.Language+`"`)
	case style.Pre:
		tags = append(tags, "pre")
	case style.Code:
		tags = append(tags, "code")
	}
	return tags
}
