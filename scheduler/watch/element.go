package watch

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func attribute(n *html.Node, name string) string {
	for i := range n.Attr {
		if n.Attr[i].Key == name {
			return n.Attr[i].Val
		}
	}
	return ""
}

func hasAttribute(n *html.Node, name string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
}

func previousElement(n *html.Node) *html.Node {
	for n = n.PrevSibling; n != nil && n.Type != html.ElementNode; {
		n = n.PrevSibling
	}
	return n
}

func encloses(outer, n *html.Node) bool {
	for n != nil && n != outer {
		n = n.Parent
	}
	return n != nil
}

// textOf returns about the first limit bytes of an element's text, without its scripts.
func textOf(n *html.Node, limit int) string {
	var text strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode && (d.Parent == n || !isInert(d.Parent)) {
			if text.WriteString(prefix(strings.TrimSpace(d.Data), limit)); text.Len() >= limit {
				break
			}
		}
	}
	return text.String()
}

func isMain(n *html.Node) bool {
	return n.DataAtom == atom.Main || attribute(n, "role") == "main"
}

// isStreamed recognises content that React sends hidden and moves into place with a script.
func isStreamed(n *html.Node) bool {
	return strings.HasPrefix(attribute(n, "id"), "S:")
}

// isInert reports whether an element's content is never text on the page.
func isInert(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Title, atom.Script, atom.Style, atom.Template, atom.Noscript, atom.Noembed, atom.Noframes,
		atom.Iframe, atom.Object, atom.Canvas, atom.Audio, atom.Video, atom.Datalist, atom.Textarea:
		return true
	}
	return n.Namespace == "svg" && (n.Data == "defs" || n.Data == "desc" || n.Data == "metadata" || n.Data == "symbol")
}

// isShown reports whether neither an element nor any around it is hidden.
func isShown(n *html.Node) bool {
	for n != nil && !isHidden(n) {
		n = n.Parent
	}
	return n == nil
}

func isHidden(n *html.Node) bool {
	if n.DataAtom == atom.Html || n.DataAtom == atom.Body {
		return false // hidden only until its scripts have loaded
	}
	for i := range n.Attr {
		switch value := n.Attr[i].Val; n.Attr[i].Key {
		case "hidden":
			if value != "until-found" && !isStreamed(n) {
				return true
			}
		case "style":
			if style := strings.ReplaceAll(strings.ToLower(value), " ", ""); strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden") {
				return true
			}
		case "class":
			if hasHidingClass(value) {
				return true
			}
		}
	}
	return n.DataAtom == atom.Dialog && !hasAttribute(n, "open")
}

// hasHidingClass knows the common frameworks' classes, and that "hidden md:block" is shown on a wide screen.
func hasHidingClass(classes string) bool {
	if !strings.Contains(classes, "hidden") && !strings.Contains(classes, "d-none") {
		return false
	}
	hidden := false
	for class := range strings.FieldsSeq(classes) {
		if class == "hidden" || class == "is-hidden" || class == "d-none" {
			hidden = true
		} else if strings.Contains(class, ":") || strings.HasPrefix(class, "d-") && strings.Count(class, "-") > 1 {
			return false
		}
	}
	return hidden
}

func isBlock(tag atom.Atom) bool {
	switch tag {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Br, atom.Caption, atom.Center, atom.Details,
		atom.Dialog, atom.Div, atom.Dl, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hr, atom.Legend, atom.Li, atom.Main,
		atom.Nav, atom.Ol, atom.Option, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table, atom.Tr, atom.Ul:
		return true
	}
	return false
}
