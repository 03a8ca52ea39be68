package schedule

import (
	"strings"
	"time"
)

// readNumericDate reads "2027-10-01" with any ISO 8601 time, "25/12" or "25.12.2027".
// "14.03" is left to be read as a clock time, unless "on" comes before it or a time after it.
func (r *reader) readNumericDate(on bool) said {
	text := r.peek(0).text
	fields := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("/.-", c) })
	if len(fields) < 2 || len(fields) > 3 || len(fields) == 2 && strings.Contains(text, "-") {
		return 0
	}
	var n [3]int
	for i, field := range fields {
		var ok bool
		if n[i], ok = wholeNumber(field); !ok {
			return 0
		}
	}
	timeFollows := r.peek(1).is("at", ".") && r.peek(2).kind == numeral && !r.repeats
	if len(fields) == 2 && strings.Contains(text, ".") && !on && !timeFollows && (n[0] < 25 || n[1] < 1 || n[1] > 12) {
		return 0
	}
	r.pos++

	dayOfMonth, month, year := n[0], n[1], n[2]
	switch {
	case len(fields[0]) == 4 && len(fields) == 3:
		year, dayOfMonth = n[0], n[2]
	case n[0] <= 12 && n[1] > 12:
		month, dayOfMonth = n[0], n[1]
	case n[0] <= 12 && n[0] != n[1] && min(n[0], n[1]) > 0:
		return r.fail(`%q has two readings; write "%d %s" or "%d %s"`, text, n[0], time.Month(n[1]), n[1], time.Month(n[0]))
	}
	if len(fields) == 3 && len(fields[0]) < 4 && len(fields[2]) == 2 {
		year += 2000
	}
	if month < 1 || month > 12 || dayOfMonth > 31 || len(fields) == 3 && (year < firstYear || year > finalYear) {
		return r.fail(`%q is not a date from %d to %d; try "2027-10-01 09:00" or "14 march at noon"`, text, firstYear, finalYear)
	}
	r.places, r.placesOf, r.month, r.year = []int{dayOfMonth}, wholeWeek, time.Month(month), year
	if r.checkDate() == 0 {
		return 0
	}
	if strings.Contains(text, ".") && r.peek(0).glued {
		r.take(".")
	}
	if len(fields[0]) == 4 {
		return saidDate | r.readISOTime()
	}
	return saidDate
}

// readISOTime reads the time after an ISO 8601 date, if it has a "T" or an offset.
func (r *reader) readISOTime() said {
	start := r.pos
	joined := r.take("t")
	text := r.peek(0).text
	c, ok := clockInFigures(text)
	if !ok || !strings.Contains(text, ":") {
		r.pos = start
		return 0
	}
	r.pos++
	// Without the T or seconds, "09:00-10:00" is more likely a range than an offset.
	if joined || strings.Count(text, ":") == 2 || r.peek(0).text != "-" {
		r.offset = r.takeOffset()
	}
	if !joined && r.offset == nil {
		r.pos = start
		return 0
	}
	if !c.valid() {
		return r.fail(badClockText, text)
	}
	c.marked = true
	r.clocks = []clock{c}
	return saidClock
}

// takeOffset consumes "Z", "+02", "+0200" or "-05:00".
func (c *cursor) takeOffset() *time.Location {
	if c.take("z") {
		return time.UTC
	}
	if !c.peek(0).is("+", "-") || !c.peek(1).glued {
		return nil
	}
	for _, layout := range [...]string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, c.peek(0).text+c.peek(1).text); err == nil {
			c.pos += 2
			_, offset := t.Zone()
			return time.FixedZone("", offset)
		}
	}
	return nil
}

// clockInFigures reads "9", "930", "0930", "9.30", "9:30" or "09:30:15.250". It does not check the ranges.
func clockInFigures(text string) (c clock, ok bool) {
	hour, minute, second := text, "00", "00"
	if before, after, found := strings.Cut(text, ":"); found {
		hour = before
		if minute, after, found = strings.Cut(after, ":"); found {
			second = after
		}
	} else if before, after, found := strings.Cut(text, "."); found {
		hour, minute = before, after
	} else if n := len(text); n == 3 || n == 4 {
		hour, minute = text[:n-2], text[n-2:]
	}
	var hourOK, minuteOK bool
	c.hour, hourOK = wholeNumber(hour)
	c.minute, minuteOK = wholeNumber(minute)
	rest, err := time.ParseDuration(second + "s")
	c.rest, c.padded, c.bare = rest, strings.HasPrefix(hour, "0"), hour == text
	return c, hourOK && minuteOK && err == nil && len(hour) <= 2 && len(minute) == 2
}
