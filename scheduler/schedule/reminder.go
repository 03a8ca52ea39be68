package schedule

import (
	"errors"
	"slices"
	"strings"
)

// longestRequest is more than any simple reminder needs.
const longestRequest = 500

// Words that show a request to be more than a simple reminder.
var (
	timeWords = strings.Fields(`today tonight tomorrow yesterday noon midday midnight morning mornings afternoon afternoons
		evening evenings night nights weekday weekdays weekend weekends every each am pm o'clock oclock later earlier soon
		now again twice times repeat repeating recurring starting before after during while till til time timezone ago
		tmrw tmr fortnight`)
	conditionWords = strings.Fields(`if when whenever unless until once whether except only provided case depending or
		not no never don't dont doesn't won't can't cannot isn't without but instead actually nevermind`)
	requestWords = strings.Fields(`remind reminder reminders me you your yourself also then please job jobs
		what what's who why how which where`)
	// commandWords start a second request when they follow "and" or a comma.
	commandWords = strings.Fields(`list show tell delete cancel pause resume remove stop send check watch monitor search find
		fetch summarise summarize set add create schedule make include post ping notify keep give change move look`)
	pointerWords = strings.Fields("it that this these those them above same so there here something")

	// When the time comes last, these may make it the time of the thing and not of the reminder:
	// "book a table at 7pm", "say I will be there in 20 minutes".
	ownTimeWords = strings.Fields(`book schedule reschedule reserve move cancel set arrange confirm prepare plan postpone invite
		tell say ask warn know for about that i i'm i'll we we're we'll he she they is are will starts begins ends leaves arrives
		opens closes due meeting appointment ticket tickets`)
	danglingWords = strings.Fields(`the a an my our his her their to by from of on in at with and around approximately roughly
		within next last this coming other half quarter past`)
)

// ReadReminder reads a simple request such as "remind me in 20 minutes to call the supplier" or "remind me to call
// the supplier tomorrow at 9am". It says ok only if the grammar reads the request whole and in one way, and would
// rather say no. The caller parses scheduleText with BareIsOnce, and may still get ErrNeedsZone.
func ReadReminder(text string, o Options) (scheduleText, message string, ok bool) {
	text = strings.TrimFunc(text, isSpace)
	if len(text) > longestRequest || strings.ContainsAny(text, "?？¿\n\r") {
		return "", "", false
	}
	o.BareIsOnce = true
	c := newCursor(text)
	c.trimCourtesies()
	if !c.takeAll("remind", "me") {
		return "", "", false
	}
	if c.take("to") {
		scheduleText, message = c.splitTimeLast(o)
	} else {
		scheduleText, message = c.splitTimeFirst(o)
	}
	if !standsAlone(message) || !isCertain(scheduleText, o) {
		return "", "", false
	}
	return scheduleText, message, true
}

// trimCourtesies drops a greeting and "please" before the request, and "please" or "thanks" after it.
func (c *cursor) trimCourtesies() {
	for c.take("hey", "hi", "ok", "okay", "please", "pls", "plz", ",") {
	}
	end := cursor{tokens: c.tokens, pos: len(c.tokens)}
	for end.peek(-1).is(".", "!") {
		end.pos--
	}
	switch {
	case end.peek(-2).is("thank") && end.peek(-1).is("you"):
		end.pos -= 2
	case end.peek(-1).is("please", "pls", "plz", "thanks", "thx") && !end.peek(-2).is("say", "saying", "give", "send"):
		end.pos--
	default:
		return
	}
	for end.peek(-1).is(",", ".", "!") {
		end.pos--
	}
	c.tokens = c.tokens[:end.pos]
}

// splitTimeFirst reads "SCHEDULE to TEXT", where "about", "that" or a colon can stand for "to".
func (c *cursor) splitTimeFirst(o Options) (scheduleText, message string) {
	r, rest, err := cut(c.typed(c.pos, len(c.tokens)), o)
	if err != nil {
		return "", ""
	}
	scheduleText = r.typed(0, r.pos)
	if r.takeJoiner() {
		return scheduleText, rest
	}
	if r.take("about", "that") {
		return scheduleText, r.typed(r.pos, len(r.tokens))
	}
	return "", ""
}

// splitTimeLast reads "TEXT SCHEDULE", with the longest schedule that reaches the end.
func (c *cursor) splitTimeLast(o Options) (scheduleText, message string) {
	c.trimEnd()
	for start := c.pos; !c.done(); c.pos++ {
		t := c.peek(0)
		if t.is(ownTimeWords...) {
			break
		}
		opens := t.is("in", "at", "on", "every", "each", "today", "tonight", "tomorrow", "next", "this", "daily") || t.is(weekdayWords...)
		if !opens || t.glued || c.pos == start {
			continue
		}
		scheduleText = c.typed(c.pos, len(c.tokens))
		if _, err := readWhole(scheduleText, o); err != nil {
			continue
		}
		if c.peek(-1).is(",", "-") {
			c.pos--
		}
		// "log in at 9" ends as it should; "be ready by tomorrow at 9" does not.
		particle := c.peek(-1).is("in", "on") && t.is("at", "in")
		if c.peek(-1).is(danglingWords...) && !particle || c.peek(-1).kind == numeral {
			break
		}
		return scheduleText, c.typed(start, c.pos)
	}
	return "", ""
}

// isCertain reports whether text is a timed schedule that nobody would read another way.
func isCertain(text string, o Options) bool {
	p, err := readWhole(text, o)
	if err != nil || p.has(saidTrigger|saidCron) {
		return false
	}
	// "every day", with no time, would run at whatever time it was asked.
	if p.every.inDays() && !p.has(saidClock) || p.repeats && slices.ContainsFunc(p.clocks, func(c clock) bool { return c.midnight }) {
		return false
	}
	if o.Zone == nil && p.zone == nil && p.notToday {
		return false
	}
	_, err = p.schedule(o)
	return (err == nil || errors.Is(err, ErrNeedsZone)) && !p.unsure
}

// standsAlone reports whether message can be sent later just as it is, and hides no further instruction.
func standsAlone(message string) bool {
	c := newCursor(message)
	c.trim()
	if !slices.ContainsFunc(c.tokens, func(t token) bool { return t.kind == word }) {
		return false
	}
	for ; !c.done(); c.pos++ {
		t, next := c.peek(0), c.peek(1)
		switch {
		case t.is(conditionWords...), t.is(requestWords...), t.is(pointerWords...), c.mentionsTime():
			return false
		case t.is("and", ",", "&", "+") && next.is(commandWords...):
			return false
		case t.is(".", "!", ";") && !next.glued: // a second sentence
			return false
		}
	}
	return true
}

// mentionsTime reports whether the next token could be part of a time expression.
func (c *cursor) mentionsTime() bool {
	t, before := c.peek(0), c.peek(-1)
	if t.kind == numeral || t.is(numberWords...) {
		_, whole := wholeNumber(t.text)
		return t.kind == numeral && !whole || before.is("at", "@", "by", "in", "on", "around", "from", "past") ||
			c.peek(1).is("st", "nd", "rd", "th")
	}
	_, weekday := weekdayNamed(strings.TrimSuffix(strings.TrimSuffix(t.text, "'s"), "s"))
	_, month := monthNamed(t.text)
	_, often := adverb(t.text)
	_, isUnit := unitNamed(t.text)
	return weekday || month || often || isUnit && (len(t.text) > 2 || before.kind == numeral) ||
		t.is(timeWords...) || t.is(zoneAbbreviations...) || t.is(zoneAreas...) && c.peek(1).text == "/"
}
