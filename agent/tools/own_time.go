package tools

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"errand/agent"
	"errand/scheduler/schedule"
	"errand/storage"
)

var (
	vagueTime    = regexp.MustCompile(`(?i)\b(?:later|some ?time|some ?day|soon|regularly|periodically|occasionally|so often|now and then|time to time)\b`)
	bareReminder = regexp.MustCompile(`(?i)\bremind me\b|\ba reminder\b`)
	// qualifies finds the words by which the right time may differ from the one that a request names.
	qualifies = regexp.MustCompile(`(?i)\b(?:before|after|earlier|later|ahead|advance|prior|same|a bit|moment|shortly|until|till?|from \d|start\w*|except|but|not|` +
		`vor|vorher|nach|halb|viertel|avant|après|moins|et|antes|después|menos|po|půl|čtvrt)\b|před|dřív`)
	inEnglish = regexp.MustCompile(`(?i)\b(?:the|to|and|my|it|that|about|you|at|every|remind\w*|of|for|with|daily|tomorrow)\b`)
)

// grammar reads times in a job's zone, else in the person's.
func (c *Chat) grammar(zone string) schedule.Options {
	known, _ := schedule.ParseZone(cmp.Or(zone, c.Jobs.ZoneOf(c.Caller.Person))) // saving will say what is wrong with it
	return schedule.Options{Now: c.Jobs.Store.Now(), Zone: cmp.Or(known, time.UTC)}
}

// times is what code reads of time in the request, and in the one before if this only completes that.
func (c *Chat) times(zone string) (schedule.Clues, schedule.Options) {
	options := c.grammar(zone)
	words := withoutAddresses(c.wholeRequest())
	clues := schedule.Find(words, options)
	if len(clues.Mentions) > 0 {
		clues.More = clues.More || qualifies.MatchString(words) || !clues.Translated && !inEnglish.MatchString(words)
	}
	return clues, options
}

// ownTime holds a new job's schedule to the person's own words, and returns the one to save. Small models
// invent a time where none was given, compute "at 8pm" into a wrong delay, repeat what was asked for once,
// turn "every weekday" into "daily", and forget to translate.
func (c *Chat) ownTime(spec storage.Spec, bareIsOnce bool) (string, error) {
	given := schedule.InEnglish(spec.Schedule)
	clues, options := c.times(spec.Timezone)
	options.BareIsOnce = bareIsOnce
	timeless := vagueTime.MatchString(c.Request) || bareReminder.MatchString(c.Request) && !namesTime.MatchString(c.Request)
	if timeless && len(clues.Mentions) == 0 && !strings.ContainsAny(withoutAddresses(c.Request), "0123456789") && c.mayQuestion() {
		return "", &agent.Mistake{Reason: "When should that be?" + askForTime, NoExample: true}
	}
	if clues.Fault != nil && len(clues.Mentions) <= 1 && c.mayQuestion() {
		return "", &agent.Mistake{Reason: clues.Fault.Error() + "." + askForDay, NoExample: true}
	}
	said, certain := onlyTime(clues)
	if said.Text == "" || spec.Hours != "" && said.Kind() == schedule.Cron {
		return given, nil
	}
	meant, err := schedule.Parse(given, options)
	switch readable := err == nil; {
	case readable && refines(meant, said, options):
	case certain:
		return said.Text, nil
	case readable && !sameTimes(meant, said.Schedule, options.Now) && onCalendar(said.Schedule) && meant.Kind() != schedule.Interval &&
		!qualifies.MatchString(c.Request) && c.mayQuestion():
		return "", agent.Mistakef("The schedule %q differs from what was asked. Use %q, unless there is a reason not to.", given, said.Text)
	}
	return given, nil
}

func sameTimes(a, b schedule.Schedule, now time.Time) bool {
	const samples = 10
	return slices.EqualFunc(a.Upcoming(now, samples), b.Upcoming(now, samples), time.Time.Equal)
}

// refines reports whether a model's schedule may hold what code cannot read: a trigger, the half of the day,
// a zone, or the day of a bare clock time, as in "on Christmas Eve at 9".
func refines(meant schedule.Schedule, said schedule.Mention, options schedule.Options) bool {
	addsZone := meant.Zone().String() != options.Zone.String() && said.Zone().String() == options.Zone.String()
	return meant.Kind() == schedule.Webhook || meant.Kind() == schedule.Event ||
		choosesAfternoon(meant, said, options.Now) || (said.DayOpen || addsZone) && clocksApart(meant, said, options.Now, 0)
}

func choosesAfternoon(meant schedule.Schedule, said schedule.Mention, now time.Time) bool {
	return said.Unsure && clocksApart(meant, said, now, 12)
}

// clocksApart reports whether the clock time of meant's first run is so many hours after that of said's.
func clocksApart(meant schedule.Schedule, said schedule.Mention, now time.Time, hours int) bool {
	a, fires := meant.Next(now)
	b, _ := said.Next(now)
	a, b = a.In(meant.Zone()), b.In(said.Zone())
	return fires && a.Hour() == b.Hour()+hours && a.Minute() == b.Minute()
}

// ownChange is ownTime for a job that exists. What the words leave out stays as it is.
func (c *Chat) ownChange(given string, job storage.Job) string {
	given = schedule.InEnglish(given)
	clues, options := c.times(job.Spec.Timezone)
	old, err := schedule.Restore(job.Spec.Schedule, options.Zone, job.Anchor)
	if err != nil {
		return given
	}
	given = old.Revised(given)
	said, certain := onlyTime(clues)
	if !certain {
		return given
	}
	if own, err := schedule.Parse(old.Revised(said.Text), options); err != nil || own.String() == old.String() {
		return given // the words only say which job is meant
	}
	said.DayOpen = said.DayOpen && old.Kind() != schedule.Calendar // small models turn its days into "daily"
	if meant, err := schedule.Parse(given, options); err == nil && refines(meant, said, options) {
		return given
	}
	return old.Revised(said.Text)
}

// onlyTime returns a request's one mention of time, and whether nothing else in it could bear on that.
func onlyTime(clues schedule.Clues) (_ schedule.Mention, certain bool) {
	if len(clues.Mentions) != 1 {
		return schedule.Mention{}, false
	}
	return clues.Mentions[0], !clues.More && !clues.Joined && clues.Mentions[0].Caveat() == ""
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
