package slack

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/slack-go/slack"

	"errand/bot/chat"
	"errand/bot/markup"
)

const (
	maxSection = 3000
	maxButtons = 25 // in one block
	maxLabel   = 75
	// maxPreview is the most that stays within chat.update's 4,000 however much of it is escaped.
	maxPreview = 800

	// A button's action id says what a press does. Its value is the card's action.
	pressButton = "press:"
	formButton  = "form:"
)

// page is what one message shows.
type page struct {
	text    markup.Text
	buttons []chat.Button
}

// paginate splits a card so that even a page's plain form, with its links spelled out and every
// character escaped, stays within the 40,000 at which Slack cuts a message.
func paginate(card chat.Card) []page {
	var pages []page
	for _, text := range markup.Render(card).Split(markup.Limits{Units: maxSection, Styles: 100, LinkBytes: 2 * markup.MaxLink}) {
		pages = append(pages, page{text: text})
	}
	if len(card.Buttons) > 0 {
		if len(pages) == 0 {
			pages = []page{{}}
		}
		pages[len(pages)-1].buttons = card.Buttons
	}
	return pages
}

// content is the body of a message. With blocks, its text is only for notifications.
type content struct {
	text   string // not yet escaped
	blocks []slack.Block
}

// forms returns ways to send the page, each plainer than the last, for when Slack refuses blocks.
func (p page) forms() []content {
	plain := cmp.Or(p.text.Unstyled().String(), "…")
	var sections []slack.Block
	for _, text := range p.text.Unstyled().Split(markup.Limits{Units: maxSection}) {
		sections = append(sections, slack.NewSectionBlock(label(text.String(), maxSection), nil, nil))
	}
	preview := clip(plain, maxPreview)
	return []content{{preview, p.blocks()}, {preview, append(sections, drawButtons(p.buttons)...)}, {plain, nil}}
}

// blocks draws the page as rich text, in which Slack reads nothing as markup or as a mention.
func (p page) blocks() []slack.Block {
	var sections []slack.RichTextElement
	for rest := p.text; len(rest) > 0; {
		first := rest[0]
		end := slices.IndexFunc(rest, func(run markup.Run) bool { return run.Pre != first.Pre || run.Quote != first.Quote })
		if end < 0 {
			end = len(rest)
		}
		runs := slices.Clone(rest[:end])
		if len(sections) > 0 && !first.Pre {
			runs[0].Text = strings.TrimPrefix(first.Text, "\n") // a section starts a line by itself
		}
		if section := drawSection(runs); section != nil {
			sections = append(sections, section)
		}
		rest = rest[end:]
	}
	var blocks []slack.Block
	if len(sections) > 0 {
		blocks = append(blocks, slack.NewRichTextBlock("", sections...))
	}
	return append(blocks, drawButtons(p.buttons)...)
}

// drawSection draws runs that are all code, all quotation or all neither. It returns nil for no text.
func drawSection(runs markup.Text) slack.RichTextElement {
	var elements []slack.RichTextSectionElement
	for _, run := range runs {
		for _, piece := range linkURLs(run) {
			if piece.Text != "" {
				elements = append(elements, drawRun(piece))
			}
		}
	}
	switch {
	case len(elements) == 0:
		return nil
	case runs[0].Pre:
		return &slack.RichTextPreformatted{Type: slack.RTEPreformatted, Elements: elements}
	case runs[0].Quote:
		return &slack.RichTextQuote{Type: slack.RTEQuote, Elements: elements}
	}
	return slack.NewRichTextSection(elements...)
}

var bareURL = regexp.MustCompile(`https?://[^\s<>"]*[\pL\d/=_-]`)

// linkURLs makes the URLs in plain text into links, which Slack does not do in rich text.
// Those in Markdown are links already.
func linkURLs(run markup.Run) markup.Text {
	if run.Untrusted || run.Code || run.Pre {
		return markup.Text{run}
	}
	var pieces markup.Text
	from := 0
	for _, at := range bareURL.FindAllStringIndex(run.Text, -1) {
		link := markup.Run{Text: run.Text[at[0]:at[1]], Style: run.Style}
		link.Link = link.Text
		pieces = append(pieces, markup.Run{Text: run.Text[from:at[0]], Style: run.Style}, link)
		from = at[1]
	}
	return append(pieces, markup.Run{Text: run.Text[from:], Style: run.Style})
}

func drawRun(run markup.Run) slack.RichTextSectionElement {
	var style *slack.RichTextSectionTextStyle
	if run.Bold || run.Italic || run.Strike || run.Code {
		style = &slack.RichTextSectionTextStyle{Bold: run.Bold, Italic: run.Italic, Strike: run.Strike, Code: run.Code}
	}
	if run.Link != "" {
		return slack.NewRichTextSectionLinkElement(run.Link, run.Text, style)
	}
	return slack.NewRichTextSectionTextElement(run.Text, style)
}

func drawButtons(buttons []chat.Button) (blocks []slack.Block) {
	for row := range slices.Chunk(buttons, maxButtons) {
		var elements []slack.BlockElement
		for i, button := range row {
			kind := pressButton
			if button.OpensForm {
				kind = formButton
			}
			elements = append(elements, slack.NewButtonBlockElement(fmt.Sprint(kind, i), button.Action, label(button.Label, maxLabel)))
		}
		blocks = append(blocks, slack.NewActionBlock("", elements...))
	}
	return blocks
}

// label makes a plain text object that is not empty and fits a limit.
func label(text string, limit int) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, clip(cmp.Or(text, "…"), limit), false, false)
}

// clip shortens text to limit, with an ellipsis if anything is left out.
func clip(text string, limit int) string {
	if _, rest := cutUnits(text, limit); rest == "" {
		return text
	}
	kept, _ := cutUnits(text, limit-1)
	return kept + "…"
}

// cutUnits splits text after at most limit UTF-16 code units.
func cutUnits(text string, limit int) (head, rest string) {
	for i, r := range text {
		if limit -= utf16.RuneLen(r); limit < 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}
