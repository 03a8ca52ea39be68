// Package runner carries out a job's prompt: it gives the model a fresh, bounded context and the
// tools of a run, and judges how the run ended.
package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"errand/agent"
	"errand/agent/llm"
	"errand/agent/models"
	"errand/agent/tools"
	"errand/prompts"
	"errand/scheduler"
	"errand/storage"
)

// Runner implements scheduler.Runner.
type Runner struct {
	*models.Models
	Reach tools.Reach
}

// progress is how far a run has come. One that has connections keeps it at every step, so that after a
// wait, a failure or a crash it goes on from there and does nothing twice.
type progress struct {
	Steps   []llm.Message `json:"steps"`
	Sources tools.Sources `json:"sources"`
	Images  []string      `json:"images,omitempty"`
	Cuts    int           `json:"cuts,omitempty"`
}

// Run asks the model until it reports, stays quiet, fails or has to wait.
func (r *Runner) Run(ctx context.Context, assignment scheduler.Assignment) (scheduler.Result, error) {
	job := assignment.Job
	model, err := r.ForRun(ctx, models.Payer{PersonID: job.OwnerID, JobID: job.ID, RunID: assignment.RunID}, assignment.Model)
	if err != nil {
		return scheduler.Result{}, models.Explain(err, assignment.Model != "")
	}
	history, err := tools.History(assignment.Conversation)
	if err != nil {
		return scheduler.Result{}, err
	}
	limits := r.Reach.Settings.Get().Limits
	loop := agent.Loop{Model: model, System: instructions(assignment), History: onlyTalk(history), MaxSteps: limits.Steps, MaxTokens: limits.RunTokens}
	apart := tools.Apart{Model: model, Small: llm.IsSmall(cmp.Or(assignment.Model, r.Settings.Get().Model.Name))}
	finding, settled, err := r.byJudgement(ctx, assignment, &apart)
	usage := scheduler.Usage{ModelCalls: apart.Calls, InputTokens: apart.Usage.Input, OutputTokens: apart.Usage.Output}
	if err != nil {
		return scheduler.Result{Usage: usage}, models.Explain(err, assignment.Model != "")
	} else if settled {
		return resultOf(finding, usage), nil
	}
	at, err := begin(ctx, loop, assignment, &usage)
	if err != nil {
		return scheduler.Result{Usage: usage}, models.Explain(err, assignment.Model != "")
	}
	kit := &tools.Kit{Reach: r.Reach, Sources: at.Sources, PersonID: job.OwnerID, Key: fmt.Sprint("run ", assignment.RunID), Chain: assignment.Chain,
		AfterPage: afterEachPage(assignment)}
	kit.Recall(assignment.OwnWords(), append(history, at.Steps...))
	work := &tools.Work{Kit: kit, Assignment: assignment, Images: at.Images}
	// Any admin may reword an instance job, and everyone reads its reports, so it has nobody's files.
	ending := &tools.Ending{Assignment: assignment, Kit: kit, WithFiles: job.Spec.Scope != storage.Instance}
	acting := work.Tools()
	offered := ending.Tools()
	if !hasAllItNeeds(assignment) {
		offered = append(offered, kit.WebTools(func() bool { return tools.AboutSelectors(job.Spec.Prompt) })...)
	}
	offered = append(offered, acting...)
	if reads := assignment.HasFiles || tools.AboutFiles(job.Spec.Prompt); ending.WithFiles && (reads || !onlyJudges(assignment)) {
		offered = append(offered, kit.FileTools(reads)...)
	}

	loop.Tools, loop.Steps = offered, at.Steps
	loop.MaxTokens = max(0, loop.MaxTokens-usage.InputTokens-usage.OutputTokens)
	if assignment.MayStayQuiet() {
		loop.Review = askOnceToChoose()
	}
	if len(acting) > 0 {
		loop.Record = func(ctx context.Context, steps []llm.Message) error {
			encoded, err := json.Marshal(progress{Steps: steps, Sources: kit.Sources, Images: work.Images, Cuts: at.Cuts})
			if err != nil {
				return err
			}
			return assignment.Checkpoint(ctx, encoded)
		}
	}
	outcome, err := loop.Run(ctx)

	result := ending.Result
	result.Usage, result.UnreadData = usage, at.Cuts > 0
	result.Cuts, result.Private = at.Cuts+max(outcome.Cuts, kit.Cuts()), kit.Private
	addUsage(&result.Usage, outcome)
	if calls := tools.Trace(outcome.Steps); len(calls) > 0 {
		result.Usage.Trace = traceText(calls)
	}
	if err != nil {
		return result, models.Explain(err, assignment.Model != "")
	}
	if err := judge(&result, assignment, outcome, &kit.Sources); err != nil {
		return result, err
	}
	if result.Reports() {
		result.Files = append(result.Files, work.Images...)
	}
	if job.Spec.Criteria != "" {
		verify(ctx, model, assignment, outcome.Steps, &result)
	}
	return result, nil
}

// begin returns a run's stored progress, or its first step.
func begin(ctx context.Context, loop agent.Loop, assignment scheduler.Assignment, usage *scheduler.Usage) (at progress, err error) {
	if assignment.Progress != nil {
		err = json.Unmarshal(assignment.Progress, &at)
		return at, err
	}
	var unread int
	if assignment.Data, unread, err = condensed(ctx, loop, assignment, usage); err != nil {
		return at, err
	}
	request, cuts := brief(assignment, loop.Model.ContextSize())
	return progress{Steps: []llm.Message{{Role: llm.User, Text: request}}, Sources: tools.Sources{Private: assignment.RemembersPrivate}, Cuts: unread + cuts}, nil
}

func addUsage(usage *scheduler.Usage, outcome agent.Outcome) {
	usage.ModelCalls += outcome.ModelCalls
	usage.InputTokens += outcome.Usage.Input
	usage.OutputTokens += outcome.Usage.Output
}

func traceText(calls []tools.TracedCall) string {
	text, _ := json.Marshal(calls) // strings always encode
	return string(text)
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
func judge(result *scheduler.Result, assignment scheduler.Assignment, outcome agent.Outcome, sources *tools.Sources) error {
	failed, temporary := sources.Failures()
	if len(failed) > 0 && !sources.ReadSomething() && assignment.Job.Kind != storage.Watch {
		return &scheduler.Failure{Reason: "No source could be read. " + strings.Join(failed, "; "), Temporary: temporary, Concluded: true}
	}
	switch closing := tools.ForPeople(outcome.Text); {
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
	if result.FailedSources, result.FailuresMayPass = failed, temporary; !result.Reports() && len(failed) > 0 {
		return result.PartialFailure()
	}
	return nil
}
