package tools

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"errand/agent"
	"errand/scheduler/schedule"
)

var recurringPhrase = regexp.MustCompile(`(?i)\b(?:every|each|daily|weekly|monthly|weekdays|weekends)\b`)

// checkRewording sends a calendar schedule back, once, if the grammar reads other times in the person's
// own words. Small models turn "every weekday at 9" into "daily 09:00". The model may insist: it can
// see what the grammar cannot, such as "an hour before that".
func (c *Chat) checkRewording(given, zone string) error {
	options := schedule.Options{Now: c.Jobs.Store.Now(), Zone: time.UTC}
	starts := recurringPhrase.FindAllStringIndex(c.Request, 2)
	if c.questioned || len(starts) != 1 {
		return nil
	}
	if known, err := schedule.ParseZone(cmp.Or(zone, c.Jobs.ZoneOf(c.Caller.Person))); err == nil {
		options.Zone = known
	}
	words, _, _ := schedule.Cut(c.Request[starts[0][0]:], options) // words that it cannot read prove nothing
	said, meant := calendarTimes(words, options), calendarTimes(given, options)
	if said == nil || meant == nil || slices.EqualFunc(said, meant, time.Time.Equal) {
		return nil
	}
	c.questioned = true
	return agent.Mistakef("The schedule %q differs from what was asked. Use %q, unless there is a reason not to.", given, words)
}

// calendarTimes returns nil for anything but a calendar or cron schedule.
func calendarTimes(text string, options schedule.Options) []time.Time {
	parsed, err := schedule.Parse(text, options)
	if err != nil || parsed.Kind() != schedule.Calendar && parsed.Kind() != schedule.Cron {
		return nil
	}
	return parsed.Upcoming(options.Now, 10)
}
