package tools

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"errand/scheduler/schedule"
	"errand/storage"
)

const hintMark = "\n[Hint, which may be wrong: "

var (
	revises = regexp.MustCompile(`(?i)\b(?:instead|rather|meant|make (?:it|that)|from now on|should be)\b|^\W*(?:no,|actually|only|change|move|push|shift|switch|reschedule|postpone|rename|make (?:the|my))\b`)
	removes = regexp.MustCompile(`(?i)\b(?:cancel|delete|remove|drop|rid|forget|never ?mind|scrap|any ?more|no longer|stop)\b`)
	pauses  = regexp.MustCompile(`(?i)\b(?:pause|suspend|mute|on hold|for now|disable|(?:turn|switch)\b.*\boff)\b`)
	resumes = regexp.MustCompile(`(?i)\b(?:resume|un-?pause|unmute|(?:re-?)?enable|reactivate|restart|back on|(?:turn|switch) on)\b`)
	// definite finds the words by which a request may point to a job that exists.
	definite   = regexp.MustCompile(`(?i)\b(?:the|my|that)((?: \pL+){1,2})`)
	wantsNew   = regexp.MustCompile(`(?i)\b(?:(?:remind|ping|nudge|send|give) me|tell me to|a reminder|add|also|as well|another|too|new)\b|://`)
	replaces   = regexp.MustCompile(`(?i)\b(?:instead|rather|from now on)\b`)
	extends    = regexp.MustCompile(`(?i)\b(?:also|too|as well)\b|^\W*and\b`)
	fillers    = regexp.MustCompile(`(?i)^\W*and\b|\b(?:is|would|be|enough|fine|better|please|also|too|as well|only|just|ok|okay|no|rather|instead|sorry|actually)\b|[,!]`)
	regardless = regexp.MustCompile(`(?i)\b(?:even if|even when|whether or not|regardless)\b`)
	joints     = regexp.MustCompile(`(?i),? and |; `)
	twoParts   = regexp.MustCompile(`(?i)\b(?:and|then|but)\b|;`)
	composes   = regexp.MustCompile(`(?i)\b(?:write|draft|suggest|recommend|translate|explain|teach|quiz|come up|(?:give|send|tell) me (?:an?|some|one|two|three|\d))\b`)
	onlyHours  = regexp.MustCompile(`(?i)^(every \w+ ?\w*) ((?:between|from) [\d: apm]+(?:and|to|-)[\d: apm]+)$`)
	watches    = regexp.MustCompile(`(?i)\b(?:watch|monitor|follow|track|poll|keep an eye|alert|if|when\w*|once|unless|chang\w+|updat\w+|(?-i:new))\b|beobacht|überwach|surveil|vigil|sleduj|hlídej`)
)

// Hint returns a line for the end of a turn's first message, with the call that the request seems to want; or "".
// A small model picks the wrong tool far less often with one.
func (c *Chat) Hint(jobs []storage.Job) string {
	if len(c.Request) > longestRequest {
		return ""
	}
	hint := cmp.Or(c.hintForEachPart(jobs), c.hint(jobs))
	if hint == "" {
		return ""
	}
	return hintMark + hint + "]"
}

func (c *Chat) hint(jobs []storage.Job) string {
	switch job := pointedTo(c.Request, jobs); {
	case c.IsSmallTalk():
		if MayWantChange(c.Request) && job == "" {
			return "this asks for no new job, so just answer"
		}
	case OnlyAsks(c.Request):
	case job != "" && replaces.MatchString(c.Request), len(jobs) > 0 && c.amends(),
		!wantsNew.MatchString(c.Request) && (job != "" || len(jobs) > 0 && revises.MatchString(c.Request)):
		return c.changeHint(job)
	case MayWantChange(c.wholeRequest()) && (job == "" || !extends.MatchString(c.Request) || namesReminder.MatchString(c.Request)):
		return c.addHint()
	}
	return ""
}

// hintForEachPart returns "" unless the request is two, and each has a hint of its own.
func (c *Chat) hintForEachPart(jobs []storage.Job) string {
	const mostJoints = 4
	for _, joint := range joints.FindAllStringIndex(c.Request, mostJoints) {
		first, second := Chat{Jobs: c.Jobs, Caller: c.Caller, Request: c.Request[:joint[0]]}, Chat{Jobs: c.Jobs, Caller: c.Caller, Request: c.Request[joint[1]:]}
		a, b := first.hint(jobs), second.hint(jobs)
		if clues, _ := c.times(""); a != "" && b != "" && !first.IsSmallTalk() && !second.IsSmallTalk() &&
			(len(clues.Mentions) > 1 || strings.Contains(a+b, cronUpdate)) {
			return "two calls. First " + a + ". Second " + b
		}
	}
	return ""
}

// amends reports whether the request is little more than a time, said right after a job was saved.
func (c *Chat) amends() bool {
	if c.before == "" || c.unfinished {
		return false
	}
	words := fillers.ReplaceAllString(c.Request, " ")
	return slices.ContainsFunc([]string{words, words + " at 9"}, func(text string) bool {
		_, err := schedule.Parse(text, c.grammar(""))
		return err == nil && strings.TrimSpace(words) != ""
	})
}

// WithoutHint takes the hint off a turn's first message.
func WithoutHint(text string) string {
	if before, hint, found := strings.CutLast(text, hintMark); found && !strings.Contains(hint, "\n") {
		return before
	}
	return text
}

// pointedTo returns the name of the one job that a request speaks of as "the digest" or "my plants".
func pointedTo(request string, jobs []storage.Job) (name string) {
	var pointers []string
	for _, match := range definite.FindAllStringSubmatch(request, -1) {
		pointers = append(pointers, wordsOf(match[1])...)
	}
	for _, job := range jobs {
		if slices.ContainsFunc(wordsOf(job.Name), func(word string) bool { return word != "the" && slices.Contains(pointers, word) }) {
			if name != "" {
				return ""
			}
			name = job.Name
		}
	}
	return name
}

// wordsOf returns a text's words in lower case, less the shortest.
func wordsOf(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.DeleteFunc(words, func(word string) bool { return len(word) < 3 })
}

// changeHint never points to removing: a wrong hint must cost little.
func (c *Chat) changeHint(job string) string {
	call := cronUpdate
	if job != "" {
		call += fmt.Sprintf(" with id %q", job)
	}
	switch {
	case removes.MatchString(c.Request) && !pauses.MatchString(c.Request) && !stopsLater.MatchString(c.Request):
	case resumes.MatchString(c.Request) && pauses.MatchString(c.Request):
	case resumes.MatchString(c.Request):
		return call + " and enabled true"
	case pauses.MatchString(c.Request) && job != "":
		return call + ", enabled false" + argument("resumeAt", c.dateAfter(pauseEnd))
	case job != "" && stopsLater.MatchString(c.Request):
		return call + argument("until", c.dateAfter(stopsLater))
	case c.amends() && extends.MatchString(c.Request):
		return call + ", with the old and the new times in one schedule"
	case revises.MatchString(c.Request) || c.amends():
		return call + ", giving only what changes"
	}
	return ""
}

// argument words a named argument for a hint; "" if it has no value.
func argument(name, value string) string {
	if value == "" {
		return ""
	}
	return fmt.Sprintf(", %s %q", name, value)
}

// callFor words the call that would save a mentioned time.
func callFor(said schedule.Mention, more bool) string {
	call, field := cronAdd, "schedule"
	if said.Kind() == schedule.Once {
		call, field = scheduleWakeup, "when"
	}
	if match := onlyHours.FindStringSubmatch(said.Text); match != nil {
		return fmt.Sprintf("%s with %s %q, hours %q", call, field, match[1], match[2])
	} else if said.Caveat() != "" || more && said.Kind() == schedule.Once {
		return call // the model decides what "at 5" means, and which of several times is the job's
	}
	return fmt.Sprintf("%s with %s %q", call, field, said.Text)
}

func (c *Chat) addHint() string {
	clues, _ := c.times("")
	words := c.wholeRequest()
	var calls []string
	for _, said := range clues.Mentions {
		lacksDay := said.DayOpen && (clues.More && len(clues.Mentions) == 1 || said.Unsure && len(clues.Mentions) > 1)
		lacksClock := said.Kind() == schedule.Interval && said.ShortestGap() >= 24*time.Hour && !watches.MatchString(words)
		if lacksDay || lacksClock || !c.mayQuote(clues) || said.Kind() == schedule.Once && qualifies.MatchString(words) && !nags.MatchString(words) {
			return ""
		}
		calls = append(calls, callFor(said, clues.More))
	}
	if len(calls) != 1 {
		return strings.Join(calls, "; and ")
	}
	call, repeats := calls[0], clues.Mentions[0].Kind() != schedule.Once
	if nags.MatchString(words) {
		call += ", repeatUntilDone true"
	} else if count := counted.FindStringSubmatch(words); repeats && count != nil {
		call += ", times " + count[1]
	} else if repeats {
		call += argument("until", c.dateAfter(endDate))
	}
	switch source := namesAnAddress.MatchString(words); {
	case source && repeats && watches.MatchString(words) && mayWantWatch(words) && !regardless.MatchString(words):
		return call + argument("prompt", c.condition()) + " and watch"
	case namesReminder.MatchString(words) && !source:
		return call + " and message"
	case source || composes.MatchString(words):
		return call + " and prompt"
	}
	return call
}
