package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	badClockText = `%q is not a time of day; try "09:30", "17:30" or "5:30pm"`
	amOrPMText   = `%d could be am or pm here; mark each time, as in "daily at 9am and 5pm"`
	noon         = 12 * time.Hour
	nightEnds    = 6 * time.Hour
)

type dayPart string

const (
	morning   dayPart = "morning"
	afternoon dayPart = "afternoon"
	evening   dayPart = "evening"
	night     dayPart = "night"
)

// holds reports whether people would place an hour of the 24-hour clock in this part of the day.
func (p dayPart) holds(hour int) bool {
	switch p {
	case morning:
		return hour < 12
	case afternoon:
		return hour >= 12 && hour < 20
	case evening:
		return hour >= 15
	}
	return hour >= 17 || hour < int(nightEnds/time.Hour)
}

// clock is a time of day as it was written.
type clock struct {
	hour, minute int
	rest         time.Duration // seconds, or the shift of "quarter to"
	part         dayPart       // its own "in the evening"

	marked   bool // am, pm or the like has settled the hour
	padded   bool // "09:00"
	bare     bool // an hour alone: "9"
	midnight bool // the word itself
}

func (c clock) valid() bool { return c.hour < 24 && c.minute < 60 && c.rest < time.Minute }

// couldBePM reports whether nothing in the clock time itself says which half of the day is meant.
func (c clock) couldBePM() bool {
	return !c.marked && !c.padded && c.part == "" && c.hour >= 1 && c.hour <= 12
}

// timesOfDay settles the phrase's clock times, and returns them ascending.
func (p *phrase) timesOfDay() ([]time.Duration, error) {
	times := make([]time.Duration, len(p.clocks))
	for i, c := range p.clocks {
		hour := c.hour
		if part := cmp.Or(c.part, p.part); part != "" {
			if part == night && hour == 5 && !c.marked && !c.padded {
				return nil, fmt.Errorf(amOrPMText, hour)
			}
			if !c.marked && hour >= 1 && hour <= 12 && !part.holds(hour) {
				hour = (hour + 12) % 24
			}
			if !part.holds(hour) && (!c.midnight || part != evening) {
				return nil, fmt.Errorf(`%02d:%02d is not in the %s; try "7 in the morning" or "19:00"`, c.hour, c.minute, part)
			}
		}
		times[i] = (time.Duration(hour)*time.Hour + time.Duration(c.minute)*time.Minute + c.rest + day) % day
	}
	mixed := slices.ContainsFunc(p.clocks, func(c clock) bool { return c.marked || c.part != "" })
	for i, c := range p.clocks {
		if !c.couldBePM() || p.part != "" {
			continue
		}
		p.unsure = true
		// Beside a time with am or pm, only the order can tell: "9 and 5pm" is clear, "2 and 5pm" is not.
		if mixed && c.hour != 12 && (i == len(times)-1 || times[i]+noon < times[i+1] || !slices.IsSorted(times)) {
			return nil, fmt.Errorf(amOrPMText, c.hour)
		}
	}
	slices.Sort(times)
	return slices.Compact(times), nil
}

// clockCaveat warns of a time such as "at 5", which is read as one in the small hours.
func (p *phrase) clockCaveat() string {
	for _, c := range p.clocks {
		if c.couldBePM() && p.part == "" && c.hour <= int(nightEnds/time.Hour) {
			return fmt.Sprintf(`%d is read on the 24-hour clock, in the early morning; for the afternoon, add "pm".`, c.hour)
		}
	}
	return ""
}
