package tools

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"errand/scheduler/schedule"
	"errand/storage"
)

var (
	// repetition finds the words by which something happens again, in the languages whose times code reads.
	repetition = regexp.MustCompile(`(?i)\b(?:ev\w{1,3}y|each|daily|nightly|hourly|weekly|monthly|yearly|\w+days|weekends|mornings|evenings|nights|a (?:day|week|month)|` +
		`jede|immer|\w+tags|mittwochs|chaque|tous|toutes|cada|tod[oa]s|los \w+|každ|vžd)|täglich|denně`)
	everyWeekday = regexp.MustCompile(`(?i)^every ((?:mon|tues|wednes|thurs|fri|satur|sun)day at )`)
	hourInWords  = regexp.MustCompile(`(?i)\b(?:noon|midday|midnight|o'?clock|half|quarter|hour(?:ly|s)?|min(?:ute)?s?|(?:at|past|to) (?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve))\b`)
	span         = regexp.MustCompile(`(?i)\b(in )?((?:\d+|half an|an) ?(?:min|h(?:ou)?r)\w*)`)
	besides      = regexp.MustCompile(`(?i)\b(?:also|as well|in addition)\b|\btoo\s*(?:[,.!]|$)|^\W*and\b`)
)

// givesTime is false if a request cannot be naming a time.
func (c *Chat) givesTime() bool {
	words := withoutAddresses(c.wholeRequest())
	clues, _ := c.times("")
	return len(clues.Mentions) > 0 || figures.MatchString(words) || hourInWords.MatchString(words) || !inEnglish.MatchString(words)
}

// withOwnTimes pairs the wishes that have a time with the request's mentions of one, if they are as many.
func (c *Chat) withOwnTimes(wishes []wish) []wish {
	clues, _ := c.times("")
	if len(clues.Mentions) == 1 && !clues.More { // a model makes two jobs of "daily at 8 and 20"
		wishes = slices.CompactFunc(wishes, func(a, b wish) bool { return a.adds() && a.Do == b.Do && a.Text == b.Text && a.URL == b.URL })
	}
	var timed []*wish
	for i := range wishes {
		w := &wishes[i]
		if w.alone = len(wishes) == 1; w.adds() || w.edits() && w.When != "" {
			timed = append(timed, w)
		}
	}
	if len(clues.Mentions) == len(timed) {
		for i, w := range timed {
			w.said = &clues.Mentions[i]
		}
	}
	return wishes
}

// plannedTime holds a new job's time to the person's own words. Code reads those better than a small model, where it reads them whole.
func (c *Chat) plannedTime(w wish) string {
	words := withoutAddresses(c.wholeRequest())
	clues, options := c.times("")
	given := schedule.InEnglish(w.When)
	if !repetition.MatchString(words) && !changesRhythm.MatchString(words) && len(clues.Mentions) > 0 {
		given = everyWeekday.ReplaceAllString(given, "$1")
	}
	if w.Do != wishWatch && span.FindString(given) == given && !delay.MatchString(given) && given != "" && !repetition.MatchString(words) {
		given = "in " + given // the grammar would repeat a bare "10 min"
	}
	if w.said == nil {
		return given
	}
	said, inDoubt := *w.said, qualified(words, clues)
	meant, err := schedule.Parse(given, options)
	whole := c.mayQuote(clues) && !said.DayOpen
	switch {
	case err == nil && (said.Caveat() != "" || meant.Zone().String() != options.Zone.String()), inDoubt && said.Kind() == schedule.Once:
		return given
	case !clues.More && (!said.DayOpen || len(clues.Mentions) == 1), whole && err != nil, // "friday at 9 and at 5" leaves the second day open
		whole && w.alone && onCalendar(said.Schedule) && !inDoubt && !sameClock(meant, said.Schedule, options.Now) && !choosesAfternoon(meant, said, options.Now):
		return said.Text
	}
	return cmp.Or(given, said.Text)
}

// plannedMove returns a job's new schedule; "" if it keeps its own.
func (c *Chat) plannedMove(w wish, job storage.Job) string {
	clues, options := c.times(job.Spec.Timezone)
	old, err := schedule.Restore(job.Spec.Schedule, options.Zone, job.Anchor)
	if err != nil || w.When == "" || w.Do == wishReword && len(clues.Mentions) == 0 && !clues.More {
		return ""
	}
	when := schedule.InEnglish(w.When)
	if job.Once && !repetition.MatchString(c.Request) {
		when = everyWeekday.ReplaceAllString(when, "$1")
	}
	meant, err := schedule.Parse(old.Revised(when), options)
	switch delayed, newDelay := span.FindStringSubmatch(c.before), span.FindStringSubmatch(c.Request); {
	case besides.MatchString(c.Request) && err == nil && w.alone:
		when = cmp.Or(together(old, meant), when)
	case qualified(c.Request, clues):
	case len(clues.Mentions) == 0:
		if job.Once && delayed != nil && delayed[1] != "" && newDelay != nil && !strings.Contains(c.Request, "more") {
			when = "in " + newDelay[2] // "make that 25 minutes"
		}
	case w.said != nil && !clues.More && w.said.Caveat() == "" && !w.said.Unsure:
		when = w.said.Text
	default:
		// Of several times, the model's clock tells which is the new one. Its days are less to be trusted.
		if at := slices.IndexFunc(clues.Mentions, func(said schedule.Mention) bool {
			return err == nil && onCalendar(said.Schedule) && !said.DayOpen && sameClock(meant, said.Schedule, options.Now)
		}); at == len(clues.Mentions)-1 {
			when = clues.Mentions[at].Text
		}
	}
	if meant, err := schedule.Parse(old.Revised(when), options); err == nil && meant.String() == old.String() {
		return ""
	}
	return when
}

var weekly = regexp.MustCompile(`^every (day|weekday|\pL+day(?:(?:,| and) \pL+day)*) at (.*)$`)

// together joins two weekly schedules that differ only in their days or only in their clock times; else it returns "".
func together(old, added schedule.Schedule) string {
	a, b := weekly.FindStringSubmatch(old.String()), weekly.FindStringSubmatch(added.String())
	switch {
	case a == nil || b == nil:
	case a[2] == b[2] && a[1] != "day" && b[1] != "day":
		return "every " + a[1] + " and " + b[1] + " at " + a[2]
	case a[1] == b[1]:
		return "every " + a[1] + " at " + a[2] + " and " + b[2]
	}
	return ""
}
