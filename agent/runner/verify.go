package runner

import (
	"cmp"
	"context"
	"strings"

	"errand/agent"
	"errand/agent/llm"
	"errand/agent/models"
	"errand/agent/tools"
	"errand/prompts"
	"errand/scheduler"
	"errand/storage"
)

type verdictArguments struct {
	Met    *bool  `json:"met"`
	Reason string `json:"reason,omitempty"`
}

// verify has a separate model call judge a finished run against its job's criteria. A run that cannot
// be judged is not verified, and keeps its report.
func verify(ctx context.Context, model llm.Model, assignment scheduler.Assignment, steps []llm.Message, result *scheduler.Result) {
	evidence := assignment.Data
	for call, answer := range tools.Answers(steps) {
		if call.Name != tools.Report && call.Name != tools.NothingNew {
			evidence = append(evidence, scheduler.Data{Kind: "a tool call and its result", Text: call.Name + " " + call.Arguments + "\n" + answer.Text})
		}
	}
	evidence = append(evidence, scheduler.Data{Kind: "the run's report", Text: cmp.Or(result.Report, "It reported nothing.")})
	parts := []string{"The job:\n" + assignment.Job.Spec.Prompt, "The criteria:\n" + assignment.Job.Spec.Criteria}
	parts, _ = withData(parts, evidence, model.ContextSize())

	result.Verdict, result.VerdictReason = storage.NotVerified, "The model gave no verdict."
	verdict := agent.NewTool("Verdict", prompts.Text("tools/Verdict"), func(_ context.Context, args verdictArguments) (agent.Result, error) {
		if result.VerdictReason = scheduler.Shorten(llm.StripMarkup(args.Reason), 300); *args.Met {
			result.Verdict = storage.Verified
		}
		return agent.Result{Text: "Noted.", End: true}, nil
	})
	outcome, err := agent.Loop{Model: model, Tools: []agent.Tool{verdict.Lenient()}, System: prompts.Text("verify"), MaxSteps: 2,
		Steps: []llm.Message{{Role: llm.User, Text: strings.Join(parts, "\n\n")}}}.Run(ctx)
	if addUsage(&result.Usage, outcome); err != nil {
		result.VerdictReason = "It could not be judged. " + models.Explain(err, false).Error()
	}
}
