package markup

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSplitBoundaries(t *testing.T) {
	const family = "👨‍👩‍👧" // one grapheme of eight units
	for name, c := range map[string]struct {
		source string
		limits Limits
		want   []string
	}{
		"fits":            {"a b", Limits{Units: 3}, []string{"a b"}},
		"blank":           {" \n", Limits{}, nil},
		"paragraph":       {"aaaa bbb\n\nc\nd e f", Limits{Units: 14}, []string{"aaaa bbb", "c\nd e f"}},
		"line":            {"aaaa bb\nc d e f", Limits{Units: 12}, []string{"aaaa bb", "c d e f"}},
		"early paragraph": {"a\n\nbbb ccc ddd", Limits{Units: 12}, []string{"a\n\nbbb ccc", "ddd"}},
		"word":            {"a bbbbbbb", Limits{Units: 8}, []string{"a", "bbbbbbb"}},
		"grapheme":        {family + family, Limits{Units: 15}, []string{family, family}},
		"accent":          {"abe\u0301", Limits{Units: 3}, []string{"ab", "e\u0301"}},
		"surrogates":      {"😀😀", Limits{Units: 3}, []string{"😀", "😀"}},
		"bold":            {"**aa bb**", Limits{Units: 4}, []string{"{b|aa}", "{b|bb}"}},
		"code":            {"```go\naaaa\n  bb\n```", Limits{Units: 6}, []string{"{pre go|aaaa}", "{pre go|  bb}"}},
		"styles":          {"*a* ***b*** *c*", Limits{Styles: 3}, []string{"{i|a} {b i|b}", "{i|c}"}},
		"links":           {"[a](http://a.test) [b](http://b.test)", Limits{LinkBytes: 20}, []string{"{http://a.test|a}", "{http://b.test|b}"}},
	} {
		var got []string
		for _, part := range fromMarkdown(c.source).Split(c.limits) {
			got = append(got, sketch(part))
		}
		assert.Equal(t, c.want, got, name)
	}
}

// ink lists every visible character with its style.
func ink(texts ...Text) (marks []Run) {
	for _, text := range texts {
		for _, run := range text {
			for _, r := range run.Text {
				if !unicode.IsSpace(r) {
					marks = append(marks, Run{Text: string(r), Style: run.Style, Untrusted: run.Untrusted})
				}
			}
		}
	}
	return marks
}

func requireSoundSplit(t *testing.T, text Text, limits Limits) {
	t.Helper()
	parts := text.Split(limits)
	require.Equal(t, ink(text), ink(parts...))
	for _, part := range parts {
		require.NotEmpty(t, strings.TrimSpace(part.String()))
		require.LessOrEqual(t, len(utf16.Encode([]rune(part.String()))), limits.Units)
		styles := 0
		for _, run := range part {
			require.True(t, run.Text != "" && utf8.ValidString(run.Text), "%q", run.Text)
			require.Regexp(t, safeLink, run.Link)
			styles += run.count()
		}
		require.LessOrEqual(t, styles, limits.Styles)
	}
}

var safeLink = regexp.MustCompile(`^(?i:$|https?://|mailto:)`)

func TestRandomMarkdownLosesNoWord(t *testing.T) {
	syntax := []string{
		" ", " ", "\n", "\n", "\n\n", "**", "*", "_", "~~", "`", "\n```\n", "\n> ", "\n- ", "\n  1. ", "\n# ", "\n    ", "|", "\n-|-\n",
		"[", "![", "]", "]: ", "](https://x.test/a)", "](tg://user?id=1)", "https://x.test/", "<b>", "<!--", "&", "\\", "😀", "👨‍👩‍👧", "e\u0301",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var source strings.Builder
		var words []string
		for range random.IntN(120) {
			piece := syntax[random.IntN(len(syntax))]
			if random.IntN(3) == 0 {
				piece = fmt.Sprintf("w%dw", len(words))
				words = append(words, piece)
			}
			source.WriteString(piece)
		}

		text := fromMarkdown(source.String())
		rest := text.String()
		for _, word := range words {
			var found bool
			_, rest, found = strings.Cut(rest, word)
			require.True(t, found, "%s is missing or out of order in %q", word, source.String())
		}
		requireSoundSplit(t, text, Limits{Units: 2 + random.IntN(80), Styles: 7 + random.IntN(10)})
	}
}

func FuzzRenderAndSplit(f *testing.F) {
	f.Add("# a\n\n> **b** [c](https://x.test) 😀\n\n- d\n  1. `e`\n\n```go\nf\n```", uint8(9))
	f.Add("a|b\n-|:-:\n👨‍👩‍👧|https://x.test/_\n\n<i>&#0;\xff\r", uint8(0))
	f.Fuzz(func(t *testing.T, source string, units uint8) {
		requireSoundSplit(t, fromMarkdown(source), Limits{Units: 2 + int(units), Styles: 7})
	})
}
