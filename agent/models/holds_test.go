package models_test

import (
	"context"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/agent/models"
	"errand/configs"
	"errand/storage"
)

func TestOnlyAnUnknownOutcomeIsHeld(t *testing.T) {
	for name, test := range map[string]struct {
		answer llmtest.Answer
		holds  int
	}{
		"lost connection": {llmtest.Answer{HangUp: true}, 1},
		"gateway timeout": {llmtest.Answer{Status: 504}, 1},
		"server fault":    {llmtest.Answer{Status: 503}, 0},
		"rate limit":      {llmtest.Answer{Status: 429}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			f.server.Script(test.answer)
			response, err := f.askOn(f.Models, run(1), "")
			require.NoError(t, err)
			assert.Len(t, f.holds(), test.holds)
			assert.EqualValues(t, test.holds*(question().Tokens()+4096), f.budget(1).Held.Tokens)
			assert.EqualValues(t, response.Usage.Total(), f.budget(1).Spent.Tokens)
		})
	}
}

func TestProviderThatCannotBeReachedCostsNothing(t *testing.T) {
	gone := httptest.NewServer(nil)
	f := newFixture(t, configs.Values{"OPENAI_BASE_URL": gone.URL})
	gone.Close()
	assert.Contains(t, f.failure(f.ask(run(1))).Reason, "not answering")
	assert.Equal(t, models.Budget{Scope: models.OfPerson, Limit: storage.Amount{Tokens: 2_000_000}}, f.budget(1))
}

func TestFilteredAnswerIsChargedFor(t *testing.T) {
	f := newFixture(t, nil)
	f.always(llmtest.Answer{Body: `{"choices": [{"finish_reason": "content_filter"}], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}`})
	require.Error(t, f.ask(run(1)))
	assert.EqualValues(t, 15, f.budget(1).Spent.Tokens)
}

func TestHoldIsReleasedOnceOrLapsesWithItsDay(t *testing.T) {
	f := newFixture(t, configs.Values{"ERRAND_PERSON_DAY_TOKENS": "8300"})
	f.server.Script(llmtest.Answer{HangUp: true}, llmtest.Answer{HangUp: true})
	assert.Contains(t, f.failure(f.ask(run(1))).Remedy, "release its holds")
	assert.True(t, f.spent(1))
	holds := f.holds()
	require.Len(t, holds, 2)

	release := func(tx *storage.Tx) error { return f.ReleaseHold(tx, 1, holds[0].ID) }
	f.write(release)
	assert.ErrorContains(t, f.Store.Write(t.Context(), release), "has been released")
	assert.False(t, f.spent(1))
	assert.Equal(t, holds[1].Amount(), f.budget(1).Held)

	f.pass(16 * time.Hour)
	assert.Empty(t, f.holds())
	assert.Zero(t, f.budget(1).Held)
}

func TestCancelledRequestIsHeld(t *testing.T) {
	f := newFixture(t, nil)
	f.always(llmtest.Answer{Hold: make(chan struct{})})
	ctx, cancel := context.WithCancel(t.Context())
	model, err := f.ForRun(ctx, run(1), "")
	require.NoError(t, err)
	done := make(chan error)
	go func() { _, err := model.Complete(ctx, question()); done <- err }()
	f.server.Await(t, 1)
	assert.Empty(t, f.holds(), "it is in flight")
	cancel()
	require.ErrorIs(t, <-done, context.Canceled)
	assert.Len(t, f.holds(), 1)
}

func TestRequestsOfACrashedNodeBecomeHolds(t *testing.T) {
	f := newFixture(t, nil)
	for id := range int64(2) {
		f.write(func(tx *storage.Tx) error {
			_, err := tx.Reserve([]*storage.Request{{Day: f.Today(), PersonID: 1, RunID: id + 1, Input: 500, LostAt: new(tx.Now.Add(time.Minute))}})
			return err
		})
	}
	require.NoError(t, f.ask(run(1)))
	assert.Len(t, f.holds(), 1, "that of the run that has resumed")
	f.pass(time.Minute)
	assert.EqualValues(t, 1000, f.budget(1).Held.Tokens)
}

func TestRunWhoseBudgetIsAllHeldBlamesTheProvider(t *testing.T) {
	f := newFixture(t, configs.Values{"ERRAND_RUN_TOKENS": "4200"})
	f.always(llmtest.Answer{HangUp: true})
	failure := f.failure(f.ask(run(1)))
	assert.Contains(t, failure.Reason, "not answering")
	assert.True(t, failure.Shared && !failure.Refusal)
}

func TestProvidersFaultIsSaidOnce(t *testing.T) {
	f := newFixture(t, nil)
	for status, want := range map[int]string{
		400: "The model provider refused the request (HTTP 400): scripted failure.",
		401: "The model provider refused the key (HTTP 401: scripted failure).",
		500: "The model provider is not answering (HTTP 500: scripted failure).",
	} {
		f.always(llmtest.Answer{Status: status})
		assert.Equal(t, want, f.failure(f.ask(run(1))).Reason)
	}
}
