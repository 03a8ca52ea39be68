package tools

import (
	"slices"
	"strconv"
	"strings"

	"errand/scheduler/schedule"
)

const (
	askWhen  = "When should that be?"
	askWhere = "Which address should I read?"
)

// add plans a new job, or asks for what the model has made up.
func (p *plan) add(c *Chat, w wish) bool {
	words := c.wholeRequest()
	if c.unfinished && !strings.Contains(words, c.before) && !shareWord(c.Request, w.Text) {
		words = c.before + " … " + words // this one only answers a question about it
	}
	fields, kind := jobFields{Prompt: w.Text}, w.Do
	hasAddress := namesAnAddress.MatchString(words)
	if w.alone && kind == wishTask && !hasAddress && namesReminder.MatchString(words) && !composes.MatchString(words) {
		kind = wishRemind
	}
	clues, options := c.times("")
	switch {
	case kind == wishWatch && !namesAddress(words, w.URL), kind == wishTask && madeUpAddress(w.Text, words):
		p.questions = append(p.questions, askWhere)
		return !hasAddress // else it was miscopied
	case w.alone && clues.Fault != nil && len(clues.Mentions) <= 1:
		p.questions = append(p.questions, clues.Fault.Error()+". Which day do you mean?")
		return true
	case kind != wishWatch && !c.givesTime():
		p.questions = append(p.questions, askWhen)
		return true
	case kind == wishRemind:
		fields = jobFields{Message: w.Text}
		if w.alone && nags.MatchString(words) {
			fields.RepeatUntilDone = new(true)
		}
	case kind == wishWatch && w.alone && (regardless.MatchString(words) || !mayWantWatch(words)):
		fields.Prompt = words
	case kind == wishWatch:
		fields.Watch = w.URL
	}
	when := c.plannedTime(w)
	if match := onlyHours.FindStringSubmatch(when); match != nil {
		when, fields.Hours = match[1], match[2]
	}
	meant, err := schedule.Parse(when, options)
	if err == nil && meant.Kind() != schedule.Once {
		if w.alone {
			fields.Until = c.dateAfter(endDate)
		}
		if fields.Until == "" && shareWord(withoutAddresses(words), w.Until) && fields.RepeatUntilDone == nil {
			fields.Until = w.Until
		}
		if count := counted.FindStringSubmatch(words); w.alone && count != nil {
			fields.Times, _ = strconv.Atoi(count[1]) // one too large to hold is refused as that
		}
	}
	p.call(cronAdd, addArguments{Schedule: when, jobFields: fields})
	return when != "" && fields.Message+fields.Prompt+fields.Watch != ""
}

func madeUpAddress(text, request string) bool {
	return slices.ContainsFunc(Links(text), func(address string) bool { return !namesAddress(request, address) })
}
