package watch

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"errand/scheduler/fetch"

	"github.com/mmcdole/gofeed"
)

const (
	maxSelect = 1000
	sniffSize = 4096
)

// document is a fetched source whose kind is known.
type document struct {
	*fetch.Response
	kind     Kind
	text     string
	selector string
	base     *url.URL // what its links are relative to
}

func open(ctx context.Context, c *fetch.Client, s Source, known fetch.Validators) (*document, error) {
	if err := CheckSelect(s.Select); err != nil {
		return nil, err
	}
	response, err := c.Get(ctx, s.URL, known)
	if err != nil {
		return nil, err
	}
	doc := &document{Response: response, selector: cleanSelect(s.Select)}
	if response.NotModified {
		return doc, nil
	}
	if doc.base, err = url.Parse(response.URL); err != nil {
		return nil, fetch.Errorf("the address redirects to one that cannot be read")
	}
	if doc.text = strings.TrimSpace(response.Text()); doc.text == "" {
		return nil, fetch.Errorf("%s answered with an empty page", doc.base.Hostname())
	}
	if doc.kind, err = doc.sniff(); err != nil {
		return nil, err
	}
	if doc.selector != "" && (doc.kind == Feed || doc.kind == Text) {
		return nil, fetch.Errorf("the address gives %s, and a selector works only on a web page or JSON", doc.kind.noun())
	}
	return doc, nil
}

// sniff trusts the content before its label, since feeds and JSON are served under any type.
func (d *document) sniff() (Kind, error) {
	start := d.text[:min(len(d.text), sniffSize)]
	content, _, _ := strings.Cut(http.DetectContentType([]byte(start)), ";")
	labelled := func(part string) bool { return strings.Contains(d.MediaType, part) }
	switch raw := http.DetectContentType(d.Body); {
	case isBinary(d.MediaType) && !labelled("xml"):
		return "", notText(d.MediaType)
	case isBinary(raw) && !strings.HasPrefix(d.MediaType, "text/") || raw == "application/pdf":
		return "", notText(raw)
	case start[0] == '<' && gofeed.DetectFeedType(strings.NewReader(start)) != gofeed.FeedTypeUnknown:
		return Feed, nil
	case labelled("json") && start[0] != '<', (start[0] == '{' || start[0] == '[') && json.Valid([]byte(d.text)):
		if d.selector == "" && (labelled("feed+json") || isJSONFeed(d.text)) {
			return Feed, nil
		}
		return JSON, nil
	case labelled("html"), content == "text/html" && (!labelled("text/") || strings.Contains(strings.ToLower(start), "<html")):
		return Page, nil
	case labelled("rss"), labelled("atom"):
		return Feed, nil // a broken one, as parsing will say
	case content == "application/octet-stream" && !strings.HasPrefix(d.MediaType, "text/"):
		return "", notText(content)
	}
	return Text, nil
}

func isBinary(mediaType string) bool {
	family, format, _ := strings.Cut(mediaType, "/")
	switch family {
	case "image", "audio", "video", "font":
		return true
	case "application":
		return strings.Contains(format, "zip") || format == "pdf" || format == "wasm" || format == "msword"
	}
	return false
}

func notText(mediaType string) error {
	return fetch.Errorf("the address gives a file of type %.100s, which is not text", mediaType)
}

// lines renders anything but a feed, either for a reader or for comparing.
func (d *document) lines(ctx context.Context, forReading bool) ([]line, error) {
	if d.needsWorker() {
		return d.linesFromWorker(ctx, forReading)
	}
	ctx, cancel := withinBudget(ctx)
	defer cancel()
	return d.render(ctx, forReading)
}

func (d *document) render(ctx context.Context, forReading bool) ([]line, error) {
	switch d.kind {
	case Page:
		return pageLines(ctx, d, forReading)
	case JSON:
		return jsonLines(ctx, d, forReading)
	}
	text := d.text
	if text[0] == '<' { // XML, which often comes as one line
		text = strings.ReplaceAll(text, "><", ">\n<")
	}
	var w lineWriter
	w.writeLines(text)
	if lines := w.finish(); len(lines) > 0 {
		return lines, nil
	}
	return nil, fetch.Errorf("%s answered with an empty page", d.base.Hostname())
}

// resolve makes a link absolute. It returns "" for one that does not lead to the web.
func (d *document) resolve(link string) string {
	target, err := d.base.Parse(strings.TrimSpace(link))
	if link == "" || err != nil || target.Scheme != "http" && target.Scheme != "https" {
		return ""
	}
	address, _ := fetch.CleanURL(target.String()) // empty on error
	return address
}

// cleanSelect undoes what chat programs do to typed code: backticks around it, and curly quotes.
func cleanSelect(selector string) string {
	selector = strings.Trim(selector, "` \t\r\n\u00a0")
	if !strings.ContainsAny(selector, `"'`) && strings.ContainsAny(selector, "“”‘’") {
		return strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'").Replace(selector)
	}
	return selector
}
