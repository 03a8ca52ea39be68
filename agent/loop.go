// Package agent runs the tool loop: it asks a model, runs the tools that the model calls, and repeats,
// within the model's context and the caller's limits.
package agent

import (
	"context"
	"errors"
	"fmt"

	"errand/agent/llm"
)

// Why a loop gives up.
var (
	ErrTooManySteps  = errors.New("the model did not finish within the limit on steps")
	ErrTooManyTokens = errors.New("the model did not finish within the limit on tokens")
	ErrTooLarge      = errors.New("the request does not fit the model's context")
	ErrCutOff        = errors.New("the model's answer was cut off by its length limit")
)

// Loop is one turn: from a user's message to the model's closing text, or to a tool that ends it.
type Loop struct {
	Model  llm.Model
	Tools  []Tool
	System string

	// History holds earlier turns. The oldest are left out, whole, to fit the context.
	History []llm.Message
	// Steps starts with the user's message and, after an interruption, holds what was recorded. The loop
	// goes on from there: it runs the calls that have no result, and the one that had ended the turn.
	Steps []llm.Message

	// MaxSteps limits the model's answers in Steps, and MaxTokens the tokens of this Run, condensing
	// included. Zero is no limit.
	MaxSteps, MaxTokens int

	// Record, if set, gets all steps so far before an answer's tools run and after each result, but not
	// after a closing text. A result that it got earlier may have been shortened since.
	Record func(ctx context.Context, steps []llm.Message) error
	// Review, if set, sees each closing text, which may be empty. A question that it returns is put
	// to the model as a user's message, and the loop goes on.
	Review func(text string) (question string)
}

// Outcome is how a turn went.
type Outcome struct {
	Steps      []llm.Message // the whole turn, with a result for every call
	Text       string        // the closing text; never a remark made beside calls
	Truncated  bool          // Text stops short, at the model's length limit
	Ended      bool          // a tool ended the turn
	Usage      llm.Usage
	ModelCalls int // those that were answered, condensing included
	Cuts       int // results that the model saw only part of, for the caller to disclose
}

// What the loop notes on steps, so that a resumed turn knows it too.
const (
	markSource    llm.Marks = 1 << iota // a result that may be condensed
	markShortened                       // a result that was condensed or cut
	markCut                             // a result that lost a part unread
	markMistake                         // a result that corrects the model
	markRerun                           // a result whose call runs again on resuming, as do those after it
	markQuestion                        // a user's message that came from Review
	markTruncated                       // an answer that hit the length limit
	markPlanned                         // an answer that came from Planned
)

// Planned returns an answer that its caller has worked out. A turn whose steps end in it runs its calls
// and closes with its text, with no request to the model.
func Planned(text string, calls []llm.Call) llm.Message {
	return llm.Message{Role: llm.Assistant, Text: text, Calls: calls, Marks: markPlanned}
}

// IsPlanned reports whether a step came from Planned.
func IsPlanned(step llm.Message) bool { return step.Marks&markPlanned != 0 }

// maxOverflows is how often a turn shrinks a request that the server finds too large.
const maxOverflows = 2

// turn is the state of one Run.
type turn struct {
	Outcome
	loop    Loop
	specs   []llm.ToolSpec
	history [][]llm.Message

	window    int // the tokens that a request may hold
	overflows int
}

// Run takes the turn to its end. The outcome is filled in as far as it got, also beside an error.
func (l Loop) Run(ctx context.Context) (Outcome, error) {
	t := &turn{loop: l, history: splitTurns(paired(l.History)), window: windowOf(l.Model)}
	t.Steps = resumable(l.Steps)
	err := t.run(ctx)
	t.Steps = paired(t.Steps)
	t.Cuts = t.count(func(step llm.Message) bool { return step.Marks&markCut != 0 })
	return t.Outcome, err
}

func (t *turn) run(ctx context.Context) error {
	if len(t.Steps) == 0 {
		return errors.New("a turn must start with a message")
	}
	for {
		if err := t.runCalls(ctx); err != nil || t.Ended {
			return err
		}
		if answer := t.Steps[lastNonResult(t.Steps)]; IsPlanned(answer) {
			t.Text = answer.Text
			return nil
		}
		if last := t.Steps[len(t.Steps)-1]; last.Role == llm.Assistant {
			if closed, err := t.conclude(last); closed {
				return err
			}
		}
		if err := t.hopeless(); err != nil {
			return err
		}
		if err := t.ask(ctx); err != nil {
			return err
		}
	}
}

// conclude takes an answer without calls as the closing text, unless Review has a question about it.
func (t *turn) conclude(answer llm.Message) (closed bool, err error) {
	truncated := answer.Marks&markTruncated != 0
	if truncated && answer.Text == "" {
		return true, ErrCutOff
	}
	if t.loop.Review != nil {
		if question := t.loop.Review(answer.Text); question != "" {
			t.Steps = append(t.Steps, llm.Message{Role: llm.User, Text: question, Marks: markQuestion})
			return false, nil
		}
	}
	t.Text, t.Truncated = answer.Text, truncated
	return true, nil
}

// hopeless returns the reason not to ask the model again, if there is one.
func (t *turn) hopeless() error {
	if stuck := stuckIn(t.Steps); stuck != nil {
		return stuck
	}
	if t.count(func(step llm.Message) bool { return step.Marks&markTruncated != 0 }) > 1 {
		return ErrCutOff
	}
	if limit := t.loop.MaxSteps; limit > 0 && t.count(func(step llm.Message) bool { return step.Role == llm.Assistant }) >= limit {
		return ErrTooManySteps
	}
	return nil
}

// ask adds the model's next answer to the steps.
func (t *turn) ask(ctx context.Context) error {
	t.specs = make([]llm.ToolSpec, len(t.loop.Tools))
	for i, tool := range t.loop.Tools {
		t.specs[i] = tool.spec()
	}
	for {
		request, err := t.fittedRequest(ctx)
		if err != nil {
			return err
		}
		response, err := t.complete(ctx, request)
		if err == nil {
			if response.Truncated {
				response.Message.Marks |= markTruncated
			}
			// Steps name each tool as it names itself, so that whoever reads them can tell what was called.
			for i, call := range response.Message.Calls {
				if tool, known := t.tool(call); known {
					response.Message.Calls[i].Name = tool.name
				}
			}
			t.Steps = append(t.Steps, t.withoutEarlyEnd(response.Message))
			return nil
		}
		if !llm.FailedWith(err, llm.Overflow) {
			return err
		}
		if t.overflows++; t.overflows > maxOverflows {
			return fmt.Errorf("%w: %w", ErrTooLarge, err)
		}
		t.window = request.Tokens() * 2 / 3 // the estimate or the configured size is off
	}
}

func (t *turn) complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	response, err := t.loop.Model.Complete(ctx, request)
	if err == nil {
		t.ModelCalls++
		t.Usage.Input += response.Usage.Input
		t.Usage.Output += response.Usage.Output
	}
	return response, err
}

func (t *turn) count(matches func(llm.Message) bool) int {
	count := 0
	for _, step := range t.Steps {
		if matches(step) {
			count++
		}
	}
	return count
}
