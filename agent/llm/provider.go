package llm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/sashabaranov/go-openai"
)

// API is the protocol that a provider is spoken to in.
type API string

// The APIs. The zero value picks Responses for OpenAI's own host and ChatCompletions for any other.
const (
	ChatCompletions API = "chat"
	Responses       API = "responses"
)

const (
	openAIHost         = "api.openai.com"
	defaultTimeout     = 2 * time.Minute
	defaultConcurrency = 64
)

// Config describes a provider. Zero values mean OpenAI's URL, no key, the model's own effort,
// two minutes and 64.
type Config struct {
	BaseURL         string // with its /v1
	APIKey          string
	API             API
	ReasoningEffort string
	Timeout         time.Duration // of each attempt
	Concurrency     int           // requests of background models at once
}

// Provider is a server of models. It is safe for concurrent use.
type Provider struct {
	config     Config
	http       *http.Client
	background *throttle

	completionCapped sync.Map // the names of the models that have asked for max_completion_tokens
}

// NewProvider returns the provider that config describes. It does not contact it.
func NewProvider(config Config) *Provider {
	config.BaseURL = cmp.Or(strings.TrimRight(strings.TrimSpace(config.BaseURL), "/"), "https://"+openAIHost+"/v1")
	config.APIKey = strings.TrimSpace(config.APIKey)
	config.API = cmp.Or(config.API, apiOf(config.BaseURL))
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	config.Concurrency = cmp.Or(config.Concurrency, defaultConcurrency)

	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns = 2 * max(config.Concurrency, defaultConcurrency) // runs, and as many chat turns
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return &Provider{config: config, http: &http.Client{Transport: transport}, background: newThrottle(config.Concurrency)}
}

func apiOf(baseURL string) API {
	// Regional hosts, such as eu.api.openai.com, count too.
	if u, err := url.Parse(baseURL); err == nil && strings.HasSuffix("."+strings.ToLower(u.Hostname()), "."+openAIHost) {
		return Responses
	}
	return ChatCompletions
}

// Model returns a model for chat turns, whose requests never queue.
func (p *Provider) Model(name string, contextSize int) Model {
	return p.model(name, contextSize, nil)
}

// BackgroundModel returns a model for runs. The provider's background models share a limit on requests
// at once, which halves when the provider answers 429 or times out, and grows back with successes.
func (p *Provider) BackgroundModel(name string, contextSize int) Model {
	return p.model(name, contextSize, p.background)
}

func (p *Provider) model(name string, contextSize int, throttle *throttle) *model {
	// The key counts because encrypted reasoning is bound to an account.
	origin := sha256.Sum256(fmt.Appendln(nil, p.config.BaseURL, p.config.APIKey, p.config.API, name))
	return &model{provider: p, name: name, contextSize: contextSize, origin: hex.EncodeToString(origin[:6]), throttle: throttle}
}

type model struct {
	provider    *Provider
	name        string
	contextSize int
	origin      string    // tells this model's State from another's
	throttle    *throttle // nil for chat turns
}

func (m *model) ContextSize() int { return m.contextSize }

func (m *model) Complete(ctx context.Context, request Request) (Response, error) {
	request = m.acceptable(request)
	complete := m.completeChat
	if m.provider.config.API == Responses {
		complete = m.completeResponse
	}
	return m.provider.send(ctx, call{throttle: m.throttle, meter: request.Meter,
		ask: func(ctx context.Context, client *openai.Client, exchange *exchange) (Response, error) {
			response, err := complete(ctx, client, exchange, request)
			if err != nil {
				return Response{}, err
			}
			return m.tidy(request, response), nil
		}})
}
