package schedule

import (
	"math"
	"strconv"
	"time"
)

type unit int

const (
	seconds unit = iota + 1
	minutes
	hours
	days
	weeks
	months
	years
)

func (u unit) name() string {
	return [...]string{"", "second", "minute", "hour", "day", "week", "month", "year"}[u]
}

// length is exact up to weeks. For months and years it serves only to hold them to limits.
func (u unit) length() time.Duration {
	return [...]time.Duration{0, time.Second, time.Minute, time.Hour, day, week, 730 * time.Hour, 365 * day}[u]
}

func unitNamed(text string) (unit, bool) {
	switch text {
	case "s", "sec", "secs", "second", "seconds":
		return seconds, true
	case "m", "min", "mins", "minute", "minutes":
		return minutes, true
	case "h", "hr", "hrs", "hour", "hours", "hour's":
		return hours, true
	case "d", "day", "days", "day's":
		return days, true
	case "w", "wk", "wks", "week", "weeks", "week's":
		return weeks, true
	case "mo", "mos", "month", "months", "month's":
		return months, true
	case "y", "yr", "yrs", "year", "years", "year's":
		return years, true
	}
	return 0, false
}

// longestSpan keeps every span well inside what a Duration can hold.
const longestSpan = 100 * 365 * day

// span is a stretch of time as it was written.
type span struct {
	months int
	length time.Duration // on top of the months
	unit   unit          // the smallest one used
}

func spanOf(n int, u unit) span { return span{}.plus(float64(n), u) }

// plus adds n of the unit. It saturates just past longestSpan.
func (s span) plus(n float64, u unit) span {
	s.unit = u
	n = min(n, float64(longestSpan/u.length())+1)
	switch u {
	case years:
		s.months += int(n * 12)
	case months:
		s.months += int(n)
	default:
		s.length = min(s.length+time.Duration(n*float64(u.length())), longestSpan+day).Round(time.Second)
	}
	return s
}

func (s span) exceeds(limit time.Duration) bool {
	return time.Duration(s.months)*months.length() > limit-s.length
}

// inDays reports whether the span is a whole number of days or of something larger.
func (s span) inDays() bool { return s.unit >= days && s.length%day == 0 }

// takeSpan consumes "90 minutes", "1h30m", "half an hour", "an hour and a half" and the like.
func (c *cursor) takeSpan() (span, bool) {
	n, u, ok := c.takeAmount()
	if !ok {
		return span{}, false
	}
	s := span{}.plus(n, u)
	for {
		start := c.pos
		c.takeListJoint()
		if n, u, ok := c.takeAmount(); ok && u < s.unit {
			s = s.plus(n, u)
			continue
		}
		c.pos = start
		if n, ok := wholeNumber(c.peek(0).text); ok && n < 60 && s.unit == hours && c.peek(0).glued { // "1h30"
			c.pos++
			s = s.plus(float64(n), minutes)
		}
		return s, true
	}
}

// takeAmount consumes one number with its unit. Months come only whole.
func (c *cursor) takeAmount() (n float64, u unit, ok bool) {
	start := c.pos
	if n, ok = c.takeQuantity(); ok {
		c.take("-")
		if c.take("fortnight", "fortnights") {
			return 2 * n, weeks, true
		}
		if u, ok = unitNamed(c.peek(0).text); ok {
			c.pos++
			if c.takeAll("and", "a", "half") {
				if _, another := unitNamed(c.peek(0).text); another { // "a day and a half hour"
					c.pos -= 3
				} else {
					n += 0.5
				}
			}
			if whole := spanOf(1, u).months; math.Mod(n*float64(whole), 1) == 0 {
				return n, u, true
			}
		}
	}
	c.pos = start
	return 0, 0, false
}

func (c *cursor) takeQuantity() (float64, bool) {
	article := c.take("a", "an")
	switch {
	case c.take("half"):
		c.takeOfA()
		return 0.5, true
	case c.take("quarter"):
		c.takeOfA()
		return 0.25, true
	case c.takeAll("three", "quarters"):
		c.takeOfA()
		return 0.75, true
	case c.take("couple"):
		c.take("of")
		return 2, true
	case article:
		return 1, len(c.peek(0).text) > 1 // "a m" is not a minute.
	}
	if n, ok := c.takeNumber(); ok {
		if c.takeAll("and", "a", "half") || c.take("½") {
			return float64(n) + 0.5, true
		}
		// A decimal comma, but not that of "1,500" or of a list.
		if c.peek(0).is(",") && c.peek(0).glued && c.peek(1).glued && c.peek(1).is("5", "25", "75") {
			fraction, err := strconv.ParseFloat("0."+c.peek(1).text, 64)
			c.pos += 2
			return float64(n) + fraction, err == nil
		}
		return float64(n), true
	}
	if c.peek(0).kind != numeral {
		return 0, false
	}
	n, err := strconv.ParseFloat(c.peek(0).text, 64)
	c.pos++
	return n, err == nil
}

func (c *cursor) takeOfA() {
	c.take("of")
	c.take("a", "an")
}
