package scheduler

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"

	"errand/scheduler/fetch"
)

// ledgerSize is how many reported keys a job remembers.
const ledgerSize = 2000

// ledger holds digests of the keys that a job has reported, oldest first. A key of the form
// "item = state" takes the place of that item's earlier state, so a state that returns is news again.
type ledger []string

// ledgerEntry returns a key's entry, and the prefix that all entries for its item share.
func ledgerEntry(key string) (entry, item string) {
	name, state, hasState := strings.Cut(key, " = ")
	item = digest(fetch.CanonicalKey(name))
	if !hasState {
		return item, item
	}
	return item + digest(fetch.CanonicalKey(state)), item
}

func (l ledger) known(keys []string) (known []string) {
	for _, key := range keys {
		if entry, _ := ledgerEntry(key); slices.Contains(l, entry) {
			known = append(known, key)
		}
	}
	return known
}

// with makes keys the newest entries, so that what keeps being seen is not forgotten.
func (l ledger) with(keys []string) ledger {
	l = slices.Clone(l)
	for _, key := range keys[:min(len(keys), ledgerSize)] {
		entry, item := ledgerEntry(key)
		l = append(slices.DeleteFunc(l, func(old string) bool { return strings.HasPrefix(old, item) }), entry)
	}
	return l[max(0, len(l)-ledgerSize):]
}

// digest is a short, fixed-length stand-in for text that is only ever compared.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:12])
}
