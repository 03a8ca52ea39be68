package llmtest_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm"
	"errand/agent/llm/llmtest"
)

func TestTheStandInRefusesWhatProvidersRefuse(t *testing.T) {
	server := llmtest.New(t)
	server.ContextSize = 100
	post := func(path, body string) (refusal string) {
		response, err := http.Post(server.URL+path, "application/json", strings.NewReader(body))
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		requests := server.Requests()
		refusal = requests[len(requests)-1].Refusal
		assert.Equal(t, refusal != "", response.StatusCode == http.StatusBadRequest)
		return refusal
	}
	chat := func(messages ...string) string {
		return post("/chat/completions", `{"messages":[`+strings.Join(messages, ",")+`]}`)
	}
	const (
		user   = `{"role":"user","content":"Hello"}`
		call   = `{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"Look","arguments":"{}"}}]}`
		result = `{"role":"tool","tool_call_id":"a","content":"seen"}`
	)

	assert.Empty(t, chat(user, call, result))
	assert.Contains(t, chat(user, call), "no result")
	assert.Contains(t, chat(user, call, user, result), "no result")
	assert.Contains(t, chat(user, result), "no open call")
	assert.Contains(t, chat(user, call, result, call, result), "repeated")
	assert.Contains(t, chat(user, `{"role":"assistant"}`), "no content")
	assert.Contains(t, chat(user, strings.Replace(call, "{}", "{", 1), result), "not JSON")
	assert.Contains(t, chat(strings.Replace(user, "Hello", strings.Repeat("x", 500), 1)), "context length")
	assert.Contains(t, post("/responses", `{"input":[{"type":"function_call_output","call_id":"a","output":"seen"}]}`), "no open call")

	server.Script(llmtest.Answer{Reasoning: "hm", Calls: []llm.Call{{ID: "a", Name: "Look"}}})
	assert.Empty(t, chat(user))
	assert.Contains(t, chat(user, call, result), "reasoning")
}
