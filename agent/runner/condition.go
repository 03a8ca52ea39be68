package runner

import (
	"context"

	"errand/agent/llm"
	"errand/agent/tools"
	"errand/scheduler"
	"errand/scheduler/watch"
)

// judgeOverhead is the tokens of context that a judgement takes beside its source: examples, prompt and answer.
const judgeOverhead = 2000

// byJudgement settles a small model's run that only waits for something, with one plain question and no tools.
// Any other run, and one with no clear answer, is left to the loop.
func (r *Runner) byJudgement(ctx context.Context, assignment scheduler.Assignment, apart *tools.Apart) (finding tools.Finding, settled bool, err error) {
	spec := assignment.Job.Spec
	plain := assignment.Instructions+spec.Criteria+spec.StopWhen == "" && len(spec.Connections) == 0 && !tools.AboutFiles(spec.Prompt)
	if !apart.Small || !plain || !assignment.MayStayQuiet() || !tools.OnlyWaits(spec.Prompt) {
		return finding, false, nil
	}
	source := r.soleSource(ctx, assignment)
	if source == "" || llm.EstimateTokens(source)+judgeOverhead > apart.Model.ContextSize() {
		return finding, false, nil
	}
	finding, err = apart.Judge(ctx, source, spec.Prompt)
	// A watch is shown only what is new. Whether a page still says what a task has reported, the loop can tell.
	mayRepeat := finding.Met && spec.Watch == "" && len(assignment.Reports) > 0
	return finding, finding.Text != "" && !mayRepeat, err
}

// resultOf keeps a finding in the run's trace, where it also explains a quiet run.
func resultOf(finding tools.Finding, usage scheduler.Usage) scheduler.Result {
	usage.Trace = traceText([]tools.TracedCall{{Tool: "Judgement", Result: finding.Text}})
	if !finding.Met {
		return scheduler.Result{Usage: usage}
	}
	return scheduler.Result{Report: finding.Text, Usage: usage}
}

// soleSource returns the whole of the one text that a run is about; "" if there is no such text.
func (r *Runner) soleSource(ctx context.Context, assignment scheduler.Assignment) string {
	spec := assignment.Job.Spec
	switch links := tools.Links(spec.Prompt); {
	case len(assignment.Data) == 1 && hasAllItNeeds(assignment):
		return assignment.Data[0].Text
	case len(assignment.Data) == 0 && len(links) == 1:
		const mostCharacters = 8000
		// The loop meets a failure again, and says what it was.
		if page, err := watch.Read(ctx, r.Reach.Fetcher(), watch.Source{URL: links[0]}, mostCharacters); err == nil && !watch.WasCut(page) {
			return page
		}
	}
	return ""
}
