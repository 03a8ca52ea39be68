package llm_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm"
	"errand/agent/llm/llmtest"
)

func failure(t *testing.T, model llm.Model) *llm.Error {
	t.Helper()
	_, err := model.Complete(t.Context(), conversation(t))
	var failure *llm.Error
	require.ErrorAs(t, err, &failure)
	return failure
}

func TestFailuresAreSortedAndOnlyPassingOnesRetried(t *testing.T) {
	says := func(status int, message string) llmtest.Answer {
		return llmtest.Answer{Status: status, Body: `{"error":{"message":"` + message + `"}}`}
	}
	eachAPI(t, func(t *testing.T, server *llmtest.Server, config llm.Config) {
		for kind, answers := range map[llm.ErrorKind][]llmtest.Answer{
			llm.Unavailable: {
				{Status: 500}, {Status: 529}, {Status: 408}, {Status: 409},
				{Status: 429, ErrorCode: "rate_limit_exceeded"},
				{Status: 429, ErrorCode: "slow_down"},
				{Status: 429, Body: `[{"error":{"code":429,"message":"You exceeded your current quota","status":"RESOURCE_EXHAUSTED"}}]`},
				{Status: 502, Body: "<html><body>Bad gateway</body></html>"},
				{Body: `{"error":{"code":502,"message":"Provider returned error"}}`},
				{Body: `{"status":"failed","error":{"code":"server_error","message":"Sorry"}}`},
				{Body: `{"choices":[{"finish_reason":"error","error":{"message":"Lost"},"message":{"content":"Half"}}]}`},
			},
			llm.Quota: {
				{Status: 402},
				{Status: 429, ErrorCode: "insufficient_quota"},
				{Status: 429, ErrorCode: "credit_balance_exhausted"},
				{Status: 429, ErrorCode: "project_spend_limit_exceeded"},
				{Status: 429, ErrorCode: "organization_usage_limit_exceeded"},
				{Body: `{"error":{"code":402,"message":"No credit"}}`},
			},
			llm.Unauthorized: {{Status: 401}, {Status: 403}, {Status: 400, Body: `[{"error":{"code":400,"message":"API key not valid."}}]`}},
			llm.UnknownModel: {{Status: 404, ErrorCode: "model_not_found"}, {Status: 404, Body: `{"error":"model 'x' not found"}`}},
			llm.Overflow: {
				{Status: 400, ErrorCode: "context_length_exceeded"}, {Status: 413},
				says(400, "the request exceeds the available context size"),
				says(400, "prompt is too long: 9 tokens > 8 maximum"),
				{Status: 400, Body: `{"object":"error","message":"This model's maximum context length is 8 tokens."}`},
			},
			llm.Rejected: {
				{Status: 422}, {Status: 404, Body: "404 page not found"},
				says(400, "Function tools with reasoning_effort are not supported for this model. Use /v1/responses."),
				{Body: `{"choices":[{"finish_reason":"content_filter"}],"output":[],"incomplete_details":{"reason":"content_filter"}}`},
			},
		} {
			for _, answer := range answers {
				before, attempts := len(server.Requests()), 1
				if kind == llm.Unavailable {
					attempts = 3
				}
				server.Answer(func(llmtest.Request) llmtest.Answer { return answer })
				assert.Equal(t, kind, failure(t, modelOf(config, "test")).Kind, "%+v", answer)
				assert.Len(t, server.Requests(), before+attempts, "%+v", answer)
			}
		}
	})
}

func TestAnAnswerWithNothingInItIsRetried(t *testing.T) {
	t.Parallel()
	eachAPI(t, func(t *testing.T, server *llmtest.Server, config llm.Config) {
		t.Parallel()
		server.Script(llmtest.Answer{Body: "<html>Sign in</html>"}, llmtest.Answer{Body: "{}"})
		assert.Equal(t, "Okay.", complete(t, modelOf(config, "test")).Message.Text)
	})
}

func TestALongRetryAfterIsLeftToTheCaller(t *testing.T) {
	server := llmtest.New(t)
	model := modelOf(llm.Config{BaseURL: server.URL}, "test")
	server.Script(
		llmtest.Answer{Status: 429, RetryAfter: "21"},
		llmtest.Answer{Status: 503, RetryAfter: time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)},
	)

	assert.Equal(t, 21*time.Second, failure(t, model).RetryAfter)
	assert.Greater(t, failure(t, model).RetryAfter, 30*time.Minute)
	assert.Len(t, server.Requests(), 2)
}

func TestReasonsAreShortAndHoldNoKeyOrHTML(t *testing.T) {
	server := llmtest.New(t)
	model := modelOf(llm.Config{BaseURL: server.URL, APIKey: "topsecret"}, "test")
	for message, want := range map[string]string{
		`Bad key topsecret,\n or top*****ret`:  ": Bad key [key], or [key]",
		"Upstream said <html><b>no</b></html>": ": Upstream said",
		"<!DOCTYPE html><title>No</title>":     "",
		strings.Repeat("é", 198) + "topsecret": ": " + strings.Repeat("é", 198) + "[k…",
	} {
		server.Script(llmtest.Answer{Status: 400, Body: `{"error":{"message":"` + message + `"}}`})
		assert.Equal(t, "the model provider refused the request (HTTP 400)"+want, failure(t, model).Reason)
	}
}

func TestAProviderThatCannotBeReached(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()

	got := failure(t, modelOf(llm.Config{BaseURL: server.URL + "/secret-path/v1"}, "test"))

	assert.Equal(t, llm.Unavailable, got.Kind)
	assert.Contains(t, got.Reason, "cannot be reached")
	assert.NotContains(t, got.Reason, "secret-path")
}

func TestAHungProviderTimesOut(t *testing.T) {
	t.Parallel()
	server := llmtest.New(t)
	server.Answer(func(llmtest.Request) llmtest.Answer { return llmtest.Answer{Hold: make(chan struct{})} })

	got := failure(t, modelOf(llm.Config{BaseURL: server.URL, Timeout: 20 * time.Millisecond}, "test"))

	assert.Equal(t, llm.Unavailable, got.Kind)
	assert.Equal(t, "the model did not answer within 20ms", got.Reason)
}

func TestCancellingReturnsTheContextsError(t *testing.T) {
	for _, answer := range []llmtest.Answer{{Hold: make(chan struct{})}, {Status: 429, RetryAfter: "20"}} {
		server := llmtest.New(t)
		server.Script(answer)
		ctx, cancel := context.WithCancel(t.Context())
		request, done := conversation(t), make(chan error)
		go func() {
			_, err := modelOf(llm.Config{BaseURL: server.URL}, "test").Complete(ctx, request)
			done <- err
		}()
		server.Await(t, 1)
		cancel()
		assert.Equal(t, context.Canceled, <-done)
	}
}

func TestAnOversizedAnswerIsRefused(t *testing.T) {
	server := llmtest.New(t)
	server.Script(llmtest.Answer{Body: strings.Repeat("x", 9<<20)})
	assert.Contains(t, failure(t, modelOf(llm.Config{BaseURL: server.URL}, "test")).Reason, "larger than 8 MB")
}

func TestAModelThatNeedsTheOtherAPIIsNamed(t *testing.T) {
	server := llmtest.New(t)

	got := failure(t, modelOf(llm.Config{BaseURL: server.URL}, "gpt-6.2-sol"))

	assert.Equal(t, llm.Rejected, got.Kind)
	assert.Contains(t, got.Reason, "Responses API")
	assert.Empty(t, server.Requests())
}
