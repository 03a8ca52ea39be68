package watch

import (
	"context"
	"slices"
	"strings"

	"errand/scheduler/fetch"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// bytesPerLine is the HTML behind a line of text on a dense page.
const bytesPerLine = 128

// pageLines renders a page's main text, or what its selector matches.
func pageLines(ctx context.Context, doc *document, forReading bool) ([]line, error) {
	root, err := html.Parse(stoppable{ctx, strings.NewReader(doc.text)})
	if ctx.Err() != nil {
		return nil, overBudget("reading the page", maxHeapGrowth)
	} else if err != nil {
		return nil, fetch.Errorf("the page cannot be read: %.200s", err)
	}
	title := readHead(doc, root)
	r := renderer{doc: doc, showLinks: forReading}
	if doc.selector != "" {
		return r.selection(ctx, root)
	}
	r.lines = make([]line, 0, len(doc.text)/bytesPerLine)
	r.dropChrome = true
	for _, part := range mainParts(root) {
		r.endLine()
		r.element(part, place{inContent: part.Type == html.ElementNode})
	}
	if len(r.finish()) == 0 && forReading {
		r.dropChrome = false
		r.element(root, place{})
	}
	lines := r.finish()
	if len(lines) == 0 {
		return nil, fetch.Errorf("the page is empty: it shows no main text, perhaps because it needs JavaScript")
	}
	if forReading && title != "" {
		lines = slices.Insert(lines, 0, line{text: "Title: " + title})
	}
	return lines, nil
}

// readHead returns the page's title, and applies its <base>.
func readHead(doc *document, root *html.Node) (title string) {
	for n := range root.Descendants() {
		switch n.DataAtom {
		case atom.Title:
			title = oneLine(textOf(n, 300))
		case atom.Base:
			if base, err := doc.base.Parse(attribute(n, "href")); err == nil {
				doc.base = base
			}
		case atom.Body:
			return title
		}
	}
	return title
}

// mainParts returns what the page marks as its main content, with any box beside it that holds an
// offer. If it marks nothing, that is the whole page.
func mainParts(root *html.Node) []*html.Node {
	var parts []*html.Node
	marked := false
	var visit func(*html.Node)
	visit = func(parent *html.Node) {
		for n := parent.FirstChild; n != nil; n = n.NextSibling {
			switch {
			case n.Type != html.ElementNode:
			case isMain(n):
				if isShown(n) {
					parts, marked = append(parts, n), true
				}
			case isStreamed(n), n.DataAtom == atom.Aside && isShown(n) && chromeOf(n, place{}) == content:
				parts = append(parts, n)
			default:
				visit(n)
			}
		}
	}
	if visit(root); !marked {
		return []*html.Node{root}
	}
	return parts
}

// renderer turns elements into lines of text.
type renderer struct {
	lineWriter
	doc        *document
	showLinks  bool
	dropChrome bool // leave out navigation, footers and sidebars, as well as adverts
}

// place is what an element inherits from those around it.
type place struct {
	inContent bool // inside the main part, an article or a list item
	heading   bool
	pre       bool
	link      string
}

// selection renders what the selector matches. Hidden matches count only when there are no others,
// and are then marked, so that a "sold out" label is seen to come and go.
func (r *renderer) selection(ctx context.Context, root *html.Node) ([]line, error) {
	selector, err := cascadia.ParseGroup(r.doc.selector)
	if err != nil {
		return nil, fetch.Errorf("the address gives a web page, and the selector %.100q is not valid CSS: %.100s", r.doc.selector, err)
	}
	matches := cascadia.QueryAll(root, cascadia.Selector(func(n *html.Node) bool { return ctx.Err() == nil && selector.Match(n) }))
	if ctx.Err() != nil {
		return nil, overBudget("the selector", maxHeapGrowth)
	}
	if len(matches) == 0 {
		return nil, fetch.Errorf("the selector %.100q matches nothing on the page", r.doc.selector)
	}
	shown := slices.DeleteFunc(slices.Clone(matches), func(n *html.Node) bool { return !isShown(n) })
	if len(shown) > 0 {
		matches = shown
	}
	var last *html.Node
	for _, n := range matches {
		if last != nil && encloses(last, n) {
			continue
		}
		last = n
		before := len(r.lines)
		if r.element(n, place{inContent: true}); len(r.finish()) == before {
			r.write(valueOf(n))
			r.endLine()
		}
	}
	if len(r.lines) == 0 {
		return nil, fetch.Errorf("the selector %.100q matches only elements with no text", r.doc.selector)
	}
	if len(shown) == 0 {
		r.lines[0].text = "[hidden] " + r.lines[0].text
	}
	return r.lines, nil
}

func (r *renderer) children(parent *html.Node, at place) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			r.text(n.Data, at)
		case n.Type == html.ElementNode && !isInert(n) && !isHidden(n) && !r.drops(n, at):
			r.seam = r.seam || n.PrevSibling != nil && n.PrevSibling.Type == html.ElementNode
			r.element(n, at)
		}
	}
}

func (r *renderer) drops(n *html.Node, at place) bool {
	switch chromeOf(n, at) {
	case advert:
		return true
	case clock:
		return !r.showLinks
	case navigation: // a reader needs the way to the next page
		return r.dropChrome && (!r.showLinks || !at.inContent)
	case margin:
		return r.dropChrome
	default:
		return false
	}
}

func (r *renderer) text(text string, at place) {
	before := len(r.buf)
	if at.pre {
		r.writeLines(text)
	} else {
		r.write(text)
	}
	if len(r.buf) > before {
		r.current.heading = r.current.heading || at.heading
		if r.current.link == "" {
			r.current.link = at.link
		}
	}
}

func (r *renderer) element(n *html.Node, at place) {
	block := isBlock(n.DataAtom)
	if block {
		r.endLine()
	}
	after := ""
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		at.heading = true
	case atom.Article, atom.Section, atom.Li, atom.Blockquote, atom.Figure:
		at.inContent = true
	case atom.Pre:
		at.pre = true
	case atom.Td, atom.Th:
		if previousElement(n) != nil {
			r.writeWord("|")
		}
	case atom.Dt:
		r.endLine()
	case atom.Dd:
		r.space = true
	case atom.A:
		if href := attribute(n, "href"); !strings.HasPrefix(href, "#") {
			at.link = href
		}
	case atom.Img:
		// An icon may be all that says "in stock". Linked pictures are banners, or repeat a title.
		if at.link == "" || r.showLinks {
			r.writeWord(attribute(n, "alt"))
		}
	case atom.Input:
		if kind := attribute(n, "type"); kind == "submit" || kind == "button" {
			r.writeWord(attribute(n, "value"))
			after = disabledNote(n)
		}
	case atom.Button, atom.Option:
		after = disabledNote(n)
	case atom.Del, atom.S, atom.Strike:
		after = "[struck out]"
	}
	lines, length := len(r.lines), len(r.buf)
	r.children(n, at)
	if n.DataAtom == atom.A && r.showLinks && (len(r.lines) > lines || len(r.buf) > length) {
		r.appendLink(r.doc.resolve(at.link))
	}
	if after != "" {
		r.writeWord(after)
	}
	if block {
		r.endLine()
	}
}

// appendLink puts an address after the text just written, which may have ended its line.
func (r *renderer) appendLink(address string) {
	switch {
	case address == "":
	case len(r.buf) == 0:
		r.lines[len(r.lines)-1].text += " <" + address + ">"
	default:
		r.write(" <" + address + ">")
	}
}

func disabledNote(n *html.Node) string {
	if hasAttribute(n, "disabled") {
		return "[disabled]"
	}
	return ""
}

// valueOf returns what an element with no text stands for.
func valueOf(n *html.Node) string {
	for _, name := range []string{"content", "value", "datetime", "aria-label", "title", "href", "src"} {
		if value := attribute(n, name); value != "" {
			return value
		}
	}
	return ""
}
