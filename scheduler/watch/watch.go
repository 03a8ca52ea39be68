// Package watch looks at a page, feed or JSON document and says what changed since the last look.
package watch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"errand/scheduler/fetch"

	"github.com/andybalholm/cascadia"
)

// Bounds, in characters, on the texts of a Look.
const (
	maxContent = 16_000
	maxChange  = 8_000
)

// Kind is what sort of thing a source is.
type Kind string

// The kinds of source.
const (
	Page Kind = "page"
	Feed Kind = "feed"
	JSON Kind = "json"
	Text Kind = "text"
)

// Source is an address and, optionally, the part of it that matters: CSS for a page, jq for JSON.
type Source struct{ URL, Select string }

// Baseline is what one look leaves for the next. The zero value means "never looked".
type Baseline struct {
	Source     string           `json:"source,omitempty"` // a digest of the Source that it describes
	Kind       Kind             `json:"kind,omitempty"`
	Validators fetch.Validators `json:"validators,omitzero"`
	Snapshot   snapshot         `json:"snapshot,omitzero"` // of anything but a feed
	Seen       []byte           `json:"seen,omitempty"`    // a feed's entry ids, latest first
}

// Look is the result of looking at a source.
type Look struct {
	Kind     Kind
	First    bool     // there was no baseline for this address and selector
	Changed  bool     // never on a first look
	Content  string   // what it sees now, as plain text; empty if the server said "not modified"
	Change   string   // what changed, as Markdown in which the source's text is escaped
	ForModel string   // the same with each changed line before and now, since small models read an arrow the wrong way
	Next     Baseline // to store with the outcome
	Moved    bool     // Next differs from the old baseline
}

// CheckSelect refuses a selector that is neither valid CSS nor valid jq. An empty one is fine.
func CheckSelect(selector string) error {
	if selector = cleanSelect(selector); selector == "" {
		return nil
	}
	if len(selector) > maxSelect {
		return fetch.Errorf("the selector is longer than the limit of %d characters", maxSelect)
	}
	_, cssErr := cascadia.ParseGroup(selector)
	_, jqErr := compileJQ(selector)
	if cssErr != nil && jqErr != nil {
		return fetch.Errorf("the selector %.100q is neither CSS (%.100s) nor jq (%.100s); examples are .price and .items[0].name", selector, cssErr, jqErr)
	}
	return nil
}

// Observe looks at a source and compares it with the baseline. Whatever keeps it from seeing the
// source properly is an error, of type *fetch.Error, and never a change or a quiet look.
func Observe(ctx context.Context, c *fetch.Client, s Source, old Baseline) (Look, error) {
	if old.Source != s.digest() {
		old = Baseline{}
	}
	doc, err := open(ctx, c, s, old.Validators)
	if err != nil {
		return Look{}, err
	}
	if doc.NotModified {
		return Look{Kind: old.Kind, Next: old}, nil
	}
	look := Look{Kind: doc.kind, First: old.Kind == "", Next: old}
	if !look.First && doc.kind != old.Kind {
		return Look{}, fetch.Errorf("the address used to give %s and now gives %s", old.Kind.noun(), doc.kind.noun())
	}
	look.Next.Source, look.Next.Kind, look.Next.Validators = s.digest(), doc.kind, doc.Validators
	if doc.kind == Feed {
		err = look.atFeed(doc)
	} else {
		err = look.atLines(ctx, doc)
	}
	if err != nil {
		return Look{}, err
	}
	look.Changed = look.Change != ""
	look.Moved = look.Moved || look.First || doc.Validators != old.Validators
	return look, nil
}

func (l *Look) atFeed(doc *document) error {
	feed, err := parseFeed(doc)
	if err != nil {
		return err
	}
	l.Content = joinLines(feed.lines(maxContent), maxContent)
	fresh, seen := feed.unseen(l.Next.Seen)
	if seen != nil {
		l.Next.Seen, l.Moved = seen, true
	}
	if !l.First {
		l.Change = feed.describe(fresh)
		l.ForModel = l.Change
	}
	return nil
}

func (l *Look) atLines(ctx context.Context, doc *document) error {
	lines, err := doc.lines(ctx, false)
	if err != nil {
		return err
	}
	l.Content = joinLines(lines, maxContent)
	old := l.Next.Snapshot
	now := newView(doc, lines)
	if now.digest == old.Digest {
		return nil
	}
	if now.stopClocks(old); now.digest == old.Digest {
		return nil
	}
	l.Next.Snapshot, l.Moved = now.snapshot(), true
	if !l.First {
		l.Change, l.ForModel = describe(doc, old, now, false), describe(doc, old, now, true)
	}
	return nil
}

// Read returns an address as plain text of at most maxChars characters: a page with its links, a
// feed as a list of entries, JSON compactly. A cut is disclosed. Errors are of type *fetch.Error.
func Read(ctx context.Context, c *fetch.Client, s Source, maxChars int) (text string, err error) {
	doc, err := open(ctx, c, s, fetch.Validators{})
	if err != nil {
		return "", err
	}
	if doc.kind == Feed {
		feed, err := parseFeed(doc)
		if err != nil {
			return "", err
		}
		return joinLines(feed.lines(maxChars), maxChars), nil
	}
	lines, err := doc.lines(ctx, true)
	return joinLines(lines, maxChars), err
}

func (s Source) digest() string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(s.URL) + "\n" + cleanSelect(s.Select)))
	return hex.EncodeToString(sum[:8])
}

func (k Kind) noun() string {
	switch k {
	case Page:
		return "a web page"
	case Feed:
		return "a feed"
	case JSON:
		return "JSON"
	default:
		return "plain text"
	}
}
