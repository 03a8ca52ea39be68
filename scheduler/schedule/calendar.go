package schedule

import (
	"fmt"
	"math/bits"
	"slices"
	"time"
)

// weekdaySet has one bit for each time.Weekday.
type weekdaySet uint8

const (
	weekend   weekdaySet = 1<<time.Saturday | 1<<time.Sunday
	wholeWeek weekdaySet = 1<<7 - 1
	workweek             = wholeWeek &^ weekend
)

func only(d time.Weekday) weekdaySet         { return 1 << d }
func (w weekdaySet) has(d time.Weekday) bool { return w&only(d) != 0 }
func (w weekdaySet) size() int               { return bits.OnesCount8(uint8(w)) }

// last stands for the final place in a month. It sorts after every numbered one.
const last = 99

// calendar is a rule for days as people say it.
type calendar struct {
	unit   unit // days, weeks, months or years
	step   int  // the rule holds in one of so many units,
	origin int  // counted from this one

	weekdays weekdaySet
	// places count, within a month, the days that are in weekdays: with the whole week they are
	// days of the month, and with Tuesday alone 1 is the first Tuesday. Empty means all.
	places []int
	month  time.Month // 0 means any
}

func (c calendar) includes(date time.Time) bool {
	if !c.weekdays.has(date.Weekday()) || c.month != 0 && date.Month() != c.month {
		return false
	}
	if c.step > 1 && (c.period(date)-c.origin)%c.step != 0 {
		return false
	}
	return len(c.places) == 0 || c.holdsPlace(date)
}

func (c calendar) holdsPlace(date time.Time) bool {
	year, month, today := date.Date()
	if slices.Contains(c.places, c.countDays(date.Weekday(), today, -1)) {
		return true
	}
	return slices.Contains(c.places, last) && c.countDays(date.Weekday(), daysIn(year, month)-today+1, +1) == 1
}

// countDays counts the rule's weekdays among n days, going from start in the given direction.
func (c calendar) countDays(start time.Weekday, n, direction int) int {
	count := n / 7 * c.weekdays.size()
	for i := range n % 7 {
		if c.weekdays.has((start + time.Weekday(7+i*direction)) % 7) {
			count++
		}
	}
	return count
}

// period numbers the day, week, month or year in which date lies. Weeks start on Monday.
func (c calendar) period(date time.Time) int {
	switch c.unit {
	case weeks:
		return int(mondayOf(date).Add(3*day).Unix() / int64(week/time.Second)) // 1 January 1970 was a Thursday.
	case months:
		return date.Year()*12 + int(date.Month())
	case years:
		return date.Year()
	}
	return int(date.Unix() / int64(day/time.Second))
}

// startedAt sets the rhythm. Days count from the anchor's day. Weeks, months and years count from the
// first time that fits, so "every 2 weeks on Tuesday" begins on the coming Tuesday.
func (c calendar) startedAt(anchor time.Time, zone *time.Location, lastClock time.Duration) calendar {
	if c.step == 1 {
		return c
	}
	wall := wallOf(anchor, zone)
	unstepped := c
	unstepped.step = 1
	for date := range datesFrom(unstepped, wall.Truncate(day)) {
		if c.unit == days || !date.Add(lastClock).Before(wall) {
			c.origin = c.period(date)
			break
		}
	}
	return c
}

func (c calendar) spell(times []time.Duration) string { return c.describe(times) }

func (c calendar) describe(times []time.Duration) string {
	return c.describeDays() + " at " + describeTimes(times)
}

func (c calendar) describeDays() string {
	every := "every " + describeCount(c.step, c.unit)
	switch {
	case c.unit == days:
		return every
	case c.unit == weeks && c.step == 1:
		return "every " + c.weekdays.describe()
	case c.unit == weeks && c.weekdays == workweek:
		return every + " on weekdays"
	case c.unit == weeks:
		return every + " on " + c.weekdays.names()
	case c.unit == months:
		return every + " on the " + c.describePlaces()
	case c.weekdays == wholeWeek && len(c.places) == 1 && c.places[0] != last:
		return fmt.Sprintf("%s on %d %s", every, c.places[0], c.month)
	}
	return fmt.Sprintf("%s on the %s of %s", every, c.describePlaces(), c.month)
}

// describePlaces gives "1st and 15th", "last day" or "first Tuesday".
func (c calendar) describePlaces() string {
	if c.weekdays != wholeWeek {
		return listOf(c.places, ordinalInWords) + " " + c.weekdays.describe()
	}
	if slices.Contains(c.places, last) {
		return listOf(c.places, ordinal) + " day"
	}
	return listOf(c.places, ordinal)
}

// caveat warns of the first place that some months or years lack.
func (c calendar) caveat() string {
	const leapYear, commonYear = 2000, 2001
	for _, place := range c.places {
		switch {
		case place == last:
		case c.weekdays.size() == 1 && place == 5:
			return fmt.Sprintf("Months without a fifth %s are skipped.", c.weekdays.describe())
		case c.weekdays != wholeWeek:
		case c.month == 0 && place > daysIn(commonYear, time.February):
			return fmt.Sprintf(`Months without a %s are skipped; "last day of the month" runs in every month.`, ordinal(place))
		case c.month == time.February && place == daysIn(leapYear, time.February):
			return "Years without a 29 February are skipped."
		}
	}
	return ""
}
