package schedule

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

type tokenKind int

const (
	endOfText tokenKind = iota
	word                // "monday", "o'clock"
	numeral             // "9", "9:30", "25/12", "2027-10-01"
	symbol              // any other single character
)

type token struct {
	kind       tokenKind
	text       string // in lower case and plain characters
	start, end int    // where it stands in the text as typed
	glued      bool   // no space comes before it
}

// plain maps a character to the one that the grammar knows it as.
func plain(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case r <= unicode.MaxASCII:
	case unicode.Is(unicode.Cf, r) && r <= 0xffff: // zero-width spaces and direction marks, but not the tags of flag emoji
		return ' '
	case unicode.Is(unicode.Pd, r), r == '−':
		return '-'
	case r == '’', r == '‘':
		return '\''
	case r == '“', r == '”', r == '„', r == '«', r == '»':
		return '"'
	case width.LookupRune(r).Kind() == width.EastAsianFullwidth:
		r = width.LookupRune(r).Narrow()
	}
	return unicode.ToLower(r)
}

func isSpace(r rune) bool  { return plain(r) == ' ' }
func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isLetter(r rune) bool { return unicode.IsLetter(r) || unicode.Is(unicode.Mn, r) }

func lex(text string) []token {
	chars, offsets := make([]rune, 0, len(text)), make([]int, 0, len(text)+1)
	for offset, r := range text {
		chars, offsets = append(chars, plain(r)), append(offsets, offset)
	}
	offsets = append(offsets, len(text))

	tokens := make([]token, 0, len(chars)/3+1)
	for i := 0; i < len(chars); {
		if chars[i] == ' ' {
			i++
			continue
		}
		kind, n := scan(chars[i:])
		t := token{kind, string(chars[i : i+n]), offsets[i], offsets[i+n], i > 0 && chars[i-1] != ' '}
		if kind == word {
			t.text = strings.ReplaceAll(t.text, ".", "")
		}
		tokens = append(tokens, t)
		i += n
	}
	return tokens
}

// scan returns the kind and length of the token that chars begins with.
func scan(chars []rune) (kind tokenKind, n int) {
	at := func(i int) rune {
		if i < len(chars) {
			return chars[i]
		}
		return ' '
	}
	switch {
	case (at(0) == 'a' || at(0) == 'p') && at(1) == '.' && at(2) == 'm' && !isLetter(at(3)):
		if at(3) == '.' {
			return word, len("a.m.")
		}
		return word, len("a.m")
	case isLetter(at(0)):
		for isLetter(at(n)) || at(n) == '\'' && isLetter(at(n+1)) {
			n++
		}
		return word, n
	case isDigit(at(0)):
		// A hyphen joins the parts of a date, but after a clock time it starts an offset.
		joiners := ":./-"
		for isDigit(at(n)) || strings.ContainsRune(joiners, at(n)) && isDigit(at(n+1)) {
			if at(n) == ':' {
				joiners = ":."
			}
			n++
		}
		return numeral, n
	}
	return symbol, 1
}

// cursor walks over the tokens of a text.
type cursor struct {
	text   string
	tokens []token
	pos    int
}

func newCursor(text string) cursor { return cursor{text: text, tokens: lex(text)} }

// peek returns the token so many places ahead, or behind if negative.
func (c *cursor) peek(ahead int) token {
	if i := c.pos + ahead; i >= 0 && i < len(c.tokens) {
		return c.tokens[i]
	}
	return token{}
}

func (c *cursor) done() bool { return c.pos >= len(c.tokens) }

func (t token) is(texts ...string) bool { return slices.Contains(texts, t.text) }

// take consumes the next token if it is one of texts.
func (c *cursor) take(texts ...string) bool {
	if !c.peek(0).is(texts...) {
		return false
	}
	c.pos++
	return true
}

// takeAll consumes texts in a row, or nothing.
func (c *cursor) takeAll(texts ...string) bool {
	for i, text := range texts {
		if c.peek(i).text != text {
			return false
		}
	}
	c.pos += len(texts)
	return true
}

// takeField consumes everything up to the next space.
func (c *cursor) takeField() string {
	var field strings.Builder
	for start := c.pos; !c.done() && (c.pos == start || c.peek(0).glued); c.pos++ {
		field.WriteString(c.peek(0).text)
	}
	return field.String()
}

// takeListJoint consumes what stands between two items of a list.
func (c *cursor) takeListJoint() bool {
	comma := c.take(",")
	return c.take("and", "&") || comma
}

// typed returns the tokens from one position up to another as they were typed.
func (c *cursor) typed(from, to int) string {
	if from >= to {
		return ""
	}
	return c.text[c.tokens[from].start:c.tokens[to-1].end]
}

// trim drops the quotes and closing punctuation around a text of which nothing has been read yet.
func (c *cursor) trim() {
	for c.peek(0).is(`"`, "'", "`") {
		c.tokens = c.tokens[1:]
	}
	c.trimEnd()
}

// trimEnd drops closing quotes and punctuation. A lone "?" is a cron field, and stays.
func (c *cursor) trimEnd() {
	for n := len(c.tokens); n > 0; n-- {
		t := c.tokens[n-1]
		if !t.is(`"`, "'", "`", ".", "!", ",", ";", ":", "…", "。") && (t.text != "?" || !t.glued) {
			break
		}
		c.tokens = c.tokens[:n-1]
	}
}
