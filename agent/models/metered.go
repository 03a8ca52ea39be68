package models

import (
	"cmp"
	"context"

	"errand/agent/llm"
)

// An answer is capped, so that it can be reserved for.
const (
	leastAnswer = 256   // a budget with less room than this is used up
	shortAnswer = 1024  // for a server whose context cannot hold the request and the usual cap
	usualAnswer = 4096  // every model takes it, and it keeps reservations small
	longAnswer  = 16384 // for a model that thinks past the usual cap
)

// metered is a model whose requests are reserved for and recorded. It serves one run or turn, a request at a time.
type metered struct {
	llm.Model
	models *Models
	choice choice
	payer  Payer
	answer int // the cap that has proved right, if the usual one has not
}

// Complete asks again with another cap if the usual one is what went wrong.
func (m *metered) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	input := request.Tokens()
	room := max(m.ContextSize()-input, leastAnswer)
	first, capped, err := m.complete(ctx, request, input, min(cmp.Or(m.answer, usualAnswer), room))
	switch {
	case m.answer == 0 && room > shortAnswer && llm.FailedWith(err, llm.Overflow):
		m.answer = shortAnswer
	case m.answer == 0 && room > usualAnswer && capped && err == nil:
		m.answer = longAnswer
	default:
		return first, err
	}
	second, _, err := m.complete(ctx, request, input, min(m.answer, room))
	if capped && llm.FailedWith(err, llm.Rejected, llm.Overflow) {
		m.answer = usualAnswer // this model writes no more than it did
		return first, nil
	}
	second.Usage.Input += first.Usage.Input
	second.Usage.Cached += first.Usage.Cached
	second.Usage.Output += first.Usage.Output
	return second, err
}

// complete also reports whether the answer ran into its cap. If a budget had lowered that, the budget is why it fails.
func (m *metered) complete(ctx context.Context, request llm.Request, input, answer int) (_ llm.Response, capped bool, err error) {
	meter := &meter{models: m.models, choice: m.choice, payer: m.payer, input: input, wanted: answer}
	request.Meter = meter
	response, err := m.Model.Complete(ctx, request)
	capped = response.Truncated && int64(response.Usage.Output) >= meter.open.Output*9/10
	if capped && meter.tightest != nil {
		return llm.Response{}, true, meter.refuse(ctx, *meter.tightest)
	}
	return response, capped, err
}
