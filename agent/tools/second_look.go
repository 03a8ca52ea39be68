package tools

import (
	"cmp"
	"context"
	"strings"

	"errand/agent"
	"errand/storage"
)

// fewestForCondition is the fewest words of a request that can name a time, a watch and a condition.
const fewestForCondition = 6

// lookAgain settles what a doubtful call leaves open, by a plain question to the model apart from the turn.
// Small models answer that far better than they mend a call, in any wording; and since the judge is the same
// model, a good one is not overruled. given is the call as it came, and spec what code has made of it.
func (c *Chat) lookAgain(ctx context.Context, given storage.Spec, spec *storage.Spec) error {
	request := c.wholeRequest()
	addresses := len(address.FindAllString(request, 2))
	bothTexts := spec.Watch == "" && given.Message != "" && given.Prompt != "" && spec.Message == "" && addresses == 0
	bareWatch := spec.Watch != "" && spec.Prompt+spec.Select == "" && addresses == 1 && !noCondition.MatchString(request)
	if !bothTexts && !bareWatch || len(request) > longestRequest || c.Caller.Tainted || spec.Check != "" {
		return nil
	}
	if clues, _ := c.times(""); len(clues.Mentions) > 1 {
		return nil // the words may be another job's
	}
	if bothTexts {
		return c.settleKind(ctx, request, given, spec)
	}
	spec.Prompt = c.conditionIn(ctx, request)
	return nil
}

// conditionIn returns a request's own words if the model can quote from them what they wait for; else "".
func (c *Chat) conditionIn(ctx context.Context, request string) string {
	if len(wordsOf(withoutAddresses(request))) < fewestForCondition {
		return ""
	}
	words := address.ReplaceAllString(request, "the page")
	if awaited := c.askApart(ctx, "watch_condition", words); noCondition.MatchString(awaited) || !shareWord(withoutAddresses(request), awaited) {
		return ""
	}
	return cmp.Or(address.ReplaceAllString(c.condition(), "the page"), words)
}

// settleKind chooses between the message and the prompt of a call that has both.
func (c *Chat) settleKind(ctx context.Context, request string, given storage.Spec, spec *storage.Spec) error {
	switch cmp.Or(wordsOf(c.askApart(ctx, "sort_request", request))...) {
	case "remind":
		spec.Message, spec.Prompt = given.Message, ""
	case "write":
		if !shareWord(given.Message, given.Prompt) { // the work is split between them
			spec.Prompt = strings.TrimRight(given.Message, ".") + ". " + given.Prompt
		}
	case "chat":
		if c.mayQuestion() {
			return errNotAskedFor
		}
	}
	return nil
}

var errNotAskedFor = &agent.Mistake{Reason: notAskedFor, NoExample: true}

// askApart is "" if the model fails. The job is saved all the same, and its receipt shows as what.
func (c *Chat) askApart(ctx context.Context, prompt, words string) string {
	answer, _ := c.ask(ctx, prompt, nil, words)
	return answer
}
