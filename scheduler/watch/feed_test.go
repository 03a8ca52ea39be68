package watch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func rss(items ...string) string {
	return `<?xml version="1.0"?><rss version="2.0"><channel><title>News</title>` + strings.Join(items, "") + `</channel></rss>`
}

func item(title, path string) string {
	return "<item><title>" + title + "</title><link>https://example.com/" + path + "</link></item>"
}

func TestFeedReportsEachEntryOnce(t *testing.T) {
	s := newSite(t, "text/html", "")
	first := s.look(rss(item("A", "a"), item("B", "b")))
	assert.Equal(t, "News (2 entries)\n- A <https://example.com/a>\n- B <https://example.com/b>", first.Content)
	assert.False(t, first.Changed)
	assert.Equal(t, "- [C](https://example.com/c)", s.look(rss(item("B", "b"), item("C", "c"), item("C", "c"))).Change)
	assert.False(t, s.look(rss(item("A", "a?utm_source=1"), item("C", "c?fbclid=2"))).Changed)
	assert.False(t, s.look(rss(item("A, corrected", "a"))).Changed)
	assert.False(t, s.look(rss()).Moved)
}

func TestEntriesThatShareALinkAreToldApart(t *testing.T) {
	s := newSite(t, "application/rss+xml", "")
	s.look(rss(item("Down", "status")))
	assert.Equal(t, "- [Up](https://example.com/status)", s.look(rss(item("Up", "status"), item("Down", "status"))).Change)
}

func TestFeedFormats(t *testing.T) {
	const want = `- [R\&D \*news\*](https://example.com/2): One two`
	assert.Equal(t, want, change(t, "application/xml", "", `<feed xmlns="http://www.w3.org/2005/Atom"></feed>`,
		`<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>tag:2</id><title>R&amp;D *news*</title><link href="https://example.com/2"/>
		<summary type="html">&lt;p>One&lt;/p>&lt;script>x&lt;/script>two</summary></entry></feed>`))
	const start = `{"version": "https:\/\/jsonfeed.org\/version\/1.1", "items": [`
	assert.Equal(t, want, change(t, "application/json", "", start+`]}`,
		start+`{"id": "2", "title": "R&D\u0000*news*", "url": "https://example.com/2", "content_text": "One two"}]}`))
	assert.Contains(t, newSite(t, "application/json", "").fail(200, start+`null]}`), "feed is broken")
}

func TestFeedCharsets(t *testing.T) {
	declared := strings.Replace(rss(item("\xf6\xe5\xed\xe0", "a")), "?>", ` encoding="windows-1251"?>`, 1)
	assert.Contains(t, newSite(t, "text/xml", "").read(declared, 100), "цена")
	assert.Contains(t, newSite(t, "text/xml; charset=windows-1251", "").read(declared, 100), "цена")
	assert.Contains(t, newSite(t, "text/xml; charset=windows-1251", "").read(rss(item("\xf6\xe5\xed\xe0", "a")), 100), "цена")
}

func TestBrokenFeedFails(t *testing.T) {
	s := newSite(t, "application/rss+xml", "")
	whole := rss(item("A", "a"), item("B", "b"))
	s.look(whole)
	for end := 1; end < len(whole); end += 7 {
		assert.Contains(t, s.fail(200, whole[:end]), "feed", whole[:end])
	}
	assert.Contains(t, s.fail(200, "<!doctype html><p>Sorry"), "used to give a feed and now gives a web page")
	assert.False(t, s.look(whole).Moved)
}

func TestFeedMemoryIsBoundedAndKeepsWhatIsStillListed(t *testing.T) {
	t.Parallel()
	s := newSite(t, "application/rss+xml", "")
	for round := range 4 {
		items := make([]string, 2500)
		for i := range items {
			items[i] = item("Story", fmt.Sprint(round, "-", i))
		}
		look := s.look(rss(append([]string{item("Pinned", "pinned")}, items...)...))
		assert.NotContains(t, look.Change, "Pinned")
		assert.Equal(t, round > 0, strings.HasSuffix(look.Change, "more new entries."))
		assert.LessOrEqual(t, len(look.Next.Seen), (maxFormerIDs+2*2501)*idSize)
	}
}
