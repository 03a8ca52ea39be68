package models

import (
	"cmp"
	"errors"
	"strings"

	"errand/agent"
	"errand/agent/llm"
	"errand/scheduler"
)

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
	switch detail := " (" + cmp.Or(fault.Detail, fault.Reason) + ")."; fault.Kind {
	case llm.Unavailable:
		return &scheduler.Failure{Shared: true, Temporary: true, RetryAfter: fault.RetryAfter, Reason: "The model provider is not answering" + detail}
	case llm.Quota:
		return &scheduler.Failure{Shared: true, Refusal: true, Reason: "The model provider's quota is used up" + detail, Remedy: "An admin must add credit or raise the limit there."}
	case llm.Unauthorized:
		return &scheduler.Failure{Shared: true, Refusal: true, Reason: "The model provider refused the key" + detail, Remedy: "An admin must set a valid key."}
	case llm.UnknownModel:
		return &scheduler.Failure{Shared: !ownModel, Refusal: true, Reason: "The provider has no such model" + detail, Remedy: "Choose another model."}
	default:
		return &scheduler.Failure{Reason: strings.ToUpper(fault.Reason[:1]) + strings.TrimSuffix(fault.Reason[1:], ".") + "."}
	}
}
