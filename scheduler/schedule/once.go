package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

const (
	// justMissed is how long ago a clock time can be and still fire at once.
	justMissed = 5 * time.Minute
	// bedtime is how long after midnight someone may still call the coming morning "tomorrow".
	bedtime = 4 * time.Hour
	// Years outside these bounds are typing errors, or have no RFC 3339 form in some zone.
	firstYear, finalYear = 1970, 9998
)

var (
	errTooSoon       = errors.New(`the shortest delay is 5 seconds; try "in 5s" or "in 20 minutes"`)
	errAfterMidnight = errors.New(`that night has two dates, so the time has two readings; ` +
		`give the exact day and time, as in "friday at 23:59" or "saturday at 00:30"`)
)

func (p *phrase) buildOnce(s Schedule, o Options) (Schedule, error) {
	s.kind = Once
	var err error
	switch {
	case p.delay.exceeds(longestSpan):
		err = errors.New(`the longest delay is 100 years; try "in 2 days"`)
	case len(p.clocks) > 1:
		err = errors.New(`a one-time schedule has one time; to repeat, say "daily at 09:00 and 17:30"`)
	case len(p.clocks) == 1:
		s.onClock = p.offset == nil
		s.at, s.caveat, err = p.onClock(o.Now, cmp.Or(p.offset, o.Zone))
	case !p.has(saidDelay) || p.has(saidPart):
		err = p.missingClock()
	case p.delay.months > 0:
		zone := cmp.Or(o.Zone, time.UTC)
		s.at, _ = instantOf(addMonths(wallOf(o.Now, zone), p.delay.months).Add(p.delay.length), zone)
	case p.delay.length < shortestSpan:
		err = errTooSoon
	default:
		s.at = o.Now.Add(p.delay.length)
	}
	if err != nil {
		return Schedule{}, err
	}
	s.at = s.at.Add(time.Millisecond - 1).Truncate(time.Millisecond) // Rounded up, so never early.
	if !s.at.After(o.Now) && !o.AllowPast {
		return Schedule{}, fmt.Errorf(`%s is in the past: it is now %s (%s); give a later time, such as "tomorrow at 9am" or "in 20m"`,
			s.local(s.at).Format(wallLayout), s.local(o.Now).Format(wallLayout), s.local(o.Now).Location())
	}
	return s, nil
}

// onClock finds the instant of a phrase that has one clock time.
func (p *phrase) onClock(now time.Time, zone *time.Location) (at time.Time, caveat string, err error) {
	times, err := p.timesOfDay()
	if err != nil {
		return time.Time{}, "", err
	}
	clock, today := times[0], dateOf(now, zone)
	isToday := p.has(saidRelative) && p.daysAhead == 0
	namesDay := p.has(saidDelay | saidRelative | saidWeekdays | saidWhichWeek | saidWhichMonth | saidDate)
	if p.clocks[0].midnight || cmp.Or(p.clocks[0].part, p.part) == night && clock < nightEnds {
		if namesDay && !isToday {
			return time.Time{}, "", errAfterMidnight
		}
		namesDay = false // "tonight at 1" is the next one o'clock.
	}
	ahead := func(date time.Time) bool {
		t, _ := instantOf(date.Add(clock), zone)
		return t.After(now)
	}

	date := today
	if namesDay {
		if date, err = p.date(today, ahead); err != nil {
			return time.Time{}, "", err
		}
	} else if !ahead(today) {
		date = today.Add(day)
	}
	if (!namesDay || isToday) && !p.wholeDay {
		for _, recent := range [...]time.Time{today, today.Add(-day)} {
			t, _ := instantOf(recent.Add(clock), zone)
			if late := now.Sub(t); late >= 0 && late <= justMissed && (!namesDay || recent.Equal(today)) {
				return now.Add(time.Second), describeClock(clock) + " has only just passed, so it runs at once.", nil
			}
		}
	}

	at, exists := instantOf(date.Add(clock), zone)
	switch {
	case !exists:
		caveat = fmt.Sprintf("The clocks skip %s that day, so it runs at %s.", describeClock(clock), at.Format("15:04"))
	case p.notToday && mondayOf(date).Equal(mondayOf(today)):
		p.unsure = true
		caveat = fmt.Sprintf(`"Next %[1]s" is taken as the coming one; for the one after, say "%[1]s next week".`, date.Weekday())
	case p.daysAhead == 1 && wallOf(now, zone).Sub(today) < bedtime:
		caveat = fmt.Sprintf(`It is past midnight, so "tomorrow" is %s; for the day that has just begun, say "today".`, date.Weekday())
	default:
		caveat = p.clockCaveat()
	}
	return at, caveat, nil
}

// date finds the day that the phrase names. Where several fit, it takes the first that is still ahead.
func (p *phrase) date(today time.Time, ahead func(date time.Time) bool) (time.Time, error) {
	if p.weekdays.size() > 1 || len(p.places) > 1 {
		return time.Time{}, errors.New(`a one-time schedule has one day; to repeat, say "every mon and fri at 09:00"`)
	}
	date, named := today.AddDate(0, 0, p.daysAhead), calendar{weekdays: p.weekdays}
	switch {
	case p.has(saidDelay):
		return addMonths(today, p.delay.months).Add(p.delay.length), nil
	case p.has(saidWhichWeek):
		if p.weekdays == 0 {
			return time.Time{}, errors.New(`the day of the week is missing; try "monday next week at 09:00"`)
		}
		date, _ = firstDate(named, mondayOf(today).AddDate(0, 0, 7*p.weeksAhead))
	case p.has(saidWhichMonth) && !p.has(saidDate):
		return time.Time{}, errors.New(`the day of the month is missing; try "the 3rd of next month at 09:00"`)
	case p.has(saidDate):
		written, err := p.writtenDate(today, ahead)
		if err != nil {
			return time.Time{}, err
		}
		if p.has(saidRelative) && !written.Equal(date) {
			return time.Time{}, fmt.Errorf(`%s is not %s: today is %s; give only the date, as in "14 march at noon"`,
				written.Format(dateLayout), date.Format(dateLayout), today.Format("Mon "+dateLayout))
		}
		date = written
	case !p.has(saidRelative):
		if p.daysAhead == 0 && (p.notToday || !ahead(today)) {
			date = date.Add(day)
		}
		date, _ = firstDate(named, date)
	}
	if p.weekdays != 0 && !p.weekdays.has(date.Weekday()) {
		return time.Time{}, fmt.Errorf(`%s is a %s, not a %s; give the date or the weekday alone, as in "%s at 09:00"`,
			date.Format(dateLayout), date.Weekday(), p.weekdays.names(), date.Format(dateLayout))
	}
	return date, nil
}

func (p *phrase) writtenDate(today time.Time, ahead func(date time.Time) bool) (time.Time, error) {
	from, year, month := today, p.year, p.month
	if p.has(saidWhichMonth) {
		year, month, _ = makeDate(today.Year(), today.Month(), 1).AddDate(0, p.monthsAhead, 0).Date()
	}
	switch {
	case year != 0:
		from = makeDate(year, time.January, 1)
	case month == 0 && !p.has(saidRelative) && !ahead(today):
		from = today.Add(day) // Today's date in full stays today's, and is refused, rather than wait a year.
	}
	rule := calendar{weekdays: p.placesOf, places: p.places, month: month}
	date, ok := firstDate(rule, from)
	if !ok || year != 0 && date.Year() != year {
		return time.Time{}, fmt.Errorf(`there is no %s of %s %d; try "14 march at noon"`, rule.describePlaces(), month, from.Year())
	}
	return date, nil
}

func firstDate(rule dayRule, from time.Time) (time.Time, bool) {
	for date := range datesFrom(rule, from) {
		return date, true
	}
	return time.Time{}, false
}
