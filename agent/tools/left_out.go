package tools

import (
	"cmp"
	"regexp"
	"strings"

	"errand/scheduler/schedule"
	"errand/storage"
)

// These find the details of a request that small models leave out of their calls.
var (
	pauseEnd   = regexp.MustCompile(`(?i)\b(?:until|till?) ([^,.;!]+)|\bfor ((?:\d+|an?|one|two|three) (?:hour|day|week|month)s?)\b`)
	endDate    = regexp.MustCompile(`(?i)\b(?:until|till?|through) ([^,.;!]+)`)
	stopsLater = regexp.MustCompile(`(?i)\b(?:stop|end)\b.*\b(?:after|on|by) (?:the )?(\d[^,.;!]*|\pL+ \d[^,.;!]*)`)
	counted    = regexp.MustCompile(`(?i)\b(\d+) times(?: in total| only|$|[,.])`)
	nags       = regexp.MustCompile(`(?i)\bnag|\b(?:until|till?) (?:i |it'?s )?(?:\w+ ){0,3}done\b|\buntil i confirm`)
	awaits     = regexp.MustCompile(`(?i)\b(?:(?:tell|let|alert|warn|notify|message|ping) me(?: know)?|report)(?: only)? (?:if|when|whenever|once|as soon as|about) (?:[^,.;!?]|[,.]\S)+`)
	link       = regexp.MustCompile(`https?://\S*[^\s,.;:!?)]`)
	anyChange  = regexp.MustCompile(`(?i)\b(?:chang(?:es?|ed)|updated?|updates|different|(?:anything|something)(?: is)? new|new (?:posts?|entr\w+|items?|articles?))(?: (?:on|at|in) \S+| there)?\s*$`)
)

// dateAfter returns the date that a pattern's group in the request begins with; "" if there is none.
func (c *Chat) dateAfter(pattern *regexp.Regexp) string {
	const mostWords = 6
	match := pattern.FindStringSubmatch(c.wholeRequest())
	if match == nil {
		return ""
	}
	words := strings.Fields(cmp.Or(match[1:]...))
	for n := min(len(words), mostWords); n > 0; n-- {
		date := strings.Join(words[:n], " ")
		if _, err := schedule.ParseUntil(date, c.grammar(""), true); err == nil {
			return date
		}
	}
	return ""
}

// condition returns the words in which a request asks to hear of one thing, and not of every change.
func (c *Chat) condition() string {
	if found := awaits.FindAllString(c.wholeRequest(), 2); len(found) == 1 && !anyChange.MatchString(found[0]) {
		return found[0]
	}
	return ""
}

// completeNew gives a new job the condition or the address that its request has and its call lacks.
func (c *Chat) completeNew(spec *storage.Spec) {
	addresses := link.FindAllString(c.wholeRequest(), -1)
	clues, _ := c.times("")
	switch {
	case len(clues.Mentions) > 1: // the detail may be another job's
	case spec.Watch != "" && spec.Prompt+spec.Select == "" && len(addresses) <= 1:
		spec.Prompt = c.condition()
	case spec.Watch+spec.Check == "" && spec.Prompt != "" && len(addresses) > 0 && !namesAnAddress.MatchString(spec.Prompt):
		spec.Prompt += "\n\nSee " + strings.Join(addresses, " and ")
	}
}

// completeChange gives a pause the end that its request has, and keeps a reworded job the kind that it is.
func (c *Chat) completeChange(args *updateArguments, old storage.Spec) {
	if args.Enabled != nil && !*args.Enabled && pauses.MatchString(c.Request) && !twoParts.MatchString(c.Request) {
		if end := c.dateAfter(pauseEnd); end != "" {
			args.ResumeAt, args.Until = cmp.Or(args.ResumeAt, end), ""
		}
	}
	switch {
	case args.Prompt == "" && shareWord(args.Message, old.Prompt) && !namesReminder.MatchString(c.Request):
		args.Message, args.Prompt = "", args.Message
	case args.Message == "" && shareWord(args.Prompt, old.Message) && !LeadsElsewhere(args.Prompt) && !composes.MatchString(c.Request):
		args.Message, args.Prompt = args.Prompt, ""
	}
}
