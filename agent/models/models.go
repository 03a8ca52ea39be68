// Package models picks the model for a turn or a run, keeps its requests within the budgets, and explains its faults.
package models

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"errand/agent/llm"
	"errand/configs"
	"errand/prompts"
	"errand/scheduler"
	"errand/storage"
	"errand/storage/secrets"
)

// ErrNoModel is the failure of everything that needs a model while none is set.
var ErrNoModel = &scheduler.Failure{Refusal: true, Shared: true, Reason: "No model is set up.", Remedy: "An admin can set one in Errand's settings."}

// Options are what Models works with.
type Options struct {
	Store    *storage.Store
	Settings *configs.Live
	Secrets  *secrets.Box
	Logger   *slog.Logger
}

// Models hands out the configured models. It reads settings and providers at each use.
type Models struct {
	Options
	zone func() *time.Location

	waiting atomic.Int64  // requests that wait for room in a budget
	freed   chan struct{} // tells one of them to look again

	// Every request changes the instance's total, so those that come at once share a transaction.
	reserving storage.Batch[*storage.Request]
	settling  storage.Batch[storage.Settlement]

	mu      sync.Mutex
	clients map[string]client // by the provider's name
}

// client is a provider with its connections and its throttle, which last until its configuration changes.
type client struct {
	config   llm.Config
	provider *llm.Provider
}

// Payer is whose budget a request counts against, and what it was for. The zero value is the service itself.
type Payer struct {
	PersonID      int64
	JobID         string
	RunID, TurnID int64
	Tab           *Tab // if set, its holder must settle it
}

// New contacts no provider.
func New(options Options) *Models {
	zone := configs.Derive(options.Settings, func(s *configs.Settings) string { return s.Timezone }, func(s *configs.Settings) *time.Location {
		zone, _ := time.LoadLocation(s.Timezone) // the settings were checked
		return cmp.Or(zone, time.UTC)
	})
	m := &Models{Options: options, zone: zone, freed: make(chan struct{}, 1), clients: map[string]client{}}
	m.reserving.Commit, m.reserving.Change = options.Store.Write, m.reserveAll
	m.settling.Commit, m.settling.Change = options.Store.Advance, settleAll // one that is lost stays reserved, as a hold
	return m
}

// ForChat returns the default model for a turn. It does no database work until the model is asked.
func (m *Models) ForChat(ctx context.Context, payer Payer) (llm.Model, error) {
	return m.ForTurn(ctx, payer, "")
}

// ForTurn is ForRun for requests that never wait behind runs.
func (m *Models) ForTurn(ctx context.Context, payer Payer, name string) (llm.Model, error) {
	return m.model(ctx, payer, name, (*llm.Provider).Model)
}

// ForRun returns a job's model: "provider/model", a model of the default provider, or "" for the default model.
func (m *Models) ForRun(ctx context.Context, payer Payer, name string) (llm.Model, error) {
	return m.model(ctx, payer, name, (*llm.Provider).BackgroundModel)
}

func (m *Models) model(ctx context.Context, payer Payer, name string, open func(*llm.Provider, string, int) llm.Model) (llm.Model, error) {
	chosen, err := m.choose(ctx, name)
	if err != nil {
		return nil, err
	}
	return &metered{Model: open(chosen.client, chosen.name, chosen.contextSize), models: m, choice: chosen, payer: payer}, nil
}

// Trial returns the model of settings that are not in force yet. Only the instance's budget bears it.
func (m *Models) Trial(settings configs.Model) llm.Model {
	config := defaultConfig(settings)
	config.Timeout = settings.Timeout
	return &metered{Model: llm.NewProvider(config).Model(settings.Name, settings.ContextSize), models: m, choice: choice{name: settings.Name}}
}

// Probe makes the smallest request that shows whether a model answers. Only the instance's budget bears it.
func (m *Models) Probe(ctx context.Context, name string) error {
	chosen, err := m.choose(ctx, name)
	if err != nil {
		return err
	}
	request := llm.Request{Messages: []llm.Message{{Role: llm.User, Text: prompts.Text("probe")}}}
	request.Meter = &meter{models: m, choice: chosen, input: request.Tokens(), wanted: leastAnswer}
	_, err = chosen.client.Model(chosen.name, chosen.contextSize).Complete(ctx, request)
	return err
}

// Transcribe returns the words in a recording, through the default provider.
func (m *Models) Transcribe(ctx context.Context, payer Payer, fileName string, audio []byte) (string, error) {
	settings := m.Settings.Get().Model
	if settings.Name == "" || settings.Transcriber == "" {
		return "", ErrNoModel
	}
	chosen, tokens := m.ofDefault(settings.Transcriber), llm.AudioTokens(audio)
	return chosen.client.Transcribe(ctx, chosen.name, fileName, audio, &meter{models: m, choice: chosen, payer: payer, input: tokens, wanted: tokens / 2})
}

// choice is a model, and the way to reach it.
type choice struct {
	provider    string // empty for the default one
	name        string
	contextSize int
	client      *llm.Provider
}

// FullName is how a job names a model of a provider; the default provider's name is empty.
func FullName(provider, model string) string {
	if provider == "" {
		return model
	}
	return provider + "/" + model
}

func (m *Models) choose(ctx context.Context, name string) (chosen choice, err error) {
	defaultName := m.Settings.Get().Model.Name
	switch name = cmp.Or(strings.TrimSpace(name), defaultName); name {
	case "":
		return choice{}, ErrNoModel
	case defaultName:
		return m.ofDefault(name), nil
	}
	tx := m.Store.Read(ctx)
	if chosen, err = m.ofAdded(tx, name); errors.Is(err, storage.ErrNotFound) {
		chosen = m.ofDefault(name)
	} else if err != nil {
		return choice{}, err
	}
	listed, err := tx.ListedModel(chosen.provider, chosen.name)
	chosen.contextSize = cmp.Or(listed.ContextSize, chosen.contextSize)
	return chosen, err
}

func (m *Models) ofDefault(name string) choice {
	s := m.Settings.Get().Model
	return choice{name: name, contextSize: s.ContextSize, client: m.client("", defaultConfig(s))}
}

func defaultConfig(s configs.Model) llm.Config {
	return llm.Config{BaseURL: s.BaseURL, APIKey: s.APIKey, API: llm.API(s.API), ReasoningEffort: s.ReasoningEffort}
}

// UnlistedContext is the context size of an added provider's model for which none was entered.
const UnlistedContext = 32768

// ofAdded fails with storage.ErrNotFound unless name starts with that of a provider and a slash.
func (m *Models) ofAdded(tx *storage.Tx, name string) (choice, error) {
	prefix, model, found := strings.Cut(name, "/")
	if !found {
		return choice{}, storage.ErrNotFound
	}
	provider, err := tx.Provider(strings.ToLower(prefix))
	if err != nil {
		return choice{}, err
	}
	if provider.URL == "" {
		return choice{}, &scheduler.Failure{Refusal: true, Reason: "The provider " + provider.Name + " was removed.", Remedy: "Choose another model."}
	}
	key, err := m.Secrets.Unseal(provider.Key)
	if err != nil {
		return choice{}, &scheduler.Failure{Refusal: true, Shared: true, Reason: "The key of the provider " + provider.Name + " cannot be read.", Remedy: "An admin must enter it again."}
	}
	return choice{provider: provider.Name, name: model, contextSize: UnlistedContext,
		client: m.client(provider.Name, llm.Config{BaseURL: provider.URL, APIKey: key, API: llm.API(provider.API), ReasoningEffort: provider.Reasoning})}, nil
}

func (m *Models) client(name string, config llm.Config) *llm.Provider {
	settings := m.Settings.Get().Model
	config.Timeout, config.Concurrency = settings.Timeout, settings.Concurrency
	m.mu.Lock()
	defer m.mu.Unlock()
	if known, ok := m.clients[name]; !ok || known.config != config {
		m.clients[name] = client{config, llm.NewProvider(config)}
	}
	return m.clients[name].provider
}
