package watch

import (
	"slices"
	"strings"
)

// How much of the source each part of an account may quote.
const (
	maxQuote     = 400 // characters of an added or removed line
	maxContext   = 80  // characters of a line above the change
	maxEdits     = 5   // changes within one line
	contextWords = 8   // words on each side of such a change
	shortLine    = 6   // words in a line that counts as changed even if none of them stayed
)

// describer writes the account of how a page, text or JSON document changed.
type describer struct {
	account
	doc     *document
	oldText []string // of the first old lines
	now     []line
	heading string // the latest one in now[:scanned]
	scanned int
	twice   bool // a changed line is given as it was and as it is, and not marked up
}

func describe(doc *document, old snapshot, now *view, twice bool) string {
	d := describer{twice: twice, doc: doc, oldText: old.lines(), now: now.lines}
	oldMarks, nowMarks := old.marks(), now.marks()
	hunks := diff(oldMarks, nowMarks)
	// Where a side was cut, whatever lies past the other's end only seems to have come or gone.
	cut := len(oldMarks) == maxMarks || len(nowMarks) == maxMarks
	if last := len(hunks) - 1; cut && last >= 0 && hunks[last].old.to == len(oldMarks) && min(hunks[last].old.size(), hunks[last].now.size()) == 0 {
		hunks = hunks[:last]
	}
	for i, h := range hunks {
		if rest, complete := d.hunk(h); !complete {
			left := max(rest.old.size(), rest.now.size())
			for _, later := range hunks[i+1:] {
				left += max(later.old.size(), later.now.size())
			}
			return d.close("…and changes to " + count(left, "more line", "more lines") + ".")
		}
	}
	if len(hunks) == 0 {
		return "Something changed, too far down to be shown. A selector would narrow the watch to the part that matters."
	}
	return d.close("")
}

// hunk lists a hunk's lines. If the account fills up, it returns those that are left.
func (d *describer) hunk(h hunk) (rest hunk, complete bool) {
	where := d.context(h.now.from)
	for h.old.size()+h.now.size() > 0 {
		item, oldUsed, nowUsed := d.next(h)
		if !d.add(where + item) {
			return h, false
		}
		h.old.from += oldUsed
		h.now.from += nowUsed
		where = ""
	}
	return h, true
}

// next words the first step of a hunk, and says how many lines of each side that took.
func (d *describer) next(h hunk) (item string, oldUsed, nowUsed int) {
	forgotten := h.old.from >= len(d.oldText)
	if h.old.size() > 0 && h.now.size() > 0 {
		if forgotten {
			return "Now: " + d.quote(h.now.from), 1, 1
		}
		was, is := strings.Fields(d.oldText[h.old.from]), strings.Fields(d.now[h.now.from].text)
		hunks := diff(was, is)
		differing := 0
		for _, words := range hunks {
			differing += words.old.size() + words.now.size()
		}
		if differing*2 <= len(was)+len(is) || h.old.size() == h.now.size() && max(len(was), len(is)) <= shortLine {
			return d.changedLine(was, is, hunks), 1, 1
		}
	}
	switch {
	case h.now.size() > h.old.size():
		return "Added: " + d.quote(h.now.from), 0, 1
	case forgotten:
		return "Removed: " + count(h.old.size(), "line", "lines"), h.old.size(), 0
	}
	return "Removed: " + escape(clip(d.oldText[h.old.from], maxQuote)), 1, 0
}

func (d *describer) quote(index int) string {
	return markdownLink(clip(d.now[index].text, maxQuote), d.doc.resolve(d.now[index].link))
}

// context names the place of a line by the heading and the line above it. Indexes must not decrease.
func (d *describer) context(index int) string {
	if d.doc.kind == JSON { // each line has its path
		return ""
	}
	for ; d.scanned < index; d.scanned++ {
		if d.now[d.scanned].heading {
			d.heading = d.now[d.scanned].text
		}
	}
	if index == 0 || index < len(d.now) && d.now[index].heading {
		return ""
	}
	var where strings.Builder
	for _, text := range slices.Compact([]string{d.heading, d.now[index-1].text}) {
		if text != "" {
			where.WriteString(escape(clip(text, maxContext)) + " › ")
		}
	}
	return where.String()
}

func (d *describer) changedLine(was, is []string, hunks []hunk) string {
	if !d.twice {
		return edits(was, is, hunks, markEdit)
	}
	return "Before: " + edits(was, is, hunks, func(from, _ string) string { return from }) +
		"\n  Now: " + edits(was, is, hunks, func(_, to string) string { return to })
}

// markEdit gives the middle of "Price **EUR49 → EUR39** with tax".
func markEdit(from, to string) string {
	switch {
	case from == "":
		return "**(added: " + to + ")**"
	case to == "":
		return "**(removed: " + from + ")**"
	}
	return "**" + from + " → " + to + "**"
}

// edits quotes a changed line around its changes, each as show words it.
func edits(was, is []string, hunks []hunk, show func(from, to string) string) string {
	quote := func(words []string) string { return escape(clip(strings.Join(words, " "), maxQuote/2)) }
	var parts []string
	done := 0
	for _, h := range hunks[:min(len(hunks), maxEdits)] {
		between := is[done:h.now.from]
		if len(between) > 2*contextWords {
			between = slices.Concat(between[:contextWords], []string{"…"}, between[len(between)-contextWords:])
		}
		parts = append(parts, quote(between), show(quote(was[h.old.from:h.old.to]), quote(is[h.now.from:h.now.to])))
		done = h.now.to
	}
	after := is[done:]
	switch {
	case len(hunks) > maxEdits:
		parts = append(parts, "… and "+count(len(hunks)-maxEdits, "more change", "more changes")+" in this line")
	case len(after) > contextWords:
		parts = append(parts, quote(after[:contextWords]), "…")
	default:
		parts = append(parts, quote(after))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}
