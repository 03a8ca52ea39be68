package agent

import (
	"context"
	"fmt"
	"strings"

	"errand/agent/llm"
	"errand/prompts"
)

const (
	maxChunks      = 12   // of one source
	minChunkTokens = 400  // less than this is not worth a request
	maxNoteTokens  = 1000 // on one source
	closingTokens  = 1000 // what condensing leaves unspent for the model's next answer
	tokensPerWord  = 2    // generous, since notes are full of numbers and URLs
)

// Condense has the model take notes on a source that will not fit beside a request, before the turn begins.
// It spends at most about allowance tokens, which outcome accounts for.
func (l Loop) Condense(ctx context.Context, request, source string, target, allowance int) (notes string, whole bool, outcome Outcome, err error) {
	t := &turn{loop: l, window: windowOf(l.Model), Steps: []llm.Message{{Role: llm.User, Text: request}}}
	if notes, whole, err = t.condense(ctx, source, min(target, maxNoteTokens), allowance); notes != "" {
		notes = condensedNote + notes
	}
	return notes, whole, t.Outcome, err
}

// condense has the model take notes of about target tokens on source, spending at most about allowance.
// The notes are empty if it could take none; whole says whether they cover all of source.
func (t *turn) condense(ctx context.Context, source string, target, allowance int) (notes string, whole bool, err error) {
	floor := t.tokensLeft() - allowance
	notes, whole, err = t.takeNotes(ctx, source, target, floor)
	if err != nil || llm.EstimateTokens(notes) <= target {
		return notes, whole, err
	}
	shorter, covered, err := t.takeNotes(ctx, notes, target, floor)
	if covered {
		notes = shorter
	}
	return notes, whole, err
}

// takeNotes reads source chunk by chunk, while more than floor tokens are left.
func (t *turn) takeNotes(ctx context.Context, source string, target, floor int) (notes string, whole bool, err error) {
	overhead := t.notesRequest("", target).Tokens() + 1
	chunkTokens := t.window - overhead
	if chunkTokens < minChunkTokens {
		return "", false, nil
	}
	chunks := min(llm.EstimateTokens(source)/chunkTokens+1, maxChunks)
	perChunk := max(target/chunks, minResultTokens*2/3)

	var parts []string
	whole = true
	for source != "" && len(parts) < maxChunks {
		size := min(chunkTokens, t.tokensLeft()-floor-overhead-perChunk)
		chunk := nextChunk(source, size)
		if chunk != source && size < minChunkTokens {
			break
		}
		response, err := t.complete(ctx, t.notesRequest(chunk, perChunk))
		if err != nil && !llm.FailedWith(err, llm.Overflow, llm.Rejected) {
			return "", false, err
		}
		if response.Message.Text == "" {
			break
		}
		parts, source = append(parts, response.Message.Text), source[len(chunk):]
		whole = whole && !response.Truncated
	}
	return strings.Join(parts, "\n"), whole && source == "", nil
}

func (t *turn) notesRequest(chunk string, noteTokens int) llm.Request {
	request := head(t.Steps[0].Text, t.window/3)
	return llm.Request{Messages: []llm.Message{
		{Role: llm.System, Text: prompts.Text("condense")},
		{Role: llm.User, Text: fmt.Sprintf("Request:\n%s\n\nSource:\n%s\n\nWord limit: %d", request, chunk, noteTokens/tokensPerWord)},
	}}
}

// nextChunk returns a start of source within the given tokens, which ends between lines or words if it can.
func nextChunk(source string, tokens int) string {
	chunk := head(source, tokens)
	for _, separator := range []string{"\n", " "} {
		if end := strings.LastIndex(chunk, separator); chunk != source && end > len(chunk)*9/10 {
			return chunk[:end+1]
		}
	}
	return chunk
}
