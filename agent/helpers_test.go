package agent_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent"
	"errand/agent/llm"
	"errand/agent/llm/llmtest"
)

// newLoop returns a turn that has just begun, on a stand-in that must refuse none of its requests.
func newLoop(t *testing.T, contextSize int, tools ...agent.Tool) (agent.Loop, *llmtest.Server) {
	server := llmtest.New(t)
	server.ContextSize = contextSize
	t.Cleanup(func() {
		for i, request := range server.Requests() {
			assert.Empty(t, request.Refusal, "request %d", i)
		}
	})
	return agent.Loop{
		Model:  llm.NewProvider(llm.Config{BaseURL: server.URL}).Model("test", contextSize),
		Tools:  tools,
		System: "Be brief.",
		Steps:  []llm.Message{user("Find the price of copper")},
	}, server
}

func mustRun(t *testing.T, loop agent.Loop) agent.Outcome {
	t.Helper()
	outcome, err := loop.Run(t.Context())
	require.NoError(t, err)
	return outcome
}

func user(text string) llm.Message { return llm.Message{Role: llm.User, Text: text} }

// calls is an answer that calls each named tool with the text "x".
func calls(names ...string) llmtest.Answer {
	var answer llmtest.Answer
	for _, name := range names {
		answer.Calls = append(answer.Calls, llm.Call{Name: name, Arguments: `{"text":"x"}`})
	}
	return answer
}

type textArgs struct {
	Text string `json:"text"`
}

// journal makes tools that note each run as "name@step key".
type journal struct{ runs []string }

func (j *journal) tool(name string, result agent.Result) agent.Tool {
	return agent.NewTool(name, "Does it.\n\nExample: {\"text\": \"hello\"}", func(ctx context.Context, _ textArgs) (agent.Result, error) {
		j.runs = append(j.runs, name+"@"+agent.StepKey(ctx))
		return result, nil
	})
}

// stored returns steps as they come back from a database.
func stored(t *testing.T, steps []llm.Message) []llm.Message {
	encoded, err := json.Marshal(steps)
	require.NoError(t, err)
	var decoded []llm.Message
	require.NoError(t, json.Unmarshal(encoded, &decoded))
	return decoded
}
