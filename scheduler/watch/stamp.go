package watch

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	maxClockLine = 300
	clockSkew    = 3 * time.Second // between a page's clock and its Date header
	zoneStep     = 15 * time.Minute
)

// stampEnd returns the last word of the date and time that follow word i, or i if none do.
func (p *phrase) stampEnd(i int) int { return p.stampEdge(i, +1, false) }

// stampEdge walks from word i over the parts of a date and at most one time of day.
func (p *phrase) stampEdge(i, step int, hasTime bool) int {
	edge := i
	for range maxPhrase {
		i += step
		word := p.at(i)
		_, _, isTime := timeOfDay(word)
		switch {
		case isTime && hasTime:
			return edge
		case isTime || p.isDatePart(i):
			edge, hasTime = i, hasTime || isTime
		case word != "" && word != "at" && word != "on" && word != "is":
			return edge
		}
	}
	return edge
}

func (p *phrase) isDatePart(i int) bool {
	word := p.at(i)
	switch word {
	case "am", "pm", "a.m", "p.m", "uhr", "today":
		return true
	}
	if isYear(word) {
		return isMonth(p.at(i-1)) || isMonth(p.at(i-2)) || isZone(p.at(i-1))
	}
	if day := strings.TrimRight(word, "stndrh"); len(day) <= 2 && isNumber(day) {
		return isMonth(p.at(i-1)) || isMonth(p.at(i+1))
	}
	return isDate(word) || isMonth(word) || isZone(word) || isNameIn(word, "monday tuesday wednesday thursday friday saturday sunday")
}

func (p *phrase) holdsTime(first, last int) bool {
	return slices.ContainsFunc(p.bare[first:last+1], func(word string) bool {
		_, _, ok := timeOfDay(word)
		return ok
	})
}

// findClock reports whether a line shows the time now, in any zone or as a Unix time.
func (p *phrase) findClock(text string, now time.Time) (clockLine, bool) {
	if len(text) > maxClockLine || !strings.Contains(text, ":") {
		return clockLine{}, false
	}
	p.set(text)
	for i, word := range p.bare {
		first, last, zone := i, i, time.Duration(0)
		if !isUnixTime(word, now) {
			var ok bool
			if zone, ok = zoneShown(word, p.at(i+1), now); !ok {
				continue
			}
			first, last = p.stampEdge(i, -1, true), p.stampEdge(i, +1, true)
			if !isToday(p.bare[first:last+1], now.UTC().Add(zone)) {
				continue
			}
		}
		p.drop(first, last)
		p.dropVolatile()
		return clockLine{Text: text, Around: mark(p.key()), Zone: int(zone.Minutes())}, true
	}
	return clockLine{}, false
}

// isUnixTime takes seconds, or any finer unit.
func isUnixTime(word string, now time.Time) bool {
	if len(word) < 10 || !isDigit(word[0]) {
		return false
	}
	seconds, err := strconv.ParseInt(word[:10], 10, 64)
	return err == nil && now.Sub(time.Unix(seconds, 0)).Abs() <= clockSkew
}

// zoneShown returns the zone in which a word is the time now, if there is one.
func zoneShown(word, next string, now time.Time) (time.Duration, bool) {
	shown, precision, ok := timeOfDay(word)
	if !ok {
		return 0, false
	}
	if half := strings.ReplaceAll(word+" "+next, ".", ""); strings.Contains(half, "pm") {
		shown = shown%(12*time.Hour) + 12*time.Hour
	} else if strings.Contains(half, "am") {
		shown %= 12 * time.Hour
	}
	const day, west = 24 * time.Hour, 10*time.Hour + 30*time.Minute
	ahead := (shown+precision/2-now.Sub(now.Truncate(day))+west+day)%day - west
	zone := ahead.Round(zoneStep)
	return zone, (ahead - zone).Abs() <= precision/2+clockSkew
}

// isToday reports whether the words around a time name today, or no date at all.
func isToday(stamp []string, today time.Time) bool {
	var numbers []string
	for _, word := range stamp {
		if _, _, isTime := timeOfDay(word); isTime {
			word = word[:max(strings.IndexByte(word[:strings.IndexByte(word, ':')], 't'), 0)]
		}
		numbers = append(numbers, strings.FieldsFunc(word, func(r rune) bool { return !unicode.IsDigit(r) })...)
	}
	return len(numbers) == 0 || slices.Contains(numbers, today.Format("2")) || slices.Contains(numbers, today.Format("02"))
}

// timeOfDay reads "9:30", "09:30:15pm" or "2026-10-01t09:30:15z".
func timeOfDay(word string) (sinceMidnight, precision time.Duration, ok bool) {
	hours, rest, found := strings.Cut(word, ":")
	if !found {
		return 0, 0, false
	}
	if date, after, found := strings.Cut(hours, "t"); found && isDate(date) {
		hours = after
	}
	if len(hours) > 2 || !isNumber(hours) || len(rest) < 2 || !isNumber(rest[:2]) {
		return 0, 0, false
	}
	text, precision := hours+"h"+rest[:2]+"m", time.Minute
	if len(rest) >= 5 && rest[2] == ':' {
		text, precision = text+rest[3:5]+"s", time.Second
	}
	sinceMidnight, err := time.ParseDuration(text)
	return sinceMidnight, precision, err == nil && sinceMidnight < 24*time.Hour
}

// isDate takes "2026-10-01", "1.10.2026" and "10/1/26".
func isDate(word string) bool {
	return len(word) >= 6 && len(word) <= 10 && strings.Trim(word, "0123456789-./") == "" &&
		(strings.Count(word, "-") == 2 || strings.Count(word, ".") == 2 || strings.Count(word, "/") == 2)
}

func isYear(word string) bool { return len(word) == 4 && isNumber(word) && word[:2] == "20" }

func isMonth(word string) bool {
	return isNameIn(word, "january february march april may june july august september october november december")
}

func isZone(word string) bool {
	return isNameIn(word, "utc gmt bst cet cest eet eest est edt cst cdt mst mdt pst pdt ist jst aest aedt")
}

// isNameIn reports whether a word is one of some names, or at least three letters of its start.
func isNameIn(word, names string) bool {
	return len(word) >= 3 && (strings.HasPrefix(names, word) || strings.Contains(names, " "+word))
}
