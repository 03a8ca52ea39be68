package tools

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"errand/agent"
	"errand/scheduler/schedule"
)

var (
	vagueTime    = regexp.MustCompile(`(?i)\b(?:later|some ?time|some ?day|soon|regularly|periodically|occasionally|so often|now and then|time to time)\b`)
	bareReminder = regexp.MustCompile(`(?i)\bremind me\b|\ba reminder\b`)
	// qualifies finds the words by which the right time may differ from the one that a request names.
	qualifies = regexp.MustCompile(`(?i)\b(?:before|after|earlier|later|ahead|advance|prior|same|instead)\b`)
	mayRepeat = regexp.MustCompile(`(?i)\b(?:ev\w*ry|each|\w+ly|repeat\w*|again|then|until|keep|start\w*|from|times)\b`)
	mayDelay  = regexp.MustCompile(`(?i)\d|\bin (?:an?|half)\b|\b(?:sec|min|hour|moment|shortly|soon)`)
	delay     = regexp.MustCompile(`(?i)^\s*(?:in |\+)`)
)

// ownTime holds a new job's schedule to the person's own words, and returns the one to save. Small models
// invent a time where none was given, compute "at 8pm" into a wrong delay, repeat what was asked for once,
// and turn "every weekday" into "daily".
func (c *Chat) ownTime(given, zone string) (string, error) {
	options := schedule.Options{Now: c.Jobs.Store.Now(), Zone: time.UTC}
	if known, err := schedule.ParseZone(cmp.Or(zone, c.Jobs.ZoneOf(c.Caller.Person))); err == nil {
		options.Zone = known
	}
	phrases := schedule.Find(c.Request, options)
	timeless := vagueTime.MatchString(c.Request) || bareReminder.MatchString(c.Request) && !namesTime.MatchString(c.Request)
	if timeless && len(phrases) == 0 && !strings.ContainsAny(c.Request, "0123456789") && c.mayQuestion() {
		return "", &agent.Mistake{Reason: "When should that be?" + askForTime, NoExample: true}
	}
	if len(phrases) != 1 || qualifies.MatchString(c.Request) {
		return given, nil
	}
	said, _ := schedule.Parse(phrases[0], options) // Find has read it
	meant, err := schedule.Parse(given, options)
	readable := err == nil // saving it will say what is wrong with any other
	switch {
	case !readable || slices.EqualFunc(said.Upcoming(options.Now, 10), meant.Upcoming(options.Now, 10), time.Time.Equal):
	case said.Kind() == schedule.Once && delay.MatchString(given) && c.givesOnlyClockTime(phrases[0]):
		return phrases[0], nil
	case delay.MatchString(phrases[0]) && meant.Kind() == schedule.Interval && !mayRepeat.MatchString(c.Request):
		return phrases[0], nil
	case onCalendar(said) && meant.Kind() != schedule.Interval && c.mayQuestion():
		return "", agent.Mistakef("The schedule %q differs from what was asked. Use %q, unless there is a reason not to.", given, phrases[0])
	}
	return given, nil
}

// givesOnlyClockTime reports whether a phrase is a time in English words, in a request that cannot hold
// a delay too, such as one that the grammar does not read.
func (c *Chat) givesOnlyClockTime(phrase string) bool {
	return !delay.MatchString(phrase) && unicode.IsLetter(rune(phrase[0])) && !mayDelay.MatchString(strings.Replace(c.Request, phrase, "", 1))
}

func onCalendar(s schedule.Schedule) bool {
	return s.Kind() == schedule.Calendar || s.Kind() == schedule.Cron
}

// mayQuestion is true once in a turn, so that a model can insist on what only it can read, such as "on Christmas Eve".
func (c *Chat) mayQuestion() bool {
	first := !c.questioned
	c.questioned = true
	return first
}
