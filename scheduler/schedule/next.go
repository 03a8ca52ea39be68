package schedule

import (
	"iter"
	"slices"
	"time"
)

const (
	// searchYears bounds the search for a day. The rarest, such as a fifth Monday in February, can be 40 years apart.
	searchYears = 41
	// searchSteps bounds the search for a time at which an interval meets its hours.
	searchSteps = 20_000
	// quarter divides every zone's offset, so the local hour changes only at multiples of it.
	quarter = 15 * time.Minute
)

// Next returns the first due time strictly after the given one, in the schedule's zone.
// It returns false for a trigger, and for a Once that has passed.
func (s Schedule) Next(after time.Time) (time.Time, bool) {
	switch s.kind {
	case Interval:
		return s.nextInterval(after)
	case Calendar, Cron:
		return s.nextOnClock(after)
	case Once:
		if s.at.After(after) {
			return s.local(s.at), true
		}
	}
	return time.Time{}, false
}

// Upcoming returns up to n due times after the given one.
func (s Schedule) Upcoming(after time.Time, n int) []time.Time {
	var times []time.Time
	for range n {
		next, ok := s.Next(after)
		if !ok {
			break
		}
		times, after = append(times, next), next
	}
	return times
}

func (s Schedule) nextInterval(after time.Time) (time.Time, bool) {
	for range searchSteps {
		// Whole seconds, since a Duration cannot span more than 292 years.
		step := int64(s.every / time.Second)
		beats := max(1, (after.Unix()-s.anchor.Unix())/step)
		next := time.Unix(s.anchor.Unix()+beats*step, int64(s.anchor.Nanosecond()))
		if !next.After(after) {
			next = next.Add(s.every)
		}
		if s.Allows(next) {
			return s.local(next), true
		}
		after = endOfQuarterHour(next)
	}
	return time.Time{}, false
}

func endOfQuarterHour(t time.Time) time.Time {
	return t.Truncate(quarter).Add(quarter - 1)
}

func (s Schedule) nextOnClock(after time.Time) (time.Time, bool) {
	if len(s.due) == 0 {
		return time.Time{}, false
	}
	wall := wallOf(after, s.zone)
	for date := range datesFrom(s.days, wall.Truncate(day)) {
		first, _ := slices.BinarySearch(s.due, wall.Sub(date))
		for _, clock := range s.due[first:] {
			if t, exists := instantOf(date.Add(clock), s.zone); exists && t.After(after) {
				return t, true
			}
		}
	}
	return time.Time{}, false
}

// datesFrom yields the rule's dates from first on, as far as it is worth searching.
func datesFrom(rule dayRule, first time.Time) iter.Seq[time.Time] {
	return datesBetween(rule, first, first.AddDate(searchYears, 0, 0))
}

// datesBetween yields the rule's dates from first to last, inclusive.
func datesBetween(rule dayRule, first, last time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for date := first; !date.After(last); date = date.Add(day) {
			if rule.includes(date) && !yield(date) {
				return
			}
		}
	}
}

// ShortestGap returns the least time between two runs, or 0 for a Once or a trigger.
// Clock times are compared as written, so a clock change does not shorten their gap.
func (s Schedule) ShortestGap() time.Duration {
	switch s.kind {
	case Interval:
		return s.shortestIntervalGap()
	case Calendar, Cron:
		return s.shortestClockGap()
	}
	return 0
}

// shortestIntervalGap is the interval itself, unless the hours never admit two beats in a row.
func (s Schedule) shortestIntervalGap() time.Duration {
	const sample = 500
	if s.hours == (Hours{}) {
		return s.every
	}
	var gaps []time.Duration
	times := s.Upcoming(s.anchor, sample)
	for i := 1; i < len(times); i++ {
		gaps = append(gaps, times[i].Sub(times[i-1]))
	}
	if len(gaps) == 0 {
		return s.every
	}
	return slices.Min(gaps)
}

func (s Schedule) shortestClockGap() time.Duration {
	shortest := searchYears * 366 * day
	for i := 1; i < len(s.due); i++ {
		shortest = min(shortest, s.due[i]-s.due[i-1])
	}
	firstToLast := s.due[len(s.due)-1] - s.due[0]
	var previous time.Time
	for date := range datesFrom(s.days, dateOf(s.anchor, s.zone)) {
		if !previous.IsZero() {
			shortest = min(shortest, date.Sub(previous)-firstToLast)
		}
		if shortest <= day-firstToLast {
			break // No two dates can be closer.
		}
		previous = date
	}
	return shortest
}
