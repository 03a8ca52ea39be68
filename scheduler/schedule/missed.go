package schedule

import "time"

// Skip is a recurring time that a clock change passes over.
type Skip struct {
	Wall string    // the time that never was: "Sun 14 Mar 2027 at 02:30"
	At   time.Time // the instant at which the gap ends
}

// Skipped returns the recurring times that a clock change in (after, upTo] passes over.
func (s Schedule) Skipped(after, upTo time.Time) []Skip {
	if s.days == nil {
		return nil
	}
	var skips []Skip
	for date := range datesBetween(s.days, dateOf(after, s.zone), dateOf(upTo, s.zone)) {
		if !nearClockChange(date, s.zone) {
			continue
		}
		for _, clock := range s.due {
			wall := date.Add(clock)
			if t, exists := instantOf(wall, s.zone); !exists && t.After(after) && !t.After(upTo) {
				skips = append(skips, Skip{Wall: wall.Format(wallLayout), At: t})
			}
		}
	}
	return skips
}

// Elapsed returns the latest and the number of the due times from first, itself a due time, up to now, inclusive.
// The count is exact, and its cost grows with the days that have passed, not with the runs.
// If first is still ahead, it returns first and 0.
func (s Schedule) Elapsed(first, now time.Time) (latest time.Time, count int) {
	if first.After(now) {
		return first, 0
	}
	switch s.kind {
	case Interval:
		return s.elapsedIntervals(first, now)
	case Calendar, Cron:
		return s.elapsedOnClock(first, now)
	}
	return first, 1
}

func (s Schedule) elapsedIntervals(first, now time.Time) (latest time.Time, count int) {
	latest, count = first, 1
	for {
		next, ok := s.Next(latest)
		if !ok || next.After(now) {
			return latest, count
		}
		unbrokenUntil := now
		if end := endOfQuarterHour(next); s.hours != (Hours{}) && end.Before(now) {
			unbrokenUntil = end
		}
		more := unbrokenUntil.Sub(next) / s.every
		latest, count = next.Add(more*s.every), count+1+int(more)
	}
}

func (s Schedule) elapsedOnClock(first, now time.Time) (latest time.Time, count int) {
	latest, count = first, 1
	// A clock that is put back over midnight shows an earlier date than it already has.
	firstDate, lastDate := dateOf(first, s.zone), dateOf(now, s.zone)
	for date := range datesBetween(s.days, firstDate, lastDate.Add(day)) {
		if date.After(firstDate) && date.Before(lastDate) && !nearClockChange(date, s.zone) {
			latest, _ = instantOf(date.Add(s.due[len(s.due)-1]), s.zone)
			count += len(s.due)
			continue
		}
		for _, clock := range s.due {
			t, exists := instantOf(date.Add(clock), s.zone)
			if t.After(now) {
				return latest, count
			}
			if exists && t.After(first) {
				latest, count = t, count+1
			}
		}
	}
	return latest, count
}

// CatchesUp reports whether due, the latest missed time, still runs at now: an interval always, a calendar
// schedule on the same day or within the hour, cron within cronWindow. A Once always runs. Nothing else
// catches up outside its hours, unless it is less than a minute late.
func (s Schedule) CatchesUp(due, now time.Time, cronWindow time.Duration) bool {
	late := now.Sub(due)
	switch {
	case s.kind == Once || late < time.Minute:
		return true
	case !s.Allows(now):
		return false
	case s.kind == Calendar:
		return late <= time.Hour || dateOf(due, s.zone).Equal(dateOf(now, s.zone))
	case s.kind == Cron:
		return late <= cronWindow
	}
	return true
}
