package schedule

import (
	"embed"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A glossary's lines read "words | other words = English". A # stands for a number, on both sides, and
// in the English ## stands for the hour before it, since "halb acht" is half past seven.
//
//go:embed glossaries/*.txt
var glossaryFiles embed.FS

// glossary holds a language's entries under their first word, the longest first.
type glossary map[string][]entry

type entry struct {
	words   []string
	english string
}

var glossaries = sync.OnceValue(func() (all []glossary) {
	names, _ := fs.Glob(glossaryFiles, "glossaries/*") // they are embedded
	for _, name := range names {
		text, _ := glossaryFiles.ReadFile(name)
		all = append(all, readGlossary(string(text)))
	}
	return all
})

func readGlossary(text string) glossary {
	g := glossary{}
	for line := range strings.Lines(text) {
		sources, english, _ := strings.Cut(strings.TrimSpace(line), " = ")
		for source := range strings.SplitSeq(sources, "|") {
			words := unaccented(lex(source))
			g[words[0]] = append(g[words[0]], entry{words, english})
		}
	}
	for _, entries := range g {
		slices.SortStableFunc(entries, func(a, b entry) int { return len(b.words) - len(a.words) })
	}
	return g
}

// unaccented returns the tokens' texts as they are typed without the language's keyboard.
func unaccented(tokens []token) []string {
	words := make([]string, len(tokens))
	for i, t := range tokens {
		words[i] = strings.Map(func(r rune) rune {
			if unicode.Is(unicode.Mn, r) {
				return -1
			}
			return r
		}, norm.NFD.String(t.text))
	}
	return words
}

// translations returns text with its words of time put into English, once for each language that it may be in.
func translations(text string) (all []string) {
	tokens := lex(text)
	words := unaccented(tokens)
	for _, g := range glossaries() {
		if english, telling := g.translate(text, tokens, words); telling {
			all = append(all, english)
		}
	}
	return all
}

// translate also reports whether it met a word that is too long to be in another language's text by chance.
func (g glossary) translate(text string, tokens []token, words []string) (english string, telling bool) {
	var out strings.Builder
	copied := 0
	for i := 0; i < len(tokens); i++ {
		for _, e := range slices.Concat(g[words[i]], g["#"]) {
			rendered, matches := g.render(e, tokens[i:], words[i:])
			if !matches {
				continue
			}
			out.WriteString(text[copied:tokens[i].start] + rendered)
			i += len(e.words) - 1
			copied, telling = tokens[i].end, telling || len(strings.Join(e.words, "")) > 3
			break
		}
	}
	return out.String() + text[copied:], telling
}

// render returns an entry's English, if the tokens begin with its words.
func (g glossary) render(e entry, tokens []token, words []string) (english string, matches bool) {
	if len(e.words) > len(tokens) {
		return "", false
	}
	english = e.english
	for i, word := range e.words {
		if word == words[i] {
			continue
		} else if word != "#" {
			return "", false
		}
		number := g.figures(tokens[i], words[i])
		hour, whole := wholeNumber(number)
		switch before := strings.Contains(english, "##"); {
		case number == "", before && (!whole || hour < 1 || hour > 12):
			return "", false
		case before:
			english = strings.Replace(english, "##", strconv.Itoa((hour+10)%12+1), 1)
		default:
			english = strings.Replace(english, "#", number, 1)
		}
	}
	return english, true
}

// figures returns a numeral as it is, and the language's word for a number up to twelve in figures; else "".
func (g glossary) figures(t token, word string) string {
	if t.kind == numeral {
		return word
	}
	for _, e := range g[word] {
		if at := slices.Index(numberWords[:12], e.english); at >= 0 && len(e.words) == 1 {
			return strconv.Itoa(at + 1)
		}
	}
	return ""
}

// InEnglish returns a schedule in Czech, French, German or Spanish, or with a common misspelling, as the grammar reads it. Any other text,
// and one that cannot be read whole, comes back as it is.
func InEnglish(text string) string {
	reads := func(text string) bool { _, err := readWhole(text, Options{}); return err == nil }
	if checkLength(text) != nil || reads(text) {
		return text
	}
	readings := slices.DeleteFunc(translations(text), func(english string) bool { return !reads(english) })
	if len(slices.Compact(readings)) != 1 {
		return text
	}
	return readings[0]
}
