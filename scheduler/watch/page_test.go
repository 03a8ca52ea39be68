package watch

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// versions expands "a {{b¦c}}" into "a b" and "a c", inside a page with some steady text.
func versions(wrapper, fragment string) (before, after string) {
	start, rest, _ := strings.Cut(fragment, "{{")
	choices, end, _ := strings.Cut(rest, "}}")
	was, is, _ := strings.Cut(choices, "¦")
	page := "<!doctype html><" + wrapper + "><h1>Kettle</h1><p>Steel, two litres.</p>%s</" + wrapper + ">"
	return fmt.Sprintf(page, start+was+end), fmt.Sprintf(page, start+is+end)
}

func TestNoiseIsNotAChange(t *testing.T) {
	for _, fragment := range []string{
		`<script>var n = {{1¦2}}</script>`, `<style>.a{{1¦2}} {}</style>`, `<!-- {{1¦2}} -->`,
		`<input type=hidden name=csrf value={{a¦b}}>`, `<p data-token={{1¦2}}>EUR49</p>`, `<a href="/buy?t={{1¦2}}">Buy</a>`,
		`{{<p>one two</p>¦<div><b>one</b><br>two</div>}}`, "<p>EUR{{ ¦\n\t&nbsp;}}49</p>",
		`<p hidden>{{1¦2}}</p>`, `<p style="DISPLAY: none">{{1¦2}}</p>`, `<p class="a d-none">{{1¦2}}</p>`, `<dialog>{{1¦2}}</dialog>`,
		`<div class="ad">Buy {{socks¦hats}}</div>`, `<div id="topAdSlot-2">{{socks¦hats}}</div>`, `<aside>Advertisement: {{socks¦hats}}</aside>`,
		`<div class="cookie-banner">{{12¦13}} partners</div>`, `<nav>Basket ({{1¦2}})</nav>`, `<div class="related-posts">{{a¦b}}</div>`,
		`<p>Posted {{3 minutes ago¦about an hour ago}} by Ann</p>`, `<p>{{just now¦5m ago}}</p>`, `<p>vor {{3 Minuten¦einer Stunde}}</p>`,
		`<p>Request ID: {{a81f¦77c2}}</p>`, `<p>csrf_token={{abcdefgh¦zyxwvuts}}</p>`, `<p>Session {{8f3a9c1e55¦0b7d22e4aa}}</p>`,
		`<p>Token: {{1759305600123¦1759305605456}}</p>`, `<dl><dt>Trace id<dd>{{17¦18}}</dl>`,
		`<p>Ref {{0b9f6c1e-1111-4222-8333-444455556666¦7c2d6c1e-aaaa-4bbb-8ccc-ddddeeeeffff}}</p>`,
		`<p>Generated in {{0.031¦0.2}} seconds</p>`, `<p>Last updated: {{Thu, 1 Oct 2026 23:59¦Fri, 2 Oct 2026 00:14}} UTC</p>`,
		`<p>© 2026 Page rendered at {{2026-10-01T09:00:00Z¦2026-10-01T09:15:00Z}}</p>`, `<p>Server time: {{9:41 AM¦1:02 PM}}</p>`,
		`<p>It is now {{10:00¦10:15}}</p>`, `<span id=clock>{{10:00¦10:15}}</span>`,
	} {
		for _, wrapper := range []string{"main", "div"} {
			before, after := versions(wrapper, fragment)
			assert.Empty(t, change(t, "text/html", "", before, after), fragment)
		}
	}
}

func TestMarginsAreNotAChange(t *testing.T) {
	for _, fragment := range []string{`<footer>{{1¦2}} online</footer>`, `<div id=site-footer>{{1¦2}}</div>`, `<aside>Try {{socks¦hats}}</aside>`} {
		before, after := versions("div", fragment)
		assert.Empty(t, change(t, "text/html", "", before, after), fragment)
	}
	assert.Empty(t, change(t, "text/html", "", "<p>1 online</p><main>Kettle</main>", "<p>2 online</p><main>Kettle</main>"))
}

func TestRealChangesAreSeen(t *testing.T) {
	for _, fragment := range []string{
		`<p>EUR{{49¦39}}</p>`, `<p>{{4.9¦49}}</p>`, `<p>{{-¦}}5 °C</p>`, `<p>{{In stock¦Sold out}}</p>`, `<p>v1.2.{{3¦4}}</p>`,
		`<p>Doors open at {{19:00¦19:30}}</p>`, `<time>{{2026-10-01T19:00:00Z¦2026-10-02T19:00:00Z}}</time>`, `<p>Time: {{2:03:44¦2:03:45}}</p>`,
		`<p>Kick-off updated: {{19:00¦19:30}}</p>`, `<p>Kick-off is now {{19:00¦19:30}}</p>`, `<p>Last updated {{1¦2}} October 2026</p>`,
		`<span class="clock">{{19:00¦19:30}}</span>`, `<p>Delivery in {{3¦4}} days</p>`, `<p>Session {{1¦2}} starts at 9:00</p>`,
		`<p>Updated 12:00 {{49¦39}} EUR</p>`, `<p>{{49¦39}} 3 minutes ago</p>`, `<p>Token {{0.00123456¦0.00123457}}</p>`,
		`<p>Commit {{3f2a9c1d3f2a9c1d3f2a9c1d¦9b1e77aa9b1e77aa9b1e77aa}}</p>`, `<p>{{1 23¦12 3}}</p>`,
		`<table><tr><td>Mon{{<td>free<td>¦<td><td>free}}</table>`, `<img alt="{{In stock¦Sold out}}">`, `<button {{disabled¦}}>Buy</button>`,
		`<p>{{EUR49¦<del>EUR49</del>}}</p>`, `<p class="hidden md:block">{{1¦2}}</p>`, `<p aria-hidden=true>EUR{{49¦39}}</p>`,
		`<aside><p class=price>{{49¦39}}</p></aside>`, `<div class=card><footer>{{49¦39}}</footer></div>`, `<header>EUR{{49¦39}}</header>`,
		`<p class=ad-price>{{49¦39}}</p>`, `<div class="has-ads with-sidebar">{{49¦39}}</div>`, `<p class=cookie>Oat, {{2¦3}} EUR</p>`,
		`<ul><li class=ad>Bike<li class=ad>Sofa<li class=ad>Lamp<li class=ad>{{Desk¦Bed}}</ul>`, `<div class=menu>{{Soup¦Stew}}</div>`,
		`<div hidden id="S:1">EUR{{49¦39}}</div>`, `<details><summary>More</summary>{{1¦2}}</details>`,
	} {
		for _, wrapper := range []string{"main", "div"} {
			before, after := versions(wrapper, fragment)
			assert.NotEmpty(t, change(t, "text/html", "", before, after), fragment)
		}
	}
}

func TestADayOfLooksGivesOneChange(t *testing.T) {
	for _, wrapper := range []string{"main", "div"} {
		s, random := newSite(t, "text/html", ""), rand.New(rand.NewPCG(1, 2))
		var changes []string
		for i := range 96 {
			price := map[bool]string{true: "EUR49", false: "EUR39"}[i < 60]
			local := s.now.Add(5*time.Hour + 30*time.Minute)
			look := s.look(fmt.Sprintf(`<script nonce=%[2]x>track(%[2]d)</script><nav>Home</nav><%[1]s><p>%[5]s</p><h1>Kettle</h1>
				<div class="advert">Offer %[2]d</div><p>Price: %[3]s with tax</p><p>Reviewed %[4]d minutes ago</p>
				<form><input type=hidden value=%[2]x></form><p>Request id %[2]x</p></%[1]s><footer>%[6]s</footer>`,
				wrapper, random.Uint64(), price, i*15, local.Format("Monday 2 January, 3:04 PM"), s.now.Format(time.TimeOnly)))
			require.Equal(t, i == 0, look.First)
			require.Equal(t, i == 0 || i == 60, look.Moved, look.Change)
			if look.Changed {
				changes = append(changes, look.Change)
			}
			s.now = s.now.Add(15*time.Minute + time.Second)
		}
		assert.Equal(t, []string{"- Kettle › Price: **EUR49 → EUR39** with tax"}, changes)
	}
}

func TestEventThatMovesLikeAClockIsSeenAtTheNextLook(t *testing.T) {
	s := newSite(t, "text/html", "")
	s.now = s.now.Truncate(time.Hour)
	s.look("<p>Doors 19:00</p>")
	s.now = s.now.Add(time.Hour)
	s.look("<p>Doors 20:00</p>")
	s.now = s.now.Add(time.Hour)
	assert.Equal(t, "- Doors **19:00 → 20:00**", s.look("<p>Doors 20:00</p>").Change)
}

func TestTimetableIsNotAClock(t *testing.T) {
	s := newSite(t, "text/html", "")
	s.now = s.now.Truncate(time.Hour)
	s.look("<p>Bus 08:00<p>Bus 09:00<p>Fare 2")
	s.now = s.now.Add(time.Hour)
	assert.Equal(t, "- Bus 09:00 › Fare **2 → 3**", s.look("<p>Bus 08:00<p>Bus 09:00<p>Fare 3").Change)
}

func TestSelector(t *testing.T) {
	for _, c := range []struct{ selector, before, after, want string }{
		{".price", "<p>1<p class=price>EUR49", "<p>2<p class=price>EUR49", ""},
		{" `footer b` ", "<footer><b>49</b></footer>", "<footer><b>39</b></footer>", "- **49 → 39**"},
		{"[itemprop=“price”]", "<meta itemprop=price content=49>", "<meta itemprop=price content=39>", "- **49 → 39**"},
		{"div", "<div><div>49</div></div>", "<div><div>39</div></div>", "- **49 → 39**"},
		{"p", "<p>Yes<p hidden>No", "<p hidden>Yes<p>No", "- **Yes → No**"},
		{"p", "<p>Sold out", "<p hidden>Sold out", `- **(added: \[hidden\])** Sold out`},
		{"p", "<p>Updated 10:00", "<p>Updated 11:00", "- Updated **10:00 → 11:00**"},
	} {
		assert.Equal(t, c.want, change(t, "text/html", c.selector, c.before, c.after), c.selector)
	}
}

func TestAccountSaysWhatChangedAndWhere(t *testing.T) {
	assert.Equal(t, "- Flats › Added: [Elm Street, 3 rooms](https://example.com/elm%281%29)\n"+
		"- Flats › Oak Lane › Removed: Pine Road\n"+
		"- Toaster › Two slots › **20 → 18**",
		change(t, "text/html", "",
			`<h2>Flats</h2><p>Oak Lane<p>Pine Road<p>Ash Way<h2>Toaster</h2><p>Two slots<p>20`,
			`<h2>Flats</h2><p><a href="https://example.com/elm(1)">Elm Street, 3 rooms</a><p>Oak Lane<p>Ash Way<h2>Toaster</h2><p>Two slots<p>18`))
}

func TestSourceTextStaysText(t *testing.T) {
	for _, hostile := range []string{"[a](https://example.com) ![b](c) <b>d</b> *e* _f_ `g` ~~h~~ &lt; \\", "# a", "1. a", "- a", "> a", "+ a", "---", "1)"} {
		source := []byte(change(t, "text/plain", "", hostile+"\nold", hostile+"\nnew "+hostile))
		var kinds []ast.NodeKind
		root := goldmark.New(goldmark.WithExtensions(extension.Strikethrough, extension.Table)).Parser().Parse(text.NewReader(source))
		require.NoError(t, ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
			if emphasis, ok := n.(*ast.Emphasis); entering && (!ok || emphasis.Level != 2) && n.Kind() != ast.KindText && n.Parent() != root.FirstChild() {
				kinds = append(kinds, n.Kind())
			}
			return ast.WalkContinue, nil
		}))
		assert.Subset(t, []ast.NodeKind{ast.KindDocument, ast.KindList, ast.KindTextBlock}, kinds, string(source))
		assert.NotContains(t, kinds[2:], ast.KindList, string(source))
	}
}

func TestHugeTexts(t *testing.T) {
	t.Parallel()
	rows := func(word string, n int) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintln(&text, word, i)
		}
		return text.String()
	}
	s, page := newSite(t, "text/plain", ""), rows("row", maxMarks+100)
	assert.Contains(t, s.look(page).Content, "[Cut at 16000 characters")
	assert.Less(t, len(s.stored), 450<<10)
	page = strings.Replace(page, "row 40000\n", "row sold\n", 1)
	assert.Equal(t, "- row 39999 › Now: row sold", s.look(page).Change)
	assert.Equal(t, "- Added: first", s.look("first\n"+page).Change)
	assert.Contains(t, s.look("first\n"+page+"last").Change, "too far down")
	assert.Contains(t, s.look(rows("other", 1000)).Change, "more lines.")
}

func TestReadKeepsLinks(t *testing.T) {
	s := newSite(t, "text/html; charset=iso-8859-1", "")
	page := "<title>Caf\xe9</title><base href='https://example.com/shop/'><nav><a href=/>Home</a></nav><main><a href=kettle><h1>Kettle</h1></a>" +
		"<p>See <a href='#top'>top</a>, <a href='javascript:go()'>this</a> and <a href='../a b'>more</a>.<pre>if a {\n  b\n}</pre><nav><a href='?p=2'>Next</a></nav></main>"
	assert.Equal(t, "Title: Café\nKettle <https://example.com/shop/kettle>\nSee top, this and more <https://example.com/a%20b>.\n"+
		"if a {\n  b\n}\nNext <https://example.com/shop/?p=2>", s.read(page, 1000))
	assert.Equal(t, "Title: Café\nKettle <ht\n[Cut at 61 characters; there is more.]", s.read(page, 61))
	assert.Equal(t, "Only a menu", s.read("<nav>Only a menu</nav>", 1000))
}
