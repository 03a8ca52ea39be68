package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	shortestSpan  = 5 * time.Second
	longestRhythm = 10 * 366 * day
)

// said is a set of the things that a text can say, each at most once.
type said uint

const (
	saidOnce       said = 1 << iota // "once"
	saidEvery                       // "every", "daily"
	saidDelay                       // "in 20m"
	saidRelative                    // "tomorrow"
	saidWeekdays                    // "mon and fri"
	saidWhichWeek                   // "next week"
	saidWhichMonth                  // "next month"
	saidExcept                      // "except sunday"
	saidDate                        // "14 march", "the 1st", "last friday"
	saidClock                       // "at 9"
	saidPart                        // "morning"
	saidHours                       // "between 9 and 17"
	saidMinute                      // "on the hour", "at half past"
	saidZone                        // "Prague time"
	saidCron
	saidTrigger
)

// phrase is what a text says, before it is held against a time and a zone.
type phrase struct {
	said  said
	whole string // the text as typed, for examples

	repeats   bool
	every     span // zero if "every" came with no unit, as in "every monday"
	delay     span
	timesADay int   // "twice a day"
	hours     Hours // saidHours
	minute    int   // saidMinute

	daysAhead   int // saidRelative, or the week of "a week on friday"
	weeksAhead  int // saidWhichWeek
	monthsAhead int // saidWhichMonth
	weekdays    weekdaySet
	except      weekdaySet
	notToday    bool // "next friday"
	habit       bool // "mondays" or "mon-fri", and not "monday"

	places   []int      // as in calendar,
	placesOf weekdaySet // counted among these days
	month    time.Month
	year     int

	clocks   []clock
	part     dayPart
	wholeDay bool           // the clock is not the text's own, but an edge of its day
	offset   *time.Location // from an ISO 8601 time
	zone     *time.Location

	cron  *cron
	topic Topic // empty for a webhook
	jobID string

	// unsure is set where the grammar settles on one reading and a person might have meant another.
	unsure bool
}

func (p *phrase) has(anyOf said) bool { return p.said&anyOf != 0 }

func (p *phrase) isOnce() bool { return !p.repeats && !p.has(saidCron|saidTrigger) }

// isShortSpan reports whether the phrase is an interval or delay that is not in whole days, and so takes no clock time.
func (p *phrase) isShortSpan() bool {
	s := cmp.Or(p.every, p.delay)
	return s.unit != 0 && !s.inDays()
}

func (p *phrase) needsZone() bool {
	return p.has(saidCron) || p.isLimitedInterval() || len(p.clocks) > 0 && p.offset == nil
}

// coherent reports whether the things said so far can be parts of one schedule.
func (p *phrase) coherent() bool {
	const anyDay = saidRelative | saidWeekdays | saidWhichWeek | saidDate | saidExcept
	switch {
	case p.has(saidWhichMonth):
		return !p.repeats && !p.has(saidDelay|saidRelative|saidWhichWeek|saidExcept) && p.month == 0 && p.daysAhead == 0
	case p.has(saidDelay):
		return !p.repeats && !p.has(anyDay) && (p.delay.inDays() || !p.has(saidClock|saidPart))
	case !p.repeats:
		return !p.has(saidExcept) && (!p.has(saidWhichWeek) || !p.has(saidRelative|saidDate) && p.daysAhead == 0)
	case p.has(saidOnce|saidRelative|saidWhichWeek) || p.notToday || p.year != 0 || p.has(saidWeekdays) && p.has(saidDate):
		return false
	case p.every == span{}:
		return !p.has(saidExcept) || !p.has(saidDate)
	case !p.every.inDays():
		return !p.has(anyDay&^saidWeekdays|saidClock|saidPart) && (!p.has(saidWeekdays) || p.habit)
	case p.every.months > 0:
		return p.every.length == 0 && !p.has(saidWeekdays|saidExcept) && (p.month == 0 || p.every.months%12 == 0)
	case p.every.length == day: // "daily, mon-fri", but not "daily on monday"
		return !p.has(saidDate) && p.weekdays.size() != 1
	case p.every.length%week == 0:
		return !p.has(saidDate) && (p.has(saidWeekdays) || !p.has(saidExcept))
	}
	return !p.has(anyDay)
}

// build makes the schedule. The zone in o is set if the phrase needs one.
func (p *phrase) build(o Options) (Schedule, error) {
	// Stores keep milliseconds. Anything finer would make a due time differ from its stored copy.
	s := Schedule{zone: o.Zone, anchor: o.Now.Truncate(time.Millisecond)}
	switch {
	case p.has(saidTrigger):
		s.kind, s.topic, s.jobID = Event, p.topic, p.jobID
		if p.topic == "" {
			s.kind = Webhook
		}
		return s, nil
	case p.has(saidCron):
		return s.withCron(p.cron), nil
	case !p.repeats:
		return p.buildOnce(s, o)
	case p.every.exceeds(longestRhythm):
		return Schedule{}, errors.New(`the longest time between runs is 10 years; try "every year on 14 march at 09:00"`)
	case p.every.unit != 0 && p.every.months == 0 && p.every.length < shortestSpan:
		return Schedule{}, errors.New(`the shortest interval is 5 seconds; try "every 5s" or "every 15m"`)
	case p.isLimitedInterval():
		return p.buildLimitedInterval(s)
	case p.timesADay > 0 && len(p.clocks) != p.timesADay:
		return Schedule{}, fmt.Errorf(`name as many times of day as it has runs, which is %d; try "twice a day at 08:00 and 20:00"`, p.timesADay)
	case p.every.unit != 0 && p.every.months == 0 && p.said&^saidZone == saidEvery:
		s.kind, s.every = Interval, p.every.length
		return s, nil
	}
	return p.buildCalendar(s)
}

func (s Schedule) withCron(c *cron) Schedule {
	s.kind, s.days, s.times, s.due, s.caveat = Cron, c, c.times, c.times, c.caveat()
	return s
}

// missingClock completes the text itself as its example.
func (p *phrase) missingClock() error {
	usual := map[dayPart]string{afternoon: "15:00", evening: "19:00", night: "22:00"}
	return fmt.Errorf("a time of day is missing; add one, as in %q", p.whole+" at "+cmp.Or(usual[p.part], "09:00"))
}

func (p *phrase) buildCalendar(s Schedule) (Schedule, error) {
	if len(p.clocks) == 0 {
		return Schedule{}, p.missingClock()
	}
	times, err := p.timesOfDay()
	if err != nil {
		return Schedule{}, err
	}
	if slices.ContainsFunc(times, func(t time.Duration) bool { return t%time.Minute != 0 }) {
		return Schedule{}, errors.New(`a repeating clock time has no seconds; try "daily at 09:30"`)
	}
	rule, err := p.calendar(dateOf(s.anchor, s.zone))
	if err != nil {
		return Schedule{}, err
	}
	if rule.unit != days && p.part == night && times[0] < nightEnds {
		return Schedule{}, errAfterMidnight
	}
	rule = rule.startedAt(s.anchor, s.zone, times[len(times)-1])
	s.kind, s.days, s.times, s.due, s.caveat = Calendar, rule, times, times, cmp.Or(rule.caveat(), p.clockCaveat())
	return s, nil
}

// calendar returns the rule for a repeating phrase. What it leaves open, as "weekly at 9" does, comes from today.
func (p *phrase) calendar(today time.Time) (calendar, error) {
	rule := calendar{step: 1, weekdays: wholeWeek}
	switch {
	case p.has(saidDate):
		rule.weekdays, rule.places, rule.month = p.placesOf, p.places, p.month
		if p.every.months >= 12 && p.every.unit == years && p.month == 0 {
			return calendar{}, errors.New(`the month is missing; try "every year on 14 march at 09:00"`)
		}
	case p.every.months > 0:
		rule.places = []int{today.Day()}
		if p.every.months%12 == 0 {
			rule.month = today.Month()
		}
	case p.has(saidWeekdays | saidExcept):
		if p.has(saidWeekdays) {
			rule.weekdays = p.weekdays
		}
		if rule.weekdays &^= p.except; rule.weekdays == 0 {
			return calendar{}, errors.New(`no day is left to run on; try "every day except sunday at 09:00"`)
		}
	case p.every.unit == weeks && p.every.length%week == 0:
		rule.weekdays = only(today.Weekday())
	}

	switch {
	case rule.month != 0:
		rule.unit, rule.step = years, max(1, p.every.months/12)
	case len(rule.places) > 0:
		rule.unit, rule.step = months, max(1, p.every.months)
	case rule.weekdays != wholeWeek || p.has(saidWeekdays) && p.every.length > week:
		rule.unit, rule.step = weeks, max(1, int(p.every.length/week))
	case p.has(saidWeekdays):
		rule.unit = days
	default:
		rule.unit, rule.step = days, max(1, int(p.every.length/day))
	}
	return rule, nil
}
