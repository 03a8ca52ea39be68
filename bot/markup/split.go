package markup

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Limits bound one part. A limit of zero is no limit.
type Limits struct {
	Units int // UTF-16 code units of text
	// Styles counts each style of each run, so a bold link is two and a plain run none.
	Styles int
	// LinkBytes bounds the link targets together. It should be at least MaxLink.
	LinkBytes int
}

// Split cuts the text into parts within limits: between paragraphs if it can, else between lines,
// words or graphemes. A style continues in the next part. Only white space at the ends of parts is
// dropped, so no part is blank, and blank text has no parts.
func (t Text) Split(limits Limits) []Text {
	s := splitter{runs: t, text: t.String(), ends: make([]int, len(t))}
	end := 0
	for i, run := range t {
		end += len(run.Text)
		s.ends[i] = end
	}

	var parts []Text
	for from := 0; from < len(s.text); {
		if s.text[from] == '\n' {
			from++
			continue
		}
		cut := s.cut(from, s.reach(from, limits))
		if kept := strings.TrimRightFunc(s.text[from:cut], unicode.IsSpace); kept != "" {
			parts = append(parts, s.slice(from, from+len(kept)))
		}
		from = cut
	}
	return parts
}

// splitter addresses runs by byte offsets into their joined text.
type splitter struct {
	runs Text
	text string
	ends []int // where each run ends
}

func (s splitter) runAt(offset int) int { return sort.SearchInts(s.ends, offset+1) }

// reach returns the furthest end of a part that begins at from. It takes at least one character.
func (s splitter) reach(from int, limits Limits) int {
	var used Limits
	at := from
	for i := s.runAt(from); i < len(s.runs); i++ {
		used.Styles += s.runs[i].count()
		used.LinkBytes += len(s.runs[i].Link)
		for at < s.ends[i] {
			r, size := utf8.DecodeRuneInString(s.text[at:])
			used.Units += utf16.RuneLen(r)
			if at > from && used.exceed(limits) {
				return at
			}
			at += size
		}
	}
	return at
}

func (l Limits) exceed(limits Limits) bool {
	over := func(used, limit int) bool { return limit > 0 && used > limit }
	return over(l.Units, limits.Units) || over(l.Styles, limits.Styles) || over(l.LinkBytes, limits.LinkBytes)
}

func (s Style) count() (styles int) {
	for _, on := range []bool{s.Bold, s.Italic, s.Strike, s.Code, s.Pre, s.Quote, s.Link != ""} {
		if on {
			styles++
		}
	}
	return styles
}

// cut picks the best place in (from, reach] at which to begin the next part.
func (s splitter) cut(from, reach int) int {
	if reach == len(s.text) {
		return reach
	}
	// The character after reach shows whether a grapheme ends there.
	_, ahead := utf8.DecodeRuneInString(s.text[reach:])
	var paragraph, line, word, grapheme int
	for at, rest, state := from, s.text[from:reach+ahead], -1; rest != ""; {
		var cluster string
		cluster, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
		end := at + len(cluster)
		switch {
		case cluster == "\n" && strings.HasPrefix(s.text[end:], "\n"):
			paragraph = at
		case cluster == "\n":
			line = at
		case cluster == " " && end <= reach:
			word = end
		}
		if end <= reach {
			grapheme = end
		}
		at = end
	}

	// A better kind of boundary is not worth a part that is less than half full.
	for _, boundary := range []int{paragraph, line} {
		if boundary > (from+reach)/2 {
			return boundary
		}
	}
	if boundary := max(paragraph, line, word); boundary > from {
		return boundary
	}
	if grapheme > from {
		return grapheme
	}
	return reach // one grapheme is larger than a whole part
}

func (s splitter) slice(from, to int) Text {
	var part Text
	for i := s.runAt(from); from < to; i++ {
		run, end := s.runs[i], min(s.ends[i], to)
		run.Text = s.text[from:end]
		part, from = append(part, run), end
	}
	return part
}
