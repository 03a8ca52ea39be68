package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const colonHint = `if the schedule ends after %q, put a colon there`

// Cut splits "SCHEDULE TEXT" into the longest leading schedule, for Parse, and the rest as it was typed,
// less a joining "to", ":" or dash. The rest may be empty. Where the rest seems to carry on the schedule,
// as after a typing error, Cut gives an error and not a shorter schedule. It does not mind a missing zone.
func Cut(text string, o Options) (scheduleText, rest string, err error) {
	r, rest, err := cut(text, o)
	if err != nil {
		return "", "", err
	}
	return r.typed(0, r.pos), rest, nil
}

func cut(text string, o Options) (r *reader, rest string, err error) {
	text = strings.TrimLeftFunc(text, isSpace)
	line, _, _ := strings.Cut(head(text), "\n")
	r = &reader{cursor: newCursor(line), bareIsOnce: o.BareIsOnce, leading: true}
	if !r.readQuoted() {
		r.read()
		if r.err == nil {
			r.err = r.checkEnd()
		}
	}
	if r.err != nil {
		return nil, "", r.err
	}
	p, err := readWhole(r.typed(0, r.pos), o)
	if err == nil {
		_, err = p.schedule(o)
	}
	if err != nil && !errors.Is(err, ErrNeedsZone) {
		return nil, "", err
	}
	r.phrase = *p
	after := r.cursor
	after.takeJoiner()
	rest = strings.TrimSpace(text[after.peek(-1).end:])
	if p.every.inDays() && !p.has(saidClock) && after.peek(-1).text != ":" && namesClock(head(rest)) {
		return nil, "", fmt.Errorf(`%q has no time of day, but the text seems to; put the time first, as in "daily at 09:00 read the news"; `+
			colonHint, r.typed(0, r.pos), r.typed(0, r.pos))
	}
	return r, rest, nil
}

// head is as much of a text as a schedule can take up.
func head(text string) string { return text[:min(len(text), maxChars*utf8.UTFMax)] }

// readQuoted takes a schedule in quotes or backticks as it stands.
func (r *reader) readQuoted() bool {
	if !r.peek(0).is(`"`, "`", "'") {
		return false
	}
	closing := slices.IndexFunc(r.tokens[1:], func(t token) bool { return t.text == r.tokens[0].text })
	if closing >= 0 {
		r.pos = closing + 2
	}
	return closing >= 0
}

// takeJoiner consumes what may stand between a schedule and its text, and says if that marks the schedule's end.
func (c *cursor) takeJoiner() (marked bool) {
	spaced := !c.peek(1).glued
	switch {
	case c.peek(0).text == ":" && (spaced || c.peek(0).glued), c.peek(0).is(";", ".") && spaced:
		c.pos++
		return true
	case c.peek(0).text == "-" && spaced:
		c.pos++
		marked = true
	default:
		c.take(",")
	}
	if c.peek(0).text == "to" && !c.peek(1).glued {
		c.pos++
		marked = true
	}
	return marked
}
