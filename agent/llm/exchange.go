package llm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
)

const maxAnswerBytes = 8 << 20

// exchange is go-openai's HTTP client for one attempt. It carries what the library's types drop,
// in both directions, and reads failures while their headers are at hand.
type exchange struct {
	provider *Provider
	splice   splice
	mend     func(answer []byte) []byte // if set, runs before the library decodes the answer

	sent   bool
	answer []byte // nil until a successful answer has been read
}

// Do implements openai.HTTPDoer.
func (e *exchange) Do(request *http.Request) (*http.Response, error) {
	if err := e.spliceInto(request); err != nil {
		return nil, err
	}
	e.sent = true
	response, err := e.provider.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	if err != nil {
		return nil, err
	}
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
		return &Error{Kind: Unavailable, Reason: "the model provider cannot be reached: " + e.provider.presentable(err.Error())}
	default:
		return &Error{Kind: Unavailable, Reason: "the model provider sent something other than a model's answer"}
	}
}
