// Package markup turns a card into runs of styled text that any chat platform can draw,
// and splits them into messages.
package markup

import (
	"strings"
	"unicode"

	"errand/bot/chat"
)

// Style is how a run is drawn. The zero Style is plain text.
type Style struct {
	Bold, Italic, Strike bool
	Code                 bool   // monospace within a line
	Pre                  bool   // a monospace block on lines of its own; only Quote goes with it
	Language             string // of a Pre block, if known: letters, digits and "+#._-"
	Quote                bool   // part of a quotation, which has lines of its own and never nests
	Link                 string // an http, https or mailto URL of at most MaxLink bytes
}

// Run is a stretch of text in one style. Its text is valid UTF-8, and is never markup.
type Run struct {
	Text string
	Style
	// Untrusted marks text from a Markdown block, in which nothing may act as a command.
	Untrusted bool
}

// Text is a sequence of runs. Line breaks and the gaps between paragraphs are in the runs' text.
type Text []Run

// String returns the text as a reader sees it.
func (t Text) String() string {
	var all strings.Builder
	for _, run := range t {
		all.WriteString(run.Text)
	}
	return all.String()
}

// Unstyled returns the text without styles. A link's target follows its label in brackets,
// unless the label already shows it.
func (t Text) Unstyled() Text {
	var w writer
	labelStart := 0
	for i, run := range t {
		w.untrusted = run.Untrusted
		w.write(run.Text, Style{})
		if i+1 < len(t) && t[i+1].Link == run.Link {
			continue
		}
		_, address, _ := strings.Cut(run.Link, ":")
		if address != "" && !strings.HasSuffix(t[labelStart:i+1].String(), strings.TrimPrefix(address, "//")) {
			w.write(" ("+run.Link+")", Style{})
		}
		labelStart = i + 1
	}
	return w.finish()
}

// Render draws a card's blocks. Notes are italic; headings and the labels of fields are bold.
func Render(card chat.Card) Text {
	var w writer
	var previous chat.Style
	for _, block := range card.Blocks {
		text := clean(block.Text)
		if strings.TrimSpace(text) == "" {
			continue
		}
		if block.Style == chat.Field && (previous == chat.Heading || previous == chat.Field) {
			w.separate(lineBreak, Style{})
		} else {
			w.separate(paragraphBreak, Style{})
		}
		previous, w.untrusted = block.Style, block.Style == chat.Markdown

		switch block.Style {
		case chat.Heading:
			w.write(text, Style{Bold: true})
		case chat.Markdown:
			writeMarkdown(&w, text)
		case chat.Field:
			w.write(clean(block.Label)+":", Style{Bold: true})
			w.write(" "+text, Style{})
		case chat.Code:
			multiline := strings.Contains(text, "\n")
			w.write(text, Style{Pre: multiline, Code: !multiline})
		case chat.Note:
			w.write(text, Style{Italic: true})
		default:
			w.write(text, Style{})
		}
	}
	return w.finish()
}

// clean gives text one kind of line ending, valid UTF-8 and no other control characters than tabs.
func clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return ' '
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

const (
	lineBreak      = "\n"
	paragraphBreak = "\n\n"
)

// writer gathers runs, joining neighbours of one style.
type writer struct {
	untrusted bool

	runs    Text
	current Run // without its text, which is in pending
	pending strings.Builder
	gap     Run // written only if more text follows
}

// separate asks for a break before the next text. Of several, the widest stands,
// and it is inside a quotation only if all of them are.
func (w *writer) separate(gap string, within Style) {
	w.gap.Quote = within.Quote && (w.gap.Text == "" || w.gap.Quote)
	w.gap.Text = max(w.gap.Text, gap)
}

func (w *writer) write(text string, style Style) {
	if text == "" {
		return
	}
	if w.gap.Text != "" && w.pending.Len() > 0 {
		w.add(w.gap.Text, w.gap.Style)
	}
	w.gap = Run{}
	w.add(text, style)
}

func (w *writer) add(text string, style Style) {
	if next := (Run{Style: style, Untrusted: w.untrusted}); next != w.current {
		w.finish()
		w.current = next
	}
	w.pending.WriteString(text)
}

// finish closes the current run and returns all runs so far.
func (w *writer) finish() Text {
	if w.pending.Len() > 0 {
		w.runs = append(w.runs, Run{Text: w.pending.String(), Style: w.current.Style, Untrusted: w.current.Untrusted})
		w.pending.Reset()
	}
	return w.runs
}
