package schedule

import "time"

// A wall time is what a zone's clocks show, labelled UTC so that arithmetic on it meets no clock change.
// A date is the wall time of a midnight.

func wallOf(t time.Time, zone *time.Location) time.Time {
	return t.UTC().Add(offsetAt(t, zone))
}

func dateOf(t time.Time, zone *time.Location) time.Time {
	return wallOf(t, zone).Truncate(day)
}

func offsetAt(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// instantOf returns the first instant at which the zone's clocks show wall. If a clock change skips
// that time, it returns the end of the gap and false. time.Date promises neither.
func instantOf(wall time.Time, zone *time.Location) (t time.Time, exists bool) {
	before, after := offsetAt(wall.Add(-day), zone), offsetAt(wall.Add(day), zone)
	for _, offset := range [...]time.Duration{before, after} {
		if t := wall.Add(-offset); offsetAt(t, zone) == offset {
			return t.In(zone), true
		}
	}
	gapEnd, _ := wall.Add(-before).In(zone).ZoneBounds()
	return gapEnd, false
}

// nearClockChange reports whether the zone's clocks change on date or within a day of it.
func nearClockChange(date time.Time, zone *time.Location) bool {
	return offsetAt(date.Add(-day), zone) != offsetAt(date.Add(2*day), zone)
}

func makeDate(year int, month time.Month, dayOfMonth int) time.Time {
	return time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC)
}

func daysIn(year int, month time.Month) int {
	return makeDate(year, month+1, 0).Day()
}

// addMonths moves a wall time by whole months; a day that the new month lacks becomes its last.
func addMonths(wall time.Time, months int) time.Time {
	year, month, dayOfMonth := wall.Date()
	month += time.Month(months)
	return makeDate(year, month, min(dayOfMonth, daysIn(year, month))).Add(wall.Sub(wall.Truncate(day)))
}

func mondayOf(date time.Time) time.Time {
	return date.AddDate(0, 0, -(int(date.Weekday())+6)%7)
}
