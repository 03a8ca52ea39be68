package schedule

import (
	"slices"
	"strings"
)

// zoneAbbreviations cannot be taken for ordinary words, so they need no "time" after them.
var zoneAbbreviations = strings.Fields(`utc gmt et est edt ct cdt mt mdt pt pst pdt akst akdt hst cet cest eet eest msk
	hkt sgt jst kst sast nzst nzdt ist cst bst mst aest aedt acst`)

// readZone reads "Europe/Prague", "UTC+2", "New York time", "in Tokyo" or "(ET)".
// A city alone counts only at the very end, since "New York weather" is free text.
func (r *reader) readZone() said {
	const mostTokens = 10 // "America/Argentina/Rio Gallegos time"
	if r.said == 0 {
		return 0
	}
	if r.takeAll("local", "time") || r.takeAll("my", "time") {
		return saidZone
	}
	bracket := r.take("(")
	in := r.take("in")
	start, first := r.pos, r.peek(0)
	if first.kind != word {
		return 0
	}
	named := first.is(zoneAbbreviations...) || r.peek(1).text == "/" && (slices.Contains(zoneAreas, first.text) || first.is("etc", "us"))
	for end := min(start+mostTokens, len(r.tokens)); end > start; end-- {
		r.pos = end
		final, next := r.peek(-1), r.peek(0)
		if final.kind == symbol || next.glued && !next.is(",", ":", ")", ".", "!", ";") || startsOffset(r.peek(0), r.peek(1)) {
			continue
		}
		load := findZone(zoneKey(r.typed(start, end)))
		plainly := named || final.is("time", "timezone", "zone")
		if load == nil || !plainly && !in && !bracket && (r.leading || !r.done()) || bracket && !r.take(")") {
			continue
		}
		r.zone, r.err = load()
		r.unsure = r.unsure || !plainly
		r.doubtful = !plainly && !bracket // "at 9 in London visit the museum"
		return saidZone
	}
	if r.pos = start; named {
		r.takeField()
		if startsOffset(r.peek(0), r.peek(1)) {
			r.takeField()
		}
		_, r.err = ParseZone(strings.TrimRight(r.typed(start, r.pos), ",:)"))
	}
	return 0
}

func startsOffset(sign, figures token) bool {
	return sign.is("+", "-") && figures.kind == numeral && figures.glued
}
