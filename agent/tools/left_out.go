package tools

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"errand/scheduler/schedule"
	"errand/storage"
)

// These find the details of a request that small models leave out of their calls.
var (
	pauseEnd   = regexp.MustCompile(`(?i)\b(?:pause|suspend|mute|hold|disable|off)\b[^,.;!]*? (?:(?:until|till?) ([^,.;!]+)|for ((?:\d+|an?|one|two|three) (?:hour|day|week|month)s?)\b)`)
	endDate    = regexp.MustCompile(`(?i)\b(?:until|till?|through|up to(?: and including)?) ([^,.;!]+)`)
	stopsLater = regexp.MustCompile(`(?i)\b(?:stop|end)\b.*\b(?:after|on|by) (?:the )?(\d[^,.;!]*|\pL+ \d[^,.;!]*)`)
	counted    = regexp.MustCompile(`(?i)\b(\d+) times(?: in total| only|$|[,.])`)
	namesCount = regexp.MustCompile(`(?i)\b(?:times|twice|runs|most|total|\d+ ?x)\b`)
	nags       = regexp.MustCompile(`(?i)\bnag|\b(?:until|till?) (?:i |it'?s )?(?:\w+ ){0,3}done\b|\buntil i confirm`)
	awaits     = regexp.MustCompile(`(?i)\b(?:(?:(?:tell|let|alert|warn|notify|message|ping) me(?: know)?|report)(?: only)? (?:if|when|whenever|once|as soon as|about)|` +
		`(?:see|check) (?:if|whether)|(?:look )?for (?:\w+ ){1,2}(?:about|of|mentioning)) (?:[^,.;!?]|[,.]\S)+`)
	link = regexp.MustCompile(`https?://\S*[^\s,.;:!?)]`)
	// noCondition finds a wish for every change, or for word from the bot itself.
	noCondition = regexp.MustCompile(`(?i)\b(?:chang|updat|different|(?:anything|something)(?: is)? new|new (?:post|entr|item|article)|you (?:need|have)|set up|(?:it|that)'s done)`)
	dictates    = regexp.MustCompile(`(?i)\b(?:says?|text|message|words|remind\w*)\b|["“„]`)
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
	if found := awaits.FindAllString(c.wholeRequest(), 2); len(found) == 1 && !noCondition.MatchString(c.wholeRequest()) {
		return found[0]
	}
	return ""
}

// completeNew gives a new task the addresses that its request has, if its prompt has none. It drops a count
// that the model has worked out from an end date.
func (c *Chat) completeNew(spec *storage.Spec) {
	if spec.Times > 0 && spec.Until != "" && c.dateAfter(endDate) != "" && !namesCount.MatchString(c.wholeRequest()) {
		spec.Times = 0
	}
	addresses := Links(c.wholeRequest())
	if spec.Watch+spec.Check != "" || spec.Prompt == "" || len(addresses) == 0 || namesAnAddress.MatchString(spec.Prompt) {
		return
	}
	if clues, _ := c.times(""); len(clues.Mentions) <= 1 { // else they may be another job's
		spec.Prompt += "\n\nSee " + strings.Join(addresses, " and ")
	}
}

// completeChange gives a pause the end that its request has, and keeps a job the kind that it is where a call
// only repeats its text, or rewords a task's, under the wrong name.
func (c *Chat) completeChange(args *updateArguments, old storage.Spec) {
	if args.Enabled != nil && !*args.Enabled && !twoParts.MatchString(c.Request) {
		if end := c.dateAfter(pauseEnd); end != "" {
			args.ResumeAt, args.Until = cmp.Or(args.ResumeAt, end), ""
		}
	}
	switch {
	case args.Message == "" && args.Prompt == old.Message && args.Schedule != "":
		args.Prompt = ""
	case args.Prompt == "" && rewords(args.Message, old.Prompt) && !dictates.MatchString(c.Request):
		args.Message, args.Prompt = "", args.Message
	}
}

// rewords reports whether a text keeps most of the words of an old one.
func rewords(text, old string) bool {
	before, now := wordsOf(old), wordsOf(text)
	lost := slices.DeleteFunc(slices.Clone(before), func(word string) bool { return slices.Contains(now, word) })
	return 2*len(lost) < len(before)
}
