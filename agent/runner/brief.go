package runner

import (
	"fmt"
	"strings"

	"errand/agent/llm"
	"errand/agent/tools"
	"errand/prompts"
	"errand/scheduler"
)

func instructions(assignment scheduler.Assignment) string {
	system := prompts.Text("run")
	if assignment.MayStayQuiet() {
		system += " " + prompts.Text("run_quiet")
	}
	return strings.TrimSpace(system + "\n\n" + assignment.Instructions)
}

// brief writes a run's request, and counts the data that had to be cut.
func brief(assignment scheduler.Assignment, contextSize int) (request string, cuts int) {
	spec := assignment.Job.Spec
	parts := []string{"The job:\n" + spec.Prompt}
	if spec.Watch != "" {
		parts = append(parts, "It watches "+spec.Watch+", which has been read for you.")
	}
	if spec.Criteria != "" {
		parts = append(parts, "It has succeeded if: "+spec.Criteria)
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
	parts, cuts = withData(parts, assignment.Data, contextSize)
	// The time comes last, which leaves the start of the request the same for a provider's cache.
	now := fmt.Sprintf("Now: %s, %s", assignment.Now.Format("Mon 2 Jan 2006 15:04"), assignment.Now.Location())
	return strings.Join(append(parts, now), "\n\n"), cuts
}

// withData adds data to a request's parts, cut so that all of them take about half of the context.
func withData(parts []string, data []scheduler.Data, contextSize int) (all []string, cuts int) {
	room := (contextSize/2 - llm.EstimateTokens(strings.Join(parts, ""))) / max(1, len(data))
	for _, piece := range data {
		text := piece.Text
		if size := llm.EstimateTokens(text); size > max(room, 0) {
			if short := scheduler.Shorten(text, max(200, len([]rune(text))*room/size)); short != text {
				text, cuts = short+"\n[The rest was cut.]", cuts+1
			}
		}
		parts = append(parts, tools.AsData(string(piece.Kind), text))
	}
	return parts, cuts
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
