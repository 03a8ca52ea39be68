package schedule

import (
	"slices"
	"strings"
	"time"
)

// readRelativeDay reads "today", "tonight", "this evening", "tomorrow" and their kin.
func (r *reader) readRelativeDay() said {
	r.take("the")
	switch {
	case r.take("today"):
	case r.take("tonight", "tonite"):
		r.part = night
		return saidRelative | saidPart
	case r.take("this"):
		return with(saidRelative, r.readPart())
	case r.take("tomorrow", "tmrw", "tmr", "tomorow", "tommorow", "tommorrow"): //nolint:misspell // as people type it
		r.daysAhead = 1
	case r.takeAll("day", "after", "tomorrow"):
		r.daysAhead = 2
	case r.take("yesterday"):
		r.daysAhead = -1
	default:
		return 0
	}
	return saidRelative
}

// readDaysAfter reads "a week on friday", "a week tomorrow" or "ten days from monday".
func (r *reader) readDaysAfter() said {
	shorthand := r.peek(0).kind == numeral && !r.bareIsOnce // "2 weeks on tuesday" repeats, as "2w" does
	gap, ok := r.takeSpan()
	if !ok || r.repeats || gap.months > 0 || !gap.inDays() || gap.exceeds(longestSpan) {
		return 0
	}
	from, inWeeks := r.take("from"), gap.unit == weeks && !shorthand
	r.daysAhead = int(gap.length / day)
	switch {
	case (from || inWeeks) && r.take("tomorrow"):
		r.daysAhead++
		return saidRelative
	case !from && inWeeks && r.take("today"):
		return saidRelative
	case !from && (!inWeeks || !r.take("on")):
		return 0
	}
	weekday, plural, ok := r.takeWeekday()
	if !ok || plural {
		return 0
	}
	if gap.length%week != 0 {
		return r.fail(`only whole weeks count from a weekday; give the date, or try "a week from friday at 09:00"`)
	}
	r.weekdays = only(weekday)
	return saidOnce | saidWeekdays
}

// readWhichMonth reads the end of "the 3rd of next month".
func (r *reader) readWhichMonth() said {
	ahead, ok := r.takeWhich("month")
	if r.monthsAhead = ahead; !ok {
		return 0
	}
	return saidWhichMonth
}

// readWhichWeek reads the end of "friday next week".
func (r *reader) readWhichWeek() said {
	ahead, ok := r.takeWhich("week")
	if r.weeksAhead = ahead; !ok {
		return 0
	}
	return saidWhichWeek
}

// takeWhich consumes "of next" or "this" and the name of a period, and says how many of those ahead it is.
func (c *cursor) takeWhich(period string) (ahead int, ok bool) {
	c.take("of")
	if c.takeAll("next", period) {
		return 1, true
	}
	return 0, c.takeAll("this", period)
}

// readWeekdays reads "friday", "next friday", "on mondays", "mon, wed and fri", "mon-fri" or "weekends".
func (r *reader) readWeekdays() said {
	start, afterEvery := r.pos, r.peek(-1).is("every", "each", "other")
	r.take("on", "from")
	r.take("the", "at")
	next := r.take("next")
	r.take("this")
	r.take("coming")
	set, plural := r.takeWeekdays()
	if set == 0 {
		return 0
	}
	r.doubtful = r.has(saidClock) && r.pos == start+1 && r.peek(-1).is("sun", "sat") // "at 9 sun cream"
	r.weekdays, r.notToday = set, next
	// A range or a list is a habit; one weekday alone is the coming one.
	r.habit = plural || set.size() > 1 && r.peek(-1).text != "weekend"
	r.repeats = r.repeats || r.habit
	r.unsure = r.unsure || !plural && set.size() > 1 && !afterEvery && !r.has(saidEvery)
	return saidWeekdays
}

// readExcept reads "except sunday".
func (r *reader) readExcept() said {
	if !r.take("except", "excluding", "but") && !r.takeAll("apart", "from") && !r.takeAll("other", "than") && !r.takeAll("not", "on") {
		return 0
	}
	r.take("not", "for")
	r.take("on")
	if r.except, _ = r.takeWeekdays(); r.except == 0 {
		return 0
	}
	return saidExcept
}

// takeWeekdays consumes a list of weekdays and of their ranges, and says if one was in the plural.
func (c *cursor) takeWeekdays() (set weekdaySet, plural bool) {
	for end := c.pos; ; end = c.pos {
		if set != 0 && (c.takeListJoint() || c.take("/", "+")) {
			c.take("every", "on")
		}
		more, many := c.takeWeekdayRange()
		if more == 0 {
			c.pos = end
			return set, plural
		}
		set, plural = set|more, plural || many
	}
}

func (c *cursor) takeWeekdayRange() (set weekdaySet, plural bool) {
	if set, plural = c.takeWeekdayGroup(); set != 0 {
		return set, plural
	}
	from, plural, ok := c.takeWeekday()
	if !ok {
		return 0, false
	}
	end := c.pos
	if c.take("-", "to", "through", "thru", "till", "until") {
		if to, _, ok := c.takeWeekday(); ok {
			for d := from; d != to; d = (d + 1) % 7 {
				set |= only(d)
			}
			return set | only(to), true
		}
	}
	c.pos = end
	return only(from), plural
}

func (c *cursor) takeWeekdayGroup() (set weekdaySet, plural bool) {
	switch {
	case c.take("weekday", "weekdays", "workday", "workdays"):
		return workweek, true
	case c.peek(0).is("week", "work", "working", "business") && c.peek(1).is("day", "days"):
		c.pos += 2
		return workweek, true
	case c.take("weekend", "weekends"):
		return weekend, c.peek(-1).text == "weekends"
	}
	return 0, false
}

func (c *cursor) takeWeekday() (d time.Weekday, plural, ok bool) {
	text := c.peek(0).text
	if strings.HasSuffix(text, "days") {
		text, plural = strings.TrimSuffix(text, "s"), true
	}
	if d, ok = weekdayNamed(text); ok {
		c.takeName()
	}
	return d, plural && ok, ok
}

// readDate reads a date in figures or words, days of the month, or a place such as "the last friday of the month".
func (r *reader) readDate() said {
	afterEvery := r.peek(-1).is("every", "each")
	on := r.take("on")
	if next := r.peek(1); next.is("the", "end") || next.kind == numeral && len(next.text) >= len("2027-10-01") {
		r.take("at")
	}
	if r.peek(0).kind == numeral {
		if read := r.readNumericDate(on); read != 0 || r.err != nil {
			return read
		}
	}
	r.placesOf = wholeWeek
	if month, ok := r.takeMonth(); ok { // "March 14th"
		r.take("the")
		if r.places, _ = r.takePlaces(); len(r.places) == 0 {
			return 0
		}
		r.month = month
		r.readYear()
		return r.checkDate()
	}

	r.take("the")
	numbered := r.take("day")
	var ordinal bool
	if r.peek(0).is("end") && r.peek(1).is("of") {
		r.pos++
		r.places, ordinal = []int{last}, true
	} else if r.places, ordinal = r.takePlaces(); len(r.places) == 0 {
		return 0
	}
	inWords := r.peek(-2).kind != numeral && r.peek(-1).kind == word
	counted := ordinal && r.readCountedDays()
	switch {
	case r.readMonthOfDate():
	case ordinal && (r.has(saidWhichMonth) || r.namesWhichMonth()):
	case counted && r.placesOf != wholeWeek && r.every.months == 0:
		if !afterEvery {
			return 0 // "last friday" is no date to come, and "first monday" lacks its month.
		}
		if r.places[0] != 1 && r.places[0] != last && len(r.places) == 1 {
			return r.fail(`"every %[1]s %[2]s" has two readings; say "every %[3]d weeks on %[2]s at 09:00" or "%[1]s %[2]s of the month at 09:00"`,
				ordinalInWords(r.places[0]), r.placesOf.describe(), r.places[0])
		}
	case !ordinal && !numbered && (!on || r.every.months == 0), inWords && !on && !afterEvery && (!counted || r.every.months == 0):
		return 0
	default:
		r.doubtful = !on && r.has(saidClock) // "at 9 the 1st floor"
	}
	return r.checkDate()
}

// namesWhichMonth reports whether "of next month" or the like comes next.
func (r *reader) namesWhichMonth() bool {
	rest := r.cursor
	_, ok := rest.takeWhich("month")
	return ok
}

// takePlaces consumes a list such as "1st and 15th", "first and last" or "14", and says if it ends in an ordinal.
func (c *cursor) takePlaces() (places []int, ordinal bool) {
	for end := c.pos; ; end = c.pos {
		if len(places) > 0 {
			if !c.takeListJoint() {
				break
			}
			c.take("the")
		}
		n, isOrdinal := c.takeOrdinal()
		if !isOrdinal && c.take("last") {
			places, ordinal = append(places, last), true
			continue
		}
		if !isOrdinal {
			var ok bool
			n, ok = wholeNumber(c.peek(0).text)
			// Not the year of "March 14, 2027", nor the hour of "March 14, 9 pm" or "the 14th, 9".
			if !ok || len(c.peek(0).text) > 2 || c.peek(1).is("am", "pm", "o'clock") || ordinal {
				c.pos = end
				break
			}
			c.pos++
		}
		places, ordinal = append(places, min(n, last-1)), isOrdinal
	}
	slices.Sort(places)
	return slices.Compact(places), ordinal
}

// readCountedDays reads what an ordinal counts: "day", "weekday" or "tuesday".
func (r *reader) readCountedDays() bool {
	start := r.pos
	if r.take("day", "days") {
		return true
	}
	if set, _ := r.takeWeekdayGroup(); set == workweek {
		r.placesOf = set
		return true
	}
	r.pos = start
	d, _, ok := r.takeWeekday()
	if ok {
		r.placesOf = only(d)
	}
	return ok
}

// readMonthOfDate reads "of the month", "of every month", "of March 2027" or "March".
func (r *reader) readMonthOfDate() bool {
	start := r.pos
	of := r.take("of", "in")
	if !of && r.peek(0).glued {
		r.take(".", "-") // "14. March", "14-Mar"
	}
	if month, ok := r.takeMonth(); ok {
		r.month = month
		r.readYear()
		return true
	}
	if of && r.peek(0).is("every", "each") && r.peek(1).text != "month" && !r.has(saidEvery) {
		ahead := r.cursor
		ahead.pos++
		if every, ok := ahead.takeRhythm(); ok && every.months > 0 {
			return true // "of every 3 months" is left to readEvery.
		}
	}
	if r.take("the", "every", "each", "a"); of && r.take("month") {
		r.repeats = true
		return true
	}
	r.pos = start
	return false
}

func (r *reader) readYear() {
	start := r.pos
	r.take(",", "-")
	if year, ok := wholeNumber(r.peek(0).text); ok && year >= firstYear && year <= finalYear {
		r.year = year
		r.pos++
		return
	}
	r.pos = start
}

// checkDate refuses a day that no month, or not the named one, can have.
func (r *reader) checkDate() said {
	const leapYear = 2000
	most, within := 31, "a month"
	if r.month != 0 {
		most, within = daysIn(leapYear, r.month), r.month.String()
	}
	if r.placesOf != wholeWeek {
		most = min(23, 5*r.placesOf.size())
	}
	for _, place := range r.places {
		if place != last && (place < 1 || place > most) {
			return r.fail(`%s has no %s %s, so that never comes; try "14 march at noon" or "last day of the month at 17:00"`,
				within, ordinal(place), r.placesOf.describe())
		}
	}
	return saidDate
}
