package runner

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"errand/agent/llm"
	"errand/agent/tools"
	"errand/prompts"
	"errand/scheduler"
)

func instructions(assignment scheduler.Assignment) string {
	return strings.TrimSpace(prompts.Text("run") + "\n\n" + assignment.Instructions)
}

// brief writes a run's request, and counts the data that had to be cut. The job comes after the data:
// small models otherwise retell the data and forget the question.
func brief(assignment scheduler.Assignment, contextSize int) (request string, cuts int) {
	parts, cuts := withData(briefing(assignment), assignment.Data, contextBesideJob(assignment, contextSize))
	return strings.Join(append(parts, statement(assignment)...), "\n\n"), cuts
}

func contextBesideJob(assignment scheduler.Assignment, contextSize int) int {
	return contextSize - 2*llm.EstimateTokens(strings.Join(statement(assignment), ""))
}

// statement is the end of a run's request: the job itself.
func statement(assignment scheduler.Assignment) []string {
	spec, job := assignment.Job.Spec, []string{question(assignment)}
	if spec.Criteria != "" {
		job = append(job, "It has succeeded if: "+spec.Criteria)
	}
	if spec.StopWhen != "" {
		job = append(job, "Report with finished=true when this holds: "+spec.StopWhen)
	}
	return job
}

// briefing is its start: the time, and what the job remembers.
func briefing(assignment scheduler.Assignment) []string {
	parts := []string{fmt.Sprintf("Now: %s, %s", assignment.Now.Format("Mon 2 Jan 2006 15:04"), assignment.Now.Location())}
	if assignment.Note != "" {
		parts = append(parts, tools.AsData("your note from an earlier run, perhaps outdated", assignment.Note))
	}
	for _, report := range assignment.Reports {
		parts = append(parts, tools.AsData("a report that you sent before", report))
	}
	if address := assignment.Job.Spec.Watch; address != "" {
		parts = append(parts, "Source: "+scheduler.WithoutLogin(address))
	}
	return parts
}

// soleCondition finds what a prompt waits for, if it asks for nothing else.
var soleCondition = regexp.MustCompile(`(?i)^(?:(?:read|check|(?:have a )?look at|see|go to|open|watch|monitor|fetch) \S+?(?:,? and|[,.]) )?` +
	`(?:(?:i |only |just |want |need |to |a )*(?:tell|let|alert|warn|notify|message|ping|report|say|write|speak|shout|hear|know)` +
	`(?: (?:to|me|know|up|something|only))* (?:if|when|once|as soon as)|(?:don't \w+(?: me)?|(?:stay|keep) (?:quiet|silent)) unless|` +
	`sag (?:mir )?bescheid,? wenn|préviens-moi (?:si|quand)|avísame (?:si|cuando)|dej (?:mi )?vědět,? (?:když|až|pokud)) ((?:[^.;!?\n]|\.\S)+)[.!]?$`)

// asksForMore finds in a condition a second request, or a question that wants an answer either way.
var asksForMore = regexp.MustCompile(`(?i), |\b(?:and|or not|but|plus|also|always|otherwise|else|then|und|et|y)\b|\b(?:is|are|be)$| a (?:pošl|řekn|napiš|shr)`)

// conditionOf returns the one thing that a quiet job waits for; "" if it asks for anything else.
func conditionOf(assignment scheduler.Assignment) string {
	if match := soleCondition.FindStringSubmatch(assignment.Job.Spec.Prompt); match != nil && assignment.MayStayQuiet() && !asksForMore.MatchString(match[1]) {
		return match[1]
	}
	return ""
}

// question states the job. Small models call any condition met unless it is put to them as a question.
func question(assignment scheduler.Assignment) string {
	asked := `The person asked: "` + assignment.Job.Spec.Prompt + `"`
	if condition := conditionOf(assignment); condition != "" {
		asked += "\nCall Report. In text, say what the source shows now, with its figures. conditionMet answers this: is it true that " + condition + "? If not, it is false."
	}
	return asked
}

// onlyJudges is true of a run that has only to say whether a condition holds. Offered FileWrite, a small
// model may save its finding in place of reporting it.
func onlyJudges(assignment scheduler.Assignment) bool {
	return assignment.Instructions == "" && conditionOf(assignment) != ""
}

// longestRepeated bounds the question that a quiet run is put again after each page, in bytes.
const longestRepeated = 600

// afterEachPage is the question once more: small models otherwise retell the page, and report that.
func afterEachPage(assignment scheduler.Assignment) string {
	if asked := question(assignment); assignment.MayStayQuiet() && len(asked) <= longestRepeated {
		return "\n\n" + asked
	}
	return ""
}

// hasAllItNeeds is true of a watch that was shown what code saw, and has no pointer to anything else.
// Offered the web, a small model would read the page again and lose sight of the change.
func hasAllItNeeds(assignment scheduler.Assignment) bool {
	spec := assignment.Job.Spec
	return spec.Watch != "" && len(spec.Connections) == 0 && !tools.LeadsElsewhere(spec.Prompt+"\n"+assignment.Instructions) &&
		!slices.ContainsFunc(assignment.Data, func(data scheduler.Data) bool { return strings.Contains(data.Text, "://") })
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
