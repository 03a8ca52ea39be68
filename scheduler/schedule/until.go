package schedule

import (
	"errors"
	"fmt"
	"time"
)

// ParseUntil reads an end or the end of a pause: any one-time form, or a date alone.
// A date alone means the last second of that day if endOfDay, else its start.
func ParseUntil(text string, o Options, endOfDay bool) (time.Time, error) {
	if err := checkLength(text); err != nil {
		return time.Time{}, err
	}
	o.BareIsOnce = true
	c := newCursor(text)
	c.take("until", "till", "til", "through", "for")
	p, err := readWhole(c.typed(c.pos, len(c.tokens)), o)
	if err == nil && p.has(saidDate) && !p.has(saidEvery) {
		p.repeats = false // "the end of the month" is this month's.
	}
	if errors.Is(err, errUnknown) || err == nil && !p.isOnce() {
		return time.Time{}, fmt.Errorf(`%q is not a single date or time; try "31 march" or "friday 17:00"`, text)
	} else if err != nil {
		return time.Time{}, err
	}

	if !p.has(saidClock | saidPart | saidDelay) {
		p.moveToEdgeOfDay(endOfDay)
	}
	s, err := p.schedule(o)
	if err != nil {
		return time.Time{}, err
	}
	if p.wholeDay && endOfDay { // Its last hour may come twice.
		nextDay, _ := instantOf(dateOf(s.at, s.zone).Add(day), s.zone)
		return nextDay.Add(-time.Second), nil
	}
	return s.local(s.at), nil
}

// moveToEdgeOfDay gives the first or last second to a phrase that names only a day, or only a week.
func (p *phrase) moveToEdgeOfDay(end bool) {
	edge, weekday := clock{marked: true}, time.Monday
	if end {
		edge, weekday = clock{marked: true, rest: -time.Second}, time.Sunday
	}
	p.clocks, p.wholeDay = []clock{edge}, true
	if p.has(saidWhichWeek) && p.weekdays == 0 {
		p.weekdays = only(weekday)
	}
}
