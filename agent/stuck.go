package agent

import (
	"fmt"
	"strings"

	"errand/agent/llm"
)

// Mistakes are counted by answer: the model must have seen a correction before a repeat counts against it.
const (
	maxSameMistake = 3
	maxMistakes    = 6
)

const (
	correctionPrefix = "Error: "
	examplePrefix    = "\nExample: "
)

// StuckError says that the model made the same mistake in three answers, or some mistake in six.
// It holds the last one.
type StuckError struct{ Tool, Reason string }

func (e *StuckError) Error() string {
	return fmt.Sprintf("the model kept calling %s wrongly: %s", e.Tool, e.Reason)
}

// correction is the result of a call that was a mistake.
func correction(reason, example string) llm.Message {
	text := correctionPrefix + reason
	if example != "" {
		text += examplePrefix + example
	}
	return llm.Message{Text: text, Marks: markMistake}
}

// stuckIn reads the mistakes back from paired steps, so that they outlast a restart.
func stuckIn(steps []llm.Message) *StuckError {
	repeats, wrongAnswers := map[StuckError]int{}, 0
	for i, answer := range steps {
		made := map[StuckError]bool{}
		for j, call := range answer.Calls {
			reason, wrong := MistakeIn(steps[i+1+j])
			mistake := StuckError{Tool: call.Name, Reason: reason}
			if !wrong || made[mistake] {
				continue
			}
			if len(made) == 0 {
				wrongAnswers++
			}
			made[mistake] = true
			if repeats[mistake]++; repeats[mistake] == maxSameMistake || wrongAnswers == maxMistakes {
				return &mistake
			}
		}
	}
	return nil
}

// MistakeIn reports whether a tool's result says that the call was wrong, and why.
func MistakeIn(result llm.Message) (reason string, wrong bool) {
	reason, _, _ = strings.Cut(strings.TrimPrefix(result.Text, correctionPrefix), examplePrefix)
	return reason, result.Marks&markMistake != 0
}
