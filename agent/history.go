package agent

import (
	"slices"

	"errand/agent/llm"
)

const (
	noResult = "No result: the turn was interrupted, and this call may or may not have taken effect."
	leftOut  = "[This earlier result is no longer shown.]"
)

// paired returns messages with each answer's calls followed at once by their results, in order.
// It moves results that strayed, makes up those that are missing, and drops those that answer nothing.
func paired(messages []llm.Message) []llm.Message {
	var repaired []llm.Message
	for i, message := range messages {
		if message.Role == llm.ToolResult {
			continue
		}
		repaired = append(repaired, message)
		if len(message.Calls) == 0 {
			continue
		}
		results := resultsAtStart(messages[i+1:])
		for _, call := range message.Calls {
			result := llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: noResult, Marks: markRerun}
			if j := slices.IndexFunc(results, func(m llm.Message) bool { return m.CallID == call.ID }); j >= 0 {
				result = results[j]
				results = slices.Delete(results, j, j+1)
			}
			repaired = append(repaired, result)
		}
	}
	return repaired
}

// resultsAtStart returns the results that come before the next answer with calls.
func resultsAtStart(messages []llm.Message) []llm.Message {
	var results []llm.Message
	for _, message := range messages {
		if len(message.Calls) > 0 {
			break
		}
		if message.Role == llm.ToolResult {
			results = append(results, message)
		}
	}
	return results
}

// resumable returns a copy of steps that is paired but for the last answer's calls that have yet to run.
func resumable(steps []llm.Message) []llm.Message {
	steps = paired(steps)
	for i := lastNonResult(steps) + 1; i < len(steps); i++ {
		if steps[i].Marks&markRerun != 0 {
			return steps[:i]
		}
	}
	return steps
}

func lastNonResult(steps []llm.Message) int {
	for i, step := range slices.Backward(steps) {
		if step.Role != llm.ToolResult {
			return i
		}
	}
	return -1
}

// splitTurns cuts messages before each one that a user wrote.
func splitTurns(messages []llm.Message) [][]llm.Message {
	var turns [][]llm.Message
	for _, message := range messages {
		if len(turns) == 0 || (message.Role == llm.User && message.Marks&markQuestion == 0) {
			turns = append(turns, nil)
		}
		turns[len(turns)-1] = append(turns[len(turns)-1], message)
	}
	return turns
}

// newestTurns returns as many whole turns from the end as fit in room tokens. A turn that is too large is
// tried without its long results, so that one fetched page does not cost the conversation about it.
func newestTurns(turns [][]llm.Message, room int) []llm.Message {
	var kept [][]llm.Message
	for _, turn := range slices.Backward(turns) {
		size := llm.Request{Messages: turn}.Tokens()
		if size > room {
			turn = withoutLongResults(turn)
			size = llm.Request{Messages: turn}.Tokens()
		}
		if room -= size; room < 0 {
			break
		}
		kept = append(kept, turn)
	}
	slices.Reverse(kept)
	return slices.Concat(kept...)
}

func withoutLongResults(turn []llm.Message) []llm.Message {
	turn = slices.Clone(turn)
	for i, message := range turn {
		if message.Role == llm.ToolResult && llm.EstimateTokens(message.Text) > minResultTokens {
			turn[i].Text = leftOut
		}
	}
	return turn
}
