package runner

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"errand/agent"
	"errand/agent/llm"
	"errand/agent/tools"
	"errand/scheduler"
)

// condensed returns a run's data with notes in place of each piece that is too long for its request, and counts
// the pieces that the notes do not cover. It spends at most half of the run's tokens, and adds that to usage.
func condensed(ctx context.Context, loop agent.Loop, assignment scheduler.Assignment, usage *scheduler.Usage) (data []scheduler.Data, cuts int, err error) {
	data = slices.Clone(assignment.Data)
	for i, piece := range data {
		room := roomForData(briefing(assignment), len(data), contextBesideJob(assignment, loop.Model.ContextSize()))
		if llm.EstimateTokens(piece.Text) <= room {
			continue
		}
		allowance := cmp.Or(loop.MaxTokens, math.MaxInt32) / 2 / len(data)
		notes, whole, outcome, err := loop.Condense(ctx, question(assignment), piece.Text, room, allowance)
		if addUsage(usage, outcome); err != nil {
			return nil, 0, err
		}
		if notes == "" {
			continue // it will be cut
		}
		if data[i].Text = notes; !whole {
			data[i].Text, cuts = notes+restCut, cuts+1
		}
	}
	return data, cuts, nil
}

const restCut = "\n[The rest was cut.]"

// roomForData is the tokens that each of so many pieces may take beside a request's other parts.
func roomForData(parts []string, pieces, contextSize int) int {
	return (contextSize/2 - llm.EstimateTokens(strings.Join(parts, ""))) / max(1, pieces)
}

// withData adds data to a request's parts, cut so that all of them take about half of the context.
func withData(parts []string, data []scheduler.Data, contextSize int) (all []string, cuts int) {
	room := roomForData(parts, len(data), contextSize)
	for _, piece := range data {
		text := piece.Text
		if size := llm.EstimateTokens(text); size > max(room, 0) {
			if short := scheduler.Shorten(text, max(200, len([]rune(text))*room/size)); short != text {
				text, cuts = short+restCut, cuts+1
			}
		}
		parts = append(parts, tools.AsData(string(piece.Kind), text))
	}
	return parts, cuts
}
