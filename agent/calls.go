package agent

import (
	"context"
	"errors"
	"slices"

	"errand/agent/llm"
)

// The results of calls that were not run.
const (
	notRunEnded     = "Not run: the turn had ended."
	notRunTruncated = "Not run: your answer was cut off by its length limit. Try again, more briefly."
	notRunEarly     = "Not run: wait for the results of your other calls, then call this one by itself."
)

// runCalls gives a result to each call of the latest answer that has none yet.
func (t *turn) runCalls(ctx context.Context) error {
	index := lastNonResult(t.Steps)
	answer, done := t.Steps[index], len(t.Steps)-1-index
	if done >= len(answer.Calls) {
		return nil
	}
	if err := t.record(ctx); err != nil {
		return err
	}
	for i := done; i < len(answer.Calls); i++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		result, err := t.runCall(withStepKey(ctx, index, i), answer, answer.Calls[i])
		if err != nil {
			return err
		}
		result.Role, result.CallID = llm.ToolResult, answer.Calls[i].ID
		t.Steps = append(t.Steps, result)
		if err := t.record(ctx); err != nil {
			return err
		}
	}
	return nil
}

// runCall returns the text and marks of a call's result.
func (t *turn) runCall(ctx context.Context, answer llm.Message, call llm.Call) (llm.Message, error) {
	tool, known := t.tool(call)
	switch {
	case t.Ended:
		return llm.Message{Text: notRunEnded}, nil
	case answer.Marks&markTruncated != 0:
		return llm.Message{Text: notRunTruncated}, nil
	case !known:
		return correction("There is no tool `"+call.Name+"` here (available: "+listed(t.toolNames())+").", ""), nil
	case tool.final && slices.ContainsFunc(answer.Calls, t.notFinal):
		return llm.Message{Text: notRunEarly}, nil
	}

	result, err := tool.call(ctx, call.Arguments)
	if mistake, ok := errors.AsType[*Mistake](err); ok {
		if mistake.NoExample {
			tool.example = ""
		}
		return correction(mistake.Reason, tool.example), nil
	} else if err != nil {
		return llm.Message{}, err
	}
	message := llm.Message{Text: result.Text}
	if result.Condense {
		message.Marks |= markSource
	}
	if result.End {
		// Such a tool hands the turn's outcome to the caller, who loses it in a crash.
		message.Marks |= markRerun
		t.Ended = true
	}
	return message, nil
}

func (t *turn) tool(call llm.Call) (_ Tool, known bool) {
	at := slices.IndexFunc(t.loop.Tools, func(tool Tool) bool { return tool.name == call.Name })
	if at < 0 {
		at = slices.IndexFunc(t.loop.Tools, func(tool Tool) bool { return sameName(tool.name, call.Name) })
	}
	if at < 0 {
		return Tool{}, false
	}
	return t.loop.Tools[at], true
}

// withoutEarlyEnd drops the final calls of an answer that also reads something: their arguments are made up,
// and a small model that saw them again would stand by them. An answer with a provider's state must stay whole.
func (t *turn) withoutEarlyEnd(answer llm.Message) llm.Message {
	if answer.State == nil && slices.ContainsFunc(answer.Calls, t.notFinal) {
		answer.Calls = slices.DeleteFunc(answer.Calls, func(call llm.Call) bool { return !t.notFinal(call) })
	}
	return answer
}

func (t *turn) notFinal(call llm.Call) bool {
	tool, _ := t.tool(call)
	return !tool.final
}

func (t *turn) toolNames() []string {
	var names []string
	for _, tool := range t.loop.Tools {
		names = append(names, tool.name)
	}
	return names
}

func (t *turn) record(ctx context.Context) error {
	if t.loop.Record == nil {
		return nil
	}
	return t.loop.Record(ctx, slices.Clone(t.Steps))
}
