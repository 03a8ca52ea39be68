package watch

import (
	"strings"
	"unicode"
)

// maxPhrase is the most words in an age or a timestamp.
const maxPhrase = 12

// phrase is a line as words, in which those that differ from look to look by themselves can be
// found. It goes word by word because regular expressions would cost more than parsing the page.
type phrase struct {
	words []string // a dropped one is empty
	bare  []string // the same in lower case, without the punctuation around them
	buf   []byte
}

func (p *phrase) set(text string) {
	p.words, p.bare = p.words[:0], p.bare[:0]
	for rest := strings.TrimSpace(text); rest != ""; {
		end, plain := 0, true
		for ; end < len(rest) && rest[end] != ' '; end++ {
			plain = plain && ('a' <= rest[end] && rest[end] <= 'z' || isDigit(rest[end]))
		}
		word, bare := rest[:end], rest[:end]
		if !plain {
			bare = strings.ToLower(strings.TrimFunc(word, func(r rune) bool { return !isWordRune(r) }))
		}
		p.words, p.bare, rest = append(p.words, word), append(p.bare, bare), rest[min(end+1, len(rest)):]
	}
}

// at returns a bare word, or "\n" beyond either end.
func (p *phrase) at(i int) string {
	if i < 0 || i >= len(p.bare) {
		return "\n"
	}
	return p.bare[i]
}

// drop removes the words from one index up to and including another.
func (p *phrase) drop(first, last int) { clear(p.words[first : last+1]) }

func (p *phrase) key() string {
	p.buf = p.buf[:0]
	for _, word := range p.words {
		p.buf = appendUnspaced(p.buf, word)
	}
	return string(p.buf)
}

// dropVolatile drops ages, labelled timestamps and tokens.
func (p *phrase) dropVolatile() {
	for i, word := range p.bare {
		switch word {
		case "ago", "geleden", "fa", "sedan", "siden":
			p.dropAge(i, i, -1)
		case "vor", "hace", "há":
			p.dropAge(i, i, +1)
		case "il":
			if p.at(i+1) == "y" && p.at(i+2) == "a" {
				p.dropAge(i, i+2, +1)
			}
		case "yesterday": // what "23 hours ago" turns into
			p.drop(i, i)
		case "now":
			if p.at(i-1) == "just" {
				p.drop(i-1, i)
			} else if p.at(i-1) == "is" || p.at(i-1) == "it's" || p.at(i-1) == "time" {
				p.dropPresent(i)
			}
		case "generated", "rendered", "loaded", "retrieved", "fetched", "cached", "refreshed", "checked", "updated", "update":
			p.dropStamp(i, i)
		case "as":
			if p.at(i+1) == "of" {
				p.dropStamp(i, i+1)
			}
		case "time", "date":
			if before := p.at(i - 1); before == "current" || before == "server" || before == "system" {
				p.drop(i-1, p.stampEnd(i))
			}
		case "today":
			if p.at(i+1) == "is" && p.opensClause(i) {
				p.drop(i, p.stampEnd(i+1))
			}
		default:
			p.dropToken(i)
		}
	}
}

// dropAge drops "about 3 minutes" on one side of a word such as "ago", and that word.
func (p *phrase) dropAge(first, last, step int) {
	start, end := first, -1
	if step > 0 {
		start = last
	}
	unit := false
	for i := start + step; (i-start)*step <= maxPhrase; i += step {
		word := p.at(i)
		if letters := strings.TrimLeft(word, "0123456789"); isTimeUnit(letters) {
			unit, end = true, i
		} else if isAmount(word) && (step > 0 && !unit || step < 0 && isTimeUnit(p.at(i+1))) || isHedge(word) && (step < 0 || !unit) {
			end = i
		} else {
			break
		}
	}
	if unit {
		p.drop(min(first, end), max(last, end))
	}
}

// dropStamp drops "Last updated 1 Oct, 12:03" or "Generated in 0.03 s". A date alone stays, since
// it moves only when something happened, and so does "Kick-off updated: 19:30".
func (p *phrase) dropStamp(first, last int) {
	for ; !p.opensClause(first); first-- {
		switch p.at(first - 1) {
		case "last", "page", "this", "was", "data", "prices", "status", "report", "site":
		default:
			return
		}
	}
	if p.at(last+1) == "in" && p.at(last+2) != "" && isDigit(p.at(last + 2)[0]) {
		if strings.HasSuffix(p.at(last+2), "s") {
			p.drop(first, last+2)
		} else if unit := p.at(last + 3); unit == "ms" || unit == "s" || strings.HasPrefix(unit, "sec") {
			p.drop(first, last+3)
		}
	} else if end := p.stampEnd(last); p.holdsTime(last, end) {
		p.drop(first, end)
	}
}

// dropPresent drops "It is now 12:03" and "The time is now 12:03", but not "Kick-off is now 19:30".
func (p *phrase) dropPresent(now int) {
	first := now - 1
	for word := p.at(first - 1); word == "it" || word == "time" || word == "the"; word = p.at(first - 1) {
		first--
	}
	if p.opensClause(first) && p.at(first) != "is" {
		p.drop(first, p.stampEnd(now))
	}
}

// opensClause reports whether a word begins its line or follows punctuation or a year.
func (p *phrase) opensClause(i int) bool {
	if i == 0 || p.words[i-1] == "" || p.bare[i-1] == "" || strings.HasPrefix(p.words[i], "(") {
		return true
	}
	before := p.words[i-1]
	return strings.ContainsAny(before[len(before)-1:], ".,;!)") || isYear(before)
}

// dropToken drops a UUID, or a value that is labelled as belonging to the request. Other long codes
// stay: they may be checksums or commits.
func (p *phrase) dropToken(i int) {
	word := p.bare[i]
	if len(word) == 36 && word[8] == '-' && word[13] == '-' && strings.Trim(word, "0123456789abcdef-") == "" {
		p.drop(i, i)
		return
	}
	cut := 0
	for cut < len(word) && word[cut] != '=' && word[cut] != ':' {
		cut++
	}
	label, value, last := word[:cut], word[min(cut+1, len(word)):], i
	if !isTokenLabel(label) {
		return
	}
	for last < i+maxPhrase && (value == "" || value == "id" || value == "token") {
		last++
		value = p.at(last)
	}
	sure := strings.Contains(label, "srf") || label == "nonce" || strings.HasSuffix(label, "id") || p.at(i+1) == "id"
	digits := strings.ContainsFunc(value, unicode.IsDigit)
	introduced := last == i || strings.HasSuffix(p.words[last-1], ":")
	if sure && (digits || introduced && len(value) >= 6) || digits && len(value) >= 8 && !strings.ContainsAny(value, ".,:") && !isDate(value) {
		p.drop(i, last)
	}
}

func isTokenLabel(word string) bool {
	word = strings.TrimSuffix(word, "id")
	if word != "token" {
		word = strings.TrimSuffix(word, "token")
	}
	switch strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(word, "-"), "_"), "x-") {
	case "token", "request", "req", "trace", "correlation", "session", "ray", "csrf", "xsrf", "nonce":
		return true
	}
	return false
}

func isTimeUnit(word string) bool {
	switch word {
	case "s", "sec", "secs", "second", "seconds", "m", "min", "mins", "minute", "minutes", "moment", "moments", "h", "hr", "hrs",
		"hour", "hours", "d", "day", "days", "w", "week", "weeks", "mo", "month", "months", "y", "yr", "yrs", "year", "years",
		"sekunde", "sekunden", "minuten", "std", "stunde", "stunden", "tag", "tagen", "woche", "wochen", "monat", "monaten",
		"seconde", "secondes", "heure", "heures", "jour", "jours", "semaine", "semaines", "mois",
		"segundos", "minuto", "minutos", "hora", "horas", "día", "días", "dia", "dias", "semana", "semanas", "mes", "meses",
		"secondi", "minuti", "ora", "ore", "giorno", "giorni", "minuut", "uur", "dag", "dagen",
		"minut", "minuter", "minutter", "timme", "timmar", "timer", "dagar", "dage", "dager":
		return true
	}
	return false
}

func isAmount(word string) bool {
	switch word {
	case "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "einer", "einem", "un", "une", "una", "um", "uma", "een", "en":
		return true
	}
	return isNumber(word)
}

func isHedge(word string) bool {
	switch word {
	case "a", "an", "few", "about", "almost", "over", "less", "than":
		return true
	}
	return false
}

func isNumber(word string) bool {
	return word != "" && strings.TrimLeft(word, "0123456789") == ""
}
