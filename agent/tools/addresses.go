package tools

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"errand/scheduler/fetch"
)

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
