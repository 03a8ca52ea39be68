package markup

import (
	"bufio"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
)

// MaxLink is the longest link target in bytes. A longer one is shown as text.
const MaxLink = 2048

const (
	rule        = "──────────"
	listIndent  = "    "
	deepestList = 6 // deeper lists are indented no further
)

var languageName = regexp.MustCompile(`^[\w+#.-]{1,24}$`)

// document writes one parsed Markdown text.
type document struct {
	*writer
	source []byte
}

func writeMarkdown(w *writer, markdown string) {
	source := []byte(markdown)
	document{w, source}.blocks(parse(source), Style{}, 0)
}

// blocks writes the children of parent, which lies inside depth lists.
func (d document) blocks(parent ast.Node, style Style, depth int) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch {
		case node == parent.FirstChild():
		case depth > 0:
			d.separate(lineBreak, style)
		default:
			d.separate(paragraphBreak, style)
		}
		d.block(node, style, depth)
	}
}

func (d document) block(node ast.Node, style Style, depth int) {
	switch node := node.(type) {
	case *ast.Heading:
		style.Bold = true
		d.inlines(node, style)
	case *ast.ThematicBreak:
		d.write(rule, style)
	case *ast.Blockquote:
		d.separate(lineBreak, style)
		style.Quote = true
		d.blocks(node, style, depth)
	case *ast.List:
		d.list(node, style, depth)
	case *ast.FencedCodeBlock:
		code, language := string(node.Lines().Value(d.source)), ""
		if node.Info != nil {
			language = string(node.Info.Value(d.source))
			if !languageName.MatchString(language) {
				code, language = language+"\n"+code, ""
			}
		}
		d.pre(code, language, style)
	case *ast.CodeBlock:
		d.pre(string(node.Lines().Value(d.source)), "", style)
	case *gfm.Table:
		d.pre(d.table(node), "", style)
	default:
		if depth > 0 && node.PreviousSibling() != nil {
			d.write(indent(depth), style)
		}
		d.inlines(node, style)
	}
}

func (d document) pre(code, language string, within Style) {
	d.separate(lineBreak, within)
	d.write(strings.TrimRight(code, "\n"), Style{Pre: true, Language: language, Quote: within.Quote})
}

func (d document) list(list *ast.List, style Style, depth int) {
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "• "
		switch {
		case list.IsOrdered():
			marker = fmt.Sprintf("%d. ", number)
		case isTask(item):
			marker = ""
		case depth > 0:
			marker = "◦ "
		}
		number++
		if list.IsTight || depth > 0 || item == list.FirstChild() {
			d.separate(lineBreak, style)
		} else {
			d.separate(paragraphBreak, style)
		}
		d.write(indent(depth)+marker, style)
		d.blocks(item, style, depth+1)
	}
}

func indent(depth int) string { return strings.Repeat(listIndent, min(depth, deepestList)) }

func isTask(item ast.Node) bool {
	if !item.HasChildren() {
		return false
	}
	_, is := item.FirstChild().FirstChild().(*gfm.TaskCheckBox)
	return is
}

func (d document) inlines(parent ast.Node, style Style) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		d.inline(node, style)
	}
}

func (d document) inline(node ast.Node, style Style) {
	switch node := node.(type) {
	case *ast.Text:
		if node.IsRaw() {
			d.write(strings.ReplaceAll(string(node.Value(d.source)), "\n", " "), style)
		} else {
			d.write(unescape(node.Value(d.source)), style)
		}
		if node.SoftLineBreak() || node.HardLineBreak() {
			d.write(lineBreak, style)
		}
	case *ast.CodeSpan:
		style.Code = true
		d.inlines(node, style)
	case *ast.Emphasis:
		style.Bold = style.Bold || node.Level == 2
		style.Italic = style.Italic || node.Level == 1
		d.inlines(node, style)
	case *gfm.Strikethrough:
		style.Strike = true
		d.inlines(node, style)
	case *gfm.TaskCheckBox:
		if node.IsChecked {
			d.write("☑ ", style)
		} else {
			d.write("☐ ", style)
		}
	case *ast.Link:
		d.link(node, unescape(node.Destination), style)
	case *ast.Image:
		d.link(node, unescape(node.Destination), style)
	case *ast.AutoLink:
		target := string(node.URL(d.source))
		if node.AutoLinkType == ast.AutoLinkEmail {
			target = "mailto:" + target
		}
		d.write(string(node.Label(d.source)), linked(style, target))
	}
}

// link writes a label that leads to target. A target that may not be followed is shown instead.
func (d document) link(label ast.Node, target string, style Style) {
	if !label.HasChildren() {
		d.write(target, linked(style, target))
		return
	}
	d.inlines(label, linked(style, target))
	if target != "" && !followable(target) {
		d.write(" ("+target+")", style)
	}
}

// linked adds a link to style, unless it has one: an image inside a link leads where the link does.
func linked(style Style, target string) Style {
	if style.Link == "" && followable(target) {
		style.Link = target
	}
	return style
}

func followable(target string) bool {
	if len(target) > MaxLink {
		return false
	}
	u, err := url.Parse(target)
	if err != nil {
		return false
	}
	return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" || u.Scheme == "mailto" && u.Opaque != ""
}

// unescape resolves backslash escapes and character references. goldmark does both in one pass
// only on the way to HTML.
func unescape(text []byte) string {
	if !strings.ContainsAny(string(text), `\&`) {
		return string(text)
	}
	var escaped strings.Builder
	buffer := bufio.NewWriterSize(&escaped, len(text))
	goldmarkhtml.DefaultWriter.Write(buffer, text)
	_ = buffer.Flush() // a strings.Builder cannot fail
	return clean(html.UnescapeString(escaped.String()))
}
