package agent_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent"
	"errand/agent/llm"
	"errand/agent/llm/llmtest"
)

const prose = "Traders said on Tuesday that demand for industrial metals, which had weakened in 2026, was recovering slowly.\n"

var fact = regexp.MustCompile(`FACT-\w+`)

// page is size characters of prose with a fact at its start, in its middle and at its end.
func page(name string, size int) string {
	half := strings.Repeat(prose, size/len(prose))[:size/2]
	return fmt.Sprintf("FACT-%[1]sa %[2]s FACT-%[1]sb %[2]s FACT-%[1]sc", name, half)
}

func fetchTool(size int) agent.Tool {
	return agent.NewTool("Fetch", "Read a page.", func(_ context.Context, args textArgs) (agent.Result, error) {
		return agent.Result{Text: page(args.Text, size), Condense: true}, nil
	})
}

// reader fetches five pages, batch at a time, and answers with every fact that it can see.
// Its notes hold the facts and are as long as it was allowed.
func reader(batch int) func(llmtest.Request) llmtest.Answer {
	return func(request llmtest.Request) llmtest.Answer {
		facts := strings.Join(fact.FindAllString(request.Body, -1), " ")
		if len(request.Tools) == 0 {
			var words int
			_, _ = fmt.Sscanf(request.Last().Text[strings.LastIndex(request.Last().Text, "\n")+1:], "Word limit: %d", &words)
			return llmtest.Say(facts + strings.Repeat(" metal", words))
		}
		fetched := len(slices.DeleteFunc(slices.Clone(request.Messages), func(m llm.Message) bool { return m.Role != llm.ToolResult }))
		if fetched == 5 {
			return llmtest.Say(facts)
		}
		var answer llmtest.Answer
		for i := range batch {
			answer.Calls = append(answer.Calls, llm.Call{Name: "Fetch", Arguments: fmt.Sprintf(`{"text":"%d"}`, fetched+i+1)})
		}
		return answer
	}
}

func TestFiveLongPagesAreReadWhole(t *testing.T) {
	t.Parallel()
	for _, contextSize := range []int{4096, 32768, 400_000} {
		for _, batch := range []int{1, 5} {
			t.Run(fmt.Sprintf("context %d, %d at a time", contextSize, batch), func(t *testing.T) {
				loop, server := newLoop(t, contextSize, fetchTool(40_000))
				loop.System, loop.MaxTokens, loop.MaxSteps = strings.Repeat(prose, 18), 100_000, 6
				server.Answer(reader(batch))

				outcome := mustRun(t, loop)

				t.Logf("%d model calls, %d tokens", outcome.ModelCalls, outcome.Usage.Total())
				assert.Len(t, strings.Fields(outcome.Text), 15)
				assert.Zero(t, outcome.Cuts)
				assert.LessOrEqual(t, outcome.Usage.Total(), loop.MaxTokens)
				for _, request := range server.Requests() {
					assert.Contains(t, request.Body, "Find the price of copper")
				}
			})
		}
	}
}

func TestWhatTheBudgetCannotCoverIsCutEvenlyAndDisclosed(t *testing.T) {
	loop, server := newLoop(t, 4096, fetchTool(40_000))
	loop.MaxTokens = 20_000
	server.Answer(reader(5))

	outcome := mustRun(t, loop)

	assert.Equal(t, "FACT-1a FACT-2a FACT-3a FACT-4a FACT-5a", outcome.Text)
	assert.Equal(t, 5, outcome.Cuts)
	assert.Contains(t, outcome.Steps[2].Text, "[Cut:")
	assert.LessOrEqual(t, outcome.Usage.Total(), loop.MaxTokens)

	loop.Steps = stored(t, outcome.Steps)
	assert.Equal(t, 5, mustRun(t, loop).Cuts, "a resumed turn still knows")
}

func TestAHugeSourceTakesABoundedNumberOfCalls(t *testing.T) {
	t.Parallel()
	loop, server := newLoop(t, 4096, fetchTool(1<<20))
	server.Script(calls("Fetch"))

	outcome := mustRun(t, loop)

	assert.Equal(t, 1, outcome.Cuts)
	assert.Equal(t, 2+12, outcome.ModelCalls)
}

func TestASourceThatCannotBeCondensedIsCut(t *testing.T) {
	for _, notes := range []llmtest.Answer{llmtest.Say(""), {Status: http.StatusBadRequest}} {
		loop, server := newLoop(t, 4096, fetchTool(40_000))
		server.Script(calls("Fetch"), notes)

		outcome := mustRun(t, loop)

		assert.Equal(t, 1, outcome.Cuts)
		assert.Regexp(t, `(?s)^FACT-xa Traders.*\[Cut:`, outcome.Steps[2].Text)
	}
}

func TestOtherResultsAreCutNotCondensed(t *testing.T) {
	var j journal
	loop, server := newLoop(t, 4096, j.tool("List", agent.Result{Text: strings.Repeat("日本語", 9000)}), j.tool("Add", agent.Result{Text: "saved"}))
	server.Script(calls("List", "Add"))

	outcome := mustRun(t, loop)

	assert.Equal(t, 2, outcome.ModelCalls)
	assert.Equal(t, 1, outcome.Cuts)
	assert.True(t, utf8.ValidString(outcome.Steps[2].Text))
	assert.Equal(t, "saved", outcome.Steps[3].Text)
}

func TestHistoryGivesWayBeforeASource(t *testing.T) {
	loop, server := newLoop(t, 4096, fetchTool(8000))
	loop.History = []llm.Message{user(page("old", 4000)), {Role: llm.Assistant, Text: "Noted."}}
	server.Script(calls("Fetch"))

	assert.Equal(t, 2, mustRun(t, loop).ModelCalls)
	requests := server.Requests()
	assert.Contains(t, requests[0].Body, "FACT-olda")
	assert.NotContains(t, requests[1].Body, "Noted.")
	assert.Equal(t, page("x", 8000), requests[1].Last().Text)
}

func TestAnEarlierPageDoesNotCostTheConversation(t *testing.T) {
	loop, server := newLoop(t, 4096)
	loop.History = []llm.Message{user("Read it"), asking("a"), result("a", page("x", 40_000)), {Role: llm.Assistant, Text: "Three stories."}}

	mustRun(t, loop)

	assert.Contains(t, server.Requests()[0].Body, "Three stories.")
}

func TestAMessageLargerThanTheContextIsNeverSent(t *testing.T) {
	loop, server := newLoop(t, 4096)
	loop.Steps = []llm.Message{user(page("x", 20_000))}

	_, err := loop.Run(t.Context())

	require.ErrorIs(t, err, agent.ErrTooLarge)
	assert.Empty(t, server.Requests())
}

func TestAServerWithASmallerContextGetsASmallerRequest(t *testing.T) {
	overflow := llmtest.Answer{Status: http.StatusBadRequest, ErrorCode: "context_length_exceeded"}
	loop, server := newLoop(t, 8192)
	loop.History = slices.Repeat([]llm.Message{user(prose), {Role: llm.Assistant, Text: prose}}, 40)

	server.Script(overflow)
	mustRun(t, loop)
	assert.Less(t, server.Requests()[1].Tokens, server.Requests()[0].Tokens*3/4)

	server.Script(overflow, overflow, overflow)
	_, err := loop.Run(t.Context())
	require.ErrorIs(t, err, agent.ErrTooLarge)
}

// gauge is a model that checks each request against the loop's limits, and bills it at its full estimate.
type gauge struct {
	t                      *testing.T
	contextSize, remaining int
	notes                  string
	script                 []llm.Message
}

func (g *gauge) ContextSize() int { return g.contextSize }

func (g *gauge) Complete(_ context.Context, request llm.Request) (llm.Response, error) {
	require.LessOrEqual(g.t, request.Tokens(), g.contextSize-min(g.contextSize/4, 4096))
	require.LessOrEqual(g.t, request.Tokens(), g.remaining)
	answer := llm.Message{Role: llm.Assistant, Text: g.notes}
	if len(request.Tools) > 0 && len(g.script) > 0 {
		answer, g.script = g.script[0], g.script[1:]
	}
	usage := llm.Usage{Input: request.Tokens(), Output: answer.Tokens()}
	g.remaining -= usage.Total()
	return llm.Response{Message: answer, Usage: usage}, nil
}

func TestNoRequestExceedsTheContextOrTheBudget(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	units := []string{prose[:20], "漢字かな", "1 22 333", "😀", "aB/", "\xff\x80", " "}
	text := func() string { return strings.Repeat(units[random.IntN(len(units))], random.IntN(2<<random.IntN(11))) }
	look := agent.NewTool("Look", "", func(context.Context, textArgs) (agent.Result, error) {
		return agent.Result{Text: text(), Condense: random.IntN(3) > 0}, nil
	})
	finished := 0
	for range 80 {
		model := &gauge{t: t, notes: text(), contextSize: 512 + random.IntN(8000), remaining: 500 + random.IntN(50_000)}
		for i := range 1 + random.IntN(4) {
			model.script = append(model.script, asking(fmt.Sprint("a", i), fmt.Sprint("b", i)))
		}
		_, err := agent.Loop{
			Model: model, Tools: []agent.Tool{look}, MaxTokens: model.remaining,
			History: []llm.Message{user(text())}, Steps: []llm.Message{user(prose)},
		}.Run(t.Context())
		if err == nil {
			finished++
		} else {
			require.Contains(t, []error{agent.ErrTooLarge, agent.ErrTooManyTokens}, err)
		}
	}
	assert.Greater(t, finished, 50)
}
