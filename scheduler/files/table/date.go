package table

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A date is kept as "2027-03-01" or "2027-03-01 14:30:00", which sort as text. A time zone is left out:
// a row belongs to the day that the file gives it.
var (
	dateShape  = regexp.MustCompile(`^(?:[a-z]{3,9},? )??(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?([-/. ]) ?(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?(?:[-/.,] ?| )(\d{1,4})\.?((?:t|,? ).*)?$`)
	clockShape = regexp.MustCompile(`^(?:t|,? )(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?[\s\x{202f}]?(am|pm)? ?(?:z|[a-z]{3,4})? ?(?:[-+]\d\d(?::?\d\d)?)?$`)
)

func isDate(cell string) bool { return readDate(cell).valid() }

// readDate reads a date with its day first, and with its month first.
func readDate(cell string) readings {
	if len(cell) < len("1/2/27") || len(cell) > 50 || allDigits(strings.TrimFunc(cell, func(r rune) bool { return !isDigit(r) })) { // a date has two numbers
		return readings{}
	}
	parts := dateShape.FindStringSubmatch(strings.ToLower(cell))
	if parts == nil {
		return readings{}
	}
	first, mark, second, third := parts[1], parts[2], parts[3], parts[4]
	clock, ok := readClock(parts[5])
	either := func(date string) readings { return readings{as: [2]string{date, date}} }
	switch {
	case !ok:
		return readings{}
	case !allDigits(first):
		return either(spellDate(third, first, second, clock))
	case len(first) == 4:
		return either(spellDate(first, second, third, clock))
	case !allDigits(second):
		return either(spellDate(third, second, first, clock))
	case mark == " ":
		return readings{}
	}
	return readings{as: [2]string{spellDate(third, second, first, clock), spellDate(third, first, second, clock)}, usual: mark == "."}
}

func readClock(text string) (clock string, ok bool) {
	if text == "" {
		return "", true
	}
	parts := clockShape.FindStringSubmatch(text)
	if parts == nil {
		return "", false
	}
	hour, minute, second := whole(parts[1]), whole(parts[2]), whole(parts[3])
	if parts[4] != "" {
		if hour %= 12; parts[4] == "pm" {
			hour += 12
		}
	}
	return fmt.Sprintf(" %02d:%02d:%02d", hour, minute, second), hour < 24 && minute < 60
}

// spellDate returns nothing for a day that does not exist.
func spellDate(year, month, day, clock string) string {
	y, m, d := whole(year), time.Month(whole(month)), whole(day)
	for named := time.January; m == 0 && named <= time.December; named++ {
		if strings.HasPrefix(strings.ToLower(named.String()), month) {
			m = named
		}
	}
	if len(year) == 2 { // as time.Parse has it
		y = 1969 + (y+31)%100
	}
	date := time.Date(y, m, d, 0, 0, 0, 0, time.UTC)
	if y < 1000 || date.Month() != m || date.Day() != d {
		return ""
	}
	return date.Format(time.DateOnly) + clock
}

func whole(digits string) int {
	n, _ := strconv.Atoi(digits) // zero for a name, or for nothing
	return n
}

// period returns the day, week, month, quarter or year of a date. A week goes by its Monday.
func period(name, date string) string {
	day, _ := time.Parse(time.DateOnly, date[:len(time.DateOnly)])
	switch name {
	case "week":
		day = day.AddDate(0, 0, -(int(day.Weekday())+6)%7)
	case "month":
		return day.Format("2006-01")
	case "quarter":
		return fmt.Sprintf("%d-Q%d", day.Year(), (day.Month()+2)/3)
	case "year":
		return day.Format("2006")
	}
	return day.Format(time.DateOnly)
}
