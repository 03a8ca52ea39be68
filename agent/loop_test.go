package agent_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent"
	"errand/agent/llm"
	"errand/agent/llm/llmtest"
)

func TestToolsRunInOrderAndOnlyTheClosingTextCounts(t *testing.T) {
	var j journal
	loop, server := newLoop(t, 8192, j.tool("Look", agent.Result{Text: "seen"}), j.tool("Mute", agent.Result{}))
	var recorded []string
	loop.Record = func(_ context.Context, steps []llm.Message) error {
		recorded = append(recorded, fmt.Sprintf("%d steps, %d runs", len(steps), len(j.runs)))
		return nil
	}
	first := calls("Look", "Mute")
	first.Text = "Let me look."
	server.Script(first, calls("look"), llmtest.Say("It is 9."))

	outcome := mustRun(t, loop)

	assert.Equal(t, "It is 9.", outcome.Text)
	assert.Equal(t, []string{"Look@1.0", "Mute@1.1", "Look@4.0"}, j.runs)
	assert.Equal(t, []string{"2 steps, 0 runs", "3 steps, 1 runs", "4 steps, 2 runs", "5 steps, 2 runs", "6 steps, 3 runs"}, recorded)
	assert.Len(t, outcome.Steps, 7)
	assert.Equal(t, 3, outcome.ModelCalls)
	requests := server.Requests()
	assert.Equal(t, requests[0].Tokens+requests[1].Tokens+requests[2].Tokens, outcome.Usage.Input)
	assert.Equal(t, "seen", requests[2].Last().Text)
}

func TestAToolEndsTheTurn(t *testing.T) {
	var j journal
	loop, server := newLoop(t, 8192, j.tool("Report", agent.Result{End: true}).Final(), j.tool("Look", agent.Result{Text: "seen"}))
	last := calls("Report", "Report")
	last.Text = "A remark."
	early := calls("Report", "Look")
	early.Reasoning = "It must come back with these calls."
	server.Script(early, last)

	outcome := mustRun(t, loop)

	assert.True(t, outcome.Ended)
	assert.Empty(t, outcome.Text)
	assert.Equal(t, []string{"Look@1.1", "Report@4.0"}, j.runs)
	assert.Contains(t, outcome.Steps[2].Text, "wait for the results")
	assert.Contains(t, outcome.Steps[6].Text, "Not run")
	assert.Len(t, server.Requests(), 2)
}

func TestAnEndThatCameTooEarlyIsForgotten(t *testing.T) {
	var j journal
	loop, server := newLoop(t, 8192, j.tool("Report", agent.Result{End: true}).Final(), j.tool("Look", agent.Result{Text: "seen"}))
	server.Script(calls("Look", "Report"), calls("Report"))

	assert.True(t, mustRun(t, loop).Ended)
	assert.Equal(t, []string{"Look@1.0", "Report@3.0"}, j.runs)
	assert.Len(t, server.Requests()[1].Messages[2].Calls, 1)
}

func TestAnUnknownToolIsRefusedAndTheTurnGoesOn(t *testing.T) {
	var j journal
	loop, server := newLoop(t, 8192, j.tool("Report", agent.Result{End: true}))
	server.Script(calls("CronAdd", "functions.what?", ""), calls("Report"))

	assert.True(t, mustRun(t, loop).Ended)
	assert.Equal(t, "Error: There is no tool `CronAdd` here (available: Report).", server.Requests()[1].Messages[3].Text)
}

func TestRepeatedMistakesEndTheTurn(t *testing.T) {
	omitted := llm.Call{Name: "Look", Arguments: "{}"}
	for name, test := range map[string]struct {
		answer   func(n int) llmtest.Answer
		requests int
		want     agent.StuckError
	}{
		"the same one": {func(int) llmtest.Answer { return llmtest.Call("Look", "{}") }, 3,
			agent.StuckError{Tool: "Look", Reason: "`text` is required."}},
		"several in each answer": {func(int) llmtest.Answer { return llmtest.Answer{Calls: []llm.Call{omitted, omitted, omitted}} }, 3,
			agent.StuckError{Tool: "Look", Reason: "`text` is required."}},
		"a forbidden tool": {func(int) llmtest.Answer { return calls("Shell") }, 3,
			agent.StuckError{Tool: "Shell", Reason: "There is no tool `Shell` here (available: Look)."}},
		"different ones": {func(n int) llmtest.Answer { return llmtest.Call("Look", fmt.Sprintf(`{"text":"x","a%d":1}`, n)) }, 6,
			agent.StuckError{Tool: "Look", Reason: "There is no argument `a6` (known: text)."}},
	} {
		t.Run(name, func(t *testing.T) {
			var j journal
			loop, server := newLoop(t, 8192, j.tool("Look", agent.Result{}))
			server.Answer(func(llmtest.Request) llmtest.Answer { return test.answer(len(server.Requests())) })

			_, err := loop.Run(t.Context())

			assert.Equal(t, &test.want, err)
			assert.Len(t, server.Requests(), test.requests)
			assert.Empty(t, j.runs)
		})
	}
}

func TestAToolsFailureEndsTheTurnWithPairedSteps(t *testing.T) {
	for want, run := range map[string]func() error{
		"disk full":                 func() error { return errors.New("disk full") },
		"tool Break panicked: oops": func() error { panic("oops") },
	} {
		var j journal
		broken := agent.NewTool("Break", "", func(context.Context, textArgs) (agent.Result, error) { return agent.Result{}, run() })
		loop, server := newLoop(t, 8192, j.tool("Look", agent.Result{}), broken)
		server.Script(calls("Look", "Break", "Look"))

		outcome, err := loop.Run(t.Context())

		require.EqualError(t, err, want)
		assert.Len(t, outcome.Steps, 5)
		assert.Equal(t, []string{"Look@1.0"}, j.runs)

		loop.Steps, loop.Tools[1] = stored(t, outcome.Steps), j.tool("Break", agent.Result{})
		mustRun(t, loop)
		assert.Equal(t, []string{"Look@1.0", "Break@1.1", "Look@1.2"}, j.runs, "a retry runs what had no real result")
	}
}

func TestNoToolActsOnAnAnswerThatWasNotStored(t *testing.T) {
	var j journal
	loop, server := newLoop(t, 8192, j.tool("Look", agent.Result{}))
	loop.Record = func(context.Context, []llm.Message) error { return assert.AnError }
	server.Script(calls("Look"))

	_, err := loop.Run(t.Context())

	require.ErrorIs(t, err, assert.AnError)
	assert.Empty(t, j.runs)
}

func TestCancellingStopsBetweenCalls(t *testing.T) {
	var j journal
	ctx, cancel := context.WithCancel(t.Context())
	stop := agent.NewTool("Stop", "", func(context.Context, textArgs) (agent.Result, error) {
		cancel()
		return agent.Result{}, nil
	})
	loop, server := newLoop(t, 8192, stop, j.tool("Look", agent.Result{}))
	server.Script(calls("Stop", "Look"))

	_, err := loop.Run(ctx)

	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, j.runs)
}

func TestReviewAsksTheModelAgain(t *testing.T) {
	loop, server := newLoop(t, 8192)
	loop.Review = func(text string) string {
		if text == "" {
			return "Did you mean to say nothing?"
		}
		return ""
	}
	server.Script(llmtest.Say(""), llmtest.Say("No."))

	assert.Equal(t, "No.", mustRun(t, loop).Text)
	assert.Equal(t, user("Did you mean to say nothing?"), server.Requests()[1].Last())
}

func TestTruncatedAnswers(t *testing.T) {
	cutCall := calls("Look")
	cutCall.Truncated = true
	for name, test := range map[string]struct {
		script []llmtest.Answer
		text   string
		err    error
	}{
		"nothing but thought": {script: []llmtest.Answer{{Text: "<think>hm", Truncated: true}}, err: agent.ErrCutOff},
		"a call, once":        {script: []llmtest.Answer{cutCall}, text: "Okay."},
		"a call, twice":       {script: []llmtest.Answer{cutCall, cutCall}, err: agent.ErrCutOff},
		"text":                {script: []llmtest.Answer{{Text: "It is", Truncated: true}}, text: "It is"},
	} {
		t.Run(name, func(t *testing.T) {
			var j journal
			loop, server := newLoop(t, 8192, j.tool("Look", agent.Result{}))
			server.Script(test.script...)

			outcome, err := loop.Run(t.Context())

			require.ErrorIs(t, err, test.err)
			assert.Equal(t, test.text, outcome.Text)
			assert.Equal(t, name == "text", outcome.Truncated)
			assert.Empty(t, j.runs)
		})
	}
}

func TestLimits(t *testing.T) {
	var j journal
	loop, server := newLoop(t, 8192, j.tool("Look", agent.Result{Text: "seen"}))
	server.Answer(func(llmtest.Request) llmtest.Answer { return calls("Look") })

	loop.MaxSteps = 4
	outcome, err := loop.Run(t.Context())
	require.ErrorIs(t, err, agent.ErrTooManySteps)
	assert.Equal(t, 4, outcome.ModelCalls)

	loop.MaxSteps, loop.MaxTokens = 0, 2000
	outcome, err = loop.Run(t.Context())
	require.ErrorIs(t, err, agent.ErrTooManyTokens)
	assert.InDelta(t, 1500, outcome.Usage.Total(), 500)
}
