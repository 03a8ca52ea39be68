package schedule

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// mostListed is the longest list that still reads better than the expression.
const mostListed = 8

func (c *cron) describe([]time.Duration) string {
	onDays, ok := c.describeDays()
	if ok && len(c.times) <= mostListed {
		return onDays + " at " + describeTimes(c.times)
	}
	often, readable := c.describeFrequency()
	switch {
	case !ok || !readable:
		return "on the cron schedule " + c.text
	case onDays == "every day":
		return often
	}
	return often + ", " + onDays
}

// describeFrequency says times of day that are too many to list: "every 15 minutes from 09:00 to 17:45".
func (c *cron) describeFrequency() (string, bool) {
	first, final := c.times[0], c.times[len(c.times)-1]
	if step, even := evenStep(c.times); even {
		often := "every " + describeDuration(step)
		switch {
		case final-first+step != day:
		case first == 0:
			return often, true
		case step == time.Hour:
			return fmt.Sprintf("%s at minute %d", often, c.minutes[0]), true
		}
		return fmt.Sprintf("%s from %s to %s", often, describeClock(first), describeClock(final)), true
	}
	often := "every hour at minutes " + listOf(c.minutes, strconv.Itoa)
	step, even := evenStep(c.hours)
	if len(c.hours) < 24 {
		often += fmt.Sprintf(" from %s to %s", describeClock(first), describeClock(final))
	}
	return often, even && step == 1 && len(c.minutes) <= mostListed
}

// evenStep returns the distance between neighbours, if it is always the same.
func evenStep[T int | time.Duration](values []T) (step T, even bool) {
	for i := 1; i < len(values); i++ {
		if i > 1 && values[i]-values[i-1] != step {
			return 0, false
		}
		step = values[i] - values[i-1]
	}
	return step, step > 0
}

func (c *cron) describeDays() (string, bool) {
	rule, ok := c.asCalendar()
	inMonths := c.months()
	switch {
	case !ok:
		return "", false
	case len(inMonths) == 12 || rule.month != 0:
		return rule.describeDays(), true
	}
	names := listOf(inMonths, func(n int) string { return time.Month(n).String() })
	if rule.unit == months {
		return "on the " + rule.describePlaces() + " of " + names, true
	}
	return rule.describeDays() + " in " + names, true
}

func (c *cron) months() []int {
	return c.values(monthField, 1, 12, func(n int) time.Time { return makeDate(2000, time.Month(n), 1) })
}

// asCalendar returns the day and weekday fields as people would say them, if they can be said simply.
func (c *cron) asCalendar() (rule calendar, ok bool) {
	dayText, weekdayText := c.fields[dayField], c.fields[weekdayField]
	rule = calendar{unit: months, step: 1, weekdays: wholeWeek}
	switch {
	case dayText != "*" && weekdayText != "*" || strings.Contains(dayText, "W"):
		return rule, false
	case dayText == "L":
		rule.places = []int{last}
	case dayText != "*":
		rule.places = c.values(dayField, 1, 31, func(n int) time.Time { return makeDate(2000, time.January, n) })
		ok = !strings.Contains(dayText, "L") && len(rule.places) <= mostListed
		return c.inItsMonth(rule), ok
	case !strings.ContainsAny(weekdayText, "L#"):
		rule.unit, rule.weekdays = weeks, 0
		for _, d := range c.values(weekdayField, 0, 6, func(n int) time.Time { return makeDate(2000, time.October, 1+n) }) {
			rule.weekdays |= only(time.Weekday(d)) // That month began on a Sunday.
		}
		return rule, true
	case strings.Contains(weekdayText, ","):
		return rule, false
	default: // "5L" or "1#2"
		rule.weekdays, rule.places = only(time.Weekday(weekdayText[0]-'0')), []int{last}
		if _, place, numbered := strings.Cut(weekdayText, "#"); numbered {
			rule.places[0], _ = wholeNumber(place)
		}
	}
	return c.inItsMonth(rule), true
}

// inItsMonth makes a monthly rule yearly if the expression has a single month.
func (c *cron) inItsMonth(rule calendar) calendar {
	if inMonths := c.months(); len(inMonths) == 1 {
		rule.unit, rule.month = years, time.Month(inMonths[0])
	}
	return rule
}

func (c *cron) caveat() string {
	if c.eitherDay() {
		return "It runs on days that match the day of the month or the weekday, not only on those that match both."
	}
	for f, size := range [...]int{minuteField: 60, hourField: 24} {
		if step, ok := wholeNumber(strings.TrimPrefix(c.fields[f], "*/")); ok && c.fields[f][0] == '*' && size%step != 0 {
			u := [...]unit{minuteField: minutes, hourField: hours}[f]
			return fmt.Sprintf(`A cron step starts again each %s, so the gaps are uneven; "every %s" keeps them even.`,
				(u + 1).name(), describeCount(step, u))
		}
	}
	if strings.ContainsAny(c.fields[dayField], "*-") && !strings.Contains(c.fields[weekdayField], "#") {
		return ""
	}
	if rule, ok := c.asCalendar(); ok {
		return rule.caveat()
	}
	return ""
}
