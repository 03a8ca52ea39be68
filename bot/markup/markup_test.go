package markup

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"errand/bot/chat"
)

func fromMarkdown(source string) Text {
	return Render(chat.Card{Blocks: []chat.Block{{Style: chat.Markdown, Text: source}}})
}

// sketch writes each styled run as {styles|text}.
func sketch(text Text) string {
	var out strings.Builder
	for _, run := range text {
		var styles []string
		for i, on := range []bool{run.Quote, run.Bold, run.Italic, run.Strike, run.Code, run.Pre, run.Language != "", run.Link != ""} {
			if on {
				styles = append(styles, []string{"q", "b", "i", "s", "code", "pre", run.Language, run.Link}[i])
			}
		}
		if styles == nil {
			out.WriteString(run.Text)
		} else {
			out.WriteString("{" + strings.Join(styles, " ") + "|" + run.Text + "}")
		}
	}
	return out.String()
}

func TestCardBlocks(t *testing.T) {
	text := Render(chat.Card{Blocks: []chat.Block{
		{Style: chat.Heading, Text: "*Digest*"},
		{Style: chat.Field, Label: "When", Text: "daily"},
		{Style: chat.Field, Label: "Zone", Text: "UTC"},
		{Style: chat.Plain, Text: "**as** <typed>\r\n\x00\xff"},
		{Style: chat.Plain, Text: " "},
		{Style: chat.Field, Label: "Next", Text: "09:00"},
		{Style: chat.Code, Text: "a1"},
		{Style: chat.Code, Text: "a\nb"},
		{Style: chat.Markdown, Text: "- model"},
		{Style: chat.Note, Text: "small"},
	}})
	assert.Equal(t, "{b|*Digest*}\n{b|When:} daily\n{b|Zone:} UTC\n\n**as** <typed>\n \uFFFD\n\n"+
		"{b|Next:} 09:00\n\n{code|a1}\n\n{pre|a\nb}\n\n• model\n\n{i|small}", sketch(text))
	for _, run := range text {
		assert.Equal(t, strings.Contains(run.Text, "model"), run.Untrusted, run.Text)
	}
}

func TestMarkdown(t *testing.T) {
	for name, c := range map[string][2]string{
		"emphasis":          {"**a *b*** ~~c~~ `d*`", "{b|a }{b i|b} {s|c} {code|d*}"},
		"heading":           {"# One\ntext", "{b|One}\n\ntext"},
		"line breaks":       {"a\nb  \nc\r\n\r\nd", "a\nb\nc\n\nd"},
		"escapes":           {`\*a\* &lt; &#65; \&amp; AT&T C:\dir`, `*a* < A &amp; AT&T C:\dir`},
		"single tildes":     {"5~10 or 20~30", "5~10 or 20~30"},
		"nested lists":      {"3. a\n   - b\n   - c\n4. d", "3. a\n    ◦ b\n    ◦ c\n4. d"},
		"loose list":        {"- a\n\n  more\n\n- b", "• a\n    more\n\n• b"},
		"tasks":             {"- [x] a\n- [ ] b", "☑ a\n☐ b"},
		"code in a list":    {"- ```\n  x\n  ```\n- b", "• \n{pre|x}\n• b"},
		"quote":             {"a\n> b\n>\n> > **c**\n\nd", "a\n\n{q|b\n\n}{q b|c}\n\nd"},
		"two quotes":        {"> a\n\n> b", "{q|a}\n\n{q|b}"},
		"fence":             {"```go\n\tx := 1\n\n**y**\n```", "{pre go|\tx := 1\n\n**y**}"},
		"open fence":        {"```\na", "{pre|a}"},
		"words on a fence":  {"```x\" y\nz\n```", "{pre|x\" y\nz}"},
		"rule":              {"a\n\n---\n\nb", "a\n\n" + rule + "\n\nb"},
		"html":              {"<div>\n**a** <b>b</b><!-- c -->\n</div>", "<div>\n{b|a} <b>b</b><!-- c -->\n</div>"},
		"link":              {"[a **b**](https://x.test/?p=1&amp;q=2)", "{https://x.test/?p=1&q=2|a }{b https://x.test/?p=1&q=2|b}"},
		"image":             {"![alt](https://x.test/a.png) ![](https://x.test/b)", "{https://x.test/a.png|alt} {https://x.test/b|https://x.test/b}"},
		"image in a link":   {"[![a](https://x.test/i)](https://x.test/p)", "{https://x.test/p|a}"},
		"mail":              {"<a@x.test> [b](mailto:b@x.test)", "{mailto:a@x.test|a@x.test} {mailto:b@x.test|b}"},
		"other targets":     {"[a](tg://user?id=1) [b](/c) <tg://d>", "a (tg://user?id=1) b (/c) tg://d"},
		"link definitions":  {"a [1]\n\n[1]: https://x.test", "a [1]\n\n[1]: {https://x.test|https://x.test}"},
		"URL in bold":       {"**https://x.test/a**: b", "{b https://x.test/a|https://x.test/a}: b"},
		"URL in italics":    {"_see https://x.test/a_", "{i|see }{i https://x.test/a|https://x.test/a}"},
		"URL as a label":    {"[https://x.test/a](https://x.test/a)", "{https://x.test/a|https://x.test/a}"},
		"table":             {"| Name | n |\n|---|--:|\n| 東京 | 5 |\n| **a\\|b** | 100 |", "{pre|Name |   n\n-----+----\n東京 |   5\na|b  | 100}"},
		"link in a table":   {"a|b\n-|-\n[c](http://x.test)|", "{pre|a                 | b\n------------------+--\nc (http://x.test) |}"},
		"pipe in code":      {"a|b\n-|-\n`c\\|`|d", "{pre|a  | b\n---+--\nc| | d}"},
		"row with too much": {"a|b\n-|-\nc|d|e", "a|b\n-|-\nc|d|e"},
	} {
		assert.Equal(t, c[1], sketch(fromMarkdown(c[0])), name)
	}
}

func TestBareURLsSurvive(t *testing.T) {
	for _, url := range []string{
		"https://x.test/__init__.py", "https://x.test/a*b*c", "https://x.test/v/abc_", "https://x.test/Köln_(Stadt)",
		"http://localhost:8080/?a=1&copy=2&amp;b[0]=3#~x~y", "https://x.test/@name", "https://x.test/1914–18",
	} {
		for _, around := range [][2]string{{"", ""}, {"See ", "."}, {"(", "), and"}, {"見て", "。"}, {"a\n", "\nb"}} {
			assert.Equal(t, around[0]+"{"+url+"|"+url+"}"+around[1], sketch(fromMarkdown(around[0]+url+around[1])))
		}
	}
}

func TestOverlongTargetIsShown(t *testing.T) {
	url := "https://x.test/" + strings.Repeat("a", MaxLink)
	assert.Equal(t, "a ("+url+")", sketch(fromMarkdown("[a]("+url+")")))
}

func TestUnstyledSpellsLinksOut(t *testing.T) {
	text := fromMarkdown("[a **b**](https://x.test/1) https://x.test/2 <c@x.test>")
	assert.Equal(t, "a b (https://x.test/1) https://x.test/2 c@x.test", sketch(text.Unstyled()))
}

// pathological holds about 100 KB each of Markdown that is costly to parse or to lay out.
func pathological() map[string]string {
	fill := func(unit string) string { return strings.Repeat(unit, 100_000/len(unit)) }
	half := func(unit string) string { return strings.Repeat(unit, 50_000/len(unit)) }
	return map[string]string{
		"prose":          fill("Some **bold** words and a [link](https://x.test/a).\n\n"),
		"one word":       fill("a"),
		"one grapheme":   "a" + fill("\u0301"),
		"quotes":         fill(">") + "a",
		"lists":          fill("- ") + "a",
		"lists, blanks":  half("- ") + "a" + half("\n") + "b",
		"brackets":       half("[") + "a" + half("]"),
		"open links":     fill("[a]("),
		"open targets":   fill("[a](<b"),
		"open titles":    fill("[a](b \"c\n"),
		"images":         half("![") + "a" + half("](b)"),
		"emphasis":       half("*a **a ") + half(" a** a*"),
		"mismatches":     fill("*a_ "),
		"closers":        "a**b" + fill("c* "),
		"links, openers": fill("*[a](b) "),
		"backticks":      fill("`a``b```c"),
		"open backticks": fill("\\``"),
		"backtick lines": fill("\\``\n"),
		"tildes":         fill("~~a_ "),
		"underlines":     fill("a\n") + "-|-\n",
		"colons":         fill("a://"),
		"open URLs":      fill("<http://a"),
		"angles":         fill("<a"),
		"schemes":        fill("http://"),
		"dots":           fill("http://."),
		"entities":       fill("&a"),
		"bracket lines":  fill("[a]\n"),
		"sparse table":   half("|abcd") + "\n" + strings.Repeat("|-", 10_000) + "\n" + strings.Repeat("a\n", 15_000),
		"wide cell":      half("a") + "|b\n-|-\n" + half("c|d\n"),
		"escaped pipes":  "a|b\n-|-\n" + fill("`\\|`|c\n"),
	}
}

func TestBoundsOnEffortLoseNoText(t *testing.T) {
	for _, name := range []string{"open links", "mismatches"} {
		source := strings.TrimSpace(pathological()[name])
		assert.True(t, source == fromMarkdown(source).String(), name)
	}
	assert.Equal(t, "{q|>>a}", sketch(fromMarkdown(strings.Repeat(">", deepestNesting+2)+"a")))

	for _, report := range []string{pathological()["prose"], strings.Repeat("**Item** [1] is `new`!\n", 500)} {
		assert.NotContains(t, fromMarkdown(report).String(), "**", "a long report is formatted to its end")
	}
}

func TestPathologicalMarkdownStaysSmall(t *testing.T) {
	for name, source := range pathological() {
		size := len(fromMarkdown(source).String())
		assert.Positive(t, size, name)
		assert.Less(t, size, 8*len(source), name)
	}
}

func BenchmarkPathological(b *testing.B) {
	for name, source := range pathological() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				fromMarkdown(source).Split(Limits{Units: 4096, Styles: 90})
			}
		})
	}
}
