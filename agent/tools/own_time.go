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
	qualifies = regexp.MustCompile(`(?i)(?:^|\PL)(?:before|after|earlier|later|ahead|advance|prior|same|a bit|moment|shortly|until|till?|from \d+|start\w*|except|apart from|other than|excluding|but|not|` +
		`vor|vorher|nach|halb|viertel|avant|après|moins|et|antes|después|menos|po|půl|čtvrt)(?:\PL|$)|před|dřív`)
	// fractions finds those of them that the grammar reads, where they are part of a clock time.
	fractions = regexp.MustCompile(`(?i)halb|viertel (?:vor|nach)|et (?:demie|quart)|moins le quart|menos cuarto|půl|čtvrt `)
	// changesRhythm finds words by which a time repeats, or falls on another day, and which the grammar does not read.
	changesRhythm = regexp.MustCompile(`(?i)\b(?:always|altern|immer|zweiwöch|zweite|dritte|vierte|toujours|sur deux|veille|le (?:lun|mar|mercre|jeu|vendre|same)di|le dimanche|siempre|vžd|druh|třet)|übernächst|přespříšt`)
	// onlyMoves matches a request that does nothing but give a job the time #.
	onlyMoves = regexp.MustCompile(`(?i)^\W*(?:(?:sorry|no|actually|oops|please)\W+)*(?:(?:(?:move|change|shift|push|reschedule|set)(?: \pL+){1,4} to |make (?:it|that) |i meant )?#(?: instead)?|` +
		`(?:\pL+ ){1,6}# (?:instead|from now on))(?:,? please)?\W*$`)
	oneQuestion = regexp.MustCompile(`^[^.!]*\?\s*$`)
	delay       = regexp.MustCompile(`(?i)^\s*(?:in |\+)`)
	figures     = regexp.MustCompile(`\d+`)
	inEnglish   = regexp.MustCompile(`(?i)\b(?:the|to|and|my|it|that|about|you|at|every|remind\w*|of|for|with|daily|tomorrow)\b`)
)

// grammar reads times in a job's zone, else in the person's.
func (c *Chat) grammar(zone string) schedule.Options {
	options := c.Jobs.Grammar(c.Caller.Person, zone)
	options.Zone = cmp.Or(options.Zone, time.UTC)
	return options
}

// times is what code reads of time in the request, and in the one before if this only completes that.
func (c *Chat) times(zone string) (schedule.Clues, schedule.Options) {
	options := c.grammar(zone)
	words := withoutAddresses(c.wholeRequest())
	clues := schedule.Find(words, options)
	if len(clues.Mentions) > 0 {
		clues.More = clues.More || qualified(words, clues) || changesRhythm.MatchString(words) || !clues.Translated && !inEnglish.MatchString(words)
	}
	return clues, options
}

// qualified reports whether a text has words by which the right time may differ from those that code has read in it.
func qualified(words string, clues schedule.Clues) bool {
	if slices.ContainsFunc(clues.Mentions, func(said schedule.Mention) bool {
		return strings.Contains(said.Text, "half past") || strings.Contains(said.Text, "quarter")
	}) {
		words = fractions.ReplaceAllString(words, " ")
	}
	return qualifies.MatchString(words)
}

// ownTime holds a new job's schedule to the person's own words, and returns the one to save. It replaces only
// what cannot be right: a schedule that cannot be read, a delay for a clock time, an interval for a delay.
// A model may have read more than code can, so in any other doubt it is asked once, and may insist.
func (c *Chat) ownTime(spec storage.Spec, bareIsOnce bool) (string, error) {
	given := schedule.InEnglish(spec.Schedule)
	if c.Planned {
		return given, nil
	}
	clues, options := c.times(spec.Timezone)
	options.BareIsOnce = bareIsOnce
	// How often to look at a source is the model's to choose; when to write to someone is not.
	fillsAll := spec.Message != "" && spec.Prompt != "" && shareWord(c.Request, spec.Message) && !clues.More // a model that does so fills in a time too
	needsTime := bareReminder.MatchString(c.Request) || (fillsAll || oneQuestion.MatchString(c.Request)) && spec.Watch+spec.Check == ""
	timeless := vagueTime.MatchString(c.Request) || needsTime && !namesTime.MatchString(c.Request)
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
	readable := err == nil // saving it will say what is wrong with any other
	if certain && (!readable || isSlip(meant, given, said, c.wholeRequest())) {
		return said.Text, nil
	}
	if readable && onCalendar(said.Schedule) && meant.Kind() != schedule.Interval && !sameTimes(meant, said.Schedule, options.Now) &&
		!said.DayOpen && !choosesAfternoon(meant, said, options.Now) && c.mayQuote(clues) && !qualifies.MatchString(c.Request) && c.mayQuestion() {
		return "", agent.Mistakef("The schedule %q differs from what was asked. Use %q, unless there is a reason not to.", given, said.Text)
	}
	return given, nil
}

// isSlip reports whether a model has repeated a delay, or has computed one in a request that cannot hold any.
func isSlip(meant schedule.Schedule, given string, said schedule.Mention, request string) bool {
	if delay.MatchString(said.Text) {
		return meant.Kind() == schedule.Interval
	}
	onlyItsFigures := len(figures.FindAllString(withoutAddresses(request), -1)) <= len(figures.FindAllString(said.Text, -1))
	return said.Kind() == schedule.Once && delay.MatchString(given) && onlyItsFigures
}

// mayQuote reports whether what code read is whole enough to be put to the model.
func (c *Chat) mayQuote(clues schedule.Clues) bool {
	return !clues.More || !clues.Translated && !changesRhythm.MatchString(c.wholeRequest())
}

func sameTimes(a, b schedule.Schedule, now time.Time) bool {
	const samples = 10
	return slices.EqualFunc(a.Upcoming(now, samples), b.Upcoming(now, samples), time.Time.Equal)
}

func sameClock(a, b schedule.Schedule, now time.Time) bool {
	first, _ := a.Next(now)
	second, _ := b.Next(now)
	return first.In(a.Zone()).Format(time.Kitchen) == second.In(b.Zone()).Format(time.Kitchen)
}

// choosesAfternoon reports whether a model has read a time such as "at 7" as 19:00.
func choosesAfternoon(meant schedule.Schedule, said schedule.Mention, now time.Time) bool {
	a, fires := meant.Next(now)
	b, _ := said.Next(now)
	a, b = a.In(meant.Zone()), b.In(said.Zone())
	return said.Unsure && fires && a.Hour() == b.Hour()+12 && a.Minute() == b.Minute()
}

// ownChange returns the new schedule of a job that exists. What the words leave out stays as it is. The
// person's own words count if the request is no more than "move the digest to 8:30", which small models make daily.
func (c *Chat) ownChange(given string, job storage.Job) string {
	given = schedule.InEnglish(given)
	clues, options := c.times(job.Spec.Timezone)
	old, err := schedule.Restore(job.Spec.Schedule, options.Zone, job.Anchor)
	if err != nil {
		return given
	}
	given = old.Revised(given)
	said, certain := onlyTime(clues)
	if !certain || !onlyMoves.MatchString(strings.Replace(c.Request, said.Text, "#", 1)) || removes.MatchString(c.Request) || strings.Contains(old.String(), " and ") {
		return given
	}
	if meant, err := schedule.Parse(given, options); err == nil && choosesAfternoon(meant, said, options.Now) {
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
	first := !c.questioned && !c.Planned
	c.questioned = true
	return first
}
