package llm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
)

const (
	maxAnswerBytes = 8 << 20
	// statusProxyTimeout is Cloudflare's word that it stopped waiting for a model, which may have gone on.
	statusProxyTimeout = 524
)

// exchange is go-openai's HTTP client for one attempt. It carries what the library's types drop,
// in both directions, and reads failures while their headers are at hand.
type exchange struct {
	provider     *Provider
	answerTokens int // the cap on the answer; zero is none
	splice       splice
	mend         func(answer []byte) []byte // if set, runs before the library decodes the answer

	sent    bool
	pending atomic.Bool // the provider may have the request, and has not said how it ended
	answer  []byte      // nil until a successful answer has been read
}

// Do implements openai.HTTPDoer.
func (e *exchange) Do(request *http.Request) (*http.Response, error) {
	if err := e.spliceInto(request); err != nil {
		return nil, err
	}
	e.sent = true
	trace := &httptrace.ClientTrace{WroteHeaders: func() { e.pending.Store(true) }}
	response, err := e.provider.http.Do(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	if err != nil {
		return nil, err
	}
	e.pending.Store(len(answer) > maxAnswerBytes || response.StatusCode == http.StatusGatewayTimeout || response.StatusCode == statusProxyTimeout)
	if failure := e.provider.failureIn(response, answer); failure != nil {
		return nil, failure
	}
	if len(answer) > maxAnswerBytes {
		return nil, &Error{Kind: Rejected, Reason: fmt.Sprintf("the model's answer is larger than %d MB", maxAnswerBytes>>20)}
	}
	if e.mend != nil {
		answer = e.mend(answer)
	}
	e.answer = answer
	response.Body = io.NopCloser(bytes.NewReader(answer))
	return response, nil
}

func (e *exchange) spliceInto(request *http.Request) error {
	if len(e.splice) == 0 {
		return nil
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return err
	}
	if body, err = e.splice.apply(body); err != nil {
		return err
	}
	request.ContentLength = int64(len(body))
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, err = request.GetBody()
	return err
}

// get returns a part of the raw answer.
func (e *exchange) get(path string) gjson.Result { return gjson.GetBytes(e.answer, path) }

// usage reads the counts in the answer, under the names of either API.
func (e *exchange) usage() Usage {
	usage := e.get("usage")
	count := func(chat, responses string) int {
		return int(max(usage.Get(chat).Int(), usage.Get(responses).Int(), 0))
	}
	input := count("prompt_tokens", "input_tokens")
	return Usage{
		Input:  input,
		Cached: min(count("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens"), input),
		// Some servers count hidden reasoning only in the total.
		Output: max(count("completion_tokens", "output_tokens"), int(usage.Get("total_tokens").Int())-input),
	}
}

// explain turns whatever ended the attempt into an *Error, by how far the exchange got.
func (e *exchange) explain(ctx context.Context, err error) *Error {
	if failure, ok := errors.AsType[*Error](errors.Join(err, context.Cause(ctx))); ok {
		return failure
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // without the URL, which can hold credentials
	}
	switch {
	case errors.Is(err, openai.ErrReasoningToolsRequireResponses):
		return &Error{Kind: Rejected, Reason: "this model calls tools only through the Responses API"}
	case !e.sent:
		return &Error{Kind: Rejected, Reason: "the request cannot be sent to this model: " + e.provider.presentable(err.Error())}
	case e.answer == nil:
		cause := e.provider.presentable(err.Error())
		return &Error{Kind: Unavailable, Reason: "the model provider cannot be reached: " + cause, Detail: cause}
	default:
		return &Error{Kind: Unavailable, Reason: "the model provider sent something other than a model's answer"}
	}
}
