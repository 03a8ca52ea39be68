package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"errand/agent/llm"
	"errand/bot"
	"errand/configs"
)

const (
	// largestTrial bounds what testing a context costs, in tokens.
	largestTrial = 131_072
	// trialMargin is left for the instructions, the tool and the answer.
	trialMargin = 1500
	// filler has words of one token each, in any tokenizer.
	filler = "the old dog saw the red fox run off and the cat sat out all day "
)

func (d Doctor) checkModel(ctx context.Context, settings *configs.Settings) []Finding {
	if settings.Model.Name == "" {
		return []Finding{{Subject: "Model", Level: Off, Text: "No model is named. Commands, reminders and plain watches work without one."}}
	}
	return TryModel(ctx, settings.Model.Name, d.Models.Trial(settings.Model))
}

// TryModel has a model call a tool, and then read as much as its context size promises.
func TryModel(ctx context.Context, name string, model llm.Model) []Finding {
	const subject = "Model"
	result, err := try(ctx, model, 0)
	switch {
	case err != nil:
		return []Finding{modelFault(subject, err)}
	case slices.Contains(result.repeated, false):
		return []Finding{{Subject: subject, Level: Fault, Text: name + " answers, but did not call a tool as it was asked to.",
			Remedy: "Choose a model that can call tools. A local server may need them switched on, as with llama.cpp's --jinja."}}
	}
	return []Finding{{Subject: subject, Level: Fine, Text: name + " answers and calls tools."}, checkContext(ctx, model)}
}

// checkContext fills the context as far as Errand ever would, and sees whether all of it arrived.
func checkContext(ctx context.Context, model llm.Model) Finding {
	size := min(model.ContextSize(), largestTrial)
	finding := Finding{Subject: "Context size", Level: Fault,
		Remedy: "Lower ERRAND_MODEL_CONTEXT, or give the server a larger context, as with OLLAMA_CONTEXT_LENGTH or llama.cpp's --ctx-size."}
	result, err := try(ctx, model, size-trialMargin)
	fault, _ := errors.AsType[*llm.Error](err)
	switch {
	case fault != nil && fault.Kind == llm.Overflow:
		finding.Text = fmt.Sprintf("The server refuses a request that would fit in %d tokens (%s).", size, fault.Reason)
	case err != nil:
		finding.Level, finding.Text = Warning, "It could not be tested ("+err.Error()+")."
		finding.Remedy = "If long requests are too slow or too large for the provider, raise ERRAND_MODEL_TIMEOUT or lower ERRAND_MODEL_CONTEXT."
	case !slices.Contains(result.repeated, false):
		finding = Finding{Subject: finding.Subject, Level: Fine, Text: fmt.Sprintf("A request that fills %d tokens arrives whole.", size)}
	case result.read < result.sent*9/10:
		finding.Text = fmt.Sprintf("The server cuts long input in silence: of about %d tokens it read %d.", result.sent, result.read)
	default:
		finding.Level, finding.Text = Warning, fmt.Sprintf("The model missed parts of a request that fills %d tokens. The server may be cutting it.", size)
	}
	return finding
}

// trial is what came of asking a model to repeat codes through a tool.
type trial struct {
	repeated   []bool // for the codes at the start, middle and end
	sent, read int    // tokens, by our count and by the server's
}

// try spreads three codes over a text of about so many tokens.
func try(ctx context.Context, model llm.Model, tokens int) (trial, error) {
	padding := strings.Repeat(filler, tokens/2/llm.EstimateTokens(filler))
	codes := []string{newCode(), newCode(), newCode()}
	text := fmt.Sprintf("Code: %s.\n%s\nCode: %s.\n%s\nCode: %s.\nCall the tool Confirm with all the codes in this message.", codes[0], padding, codes[1], padding, codes[2])
	response, err := model.Complete(ctx, llm.Request{
		Messages: []llm.Message{{Role: llm.User, Text: text}},
		Tools: []llm.ToolSpec{{Name: "Confirm", Description: "Confirms the codes that a message holds.",
			Schema: json.RawMessage(`{"type":"object","properties":{"codes":{"type":"string","description":"With spaces between."}},"required":["codes"]}`)}},
	})
	result := trial{sent: len(strings.Fields(text)), read: response.Usage.Input}
	for _, code := range codes {
		result.repeated = append(result.repeated, slices.ContainsFunc(response.Message.Calls, func(call llm.Call) bool {
			return call.Name == "Confirm" && strings.Contains(call.Arguments, code)
		}))
	}
	return result, err
}

func newCode() string { return fmt.Sprint(100_000 + rand.N(900_000)) }

func modelFault(subject string, err error) Finding {
	finding := Finding{Subject: subject, Level: Fault, Text: bot.Sentence(err.Error()), Remedy: "Check that the model can call tools, and ERRAND_MODEL_API and ERRAND_MODEL_REASONING."}
	if fault, ok := errors.AsType[*llm.Error](err); ok {
		switch fault.Kind {
		case llm.Unavailable:
			finding.Remedy = "Check that the provider is running, and its address (OPENAI_BASE_URL), which usually ends in /v1."
		case llm.Unauthorized:
			finding.Remedy = "Enter a key of this provider's (OPENAI_API_KEY)."
		case llm.Quota:
			finding.Remedy = "Add credit, or raise the limit, at the provider."
		case llm.UnknownModel:
			finding.Remedy = "Name a model that the provider has (ERRAND_MODEL), and check that its address ends in /v1."
		}
	}
	return finding
}
