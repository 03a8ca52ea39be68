package watch

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// chrome is the part that an element plays around a page's content. Missing a change is worse than
// a false alarm, so an element is content unless it says clearly that it is not.
type chrome int

const (
	content    chrome = iota
	advert            // also a cookie banner
	clock             // shows the present time
	navigation        // menus and breadcrumbs
	margin            // footers, sidebars and lists of related things
)

const (
	maxAdvertText = 1000 // anything longer that is named like an advert is a classified one, or a wrapper
	minListing    = 4    // so are this many alike in a row
)

func chromeOf(n *html.Node, at place) chrome {
	part := content
	switch label := labelOf(n); label {
	case "advert":
		if !isInListing(n) && len(textOf(n, maxAdvertText)) < maxAdvertText {
			part = advert
		}
	case "consent":
		part = advert
	case "clock": // also the name of the icon beside an event's time, which has no seconds
		if text := textOf(n, 100); len(text) < 100 && (strings.Count(text, ":") > 1 || attribute(n, "class") == "") {
			part = clock
		}
	case "navigation":
		part = navigation
	case "related":
		part = margin
	case "footer", "sidebar":
		if label == "sidebar" && isLabelledAdvert(n) {
			part = advert
		} else if !at.inContent && !isCard(n.Parent) && !holds(n, isOffer) {
			part = margin
		}
	}
	if part != content && (n.DataAtom == atom.Html || n.DataAtom == atom.Body || holds(n, isHeadline)) {
		return content
	}
	return part
}

// labelOf returns what an element calls itself, by its names, role or tag.
func labelOf(n *html.Node) string {
	label := ""
	switch n.DataAtom {
	case atom.Nav:
		return "navigation"
	case atom.Footer:
		label = "footer"
	case atom.Aside:
		label = "sidebar"
	}
	for i := range n.Attr {
		switch value := n.Attr[i].Val; n.Attr[i].Key {
		case "data-ad", "data-ad-slot", "data-ad-unit", "data-ad-client":
			return "advert"
		case "aria-label":
			value = strings.ReplaceAll(value, " ", "-")
			fallthrough
		case "class", "id", "role":
			for name := range strings.FieldsSeq(value) {
				if found := labelOfName(name); found == "footer" || found == "sidebar" {
					label = found
				} else if found != "" {
					return found
				}
			}
		}
	}
	return label
}

// labelOfName reads a class or id. It must be made of one telling word and words of layout only, so
// "top-ad-slot" and "cookieBanner" are chrome, while "ad-price", "has-ads" and "cookie" are not.
func labelOfName(name string) string {
	label := ""
	for name != "" {
		var word string
		switch word, name = nextWord(name); word {
		case "ad", "ads", "advert", "adverts", "advertisement", "advertisements", "advertising", "adsbygoogle", "adslot",
			"adunit", "adbox", "adsense", "sponsored", "taboola", "outbrain", "werbung":
			label = "advert"
		case "cookie", "cookies":
			label = "cookie"
		case "consent", "gdpr", "onetrust", "cookiebot", "cookiebotdialog", "cookieconsent", "cookiebanner", "cookiebar", "didomi", "usercentrics":
			label = "consent"
		case "clock":
			label = "clock"
		case "nav", "navbar", "navigation", "topnav", "sidenav", "breadcrumb", "breadcrumbs":
			label = "navigation"
		case "related", "recommendations":
			label = "related"
		case "footer", "contentinfo":
			label = "footer"
		case "sidebar", "complementary":
			label = "sidebar"
		case "banner", "bar", "notice", "popup", "modal", "dialog", "overlay", "law", "message":
			if label == "cookie" {
				label = "consent"
			}
		case "", "top", "bottom", "left", "right", "side", "site", "page", "global", "main", "primary", "header", "inline", "sticky",
			"slot", "unit", "box", "block", "area", "container", "wrapper", "wrap", "widget", "leaderboard", "div", "gpt", "google",
			"js", "sdk", "cybot", "live", "current", "server", "links", "posts", "articles", "stories", "products":
		default:
			return ""
		}
	}
	if label == "cookie" {
		return ""
	}
	return label
}

// nextWord splits a name after its first run of letters, which it returns in lower case.
func nextWord(name string) (word, rest string) {
	isLower := func(c byte) bool { return 'a' <= c && c <= 'z' || c >= 0x80 }
	isUpper := func(c byte) bool { return 'A' <= c && c <= 'Z' }
	end := 0
	for end < len(name) && (isLower(name[end]) || isUpper(name[end]) && (end == 0 || isUpper(name[end-1]))) {
		end++
	}
	return strings.ToLower(name[:end]), name[max(end, 1):]
}

// isInListing reports whether an element is one of several alike in a row.
func isInListing(n *html.Node) bool {
	count, class := 1, attribute(n, "class")
	for _, step := range []func(*html.Node) *html.Node{
		func(n *html.Node) *html.Node { return n.PrevSibling },
		func(n *html.Node) *html.Node { return n.NextSibling },
	} {
		for s := step(n); s != nil && count < minListing; s = step(s) {
			if s.Type != html.ElementNode {
				continue
			}
			if class == "" || attribute(s, "class") != class {
				break
			}
			count++
		}
	}
	return count >= minListing
}

func isLabelledAdvert(n *html.Node) bool {
	start := strings.ToLower(textOf(n, 20))
	return strings.HasPrefix(start, "advertisement") || strings.HasPrefix(start, "sponsored") || strings.HasPrefix(start, "ad:")
}

// isCard reports whether an element is one item of many, whose footer belongs to it and not to the site.
func isCard(n *html.Node) bool {
	if n.DataAtom == atom.Body {
		return false
	}
	for class := range strings.FieldsSeq(attribute(n, "class")) {
		switch class[strings.LastIndexAny(class, "-_")+1:] {
		case "card", "item", "product", "event", "post", "entry", "listing", "tile":
			return true
		}
	}
	return false
}

func holds(n *html.Node, test func(*html.Node) bool) bool {
	if test(n) {
		return true
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if child.Type == html.ElementNode && holds(child, test) {
			return true
		}
	}
	return false
}

// isHeadline finds the page's own content inside something named like chrome. An <h1> that is a
// link is more often the site's name.
func isHeadline(n *html.Node) bool {
	return isMain(n) || n.DataAtom == atom.H1 && !holds(n, func(d *html.Node) bool { return d.DataAtom == atom.A })
}

func isOffer(n *html.Node) bool {
	names := strings.ToLower(attribute(n, "class") + " " + attribute(n, "id") + " " + attribute(n, "itemprop"))
	return strings.Contains(names, "price") || strings.Contains(names, "stock") || strings.Contains(names, "availab") || strings.Contains(names, "buy")
}
