// Package schedule turns the words of a schedule into instants.
// It is pure: it reads no clock and keeps no state, so callers pass the time in.
package schedule

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Kind says how a schedule decides when it is due.
type Kind int

// The kinds of schedule.
const (
	Interval Kind = iota + 1 // a fixed duration, counted from the anchor
	Calendar                 // clock times on days named in words
	Cron                     // a five-field cron expression
	Once                     // a single instant
	Webhook                  // an HTTP call
	Event                    // something that happens inside the service
)

const (
	day  = 24 * time.Hour
	week = 7 * day

	wallLayout    = "Mon 2 Jan 2006 at 15:04"
	dateLayout    = "2 Jan 2006"
	instantLayout = "2006-01-02T15:04:05.999Z07:00"
)

// ErrNeedsZone is returned for a schedule that is sound but depends on a zone that nobody has named.
var ErrNeedsZone = errors.New(`a time zone is needed for a clock time; name one, such as "Europe/Prague"`)

// Schedule is a valid schedule. It is a value, and safe for concurrent use.
type Schedule struct {
	kind   Kind
	zone   *time.Location
	anchor time.Time
	hours  Hours
	caveat string

	every time.Duration // Interval

	days  dayRule         // Calendar and Cron
	times []time.Duration // their times of day, ascending, as written
	due   []time.Duration // those of times that lie within hours

	at      time.Time // Once
	onClock bool      // at was worked out from a clock time in zone

	topic Topic // Event
	jobID string
}

// dayRule picks the days of a calendar or cron schedule.
type dayRule interface {
	// includes reports whether the rule holds on date, a midnight in UTC.
	includes(date time.Time) bool
	// spell and describe give the whole schedule in its canonical form and in words.
	spell(times []time.Duration) string
	describe(times []time.Duration) string
}

// Kind returns the schedule's kind.
func (s Schedule) Kind() Kind { return s.kind }

// Zone returns the zone named in the text, else the one given with it. It may be nil.
func (s Schedule) Zone() *time.Location { return s.zone }

// Caveat returns one sentence on what may surprise the schedule's owner, or "".
func (s Schedule) Caveat() string { return s.caveat }

// Trigger returns the event that an Event schedule waits for and, if it concerns a job, that job's id.
func (s Schedule) Trigger() (event Topic, jobID string) { return s.topic, s.jobID }

// UsesClock reports whether the schedule's instants depend on its zone.
func (s Schedule) UsesClock() bool {
	return s.days != nil || s.onClock || s.hours != Hours{}
}

// String returns the canonical spelling, without zone or hours. Parse and Restore read it back.
func (s Schedule) String() string {
	switch s.kind {
	case Interval:
		return "every " + spellDuration(s.every)
	case Calendar, Cron:
		return s.days.spell(s.times)
	case Once:
		return s.at.UTC().Format(instantLayout)
	case Webhook:
		return "on webhook"
	case Event:
		return s.topic.spell(s.jobID)
	}
	return ""
}

// Describe says the schedule in words, without zone or hours.
func (s Schedule) Describe() string {
	switch s.kind {
	case Interval:
		return "every " + describeDuration(s.every)
	case Calendar, Cron:
		return s.days.describe(s.times)
	case Once:
		if s.zone == nil {
			return "once, on " + s.at.UTC().Format(wallLayout) + " UTC"
		}
		return "once, on " + s.local(s.at).Format(wallLayout)
	case Webhook:
		return "when its webhook is called"
	case Event:
		return s.topic.describe(s.jobID)
	}
	return ""
}

// Within limits the runs to the given hours of the schedule's zone, in place of any earlier limit.
// It refuses a combination that never fires, and gives ErrNeedsZone if there is no zone.
func (s Schedule) Within(h Hours) (Schedule, error) {
	if h == s.hours {
		return s, nil
	}
	if s.zone == nil {
		return Schedule{}, ErrNeedsZone
	}
	s.hours = h
	s.due = slices.DeleteFunc(slices.Clone(s.times), func(t time.Duration) bool { return !h.include(int(t / time.Hour)) })
	if !s.fires() {
		return Schedule{}, fmt.Errorf(`%q would never run %s; widen the hours, as in "0-23", or move the schedule`,
			s.Describe(), h.Describe())
	}
	return s, nil
}

// Allows reports whether t lies within the schedule's hours. Triggers, which have no Next, are held to their hours with it.
func (s Schedule) Allows(t time.Time) bool {
	return s.hours == Hours{} || s.hours.include(s.local(t).Hour())
}

// AnchorFor returns an anchor with which Restore gives a schedule that passes through next and keeps its rhythm.
func (s Schedule) AnchorFor(next time.Time) time.Time {
	return next.Add(-s.every)
}

func (s Schedule) fires() bool {
	switch s.kind {
	case Webhook, Event:
		return true
	case Once:
		return s.Allows(s.at)
	}
	_, ok := s.Next(s.anchor)
	return ok
}

// local shows t in the schedule's zone, or in UTC if it has none.
func (s Schedule) local(t time.Time) time.Time {
	if s.zone == nil {
		return t.UTC()
	}
	return t.In(s.zone)
}
