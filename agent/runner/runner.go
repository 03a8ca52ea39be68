// Package runner carries out a job's prompt: it gives the model a fresh, bounded context and the
// tools of a run, and judges how the run ended.
package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"errand/agent"
	"errand/agent/llm"
	"errand/agent/models"
	"errand/agent/tools"
	"errand/configs"
	"errand/prompts"
	"errand/scheduler"
	"errand/scheduler/fetch"
)

// Runner implements scheduler.Runner.
type Runner struct {
	Models   *models.Models
	Settings *configs.Live
	Fetcher  func() *fetch.Client
}

// Run asks the model until it reports, stays quiet or fails.
func (r *Runner) Run(ctx context.Context, assignment scheduler.Assignment) (scheduler.Result, error) {
	model, err := r.Models.ForRun(ctx, models.Payer{PersonID: assignment.Job.OwnerID, JobID: assignment.Job.ID, RunID: assignment.RunID}, assignment.Job.Spec.Model)
	if err != nil {
		return scheduler.Result{}, err
	}
	history, err := tools.History(assignment.Conversation)
	if err != nil {
		return scheduler.Result{}, err
	}
	web, ending, limits := &tools.Web{Fetcher: r.Fetcher()}, &tools.Ending{Assignment: assignment}, r.Settings.Get().Limits
	request, cuts := brief(assignment, model.ContextSize())
	loop := agent.Loop{Model: model, Tools: append(ending.Tools(), web.Tool()), System: prompts.Text("run"),
		History: onlyTalk(history), Steps: []llm.Message{{Role: llm.User, Text: request}}, MaxSteps: limits.Steps, MaxTokens: limits.RunTokens}
	if assignment.MayStayQuiet() {
		loop.System += " " + prompts.Text("run_quiet")
		loop.Review = askOnceToChoose()
	}
	outcome, err := loop.Run(ctx)

	result := ending.Result
	result.Cuts = cuts + outcome.Cuts
	result.Usage = scheduler.Usage{ModelCalls: outcome.ModelCalls, InputTokens: outcome.Usage.Input, OutputTokens: outcome.Usage.Output}
	if calls := tools.Trace(outcome.Steps); len(calls) > 0 {
		trace, _ := json.Marshal(calls) // strings always encode
		result.Usage.Trace = string(trace)
	}
	if err != nil {
		return result, models.Explain(err, assignment.Job.Spec.Model != "")
	}
	return result, judge(&result, assignment, outcome, web)
}

func askOnceToChoose() func(string) string {
	asked := false
	return func(string) string {
		if asked {
			return ""
		}
		asked = true
		return prompts.Text("run_choose")
	}
}

// judge lets code, not the model, say whether the run worked.
func judge(result *scheduler.Result, assignment scheduler.Assignment, outcome agent.Outcome, web *tools.Web) error {
	failed, temporary := web.Failures()
	if len(failed) > 0 && !web.ReadSomething() && len(assignment.Data) == 0 {
		return &scheduler.Failure{Reason: "No source could be read. " + strings.Join(failed, "; "), Temporary: temporary}
	}
	switch closing := strings.TrimSpace(outcome.Text); {
	case outcome.Ended:
	case closing == "":
		return &scheduler.Failure{Reason: "The model gave an empty answer.", Temporary: true}
	case assignment.MayStayQuiet() && strings.EqualFold(strings.Trim(closing, "*_`[](){}. "), tools.NothingNew):
		// Asked to choose, it wrote the tool's name instead of calling it.
	case outcome.Truncated:
		result.Report = closing + "\n\n_The model's answer was cut off here._"
	default:
		result.Report = closing
	}
	if result.FailedSources = failed; result.Report == "" && len(failed) > 0 {
		return scheduler.PartialFailure(failed)
	}
	return nil
}

// brief writes a run's request. Its data may take half of the context; cuts counts what did not fit.
func brief(assignment scheduler.Assignment, contextSize int) (request string, cuts int) {
	spec := assignment.Job.Spec
	parts := []string{"The job:\n" + spec.Prompt}
	if spec.Watch != "" {
		parts = append(parts, "It watches "+spec.Watch+", which has been read for you.")
	}
	if spec.StopWhen != "" {
		parts = append(parts, "Report with finished=true when this holds: "+spec.StopWhen)
	}
	if assignment.Note != "" {
		parts = append(parts, tools.AsData("your note from the last run", assignment.Note))
	}
	for _, report := range assignment.Reports {
		parts = append(parts, tools.AsData("a report that you sent before", report))
	}
	room := (contextSize/2 - llm.EstimateTokens(strings.Join(parts, ""))) / max(1, len(assignment.Data))
	for _, data := range assignment.Data {
		text := data.Text
		if size := llm.EstimateTokens(text); size > room {
			text = scheduler.Shorten(text, max(200, len([]rune(text))*room/size)) + "\n[The rest was cut.]"
			cuts++
		}
		parts = append(parts, tools.AsData(string(data.Kind), text))
	}
	// The time comes last, which leaves the start of the request the same for a provider's cache.
	now := fmt.Sprintf("Now: %s, %s", assignment.Now.Format("Mon 2 Jan 2006 15:04"), assignment.Now.Location())
	return strings.Join(append(parts, now), "\n\n"), cuts
}

// onlyTalk drops a conversation's tool calls, which a run could only try to imitate.
func onlyTalk(history []llm.Message) (talk []llm.Message) {
	for _, message := range history {
		if message.Role != llm.ToolResult && message.Text != "" {
			talk = append(talk, llm.Message{Role: message.Role, Text: message.Text})
		}
	}
	return talk
}

// Probe makes the smallest request that shows whether the default model answers.
func (r *Runner) Probe(ctx context.Context) error {
	model, err := r.Models.ForChat(ctx, models.Payer{})
	if err == nil {
		_, err = model.Complete(ctx, llm.Request{Messages: []llm.Message{{Role: llm.User, Text: prompts.Text("probe")}}})
	}
	return err
}
