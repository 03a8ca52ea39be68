package schedule

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// listOf gives "a, b and c".
func listOf[T any](items []T, name func(T) string) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return english.WordSeries(names, "and")
}

func ordinal(place int) string {
	if place == last {
		return "last"
	}
	return humanize.Ordinal(place)
}

func ordinalInWords(place int) string {
	if place <= 5 {
		return ordinalWords[place-1]
	}
	return ordinal(place)
}

func describeClock(clock time.Duration) string {
	return fmt.Sprintf("%02d:%02d", clock/time.Hour, clock%time.Hour/time.Minute)
}

func describeTimes(times []time.Duration) string { return listOf(times, describeClock) }

// describe gives what follows "every": "day", "weekday" or the days' names.
func (w weekdaySet) describe() string {
	switch w {
	case wholeWeek:
		return "day"
	case workweek:
		return "weekday"
	}
	return w.names()
}

func (w weekdaySet) names() string {
	var list []time.Weekday
	for d := time.Monday; d < time.Monday+7; d++ {
		if w.has(d % 7) {
			list = append(list, d%7)
		}
	}
	return listOf(list, time.Weekday.String)
}

// describeCount gives what follows "every": "hour" or "2 hours".
func describeCount(n int, u unit) string {
	if n == 1 {
		return u.name()
	}
	return amount{n, u}.describe()
}

// amount is a whole number of one unit.
type amount struct {
	n    int
	unit unit
}

func (a amount) describe() string {
	return strconv.Itoa(a.n) + " " + english.PluralWord(a.n, a.unit.name(), "")
}

// splitDuration breaks d into units, the largest first. Anything under two days stays in hours.
func splitDuration(d time.Duration) []amount {
	if d%week == 0 {
		return []amount{{int(d / week), weeks}}
	}
	largest := days
	if d < 2*day {
		largest = hours
	}
	var amounts []amount
	for u := largest; u >= seconds; u-- {
		if n := d / u.length(); n > 0 {
			amounts = append(amounts, amount{int(n), u})
			d %= u.length()
		}
	}
	return amounts
}

// spellDuration gives "1h30m".
func spellDuration(d time.Duration) string {
	var text strings.Builder
	for _, a := range splitDuration(d) {
		text.WriteString(strconv.Itoa(a.n) + a.unit.name()[:1])
	}
	return text.String()
}

// describeDuration gives what follows "every": "hour", "90 minutes" or "2 hours and 30 minutes".
func describeDuration(d time.Duration) string {
	amounts := splitDuration(d)
	switch {
	case len(amounts) == 1:
		return describeCount(amounts[0].n, amounts[0].unit)
	case d < 2*time.Minute:
		return describeCount(int(d/time.Second), seconds)
	case d < 2*time.Hour && d%time.Minute == 0:
		return describeCount(int(d/time.Minute), minutes)
	}
	return listOf(amounts, amount.describe)
}
