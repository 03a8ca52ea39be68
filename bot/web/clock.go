package web

import (
	"fmt"
	"html/template"
	"time"

	"errand/scheduler"
	"errand/scheduler/schedule"
)

// clock writes times for one person, in their zone.
type clock struct {
	Now  time.Time
	Zone *time.Location
}

func (r *Request) clock() clock {
	zone, err := schedule.ParseZone(r.Jobs.ZoneOf(r.Caller.Person))
	if err != nil {
		zone = time.UTC
	}
	return clock{r.Tx.Now.In(zone), zone}
}

// At writes a time with its day: "Today, 09:00" or "Fri 1 Oct, 09:00".
func (c clock) At(at time.Time) template.HTML { return c.tag(at, c.Day(at)+", "+c.Hour(at)) }

// Exactly writes a time to the second.
func (c clock) Exactly(at time.Time) template.HTML {
	return c.tag(at, c.Day(at)+at.In(c.Zone).Format(", 15:04:05"))
}

// Hour writes the time of day.
func (c clock) Hour(at time.Time) string { return at.In(c.Zone).Format("15:04") }

// Day names the day of a time, with its year if that is another.
func (c clock) Day(at time.Time) string {
	at = at.In(c.Zone)
	for offset, name := range []string{"Yesterday", "Today", "Tomorrow"} {
		if sameDay(at, c.Now.AddDate(0, 0, offset-1)) {
			return name
		}
	}
	if at.Year() != c.Now.Year() {
		return at.Format("Mon 2 Jan 2006")
	}
	return at.Format("Mon 2 Jan")
}

func sameDay(a, b time.Time) bool { return a.Year() == b.Year() && a.YearDay() == b.YearDay() }

// Ago writes how far off a time is: "5 min ago" or "in 3 days".
func (c clock) Ago(at time.Time) template.HTML {
	gap, future := at.Sub(c.Now).Abs(), at.After(c.Now)
	var words string
	switch {
	case gap < time.Minute && future:
		return c.tag(at, "within a minute")
	case gap < time.Minute:
		return c.tag(at, "just now")
	case gap < time.Hour:
		words = fmt.Sprintf("%d min", gap.Round(time.Minute)/time.Minute)
	case gap < 36*time.Hour:
		words = scheduler.Plural(int(gap.Round(time.Hour)/time.Hour), "hour")
	default:
		words = scheduler.Plural(int(gap.Round(24*time.Hour)/(24*time.Hour)), "day")
	}
	if future {
		return c.tag(at, "in "+words)
	}
	return c.tag(at, words+" ago")
}

// tag takes only words that this file made.
func (c clock) tag(at time.Time, words string) template.HTML {
	at = at.In(c.Zone)
	return template.HTML(`<time datetime="` + at.Format(time.RFC3339) + `" title="` + at.Format("Mon 2 Jan 2006, 15:04:05 MST") + `">` + words + `</time>`)
}
