package watch

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"errand/scheduler/fetch"

	"github.com/mmcdole/gofeed"
	"golang.org/x/net/html"
)

const (
	idSize       = 8
	maxFormerIDs = 10_000 // remembered besides those of the entries now in the feed
	maxTitle     = 200
	maxSummary   = 300
)

type entryID [idSize]byte

type feed struct {
	*gofeed.Feed
	doc *document
}

func parseFeed(doc *document) (_ feed, err error) {
	defer func() {
		if recover() != nil { // as gofeed does on a JSON Feed with a null item
			err = fetch.Errorf("the feed is broken: it has a malformed entry")
		}
	}()
	var source io.Reader = strings.NewReader(doc.text)
	// The parser obeys an XML declaration's encoding, so it gets either the bytes or no declaration.
	if declaration, rest, ok := strings.Cut(doc.text, "?>"); ok && strings.HasPrefix(declaration, "<?xml ") {
		source = strings.NewReader(rest)
		if label := strings.ToLower(declaration); strings.Contains(label, "encoding") && !strings.Contains(label, "utf") && !utf8.Valid(doc.Body) {
			source = bytes.NewReader(doc.Body)
		}
	}
	parsed, err := gofeed.NewParser().Parse(source)
	if err != nil {
		return feed{}, fetch.Errorf("the feed is broken: %.200s", err)
	}
	return feed{parsed, doc}, nil
}

// unseen returns the entries that are not among the seen ids, and the ids to keep from now on, or
// nil if the old ones will do.
//
// An entry is known by its id. Without one it is known by its link, so that a corrected title is
// not news; but where entries share a link, only their words tell them apart.
func (f feed) unseen(seen []byte) (fresh []*gofeed.Item, keep []byte) {
	known := make(map[entryID]bool, len(seen)/idSize)
	for id := range slices.Chunk(seen[:len(seen)/idSize*idSize], idSize) {
		known[entryID(id)] = true
	}
	links := make([]string, len(f.Items))
	uses := map[string]int{"": 1, fetch.CanonicalKey(f.Link): 1}
	for i, item := range f.Items {
		links[i] = fetch.CanonicalKey(f.doc.resolve(item.Link))
		uses[links[i]]++
	}
	present, grew := map[entryID]bool{}, false
	for i, item := range f.Items {
		var ids []entryID
		switch {
		case strings.Contains(item.GUID, "://"):
			ids = append(ids, newEntryID(fetch.CanonicalKey(item.GUID)))
		case item.GUID != "":
			ids = append(ids, newEntryID(item.GUID))
		default:
			words := cmp.Or(item.Title, item.Description, item.Content)
			ids = append(ids, newEntryID(links[i]+"\n"+oneLine(words)+"\n"+item.Published))
			if uses[links[i]] == 1 {
				ids = append(ids, newEntryID(links[i]))
			}
		}
		if !slices.ContainsFunc(ids, func(id entryID) bool { return known[id] || present[id] }) {
			fresh = append(fresh, item)
		}
		for _, id := range ids {
			if !present[id] {
				present[id], grew, keep = true, grew || !known[id], append(keep, id[:]...)
			}
		}
	}
	if !grew {
		return nil, nil
	}
	for limit := len(keep) + maxFormerIDs*idSize; len(seen) >= idSize && len(keep) < limit; seen = seen[idSize:] {
		if !present[entryID(seen)] {
			keep = append(keep, seen[:idSize]...)
		}
	}
	return fresh, keep
}

// newEntryID ignores a link's scheme, so that a site's move to https is not news.
func newEntryID(key string) entryID {
	sum := sha256.Sum256([]byte(strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://")))
	return entryID(sum[:])
}

// lines lists the entries, up to a little more than limit characters.
func (f feed) lines(limit int) []line {
	lines := []line{{text: fmt.Sprintf("%s (%s)", cmp.Or(clip(oneLine(f.Title), maxTitle), "Feed"), count(len(f.Items), "entry", "entries"))}}
	for _, item := range f.Items {
		title, summary := f.words(item)
		text := "- " + title
		if link := f.link(item); link != "" {
			text += " <" + link + ">"
		}
		if date := cmp.Or(item.PublishedParsed, item.UpdatedParsed); date != nil {
			text += " " + date.UTC().Format(time.RFC3339)
		}
		if summary != "" {
			text += "\n  " + summary
		}
		lines = append(lines, line{text: text})
		if limit -= utf8.RuneCountInString(text); limit < 0 {
			break
		}
	}
	return lines
}

// describe lists new entries in Markdown. When there are many, titles take the summaries' room.
func (f feed) describe(fresh []*gofeed.Item) string {
	var list account
	for i, item := range fresh {
		title, summary := f.words(item)
		text := markdownLink(title, f.link(item))
		if summary != "" && len(fresh) <= 12 {
			text += ": " + escape(summary)
		}
		if !list.add(text) {
			return list.close("…and " + count(len(fresh)-i, "more new entry", "more new entries") + ".")
		}
	}
	return list.close("")
}

func (f feed) link(item *gofeed.Item) string {
	link := item.Link
	if link == "" && len(item.Enclosures) > 0 {
		link = item.Enclosures[0].URL
	} else if link == "" && strings.Contains(item.GUID, "://") {
		link = item.GUID
	}
	return f.doc.resolve(link)
}

// words returns an entry's title and a summary that adds to it.
func (f feed) words(item *gofeed.Item) (title, summary string) {
	title = clip(oneLine(html.UnescapeString(item.Title)), maxTitle)
	summary = clip(stripTags(cmp.Or(item.Description, item.Content)), maxSummary)
	if title == "" || title == summary {
		return cmp.Or(summary, "Untitled"), ""
	}
	return title, summary
}

// stripTags returns the start of an HTML fragment's text.
func stripTags(fragment string) string {
	var w lineWriter
	tokens := html.NewTokenizer(strings.NewReader(fragment))
	for inert := false; len(w.buf) <= maxSummary*utf8.UTFMax && tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		if token.Type == html.TextToken && !inert {
			w.write(token.Data)
		}
		w.space = w.space || isBlock(token.DataAtom)
		inert = token.Type == html.StartTagToken && isInert(&html.Node{DataAtom: token.DataAtom})
	}
	return string(w.buf)
}
