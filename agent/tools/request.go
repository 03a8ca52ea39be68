package tools

import (
	"regexp"
	"slices"
	"strings"
)

// These patterns find what a request is about, in the languages most often met. Where they find
// nothing the model's call stands, so a language that they lack loses nothing that its model gets right.
var (
	// namesTime finds a clock time, a delay or a word of scheduling.
	namesTime = regexp.MustCompile(`(?i)\d[:h]\d\d|\d ?[ap]\.?m\b|\d ?(?:h|m|min\pL*|sec\pL*|hours?|days?|weeks?|uhr|stunden?|heures?|horas?|hodin\pL*)\b|\d ?(?:[点時时分]|мин|час)|` +
		`(?:^|\PL)(?:at \d|every|each (?:day|week|month|morning|evening)|daily|hourly|weekly|monthly|tomorrow|tonight|noon|midnight|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|` +
		`jede[nrs]?|täglich|morgen|chaque|tous les|demain|cada|todos los|mañana|amanhã|ogni|domani|každ\pL+|zítra|кажд\pL+|завтра)(?:\PL|$)|每|毎|明天|明日`)
	namesReminder = regexp.MustCompile(`(?i)\b(?:re?m[ind]{2,3}(?:ers?|ing)?|nudge|nag|ping|poke me|buzz me|a shout|timer|alarm|wake me|tell me to|forget)\b|erinner|rappel|recuérd|recordar|lembr|ricord|připom|przypom|напомн|提醒|リマイン`)
	namesChange   = regexp.MustCompile(`(?i)\b(?:pause|suspend|mute|resume|stop|cancel|delete|remove|drop|move|change|reschedule|postpone|instead|make (?:it|that)|turn|switch|watch|monitor|notify)\b|` +
		`pausier|lösch|verschieb|annul|supprim|cancela|elimina|borra|zruš|pozastav|smaž|отмен|удал|取消|删除`)
	namesAnAddress = regexp.MustCompile(`://|\pL\.\pL{2}`)
	namesSource    = regexp.MustCompile(namesAnAddress.String() + `|(?i)\b(?:watch|monitor|follow|track|feed|page|site|unless|only if)\b`)
	namesDigest    = regexp.MustCompile(`(?i)\b(?:sum+ar|sum up|digest|brief|compar|translat|top \w+|headlines)|zusammen|résum|resum[ei]|shr[nň]`)
	namesNews      = regexp.MustCompile(`(?i)\b(?:if|when\w*|unless|chang\w+|(?-i:new)|watch|monitor|wenn|si|quand|cuando|když|pokud)\b`)
	namesLookup    = regexp.MustCompile(namesAnAddress.String() + `|(?i)\b(?:search|look up|fetch|open|visit|read)\b`)
	aboutSelectors = regexp.MustCompile(`(?i)\b(?:css|jq|selectors?|json|api|element)\b|\s\.\pL`)
	asksPolitely   = regexp.MustCompile(`(?i)remind me|(?:can|could|will|would) you`)
)

// longestRequest bounds the requests that get a hint or a second look. A longer one is rarely a single order.
const longestRequest = 500

// Asks reports whether a text holds a question.
func Asks(text string) bool { return strings.ContainsAny(text, "?？؟") }

// MayWantChange reports whether a request speaks of a time, a reminder or a change.
func MayWantChange(request string) bool {
	return namesTime.MatchString(request) || namesReminder.MatchString(request) || namesChange.MatchString(request)
}

// OnlyAsks reports whether a request is a question, and no polite order.
func OnlyAsks(request string) bool { return Asks(request) && !asksPolitely.MatchString(request) }

var (
	address = regexp.MustCompile(`\S*(?:` + namesAnAddress.String() + `)\S*`)
	// remarks finds the start of a statement or a question in English, and orders the words of wanting something done.
	remarks = regexp.MustCompile(`(?i)^\W*(?:i|we|it|there|thanks?|what|why|how|who|is|are|does|did|was|were|(?:my|our|that|this|the)\b.*\b(?:is|are|was|were|has|had|\w{3,}ed))\b`)
	orders  = regexp.MustCompile(`(?i)\b(?:me|us|you|please|pls|want|wanna|need|like|love|should|must|gotta|ha(?:ve|s) to|let|could|would|(?:how|what) about|schedule|set|add|send|give|tell|check|job|yes|ok\w*|too|also)\b`)
	recalls = regexp.MustCompile(`(?i)\b(?:that|this|it) remind(?:s|ed) me\b`)
	forbids = regexp.MustCompile(`(?i)\b(?:don['’]?t|do not|no need to) (?:schedule|set|save|add|create)(?: up)? (?:anything|a thing)(?:\s*[,.!]|$)`)
)

func withoutAddresses(text string) string { return address.ReplaceAllString(text, "…") }

// wholeRequest puts the request before in front of one that may complete it, as "at 9" does after "When?".
func (c *Chat) wholeRequest() string {
	if c.unfinished && MayWantChange(c.before) && len(strings.Fields(c.Request)) <= 6 &&
		!namesReminder.MatchString(c.Request) && !namesAnAddress.MatchString(c.Request) {
		return c.before + " … " + c.Request
	}
	return c.Request
}

// IsSmallTalk reports whether the request only remarks or asks, though it may name a time.
func (c *Chat) IsSmallTalk() bool {
	words := recalls.ReplaceAllString(c.wholeRequest(), "it")
	remark := remarks.MatchString(words) || OnlyAsks(words) && !namesTime.MatchString(words) && !strings.ContainsAny(words, "0123456789")
	return c.onlyTalks || forbids.MatchString(words) || remark && !orders.MatchString(words) && !revises.MatchString(words) &&
		!namesReminder.MatchString(words) && !namesChange.MatchString(words) && !namesSource.MatchString(words)
}

// AboutSelectors reports whether a request speaks of a selector, or of a source that needs one.
func AboutSelectors(request string) bool { return aboutSelectors.MatchString(request) }

// LeadsElsewhere reports whether a prompt has an address, or speaks of looking something up.
func LeadsElsewhere(prompt string) bool { return namesLookup.MatchString(prompt) }

// mayWantWatch is false if a request has no source, or asks for a digest of it whatever happens.
func mayWantWatch(request string) bool {
	return namesSource.MatchString(request) && (!namesDigest.MatchString(request) || namesNews.MatchString(request))
}

// eitherText settles whether a job has a message or a prompt. Small models fill in both, or the wrong one, and
// do not mend that when told. Texts that do not reword the request stay as they are, and may be refused.
func (c *Chat) eitherText(message, prompt string, looks bool) (_, _ string) {
	request := c.Request
	if !shareWord(request, message+" "+prompt) {
		request = c.before // this one only answers a question about it
	}
	if first := joints.Split(request, 2)[0]; namesAnAddress.MatchString(message) && namesDigest.MatchString(first) && namesAnAddress.MatchString(first) {
		request = first // the reminder, if there is one, is a second request
	}
	reminds := !looks && namesReminder.MatchString(request)
	switch {
	case message == "" || !shareWord(request, message+" "+prompt) && !shareWord(message, prompt):
		return message, prompt
	case prompt == "" && looks, !looks && !reminds && namesDigest.MatchString(message) && namesAnAddress.MatchString(message) && !namesAnAddress.MatchString(prompt):
		return "", message
	case prompt == "" || reminds && !strings.Contains(prompt, "://"):
		return message, ""
	}
	return "", prompt
}

func shareWord(a, b string) bool {
	known := wordsOf(a)
	return slices.ContainsFunc(wordsOf(b), func(word string) bool { return slices.Contains(known, word) && !commonWord.MatchString(word) })
}

var commonWord = regexp.MustCompile(`^(?:the|and|for|with|about|from|that|this|you|your)$`)
