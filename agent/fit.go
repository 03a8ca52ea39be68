package agent

import (
	"context"
	"math"
	"slices"
	"sort"
	"unicode/utf8"

	"errand/agent/llm"
)

const (
	maxAnswerTokens = 4096 // a quarter of the context is kept for the answer, up to this
	minResultTokens = 120  // no result is shortened below this

	// Every later step pays for a request's content again, so unshortened results and history may take only a
	// fraction of the tokens that are left: a quarter, and an eighth once a result has been too large.
	budgetParts        = 4
	crowdedBudgetParts = 8
)

const (
	condensedNote = "[Notes on a longer result]\n"
	cutNote       = "\n[Cut: part of this result did not fit and was not read.]"
)

// windowOf returns how many tokens a request to model may hold.
func windowOf(model llm.Model) int {
	return model.ContextSize() - min(model.ContextSize()/4, maxAnswerTokens)
}

// tokensLeft is what remains of MaxTokens.
func (t *turn) tokensLeft() int {
	if t.loop.MaxTokens == 0 {
		return math.MaxInt32
	}
	return t.loop.MaxTokens - t.Usage.Total()
}

// fittedRequest returns the next request, after making it fit the context and the tokens that are left.
// History gives way first, then the largest results.
func (t *turn) fittedRequest(ctx context.Context) (llm.Request, error) {
	sizes := make([]int, len(t.Steps)) // of the results' texts; zero for other steps
	resultTokens, shortenedTokens := 0, 0
	for i, step := range t.Steps {
		if step.Role == llm.ToolResult {
			sizes[i] = llm.EstimateTokens(step.Text)
			resultTokens += sizes[i]
		}
		if step.Marks&markShortened != 0 {
			shortenedTokens += sizes[i]
		}
	}
	size := t.request(nil).Tokens() // with no history
	fixed := size - resultTokens
	switch least := fixed + sumCapped(sizes, minResultTokens); {
	case least > t.window:
		return llm.Request{}, ErrTooLarge
	case least > t.tokensLeft():
		return llm.Request{}, ErrTooManyTokens
	}

	parts := budgetParts
	if shortenedTokens > 0 {
		parts = crowdedBudgetParts
	}
	spare := t.tokensLeft() - fixed
	room := min(t.window-fixed, spare, shortenedTokens+spare/parts) // for results and history
	if resultTokens > room {
		share := sort.Search(room, func(limit int) bool { return sumCapped(sizes, limit+1) > room })
		if err := t.shortenResults(ctx, sizes, max(share, minResultTokens), fixed); err != nil {
			return llm.Request{}, err
		}
		size = t.request(nil).Tokens()
	}
	history := newestTurns(t.history, fixed+room-size)
	if size+(llm.Request{Messages: history}).Tokens() > t.tokensLeft() {
		return llm.Request{}, ErrTooManyTokens
	}
	return t.request(history), nil
}

func (t *turn) request(history []llm.Message) llm.Request {
	var system []llm.Message
	if t.loop.System != "" {
		system = []llm.Message{{Role: llm.System, Text: t.loop.System}}
	}
	return llm.Request{Messages: slices.Concat(system, history, t.Steps), Tools: t.specs}
}

// shortenResults brings each result of more than share tokens below that. fixed is the size of the rest of the request.
func (t *turn) shortenResults(ctx context.Context, sizes []int, share, fixed int) error {
	target := max(share*3/4, minResultTokens) // with slack, so that the next step need not do it again
	noteTokens := min(target, maxNoteTokens)
	kept, sourceTokens := fixed+closingTokens, 0 // kept is for the request that all this serves, and its answer
	for i, size := range sizes {
		if size > share && t.Steps[i].Marks&markSource != 0 {
			kept, sourceTokens = kept+noteTokens, sourceTokens+size
		} else {
			kept += min(size, share)
		}
	}
	for i, size := range sizes {
		if size <= share {
			continue
		}
		result := t.Steps[i]
		text, whole := result.Text, result.Marks&markCut == 0
		if result.Marks&markSource != 0 {
			allowance := int(float64(t.tokensLeft()-kept) * float64(size) / float64(sourceTokens))
			sourceTokens -= size
			notes, readAll, err := t.condense(ctx, text, noteTokens, allowance)
			if err != nil {
				return err
			}
			if notes != "" {
				text, whole = condensedNote+notes, whole && readAll
			}
		}
		if result.Marks |= markShortened; !whole || llm.EstimateTokens(text) > share {
			text = head(text, target-llm.EstimateTokens(cutNote)-1) + cutNote
			result.Marks |= markCut
		}
		result.Text = text
		t.Steps[i] = result
	}
	return nil
}

// sumCapped adds up sizes, counting none as more than limit.
func sumCapped(sizes []int, limit int) int {
	sum := 0
	for _, size := range sizes {
		sum += min(size, limit)
	}
	return sum
}

// head returns the longest start of text that takes at most the given tokens.
func head(text string, tokens int) string {
	const maxBytesPerToken = 4 // bounds the search in a huge text
	end := sort.Search(min(len(text), max(tokens, 0)*maxBytesPerToken), func(n int) bool {
		return llm.EstimateTokens(text[:runeStart(text, n+1)]) > tokens
	})
	return text[:runeStart(text, end)]
}

// runeStart moves an index in text back to the start of its character.
func runeStart(text string, index int) int {
	for back := 1; back < utf8.UTFMax && index > 0 && index < len(text) && !utf8.RuneStart(text[index]); back++ {
		index--
	}
	return index
}
