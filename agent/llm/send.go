package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/sashabaranov/go-openai"
)

const (
	maxRetries    = 2
	firstBackoff  = 200 * time.Millisecond
	maxRetryAfter = 20 * time.Second // a longer wait is left to the caller
)

// Meter accounts for each attempt at a request, since a provider may charge for each.
type Meter interface {
	// Admit is called just before an attempt, and returns how many tokens its answer may take.
	// An error ends the request.
	Admit(ctx context.Context) (answerTokens int, err error)
	// Settle follows each admitted attempt. A refused one has no usage; lost means that its outcome is unknown.
	Settle(ctx context.Context, usage Usage, lost bool)
}

// unmetered admits everything, with no cap on the answer.
type unmetered struct{}

func (unmetered) Admit(context.Context) (int, error)  { return 0, nil }
func (unmetered) Settle(context.Context, Usage, bool) {}

// call is a request to any of a provider's endpoints.
type call struct {
	throttle *throttle // nil if it never queues
	meter    Meter
	ask      func(context.Context, *openai.Client, *exchange) (Response, error)
	delayed  bool // it had to queue, or to be tried again
}

// interrupted is the error of a call whose context has ended. Time that ran out on a delayed call is the provider's fault.
func (c *call) interrupted(ctx context.Context) error {
	if c.delayed && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return &Error{Kind: Unavailable, Reason: "the time limit passed while waiting for it"}
	}
	return ctx.Err()
}

// send makes a call, and tries again after a fault that may pass.
func (p *Provider) send(ctx context.Context, c call) (Response, error) {
	if c.meter == nil {
		c.meter = unmetered{}
	}
	for retries := 0; ; retries++ {
		response, err := p.attempt(ctx, &c)
		if err == nil {
			return response, nil
		}
		if ctx.Err() != nil {
			return Response{}, c.interrupted(ctx)
		}
		failure, ok := errors.AsType[*Error](err)
		if !ok || failure.Kind != Unavailable || retries == maxRetries || failure.RetryAfter > maxRetryAfter {
			return Response{}, err
		}
		c.delayed = true
		wait := cmp.Or(failure.RetryAfter, firstBackoff<<retries)
		select {
		case <-time.After(wait + rand.N(min(wait, time.Second))):
		case <-ctx.Done():
			return Response{}, c.interrupted(ctx)
		}
	}
}

func (p *Provider) attempt(ctx context.Context, c *call) (response Response, err error) {
	if c.throttle != nil {
		release, queued, cancelled := c.throttle.acquire(ctx)
		if c.delayed = c.delayed || queued; cancelled != nil {
			return Response{}, cancelled
		}
		defer func() { release(err) }()
	}
	exchange := &exchange{provider: p, splice: splice{}}
	if exchange.answerTokens, err = c.meter.Admit(ctx); err != nil {
		return Response{}, err
	}
	limited, cancel := context.WithTimeoutCause(ctx, p.config.Timeout, &Error{
		Kind: Unavailable, Reason: fmt.Sprintf("the model did not answer within %s", p.config.Timeout), overloaded: true,
	})
	defer cancel()

	clientConfig := openai.DefaultConfig(p.config.APIKey)
	clientConfig.BaseURL, clientConfig.HTTPClient = p.config.BaseURL, exchange
	if response, err = c.ask(limited, openai.NewClientWithConfig(clientConfig), exchange); err != nil {
		err = exchange.explain(limited, err)
		c.meter.Settle(ctx, exchange.usage(), exchange.pending.Load()) // an answer that is of no use can still be charged for
		return Response{}, err
	}
	c.meter.Settle(ctx, response.Usage, false)
	return response, nil
}
