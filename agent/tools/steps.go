package tools

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"errand/agent"
	"errand/agent/llm"
	"errand/scheduler"
	"errand/storage"
)

// answeredCalls yields each of a turn's calls that has a result, with that result's place in steps.
func answeredCalls(steps []llm.Message) iter.Seq2[llm.Call, int] {
	return func(yield func(llm.Call, int) bool) {
		for i, step := range steps {
			for j, call := range step.Calls {
				if at := i + 1 + j; at < len(steps) && !yield(call, at) {
					return
				}
			}
		}
	}
}

// Changes is what a turn's steps did to jobs.
type Changes struct {
	Made    int    // changes that were saved, each with its receipt
	Unasked bool   // a job was turned away, since nobody had asked for one
	Refusal string // why the last try at a change was refused, if it was
}

// ChangesIn reads a turn's steps, so it is as true of a turn that was resumed after a crash.
func ChangesIn(steps []llm.Message) (changes Changes) {
	changing := []string{cronAdd, scheduleWakeup, cronUpdate, cronRun, cronRemove, setTimezone}
	var refusals []string // of the latest answer that tried a change
	answerEnd := 0
	for call, at := range answeredCalls(steps) {
		if !slices.Contains(changing, call.Name) {
			continue
		}
		if slices.ContainsFunc(steps[answerEnd:at], func(step llm.Message) bool { return step.Role == llm.Assistant }) {
			refusals = nil
		}
		answerEnd = at
		if reason, wrong := agent.MistakeIn(steps[at]); reason == notAskedFor {
			changes.Unasked = true
		} else if wrong {
			refusals = append(refusals, withoutAdvice(reason))
		} else if strings.HasSuffix(steps[at].Text, receiptSeen) {
			changes.Made++
		}
	}
	changes.Refusal = strings.Join(slices.Compact(refusals), " ")
	return changes
}

// Answers yields each of a turn's calls with its result.
func Answers(steps []llm.Message) iter.Seq2[llm.Call, llm.Message] {
	return func(yield func(llm.Call, llm.Message) bool) {
		for call, at := range answeredCalls(steps) {
			if !yield(call, steps[at]) {
				return
			}
		}
	}
}

func readsWeb(call llm.Call) bool { return call.Name == webFetch || call.Name == WebSearch }

func readsFiles(call llm.Call) bool {
	return slices.Contains([]string{FileList, FileRead, TableQuery}, call.Name)
}

// isOutside reports whether a result is outside content.
func isOutside(call llm.Call, result llm.Message) bool {
	return readsFiles(call) || readsWeb(call) && strings.HasPrefix(result.Text, "<data")
}

// ReadOutside reports whether a tool has read outside content in these steps.
func ReadOutside(steps []llm.Message) bool {
	for call, result := range Answers(steps) {
		if isOutside(call, result) {
			return true
		}
	}
	return false
}

// Recall has the kit know the person's own words, and what the steps so far have read.
func (k *Kit) Recall(ownWords string, steps []llm.Message) {
	k.Know(ownWords)
	for call, result := range Answers(steps) {
		if k.Private = k.Private || readsFiles(call); readsWeb(call) && isOutside(call, result) && !strings.Contains(strings.ToLower(call.Arguments), "select") && !strings.Contains(call.Arguments, `\u`) {
			k.Know(result.Text)
		}
	}
}

// WithoutOutside returns a finished turn's steps as its conversation keeps them. Outside content is
// left out, so that it cannot steer a later turn, in which changes need no press.
func WithoutOutside(steps []llm.Message) []llm.Message {
	kept := slices.Clone(steps)
	for call, at := range answeredCalls(steps) {
		if isOutside(call, steps[at]) {
			kept[at].Text, kept[at].Marks = "This was read, and its text is not kept. Read it again if you need it.", 0
		}
	}
	return kept
}

// TracedCall is one tool call of a run, as its history keeps it.
type TracedCall struct {
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
	Result    string `json:"result"`
}

// Trace lists a run's calls, with their results cut to a size that can be kept for every run.
func Trace(steps []llm.Message) (calls []TracedCall) {
	const length = 1000
	for call, at := range answeredCalls(steps) {
		calls = append(calls, TracedCall{call.Name, scheduler.Shorten(call.Arguments, length), scheduler.Shorten(steps[at].Text, length)})
	}
	return calls
}

// History joins the stored steps of earlier turns.
func History(turns []storage.Turn) ([]llm.Message, error) {
	var history []llm.Message
	for _, turn := range turns {
		var steps []llm.Message
		if err := json.Unmarshal([]byte(turn.Steps), &steps); err != nil {
			return nil, err
		}
		history = append(history, steps...)
	}
	return history, nil
}
