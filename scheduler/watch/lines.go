package watch

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// line is a paragraph, row or value of a source.
type line struct {
	text    string
	heading bool
	link    string // the first one in it, as written
}

// lineWriter gathers text into lines, with single spaces and no control characters.
type lineWriter struct {
	lines   []line
	current line
	buf     []byte
	space   bool // a space is due before the next character
	seam    bool // likewise, but only if two words would run together
}

func (w *lineWriter) write(text string) {
	for _, r := range text {
		switch {
		case r > ' ' && r < 0x7f:
		case r <= ' ' || unicode.IsSpace(r) || unicode.IsControl(r):
			w.space = true
			continue
		case r == '\u00ad' || r == '\u200b' || r == '\u200e' || r == '\u200f' || r == '\u2060' || r == '\ufeff':
			continue // takes no room
		}
		if (w.space || w.seam) && len(w.buf) > 0 {
			if last, _ := utf8.DecodeLastRune(w.buf); w.space || isWordRune(last) && isWordRune(r) {
				w.buf = append(w.buf, ' ')
			}
		}
		w.space, w.seam = false, false
		w.buf = utf8.AppendRune(w.buf, r)
	}
}

// writeWord writes text with a space on either side.
func (w *lineWriter) writeWord(text string) {
	w.space = true
	w.write(text)
	w.space = true
}

// writeLines writes text whose line ends and indentation mean something.
func (w *lineWriter) writeLines(text string) {
	for part := range strings.Lines(text) {
		if len(w.buf) == 0 {
			rest := strings.TrimLeft(part, " \t")
			w.buf, w.space, part = append(w.buf, part[:len(part)-len(rest)]...), false, rest
		}
		if w.write(part); strings.HasSuffix(part, "\n") {
			w.endLine()
		}
	}
}

func (w *lineWriter) endLine() {
	if len(w.buf) == 0 {
		return
	}
	if w.current.text = string(w.buf); strings.Trim(w.current.text, " \t|") != "" {
		w.lines = append(w.lines, w.current)
	}
	w.current, w.buf = line{}, w.buf[:0]
}

func (w *lineWriter) finish() []line {
	w.endLine()
	return w.lines
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// oneLine returns text as a single clean line.
func oneLine(text string) string {
	var w lineWriter
	w.write(text)
	return string(w.buf)
}

const cutEnding = "there is more.]"

// WasCut reports whether a text from Read or a look ends before its source does.
func WasCut(text string) bool { return strings.HasSuffix(text, cutEnding) }

// joinLines returns lines as a text of at most limit characters, which says so if it was cut.
func joinLines(lines []line, limit int) string {
	var text strings.Builder
	count := 0
	for i, l := range lines {
		if i > 0 {
			text.WriteByte('\n')
			count++
		}
		text.WriteString(l.text)
		if count += utf8.RuneCountInString(l.text); count > limit {
			note := fmt.Sprintf("\n[Cut at %d characters; %s", limit, cutEnding)
			return prefix(text.String(), limit-len(note)) + note
		}
	}
	return text.String()
}

// prefix returns the first n characters of text.
func prefix(text string, n int) string {
	for i := range text {
		if n--; n < 0 {
			return text[:i]
		}
	}
	return text
}

// clip shortens text to n characters and an ellipsis.
func clip(text string, n int) string {
	if short := prefix(text, n); len(short) < len(text) {
		return short + "…"
	}
	return text
}
