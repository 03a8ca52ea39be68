package schedule

import (
	"fmt"
	"time"
)

// Hours is a range of whole hours of the day, which may run over midnight. The zero value is all day.
type Hours struct {
	first, count int
}

// ParseHours reads a range such as "5-21", "22-5", "9am-5pm" or "09:00-17:00". The end hour is included.
// Empty text means all day.
func ParseHours(text string) (Hours, error) {
	const example = `try "9-17", or "22-5" for overnight`
	if checkLength(text) != nil {
		return Hours{}, fmt.Errorf("hours can have at most %d characters; %s", maxChars, example)
	}
	r := &reader{cursor: newCursor(spaceHyphens(text))}
	r.trim()
	if r.takeAll("all", "day"); r.done() {
		return Hours{}, nil
	}
	r.take("from", "between")
	from, fromOK := r.takeBound()
	joined := r.take("-", "to", "and", "until", "till", "through")
	to, toOK := r.takeBound()
	if !fromOK || !joined || !toOK || !r.done() || r.err != nil {
		return Hours{}, fmt.Errorf("%q is not a range of hours from 0 to 23; %s", text, example)
	}
	if from.minute != 0 || to.minute != 0 && to.minute != 59 || from.rest != 0 || to.rest < 0 || to.rest >= time.Minute {
		return Hours{}, fmt.Errorf("%q is not in whole hours; %s", text, example)
	}
	if from.couldBePM() && to.marked && from.hour+12 <= to.hour {
		from.hour += 12 // "1-5pm"
	}
	if to.couldBePM() && from.marked && from.hour <= 12 && to.hour < from.hour {
		to.hour += 12 // "9am-5"
	}
	if to.midnight {
		to.hour = 23
	}
	if count := (to.hour-from.hour+24)%24 + 1; count < 24 {
		return Hours{first: from.hour, count: count}, nil
	}
	return Hours{}, nil
}

// spaceHyphens keeps "9-17" from being read as one figure.
func spaceHyphens(text string) string {
	var spaced []rune
	for _, r := range text {
		if plain(r) == '-' {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, r)
	}
	return string(spaced)
}

func (r *reader) takeBound() (clock, bool) {
	if r.take("24", "24:00") {
		return clock{midnight: true, padded: true}, true
	}
	c, ok := r.takeClock(true)
	return c, ok && c.part == ""
}

func (h Hours) include(hour int) bool {
	return h.count == 0 || (hour-h.first+24)%24 < h.count
}

func (h Hours) final() int { return (h.first + h.count - 1) % 24 }

// String returns the form that ParseHours reads back: "5-21", or "" for all day.
func (h Hours) String() string {
	if h.count == 0 {
		return ""
	}
	return fmt.Sprintf("%d-%d", h.first, h.final())
}

// Describe says the hours in words: "from 05:00 to 21:59", or "all day".
func (h Hours) Describe() string {
	if h.count == 0 {
		return "all day"
	}
	return fmt.Sprintf("from %02d:00 to %02d:59", h.first, h.final())
}
