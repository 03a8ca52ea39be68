// Package models picks the model for a turn or a run from the settings in force, and explains its faults.
package models

import (
	"cmp"
	"context"
	"errors"

	"errand/agent"
	"errand/agent/llm"
	"errand/configs"
	"errand/scheduler"
)

// ErrNoModel is the failure of everything that needs a model while none is set.
var ErrNoModel = &scheduler.Failure{Refusal: true, Shared: true, Reason: "No model is set up.", Remedy: "An admin can set one in Errand's settings."}

// Models hands out the configured models.
type Models struct {
	settings *configs.Live
	provider func() *llm.Provider
}

// Payer is whose budget a request counts against, and what it was for. The zero value is the service itself.
type Payer struct {
	PersonID      int64
	JobID         string
	RunID, TurnID int64
}

// New follows the settings as they change.
func New(settings *configs.Live) *Models {
	return &Models{settings: settings, provider: configs.Derive(settings,
		func(s *configs.Settings) configs.Model { return s.Model },
		func(s *configs.Settings) *llm.Provider {
			m := s.Model
			return llm.NewProvider(llm.Config{BaseURL: m.BaseURL, APIKey: m.APIKey, API: llm.API(m.API),
				ReasoningEffort: m.ReasoningEffort, Timeout: m.Timeout, Concurrency: m.Concurrency})
		})}
}

// ForChat returns the default model, whose requests never wait behind runs.
func (m *Models) ForChat(_ context.Context, _ Payer) (llm.Model, error) {
	settings := m.settings.Get().Model
	if settings.Name == "" {
		return nil, ErrNoModel
	}
	return m.provider().Model(settings.Name, settings.ContextSize), nil
}

// ForRun returns a job's model; an empty name is the default.
func (m *Models) ForRun(_ context.Context, _ Payer, name string) (llm.Model, error) {
	settings := m.settings.Get().Model
	if name = cmp.Or(name, settings.Name); name == "" {
		return nil, ErrNoModel
	}
	return m.provider().BackgroundModel(name, settings.ContextSize), nil
}

// Explain turns what a model or its loop ended with into a *scheduler.Failure, and leaves other errors
// as they are. ownModel says that the job chose the model, so a wrong name is the job's own fault.
func Explain(err error, ownModel bool) error {
	if stuck, ok := errors.AsType[*agent.StuckError](err); ok {
		return &scheduler.Failure{Reason: "The model kept using " + stuck.Tool + " wrongly: " + stuck.Reason}
	}
	switch {
	case errors.Is(err, agent.ErrTooManySteps):
		return &scheduler.Failure{Reason: "The model did not finish within the limit on steps.", Remedy: "Ask for less at once."}
	case errors.Is(err, agent.ErrTooManyTokens):
		return &scheduler.Failure{Refusal: true, Reason: "The model did not finish within the budget of tokens.", Remedy: "Ask for less at once, or have an admin raise the budget."}
	case errors.Is(err, agent.ErrTooLarge):
		return &scheduler.Failure{Reason: "The request does not fit the model's context.", Remedy: "Shorten it, or have an admin check the context size."}
	case errors.Is(err, agent.ErrCutOff):
		return &scheduler.Failure{Reason: "The model's answer was cut off by its length limit."}
	}
	if fault, ok := errors.AsType[*llm.Error](err); ok {
		return explainProvider(fault, ownModel)
	}
	return err
}

func explainProvider(fault *llm.Error, ownModel bool) *scheduler.Failure {
	switch detail := " (" + fault.Reason + ")."; fault.Kind {
	case llm.Unavailable:
		return &scheduler.Failure{Shared: true, Temporary: true, RetryAfter: fault.RetryAfter, Reason: "The model provider is not answering" + detail}
	case llm.Quota:
		return &scheduler.Failure{Shared: true, Refusal: true, Reason: "The model provider's quota is used up" + detail, Remedy: "An admin must add credit or raise the limit there."}
	case llm.Unauthorized:
		return &scheduler.Failure{Shared: true, Refusal: true, Reason: "The model provider refused the key" + detail, Remedy: "An admin must set a valid key."}
	case llm.UnknownModel:
		return &scheduler.Failure{Shared: !ownModel, Refusal: true, Reason: "The provider has no such model" + detail, Remedy: "Choose another model."}
	default:
		return &scheduler.Failure{Reason: "The model provider refused the request" + detail}
	}
}
