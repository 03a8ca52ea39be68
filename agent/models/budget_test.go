package models_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/agent/models"
	"errand/configs"
	"errand/storage"
)

func TestRequestIsRecordedWithItsTokensAndCost(t *testing.T) {
	for _, api := range []string{"chat", "responses"} {
		t.Run(api, func(t *testing.T) {
			f := newFixture(t, configs.Values{"ERRAND_MODEL_API": api})
			f.price(storage.ListedModel{Name: "stand-in", InputPrice: 2, CachedPrice: 0.5, OutputPrice: 10})
			f.always(llmtest.Answer{Thinks: 96, Cached: 4})
			require.NoError(t, f.ask(run(7)))
			require.NoError(t, f.ask(run(8)))

			want := storage.Charge{Input: 7, Cached: 4, Output: 100, Cost: 3*2000 + 4*500 + 100*10_000}
			charge, err := f.read().RunCharge(7)
			require.NoError(t, err)
			assert.Equal(t, want, charge)
			job, err := f.read().JobTotal("job")
			require.NoError(t, err)
			assert.Equal(t, []int64{2, 14, 200}, []int64{job.Requests, job.Input, job.Output})
			assert.Equal(t, models.Budget{Scope: models.OfPerson, Limit: storage.Amount{Tokens: 2_000_000}, Spent: want.Amount().Plus(want.Amount())}, f.budget(1))
			assert.Equal(t, 4096, f.server.Requests()[0].Cap)
		})
	}
}

func TestConcurrentRequestsOnTwoNodesStayWithinTheBudget(t *testing.T) {
	for variable, limit := range map[string]string{"ERRAND_PERSON_DAY_TOKENS": "30000", "ERRAND_INSTANCE_DAY_TOKENS": "30000", "ERRAND_PERSON_DAY_MONEY": "0.03", "ERRAND_INSTANCE_DAY_MONEY": "0.03"} {
		t.Run(variable, func(t *testing.T) {
			f := newFixture(t, configs.Values{variable: limit})
			f.price(storage.ListedModel{Name: "stand-in", InputPrice: 1, CachedPrice: 1, OutputPrice: 1})
			var billed atomic.Int64
			f.server.Answer(func(request llmtest.Request) llmtest.Answer {
				billed.Add(int64(request.Tokens + min(request.Cap, 1000)))
				return llmtest.Answer{Thinks: 996}
			})
			nodes := []*models.Models{f.Models, f.node(f.Settings)}
			errs := make([]error, 100)
			var all sync.WaitGroup
			for i := range errs {
				all.Go(func() { _, errs[i] = f.askOn(nodes[i%2], run(int64(i+1)), "") })
			}
			all.Wait()

			answered := 0
			for _, err := range errs {
				if err == nil {
					answered++
					continue
				}
				failure := f.failure(err)
				assert.True(t, failure.Refusal && failure.Shared, failure.Reason)
			}
			assert.Equal(t, 29, answered, "as many as fit: none is refused for a reservation that was about to be freed")
			assert.LessOrEqual(t, billed.Load(), int64(30_000))
			assert.Equal(t, billed.Load(), f.budget(1).Spent.Tokens)
			assert.Zero(t, f.budget(1).Held.Plus(f.budget(1).InFlight))
			assert.True(t, f.spent(1))
		})
	}
}

func TestDayBudgetRenewsAtMidnightInTheInstancesZone(t *testing.T) {
	f := newFixture(t, configs.Values{"ERRAND_PERSON_DAY_TOKENS": "1000", "ERRAND_TIMEZONE": "Asia/Tokyo"})
	assert.False(t, f.spent(1))
	failure := f.spendDay()
	assert.Equal(t, "Your daily budget of 1,000 tokens is used up.", failure.Reason)
	assert.Contains(t, failure.Remedy, "midnight")

	assert.NoError(t, f.ask(models.Payer{PersonID: 2}), "others have their own")
	assert.NoError(t, f.Probe(t.Context(), ""))
	assert.False(t, f.spent(2))

	f.pass(7*time.Hour - time.Second)
	assert.True(t, f.spent(1))
	f.pass(time.Second)
	assert.False(t, f.spent(1))
	assert.NoError(t, f.ask(run(1)))
}

func TestRaisingTheBudgetEndsItsRefusal(t *testing.T) {
	f := newFixture(t, configs.Values{"ERRAND_INSTANCE_DAY_TOKENS": "1000"})
	assert.Contains(t, f.spendDay().Reason, "This instance's daily budget")
	assert.False(t, f.spent(2), "nothing of theirs was refused")
	f.set("ERRAND_INSTANCE_DAY_TOKENS", "0")
	assert.False(t, f.spent(1))
	assert.NoError(t, f.ask(run(1)))
}

func TestModelWithNoPricesOutlastsABudgetOfMoney(t *testing.T) {
	f := newFixture(t, configs.Values{"ERRAND_PERSON_DAY_MONEY": "0.05"})
	f.price(storage.ListedModel{Name: "stand-in", InputPrice: 50, CachedPrice: 50, OutputPrice: 50})
	assert.Equal(t, "Your daily budget of 0.05 in money is used up.", f.spendDay().Reason)
	_, err := f.askOn(f.Models, run(1), "free")
	assert.NoError(t, err)
}

func TestRunsAndTurnsBudgetsHoldAcrossRestarts(t *testing.T) {
	for variable, payer := range map[string]models.Payer{"ERRAND_RUN_TOKENS": run(1), "ERRAND_TURN_TOKENS": {PersonID: 1, TurnID: 1}} {
		t.Run(variable, func(t *testing.T) {
			f := newFixture(t, configs.Values{variable: "5000"})
			f.always(llmtest.Answer{Text: "No.", Thinks: 3000})
			require.NoError(t, f.ask(payer))

			_, err := f.askOn(f.node(f.Settings), payer, "")
			failure := f.failure(err)
			assert.Contains(t, failure.Reason, "budget of 5,000 tokens")
			assert.True(t, failure.Refusal && !failure.Shared)
			assert.LessOrEqual(t, f.budget(1).Spent.Tokens, int64(5000))
			assert.False(t, f.spent(1))
			assert.NoError(t, f.ask(run(2)))
		})
	}
}

func TestModelThatThinksPastTheCapIsAskedAgain(t *testing.T) {
	f := newFixture(t, nil)
	f.always(llmtest.Answer{Text: "No.", Thinks: 6000})
	model, err := f.ForChat(t.Context(), models.Payer{PersonID: 1, TurnID: 1})
	require.NoError(t, err)
	total := 0
	for range 2 {
		response, err := model.Complete(t.Context(), question())
		require.NoError(t, err)
		assert.Equal(t, "No.", response.Message.Text)
		total += response.Usage.Total()
	}
	var caps []int
	for _, request := range f.server.Requests() {
		caps = append(caps, request.Cap)
	}
	assert.Equal(t, []int{4096, 16384, 16384}, caps)
	assert.EqualValues(t, total, f.budget(1).Spent.Tokens)
}

func TestCapGivesWayToWhatTheServerTakes(t *testing.T) {
	f := newFixture(t, nil)
	f.server.ContextSize = 4096
	require.NoError(t, f.ask(run(1)), "its context is smaller than the settings say")

	f.server.Script(llmtest.Answer{Status: 400, Body: `{"error": {"message": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}}`})
	f.set("ERRAND_MODEL_CONTEXT", "4096")
	require.NoError(t, f.ask(run(2)))
	require.NoError(t, f.ask(run(3)))
	_, err := f.askOn(f.Models, run(4), "gpt-5-mini")
	require.NoError(t, err)
	requests := f.server.Requests()
	require.Len(t, requests, 6)
	assert.Contains(t, requests[2].Body, `"max_tokens"`)
	for _, request := range requests[3:] {
		assert.Contains(t, request.Body, `"max_completion_tokens"`)
		assert.NotContains(t, request.Body, `"max_tokens"`)
	}
}

func TestLinkingAccountsAddsUpTheirSpending(t *testing.T) {
	f := newFixture(t, nil)
	gate := make(chan struct{})
	f.server.Script(llmtest.Say("No."), llmtest.Say("No."), llmtest.Answer{Text: "No.", Hold: gate})
	require.NoError(t, f.ask(run(1)))
	require.NoError(t, f.ask(models.Payer{PersonID: 2}))
	each := f.budget(1).Spent.Tokens
	done := make(chan error)
	go func() { done <- f.ask(run(2)) }()
	f.server.Await(t, 3)

	f.write(func(tx *storage.Tx) error { return tx.MergeSpending(1, 2) })
	close(gate)
	require.NoError(t, <-done)
	assert.Zero(t, f.budget(1).Spent)
	merged := f.budget(2)
	assert.Equal(t, 3*each, merged.Spent.Tokens)
	assert.Zero(t, merged.Held.Plus(merged.InFlight))
}

func TestFormatMoney(t *testing.T) {
	for amount, want := range map[storage.Money]string{0: "0.00", 1: "0.000000001", 1_234_567: "0.00123", 5e7: "0.05", 5e8: "0.50", 999_999_999: "1.00", 1234_567e6: "1,234.57"} {
		assert.Equal(t, want, models.FormatMoney(amount))
	}
}

// BenchmarkRequest is a whole request to an instant model, with its reservation and its record.
func BenchmarkRequest(b *testing.B) {
	f := newFixture(b, configs.Values{"ERRAND_PERSON_DAY_TOKENS": "0"})
	for id := int64(1); b.Loop(); id++ {
		require.NoError(b, f.ask(run(id)))
	}
}

func BenchmarkConcurrentRequests(b *testing.B) {
	f := newFixture(b, configs.Values{"ERRAND_PERSON_DAY_TOKENS": "0"})
	var id atomic.Int64
	b.SetParallelism(32)
	b.ResetTimer()
	b.RunParallel(func(more *testing.PB) {
		for more.Next() {
			assert.NoError(b, f.ask(run(id.Add(1))))
		}
	})
}
