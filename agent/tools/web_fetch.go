package tools

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"errand/agent"
	"errand/scheduler"
	"errand/scheduler/fetch"
	"errand/scheduler/watch"
)

// pageLength is the most characters of one page that a model is given.
const pageLength = 40_000

var errMadeUpAddress = agent.Mistakef("After reading a file or a connection, I fetch only addresses that the person gave, or that a fetched page has.")

type fetchArguments struct {
	URL    string `json:"url"`
	Select string `json:"select,omitempty"`
}

func (k *Kit) fetch(ctx context.Context, args fetchArguments) (agent.Result, error) {
	address, err := fetch.CleanURL(args.URL)
	if err == nil && !k.mayFetch(address) {
		err = errMadeUpAddress
	}
	if err != nil {
		k.note(Source{ID: args.URL, Failure: siteOf(args.URL) + ": " + err.Error()})
		return agent.Result{}, agent.Mistakef("%s", err)
	}
	text, err := watch.Read(ctx, k.Fetcher(), watch.Source{URL: address, Select: args.Select}, pageLength)
	if fault, ok := errors.AsType[*fetch.Error](err); ok && ctx.Err() == nil {
		k.note(Source{ID: address, Failure: siteOf(address) + ": " + fault.Reason, Temporary: fault.Temporary})
		return agent.Result{Text: couldNotRead + fault.Reason}, nil
	} else if err != nil {
		return agent.Result{}, errors.Join(err, ctx.Err())
	}
	k.note(Source{ID: address, Cut: watch.WasCut(text)})
	if args.Select == "" { // a jq selector can print any address that it likes
		k.Know(text)
	}
	return agent.Result{Text: AsData("a page", text) + k.AfterPage, Condense: true}, nil
}

const couldNotRead = "This source could not be read: "

// siteOf leaves out the parts of an address that may hold a key.
func siteOf(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		address = parsed.Host + parsed.Path
	}
	return scheduler.Shorten(address, 100)
}

// An address ends at space, quotes or the middle of a Markdown link. It may hold the characters of
// listJoint and of closing, so text is read both with and without them.
var (
	wordEnd   = regexp.MustCompile("[\\s\\p{Z}<>\"`“”„«»，。、；（）「」]+|\\]\\(")
	listJoint = regexp.MustCompile(`[,;|'()\[\]{}\\]+`)
	scheme    = regexp.MustCompile(`(?i)https?://`)
)

const (
	opening     = "([{'‘*_"
	closing     = ".,;:!?…)]}'’*_"
	mostClosing = 5
)

// namesAddress reports whether text holds the whole of an address, in any spelling that is fetched alike.
func namesAddress(text, address string) bool {
	wanted := addressKey(address)
	if wanted == "" {
		return false
	}
	for _, word := range wordEnd.Split(text, -1) {
		if !strings.ContainsAny(word, ".:") {
			continue
		}
		if spells(word, wanted) {
			return true
		}
		if items := listJoint.Split(word, -1); len(items) > 1 {
			for _, item := range items {
				if spells(item, wanted) {
					return true
				}
			}
		}
	}
	return false
}

// spells reports whether a word is the wanted address, less a label or punctuation around it.
func spells(word, wanted string) bool {
	if at := scheme.FindStringIndex(word); at != nil && at[0] > 0 && spells(word[at[0]:], wanted) {
		return true
	}
	word = strings.TrimLeft(word, opening)
	for range mostClosing + 1 {
		if addressKey(word) == wanted {
			return true
		}
		last, size := utf8.DecodeLastRuneInString(word)
		if !strings.ContainsRune(closing, last) {
			break
		}
		word = word[:len(word)-size]
	}
	return false
}

// addressKey is a cleaned address without its scheme, fragment and final slash; "" if text is no address.
func addressKey(text string) string {
	address, err := fetch.CleanURL(text)
	if err != nil {
		return ""
	}
	_, address, _ = strings.Cut(address, "://")
	address, _, _ = strings.Cut(address, "#")
	return strings.TrimSuffix(address, "/")
}
