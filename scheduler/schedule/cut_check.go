package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// checkEnd refuses a cut that may be in the wrong place.
func (r *reader) checkEnd() error {
	const quoted = 5
	end := min(len(r.tokens), r.pos+quoted)
	switch {
	case len(r.tokens) == 0:
		return errors.New("the schedule is missing; " + examples)
	case r.pos == 0:
		return r.leftOver(end)
	}
	after := r.cursor
	marked := after.takeJoiner()
	switch {
	case after.done(), marked && !after.peek(-1).is("to", "-"):
		return nil
	case marked && r.endsInClock() && after.startsClock(): // "9 to 17", "9:00 - 10:00"
	case marked:
		return nil
	case r.doubtful:
		return fmt.Errorf(`it is unclear whether %q belongs to the schedule or to the text; put a colon where the schedule ends, `+
			`as in "daily at 9: read the news"`, r.typed(r.pos-1, r.pos))
	case !r.carriesOn(after):
		return nil
	}
	return fmt.Errorf("%w; "+colonHint, r.leftOver(end), r.typed(0, r.pos))
}

func (r *reader) endsInClock() bool {
	return r.has(saidClock) && (r.peek(-1).kind == numeral || r.peek(-1).is("am", "pm", "noon"))
}

func (c cursor) startsClock() bool {
	r := reader{cursor: c}
	_, ok := r.takeClock(true)
	return ok && c.peek(0).kind == numeral || r.err != nil || c.peek(0).is("noon", "midnight")
}

// carriesOn reports whether the text after a schedule starts like more of it.
func (r *reader) carriesOn(after cursor) bool {
	first, second := after.peek(0), after.peek(1)
	_, endsInUnit := unitNamed(r.peek(-1).text)
	_, counted := unitNamed(second.text)
	switch {
	case first.glued && r.pos == after.pos && first.is("-", "/", "+", ":", ".", "'"):
		return true
	case first.is("except", "excluding", "unless", "until", "till", "til", "starting", "beginning", "am", "pm"):
		return true
	case first.kind == numeral && second.is("times", "x"):
		return true
	case first.kind == numeral && (endsInUnit && counted || resemblesUnit(second.text) && !counted):
		return true // "in 1 hour 30 minuts"
	case len(first.text) == 2 && first.kind == numeral && (r.peek(-1).is("hour", "hours", "h") || r.endsInBareHour()):
		return true // "at 9 30"
	case first.is("or", "and") && r.endsInClock() && second.kind == numeral:
		return true
	case first.is("afternoon", "evening", "night") && r.has(saidClock) && !r.has(saidPart) && r.clocks[0].couldBePM():
		return true // "at 7 evening walk"
	case second.text == "time" && after.peek(2).kind == word && after.peek(2).text != "to" && r.has(saidClock) &&
		unicode.IsUpper([]rune(after.typed(after.pos, after.pos+1))[0]):
		return true // the time of a city that is not known
	}
	linked := false
	for after.take("and", "&", "or", "but", "not", "only", "also", "then", "from", "between", "for", "before", "after", "by", "through") {
		linked = true
	}
	return after.startsSchedule(linked)
}

func (r *reader) endsInBareHour() bool {
	return r.has(saidClock) && r.clocks[len(r.clocks)-1].bare && r.peek(-1).kind == numeral
}

// startsSchedule reports whether a clause of a schedule comes next, or a mistyped one. Unless a word such as
// "and" links it to what came before, a word or span that often starts a text does not count: "weekly report".
func (c cursor) startsSchedule(linked bool) bool {
	c.tokens, c.pos = c.tokens[c.pos:], 0
	r := reader{cursor: c, leading: true}
	r.readClauses()
	_, weekday := weekdayNamed(c.peek(0).text)
	_, often := adverb(c.peek(0).text)
	weak := r.pos == 1 && (weekday || often || r.has(saidPart|saidOnce) && !r.has(saidRelative)) ||
		r.said == saidEvery && !c.peek(0).is("every", "each", "once")
	if r.err != nil || r.pos > 0 && (linked || !weak) {
		return true
	}
	if linked && c.peek(0).kind == numeral && c.peek(1).is("to", "and", "-", "times") || linked && strings.Contains(c.peek(0).text, "-") {
		return true
	}
	led := c.take("on", "at", "in", "next", "every", "each")
	_, month := monthNamed(c.peek(0).text)
	if led && (c.peek(0).kind == numeral || month || c.peek(0).is("week", "month", "year")) {
		return true
	}
	return slices.ContainsFunc(slices.Concat(weekdayWords, []string{"tomorrow", "tonight", "weekdays", "weekends", "every"}),
		func(name string) bool { return c.peek(0).text != "very" && oneSlipApart(c.peek(0).text, name) })
}

func resemblesUnit(text string) bool {
	return slices.ContainsFunc([]string{"seconds", "second", "minutes", "minute", "hours", "weeks", "months"},
		func(name string) bool { return oneSlipApart(text, name) })
}

// oneSlipApart reports whether a and b differ by one missing, extra or wrong letter, or by one swap.
func oneSlipApart(a, b string) bool {
	if a == b {
		return false
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

// namesClock reports whether text starts as a time of day would, or holds one.
func namesClock(text string) bool {
	c := newCursor(text)
	if c.peek(0).text == "at" || c.peek(0).kind == numeral {
		return true
	}
	for ; !c.done(); c.pos++ {
		marked := c.peek(-1).text == "at" || c.peek(1).is("am", "pm") || strings.Contains(c.peek(0).text, ":")
		if marked && c.startsClock() {
			return true
		}
	}
	return false
}
