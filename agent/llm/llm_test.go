package llm_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"errand/agent/llm"
	"errand/agent/llm/llmtest"
)

func eachAPI(t *testing.T, test func(t *testing.T, server *llmtest.Server, config llm.Config)) {
	for _, api := range []llm.API{llm.ChatCompletions, llm.Responses} {
		t.Run(string(api), func(t *testing.T) {
			server := llmtest.New(t)
			test(t, server, llm.Config{BaseURL: server.URL, API: api})
		})
	}
}

func modelOf(config llm.Config, name string) llm.Model {
	return llm.NewProvider(config).Model(name, 8192)
}

// conversation is a user's question, followed by answers whose calls each get a result.
// It has been through JSON, as if stored.
func conversation(t *testing.T, answers ...llm.Message) llm.Request {
	messages := []llm.Message{{Role: llm.System, Text: "Be brief."}, {Role: llm.User, Text: "Hello"}}
	for _, answer := range answers {
		messages = append(messages, answer)
		for _, call := range answer.Calls {
			messages = append(messages, llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: "seen"})
		}
	}
	encoded, err := json.Marshal(messages)
	require.NoError(t, err)
	request := llm.Request{Tools: []llm.ToolSpec{{Name: "Look", Description: "Looks."}}}
	require.NoError(t, json.Unmarshal(encoded, &request.Messages))
	return request
}

func complete(t *testing.T, model llm.Model, answers ...llm.Message) llm.Response {
	t.Helper()
	response, err := model.Complete(t.Context(), conversation(t, answers...))
	require.NoError(t, err)
	return response
}

func chatBody(message string) llmtest.Answer {
	return llmtest.Answer{Body: `{"choices":[{"finish_reason":"stop","message":` + message + `}]}`}
}

func lastBody(server *llmtest.Server) gjson.Result {
	requests := server.Requests()
	return gjson.Parse(requests[len(requests)-1].Body)
}

func TestAToolRoundTripWithReasoning(t *testing.T) {
	eachAPI(t, func(t *testing.T, server *llmtest.Server, config llm.Config) {
		config.APIKey, config.BaseURL = " secret\n", config.BaseURL+"/"
		model := modelOf(config, "test")
		call := llm.Call{ID: "a", Name: "Look", Arguments: `{"at":"x"}`}
		server.Script(llmtest.Answer{Text: "Looking.", Reasoning: "I should look", Calls: []llm.Call{call}}, llmtest.Answer{Text: "It is", Truncated: true})

		first := complete(t, model)
		second := complete(t, model, first.Message)

		requests := server.Requests()
		assert.Equal(t, "Bearer secret", requests[0].Header.Get("Authorization"))
		assert.Equal(t, requests[0].Tokens, first.Usage.Input)
		assert.False(t, first.Truncated)
		assert.Equal(t, conversation(t, llm.Message{Role: llm.Assistant, Text: "Looking.", Calls: []llm.Call{call}}).Messages, requests[1].Messages)
		assert.Contains(t, requests[1].Body, "I should look")
		assert.True(t, requests[1].Offers("Look"))
		assert.Equal(t, llm.Message{Role: llm.Assistant, Text: "It is"}, second.Message)
		assert.True(t, second.Truncated)

		for _, api := range []llm.API{llm.ChatCompletions, llm.Responses} {
			config.API = api
			complete(t, modelOf(config, "other"), first.Message)
			assert.NotContains(t, lastBody(server).Raw, "I should look", "state goes only to its issuer")
		}
	})
}

func TestOptionalParametersAreSentOnlyWhenSet(t *testing.T) {
	want := map[llm.API]struct{ members, effort string }{
		llm.ChatCompletions: {"messages model stream tools", "reasoning_effort"},
		llm.Responses:       {"include input model store tools", "reasoning.effort"},
	}
	eachAPI(t, func(t *testing.T, server *llmtest.Server, config llm.Config) {
		complete(t, modelOf(config, "test"))
		assert.Equal(t, strings.Fields(want[config.API].members), slices.Sorted(maps.Keys(lastBody(server).Map())))
		if config.API == llm.Responses {
			assert.Equal(t, "[false,false]", lastBody(server).Get("[store,tools.0.strict]").Raw)
		}

		config.ReasoningEffort = "none"
		complete(t, modelOf(config, "gpt-6-luna"))
		assert.Equal(t, "none", lastBody(server).Get(want[config.API].effort).Str)
	})
}

func TestStoredMessagesAreMadeAcceptable(t *testing.T) {
	eachAPI(t, func(t *testing.T, server *llmtest.Server, config llm.Config) {
		request := conversation(t,
			llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "0", Name: "Look"}, {ID: "0", Name: "a b", Arguments: `{"at":`}, {}}},
			llm.Message{Role: llm.Assistant},
			llm.Message{Role: llm.System, Text: "A late instruction."},
			llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "0", Name: "Look"}, {ID: strings.Repeat("long", 20), Name: "Look"}}},
		)
		request.Messages[3].Text = ""
		server.Answer(func(r llmtest.Request) llmtest.Answer { return llmtest.Say(r.Messages[6].Text) })

		response, err := modelOf(config, "test").Complete(t.Context(), request)

		require.NoError(t, err)
		assert.NotContains(t, lastBody(server).Raw, "longlong")
		assert.Empty(t, response.Message.Text, "the stand-in for empty text is not echoed to people")
		assert.Empty(t, request.Messages[2].Calls[0].Arguments, "the caller's messages stay as they were")
	})
}

func TestChatStateGoesBackUnchanged(t *testing.T) {
	server := llmtest.New(t)
	model := modelOf(llm.Config{BaseURL: server.URL}, "gemini-3-pro")
	message := `{"role":"assistant","reasoning_content":"","reasoning":"hm","reasoning_details":[{"type":"reasoning.encrypted","data":"AA=="}],
		"tool_calls":[
			{"id":"functions.Look:0","type":"function","function":{"name":"Look","arguments":"{}"},"extra_content":{"google":{"thought_signature":"c2ln"}}},
			{"id":"b","type":"function","function":{"name":"Look","arguments":"{}"}}]}`
	server.Script(chatBody(message))

	complete(t, model, complete(t, model).Message)

	assert.JSONEq(t, message, lastBody(server).Get("messages.2").Raw)
}

func TestModelsThatDemandStateGetAPlaceholder(t *testing.T) {
	server := llmtest.New(t)
	config := llm.Config{BaseURL: server.URL}
	foreign := llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "a", Name: "Look"}}}

	complete(t, modelOf(config, "gemini-3-pro"), foreign)
	assert.Equal(t, "skip_thought_signature_validator", lastBody(server).Get("messages.2.tool_calls.0.extra_content.google.thought_signature").Str)

	complete(t, modelOf(config, "deepseek-chat"), foreign)
	assert.Equal(t, `[""]`, lastBody(server).Get("messages.#.reasoning_content").Raw)
}

func TestResponsesItemsGoBackWhole(t *testing.T) {
	server := llmtest.New(t)
	model := modelOf(llm.Config{BaseURL: server.URL, API: llm.Responses}, "test")
	items := `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"gAAA"},
		{"type":"message","id":"msg_1","role":"assistant","status":"completed","phase":"final_answer","content":[{"type":"output_text","text":"Hi","annotations":[]}]}`
	server.Script(llmtest.Answer{Body: `{"error":null,"output":[{"type":"reasoning","id":"rs_0"},` + items + `]}`})

	complete(t, model, complete(t, model).Message)

	assert.JSONEq(t, "["+items+"]", lastBody(server).Get("[input.2,input.3]").Raw)
}

func TestOddAnswersAreRepaired(t *testing.T) {
	server := llmtest.New(t)
	model := modelOf(llm.Config{BaseURL: server.URL}, "test")
	server.Script(
		chatBody(`{"content":null,"tool_calls":[
			{"function":{"name":"Look","arguments":{"at":"x"}}},
			{"id":"new","function":{"name":"Look"}},
			{"id":"new","function":{"name":"Look","arguments":"null"}},
			{"id":"old","function":{"name":"Look","arguments":"{broken"}}]}`),
		chatBody(`{"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"In parts."}]}`),
		chatBody(`{"refusal":"I cannot."}`),
	)

	response := complete(t, model, llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "old", Name: "Look"}}})

	ids, arguments := map[string]bool{"": true, "old": true}, []string{}
	for _, call := range response.Message.Calls {
		ids[call.ID], arguments = true, append(arguments, call.Arguments)
	}
	assert.Len(t, ids, 2+4)
	assert.Equal(t, []string{`{"at":"x"}`, "{}", "{}", "{broken"}, arguments)
	assert.Positive(t, response.Usage.Input)
	assert.Positive(t, response.Usage.Output)
	assert.Equal(t, "In parts.", complete(t, model, response.Message).Message.Text)
	assert.Equal(t, "I cannot.", complete(t, model).Message.Text)
}

func TestTokenEstimatesFollowTheKindOfText(t *testing.T) {
	for text, bounds := range map[string][2]int{
		"":                                       {0, 0},
		"The quick brown fox jumps over the dog": {8, 12},
		"明日の朝九時に会議を思い出させて": {16, 32},
		"20270301 1 2 3 4":                       {16, 16},
		"https://example.com/a/b?id=7f3a9c&x=Qm": {20, 30},
		"qzxvkwjpfhgbtrmnsdlcyqzxvkwjpfhgbtrmns": {15, 38},
		"🙂🙂🙂":                                    {6, 12},
	} {
		assert.GreaterOrEqual(t, llm.EstimateTokens(text), bounds[0], text)
		assert.LessOrEqual(t, llm.EstimateTokens(text), bounds[1], text)
	}
}
