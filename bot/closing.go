package bot

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"errand/agent"
	"errand/agent/llm"
	"errand/agent/tools"
	"errand/bot/chat"
	"errand/scheduler"
)

// close says how a turn ended. Where a small model has copied out the list of jobs, code shows that list.
func (t *turn) close(ctx context.Context, session *tools.Chat, outcome agent.Outcome, failure *scheduler.Failure) error {
	var copied bool
	if session.Small {
		var rest string
		if rest, copied = tools.WithoutJobLines(tools.ForPeople(outcome.Text)); copied {
			outcome.Text = cmp.Or(rest, "Here is what you have.")
		}
	}
	if card := closing(t.row.Text, session.Wished, outcome, failure); len(card.Blocks) > 0 {
		t.show(card)
	}
	if copied {
		return t.jobs(ctx, "")
	}
	return nil
}

// closing words a turn's end. What was saved is said by receipts, and what was not by code: the
// model's text never stands alone where it could be a promise that nothing keeps.
func closing(request string, wished bool, outcome agent.Outcome, failure *scheduler.Failure) (card chat.Card) {
	changes, text := tools.ChangesIn(outcome.Steps), tools.ForPeople(outcome.Text)
	nothing := "Nothing was saved."
	if changes.Made > 0 {
		nothing = "Nothing more was saved."
	}
	switch {
	case changes.Refusal != "":
		card.Add(chat.Plain, nothing+" "+Sentence(changes.Refusal))
		if tools.Asks(text) && !strings.Contains(text, changes.Refusal) {
			card.Add(chat.Markdown, text)
		}
	case failure != nil:
		card.Add(chat.Plain, strings.TrimSpace(failure.Reason+" "+nothing+" "+failure.Remedy))
		card.Add(chat.Note, "Commands and simple reminders work without the model.")
	case text == "" && changes.Made == 0:
		card.Add(chat.Plain, "The model gave no answer. Nothing was saved. Please say it another way.")
	case changes.Made > 0 && !outcome.Truncated:
		card.Add(chat.Markdown, withoutRestating(request, text))
	default:
		unmet := changes.Made == 0 && (wished || changes.Unasked || tools.MayWantChange(request) && !tools.OnlyAsks(request))
		if unmet {
			text = withoutSentences(text, claims.MatchString)
		}
		card.Add(chat.Markdown, text)
		if outcome.Truncated {
			card.Add(chat.Note, "The model's answer was cut off here.")
		}
		if unmet {
			card.Add(chat.Note, "No job was saved or changed.")
		}
	}
	return card
}

var (
	sentence      = regexp.MustCompile(`(?s).*?(?:[.!?]\s+|\n+|$)`)
	claims        = regexp.MustCompile(`(?i)\breceipt\b|\b(?:ha(?:s|ve) been|I(?:'|’| ha)ve|is now|are now) (?:\w+ly )?(?:sav|schedul|creat|add|updat|chang|mov|paus|resum|cancel|remov|delet|set|enabl|disabl)`)
	describesJob  = regexp.MustCompile(`(?i)\b(?:jobs?|reminders?|remind you|first time|will be (?:at|on))\b|^(?:It|I|You)(?: will|['’]ll) (?:now )?(?:run|check|send|tell|notify|receive|get|be )`)
	asksAboutJobs = regexp.MustCompile(`(?i)\b(?:list|show|wh(?:at|ich|en)|how many)\b.*\b(?:jobs?|reminders?|scheduled?|left|next|else|others?|rest)\b`)
	quotation     = regexp.MustCompile(`"[^"]*"`)
	warns         = regexp.MustCompile(`(?i)\?|n['’]t\b|\b(?:not|no|but|only|however|instead)\b`)
)

// withoutRestating drops the sentences in which a model says what was saved. The receipts have said that
// truly, and it may name a change that it did not make. Other talk of jobs stays if the request asked for it.
func withoutRestating(request, text string) string {
	asked := asksAboutJobs.MatchString(request)
	return withoutSentences(text, func(said string) bool { return claims.MatchString(said) || !asked && describesJob.MatchString(said) })
}

// withoutSentences drops the sentences that match, unless they ask or warn of something.
func withoutSentences(text string, match func(string) bool) string {
	return strings.TrimSpace(sentence.ReplaceAllStringFunc(text, func(said string) string {
		if match(said) && !warns.MatchString(quotation.ReplaceAllString(said, "")) {
			return ""
		}
		return said
	}))
}

// forHistory returns a finished turn's steps as its conversation keeps them. The list of jobs would go
// stale, and a model would learn from code's question, and from its own claims, to claim in place of calling.
func forHistory(request string, steps []llm.Message) []llm.Message {
	steps = tools.WithoutOutside(steps)
	steps[0].Text = tools.WithoutHint(tools.WithoutData(steps[0].Text, ownJobs))
	switch last, changes := len(steps)-1, tools.ChangesIn(steps); {
	case steps[last].Role != llm.Assistant:
	case changes.Made > 0 && withoutRestating(request, steps[last].Text) == "":
		steps = steps[:last]
	case changes.Made == 0 && changes.Refusal != "" && strings.Contains(steps[last].Text, changes.Refusal):
		// It only echoed the error, and would do so again in place of taking the person's answer.
		return []llm.Message{steps[0], {Role: llm.Assistant, Text: changes.Refusal}}
	}
	if at := slices.IndexFunc(steps[1:], isQuestion); at > 0 {
		return slices.Delete(steps, at, at+2)
	}
	return steps
}

// isQuestion is true of the one step after a turn's first that code, not the model or a tool, has written.
func isQuestion(step llm.Message) bool { return step.Role == llm.User }

// leftUndone reports whether a request may want a change that the model has not even tried.
// A question that it looked something up for wants only an answer.
func leftUndone(request string, steps []llm.Message) bool {
	return tools.MayWantChange(request) && tools.ChangesIn(steps) == tools.Changes{} && (len(steps) == 1 || !tools.OnlyAsks(request))
}
