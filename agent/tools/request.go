package tools

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// These patterns find what a request is about, in the languages most often met. They only choose between
// readings or add a warning, so a language that they lack loses nothing that its model gets right.
var (
	// namesTime finds a clock time, a delay or a word of scheduling.
	namesTime = regexp.MustCompile(`(?i)\d[:h]\d\d|\d ?[ap]\.?m\b|\d ?(?:h|m|min\pL*|sec\pL*|hours?|days?|weeks?|uhr|stunden?|heures?|horas?|hodin\pL*)\b|\d ?(?:[点時时分]|мин|час)|` +
		`(?:^|\PL)(?:at \d|every|each (?:day|week|month|morning|evening)|daily|hourly|weekly|monthly|tomorrow|tonight|noon|midnight|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|` +
		`jede[nrs]?|täglich|morgen|chaque|tous les|demain|cada|todos los|mañana|amanhã|ogni|domani|každ\pL+|zítra|кажд\pL+|завтра)(?:\PL|$)|每|毎|明天|明日`)
	namesReminder = regexp.MustCompile(`(?i)\b(?:re?m[ind]{2,3}(?:er)?|nudge|nag|ping|timer|alarm|wake me|tell me to|forget)\b|erinner|rappel|recuérd|recordar|lembr|ricord|připom|przypom|напомн|提醒|リマイン`)
	namesChange   = regexp.MustCompile(`(?i)\b(?:pause|suspend|mute|resume|stop|cancel|delete|remove|drop|move|change|reschedule|postpone|instead|make (?:it|that)|turn|switch|watch|monitor|notify)\b|` +
		`pausier|lösch|verschieb|annul|supprim|cancela|elimina|borra|zruš|pozastav|smaž|отмен|удал|取消|删除`)
	namesAnAddress = regexp.MustCompile(`://|\pL\.\pL{2}`)
	namesSource    = regexp.MustCompile(namesAnAddress.String() + `|(?i)\b(?:watch|monitor|follow|track|feed|page|site|unless|only if)\b`)
	namesDigest    = regexp.MustCompile(`(?i)\b(?:sum+ar|sum up|digest|brief|compar|translat|top \w+|headlines)|zusammen|résum|resum[ei]|shr[nň]`)
	namesNews      = regexp.MustCompile(`(?i)\b(?:if|when\w*|unless|chang\w+|(?-i:new)|watch|monitor|wenn|si|quand|cuando|když|pokud)\b`)
	aboutSelectors = regexp.MustCompile(`(?i)\b(?:css|jq|selectors?|json|api)\b`)
	asksPolitely   = regexp.MustCompile(`(?i)remind me|(?:can|could|will|would) you`)
)

// Asks reports whether a text holds a question.
func Asks(text string) bool { return strings.ContainsAny(text, "?？؟") }

// MayWantChange reports whether a request speaks of a time, a reminder or a change.
func MayWantChange(request string) bool {
	return namesTime.MatchString(request) || namesReminder.MatchString(request) || namesChange.MatchString(request)
}

// OnlyAsks reports whether a request is a question, and no polite order.
func OnlyAsks(request string) bool { return Asks(request) && !asksPolitely.MatchString(request) }

// AboutSelectors reports whether a request speaks of a selector, or of a source that needs one.
func AboutSelectors(request string) bool { return aboutSelectors.MatchString(request) }

// mayWantWatch is false if a request has no source, or asks for a digest of it whatever happens.
func mayWantWatch(request string) bool {
	return namesSource.MatchString(request) && (!namesDigest.MatchString(request) || namesNews.MatchString(request))
}

// eitherText settles whether a job has a message or a prompt. Small models fill in both, or the wrong one, and
// do not mend that when told. Texts that do not reword the request stay as they are, and may be refused.
func (c *Chat) eitherText(message, prompt string, looks bool) (_, _ string) {
	request := c.Request
	if !shareWord(request, message+" "+prompt) {
		request = c.Before // this one only answers a question about it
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
	words := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	}
	known := words(a)
	return slices.ContainsFunc(words(b), func(word string) bool { return len(word) > 2 && slices.Contains(known, word) })
}
