package models

import (
	"context"
	"errors"

	"errand/agent/llm"
)

// An answer is capped, so that it can be reserved for. The usual cap is one that every provider takes
// and keeps reservations small; a model that thinks past it is asked again with the long one.
const (
	leastAnswer = 256
	usualAnswer = 4096
	longAnswer  = 16384
)

// metered is a model whose requests are reserved for and recorded. It serves one run or turn, a request at a time.
type metered struct {
	llm.Model
	models  *Models
	choice  choice
	payer   Payer
	verbose bool // it has needed the long cap
}

func (m *metered) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	input := request.Tokens()
	room := max(m.ContextSize()-input, leastAnswer) // servers refuse a cap that their context cannot hold
	if m.verbose {
		response, _, err := m.complete(ctx, request, input, min(longAnswer, room))
		return response, err
	}
	first, capped, err := m.complete(ctx, request, input, min(usualAnswer, room))
	if !capped || err != nil || room <= usualAnswer {
		return first, err
	}
	second, _, err := m.complete(ctx, request, input, min(longAnswer, room))
	if fault, ok := errors.AsType[*llm.Error](err); ok && (fault.Kind == llm.Rejected || fault.Kind == llm.Overflow) {
		return first, nil // this model writes no more than it did
	}
	m.verbose = true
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
