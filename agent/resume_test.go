package agent_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent"
	"errand/agent/llm"
	"errand/agent/llm/llmtest"
)

func asking(ids ...string) llm.Message {
	message := llm.Message{Role: llm.Assistant}
	for _, id := range ids {
		message.Calls = append(message.Calls, llm.Call{ID: id, Name: "Look", Arguments: `{"text":"x"}`})
	}
	return message
}

func result(id, text string) llm.Message {
	return llm.Message{Role: llm.ToolResult, CallID: id, Text: text}
}

func TestResumingRunsOnlyTheCallsWithoutAResult(t *testing.T) {
	var j journal
	loop, server := newLoop(t, 8192, j.tool("Look", agent.Result{Text: "seen"}))
	loop.Steps = append(loop.Steps, asking("a", "b"), result("a", "earlier"))

	mustRun(t, loop)

	assert.Equal(t, []string{"Look@1.1"}, j.runs)
	require.Len(t, server.Requests(), 1)
	assert.Equal(t, []llm.Message{result("a", "earlier"), result("b", "seen")}, server.Requests()[0].Messages[3:])
}

func TestResumingAFinishedTurnAsksTheModelNothing(t *testing.T) {
	var j journal
	loop, server := newLoop(t, 8192, j.tool("Report", agent.Result{End: true}))
	server.Script(calls("Report"), llmtest.Say("Done."))
	ended, closed := mustRun(t, loop), mustRun(t, loop)

	loop.Steps = stored(t, ended.Steps)
	assert.True(t, mustRun(t, loop).Ended)
	assert.Equal(t, []string{"Report@1.0", "Report@1.0"}, j.runs, "the tool hands over its outcome again")

	loop.Steps = stored(t, closed.Steps)
	assert.Equal(t, "Done.", mustRun(t, loop).Text)
	assert.Len(t, server.Requests(), 2)
}

func TestBrokenHistoryIsRepaired(t *testing.T) {
	loop, server := newLoop(t, 8192)
	loop.History = []llm.Message{
		result("lost", "orphan"),
		user("one"), asking("a", "b"), result("b", "B"), user("two"), result("a", "A"), result("a", "again"),
		user("three"), asking("a"),
	}

	mustRun(t, loop)

	var texts []string
	for _, message := range server.Requests()[0].Messages[1:] {
		text, _, _ := strings.Cut(message.Text, ":")
		texts = append(texts, text)
	}
	assert.Equal(t, []string{"one", "", "A", "B", "two", "three", "", "No result", "Find the price of copper"}, texts)
}

// Crashes strike before and after each store and inside tools, and the conversation changes API now and then.
func TestTwoHundredTurnsWithRestartsStayPairedAndBounded(t *testing.T) {
	t.Parallel()
	const turns = 200
	random := rand.New(rand.NewPCG(1, 2))
	errCrash := errors.New("crash")
	crashes := 0
	maybeCrash := func() error {
		if random.IntN(10) > 0 {
			return nil
		}
		crashes++
		return errCrash
	}
	effects, turn := map[string]bool{}, 0
	loop, server := newLoop(t, 2048, agent.NewTool("Look", "", func(ctx context.Context, _ textArgs) (agent.Result, error) {
		effects[fmt.Sprint(turn, "/", agent.StepKey(ctx))] = true
		return agent.Result{Text: strings.Repeat("seen ", 30)}, maybeCrash()
	}))
	server.Answer(func(request llmtest.Request) llmtest.Answer {
		if request.Last().Role == llm.ToolResult {
			return llmtest.Say("Done.")
		}
		answer := calls("Look", "Look")
		answer.Reasoning = "thinking about " + request.Last().Text
		return answer
	})
	var saved []llm.Message
	lostAnswers := 0
	loop.Record = func(_ context.Context, steps []llm.Message) error {
		if err := maybeCrash(); err != nil {
			if len(saved) == 1 {
				lostAnswers++
			}
			return err
		}
		saved = stored(t, steps)
		return maybeCrash()
	}

	for turn = range turns {
		saved = []llm.Message{user(fmt.Sprint("turn ", turn))}
		api := []llm.API{llm.ChatCompletions, llm.Responses}[turn/7%2]
		loop.Model = llm.NewProvider(llm.Config{BaseURL: server.URL, API: api}).Model("test", 2048)
		for {
			loop.Steps = saved
			outcome, err := loop.Run(t.Context())
			if !errors.Is(err, errCrash) {
				require.NoError(t, err)
				loop.History = append(loop.History, stored(t, outcome.Steps)...)
				break
			}
		}
	}

	assert.Greater(t, crashes, turns/2)
	assert.Len(t, effects, 2*turns, "a resumed call keeps its key")
	requests := server.Requests()
	assert.Len(t, requests, 2*turns+lostAnswers, "no stored answer is asked for again")
	last := requests[len(requests)-1].Messages
	assert.Equal(t, llm.User, last[1].Role, "history starts with a whole turn")
	assert.True(t, slices.ContainsFunc(last, func(m llm.Message) bool { return m.Text == "turn 197" }))
}
