package schedule

import (
	"strings"
	"time"
)

// readClocks reads "at 9", "9.30pm", "noon" or a list such as "09:00, 13:00 and 17:30".
func (r *reader) readClocks() said {
	at := r.take("at", "@")
	c, ok := r.takeClock(at)
	if !ok {
		return 0
	}
	// A number alone is an hour only beside a day.
	besideDay := r.said == 0 && r.startsDay() || r.said != 0 && !r.has(saidClock) && !r.isShortSpan()
	if c.bare && !at && !besideDay {
		return 0
	}
	r.clocks = []clock{c}
	r.doubtful = c.bare && !at // "daily 5 headlines"
	for {
		end := r.pos
		joined := r.takeListJoint()
		comma := r.peek(-1).text == ","
		at = r.take("at")
		next, ok := r.takeClock(at)
		if _, month := monthNamed(r.peek(0).text); ok && next.bare && !at {
			// Not the start of ", 14 March" or of ", 5 headlines".
			ok = joined && !month && (!comma || c.bare || r.done() || r.peek(0).is(",", "and", "&"))
		}
		if !ok {
			r.pos = end
			return saidClock
		}
		r.clocks, r.doubtful = append(r.clocks, next), next.bare && comma
	}
}

// startsDay reports whether a day is named next, as after the hour of "9 tomorrow".
func (c *cursor) startsDay() bool {
	_, weekday := weekdayNamed(c.peek(0).text)
	return weekday || c.peek(0).is("today", "tonight", "tomorrow", "this", "every", "each", "on", "daily")
}

// takeClock consumes one time of day. After "at" it also takes the forms that could otherwise be a count or a duration.
func (r *reader) takeClock(at bool) (clock, bool) {
	start := r.pos
	shift := r.takeShift()
	c, ok := r.takeHourAndMinute(at)
	if !ok {
		r.pos = start
		return clock{}, false
	}
	afterFigures := r.pos
	r.readHalfOfDay(&c)
	if _, counts := unitNamed(r.peek(0).text); r.pos == afterFigures && !c.marked {
		inWords := r.peek(-1).kind == word && !r.peek(-1).is("h", "hrs")
		if r.peek(0).glued && r.peek(0).kind == word || (inWords || counts) && !at && shift == 0 {
			r.pos = start
			return clock{}, false
		}
	}
	if !c.valid() {
		if at || !c.bare || r.pos > afterFigures {
			r.fail(badClockText, r.typed(start, r.pos))
		}
		r.pos = start
		return clock{}, false
	}
	c.rest += shift
	c.bare = c.bare && r.pos == afterFigures && shift == 0
	return c, true
}

// takeShift consumes "half past", "quarter to" or "ten past". It takes "ten to" only after "at" and
// before an hour, since "10 to 5" is also a range and "at ten to call" has no hour.
func (c *cursor) takeShift() time.Duration {
	start, afterAt := c.pos, c.peek(-1).is("at")
	shift := c.takeMinutes()
	spoken := c.peek(-1).is("five", "ten", "twenty", "20", "25", "minutes", "mins") && shift%(5*time.Minute) == 0 && shift < 30*time.Minute
	quarter := c.peek(-1).is("quarter")
	switch beforeHour := afterAt && (spoken || quarter) && namesHour(c.peek(1)); {
	case shift == 0:
	case c.take("past"), beforeHour && c.take("after"):
		return shift
	case (quarter || beforeHour) && c.take("to"):
		return -shift
	}
	c.pos = start
	return 0
}

// takeMinutes consumes the "half", "a quarter" or "ten minutes" of a clock time. It returns 0 if there is none.
func (c *cursor) takeMinutes() time.Duration {
	c.take("a")
	switch {
	case c.take("half"):
		return 30 * time.Minute
	case c.take("quarter"):
		return 15 * time.Minute
	}
	n, ok := c.takeNumber()
	if !ok || n >= 60 {
		return 0
	}
	c.take("minutes", "mins")
	return time.Duration(n) * time.Minute
}

func namesHour(t token) bool {
	n, _ := wholeNumber(t.text)
	return n >= 1 && n <= 12 || t.is(numberWords[:12]...) || t.is("noon", "midday", "midnight")
}

func (c *cursor) takeHourAndMinute(at bool) (clock, bool) {
	if c.peek(0).is("12", "twelve", "12:00") && c.peek(1).is("noon", "midday", "midnight") {
		c.pos++
	}
	switch {
	case c.take("noon", "midday"):
		return clock{hour: 12, marked: true}, true
	case c.take("midnight"):
		return clock{marked: true, midnight: true}, true
	case c.peek(0).kind != numeral:
		hour, ok := c.takeInWords(numberWords)
		minute := 0
		if ok && !c.peek(0).is(numberWords[:9]...) {
			minute, _ = c.takeInWords(numberWords)
		}
		return clock{hour: hour, minute: minute, bare: minute == 0}, ok
	}
	t, ok := clockInFigures(c.peek(0).text)
	c.pos++
	if at && c.peek(0).is("h", "hrs") || !t.bare && c.peek(0).is("h", "hrs") && strings.Contains(c.peek(-1).text, ":") {
		c.pos++ // "at 18h", "at 18h30", "18:30 hrs"
		t.padded = true
		if minute, isNumber := wholeNumber(c.peek(0).text); isNumber && t.bare && c.peek(0).glued {
			t.minute = minute
			c.pos++
		}
		t.bare = false
	}
	if minute, isNumber := wholeNumber(c.peek(0).text); isNumber && t.bare && len(c.peek(0).text) == 2 && c.peek(1).is("am", "pm") {
		t.minute, t.bare = minute, false // "9 30 pm"
		c.pos++
	}
	return t, ok
}

// readHalfOfDay reads what may follow the figures: "o'clock", "pm", "in the evening".
func (r *reader) readHalfOfDay(c *clock) {
	_ = r.take("o'clock", "oclock") || r.takeAll("o", "clock")
	next := r.peek(0)
	switch {
	case c.marked:
	case next.is("am") || next.is("a") && next.glued:
		r.pos++
		if c.hour > 12 {
			r.fail(`%d with "am" contradicts itself; try "9am" or "21:00"`, c.hour)
		}
		c.hour, c.marked = c.hour%12, true
	case next.is("pm") || next.is("p") && next.glued:
		r.pos++
		if c.hour == 0 {
			r.fail(`0 with "pm" contradicts itself; try "12:30pm" or "00:30"`)
		}
		if c.marked = true; c.hour < 12 {
			c.hour += 12
		}
	}
	if end := r.pos; r.takeAll("in", "the") || r.take("at") {
		if c.part, _ = r.takePart(); c.part == "" {
			r.pos = end
		}
	}
}

// readPart reads a part of the day that holds for every clock time: "every morning at 7", "at 9 tomorrow evening".
func (r *reader) readPart() said {
	before := r.peek(-1).text
	_, afterWeekday := weekdayNamed(strings.TrimSuffix(before, "s"))
	afterDay := afterWeekday || r.peek(-1).is("every", "each", "other", "this", "tomorrow", "today", "weekday", "weekend")
	// In "daily 9:00 morning digest" it is not part of the schedule.
	if !r.takeAll("in", "the") && !r.take("at") && r.has(saidClock) && !afterDay && r.leading {
		return 0
	}
	part, plural := r.takePart()
	if part == "" {
		return 0
	}
	r.part, r.repeats = part, r.repeats || plural
	return saidPart
}

func (c *cursor) takePart() (part dayPart, plural bool) {
	text, plural := strings.CutSuffix(c.peek(0).text, "s")
	switch part = dayPart(text); part {
	case morning, afternoon, evening, night:
		c.pos++
		return part, plural
	}
	return "", false
}
