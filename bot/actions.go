package bot

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"errand/bot/chat"
	"errand/scheduler"
	"errand/storage"
)

// actionCard shows a write or a question. A call is shown exactly as it is sent.
func actionCard(n scheduler.Notice) (card chat.Card) {
	name := "“" + n.Job.Title() + "”"
	switch n.Kind {
	case scheduler.QuestionAsked:
		card.Add(chat.Heading, name+" asks")
		card.Add(chat.Plain, n.Text)
		card.Add(chat.Note, fmt.Sprintf("Reply to this message with your answer. It is question %d.%s", n.ActionID, waitsUntil(n)))
		return card
	case scheduler.ApprovalNeeded:
		card.Add(chat.Heading, name+" wants to call "+n.Tool)
		card.Add(chat.Code, visible(n.Text))
		card.Add(chat.Note, "Nothing is sent until you approve."+waitsUntil(n))
		card.Buttons = []chat.Button{button("Approve", approveAction, n.ActionID), button("Deny", denyAction, n.ActionID)}
	case scheduler.WriteUnknown:
		card.Add(chat.Heading, name+" called "+n.Tool+", and the result is unknown")
		card.Add(chat.Code, visible(n.Text))
		card.Add(chat.Plain, Sentence(n.Reason)+" I will not repeat it. Please check whether it took effect; until you say, each call of that tool needs your approval.")
		card.Buttons = []chat.Button{button("It happened", happenedAction, n.ActionID), button("It did not", notHappenedAction, n.ActionID)}
	default:
		if n.Reason == string(storage.Answered) {
			return chat.Text("Thank you. " + name + " goes on with your answer.")
		}
		card.Add(chat.Heading, fmt.Sprintf("%s: %s, by %s", capital(n.Reason), n.Tool, name))
		card.Add(chat.Code, visible(n.Text))
	}
	return card
}

func waitsUntil(n scheduler.Notice) string {
	if n.Time.IsZero() {
		return ""
	}
	return " The run waits until " + clockIn(n.Job, n.Time) + "."
}

// visible writes out the characters of a JSON text that would hide or reorder what a reviewer reads,
// and reads back those that the encoder escaped only for HTML's sake.
func visible(arguments string) string {
	var shown strings.Builder
	for _, r := range strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(arguments) {
		if unicode.IsGraphic(r) {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return shown.String()
}

func (t *turn) answerQuestion(ctx context.Context, text string) error {
	number, answer := cutWord(text)
	id, err := strconv.ParseInt(strings.Trim(number, "#:."), 10, 64)
	if err != nil || answer == "" {
		return errUsage
	}
	if _, err = t.Jobs.Answer(ctx, t.caller, id, answer); errors.Is(err, scheduler.ErrNoSuchJob) {
		return &scheduler.Refusal{Reason: "There is no such question."}
	}
	return err
}
