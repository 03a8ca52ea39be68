package main

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/agent/models"
	"errand/storage"
)

func (w *world) budgetOf(u user) models.Budget {
	w.t.Helper()
	person, err := w.service.store.Read(w.t.Context()).PersonWith(u.account)
	require.NoError(w.t, err)
	budgets, err := w.service.models.BudgetsToday(w.t.Context(), person.ID)
	require.NoError(w.t, err)
	return budgets[0]
}

func TestHundredRunsAtOnceStayWithinASmallBudget(t *testing.T) {
	const budget, thinking = 60_000, 1500
	w := newWorld(t)
	w.env["ERRAND_INSTANCE_DAY_TOKENS"] = "60000"
	w.start()
	page := w.site.serve("/price", "<p>The price is ten.</p>")
	w.importJobs(slices.Concat(
		slices.Repeat([]string{`{"schedule": "every 4h", "prompt": "Look", "quiet": true}`}, 50),
		slices.Repeat([]string{`{"owner": "telegram:300", "schedule": "every 4h", "prompt": "Look", "quiet": true}`}, 50),
		[]string{`{"schedule": "in 13h", "message": "Tea time"}`, `{"name": "Price", "schedule": "every 7h", "watch": "` + page + `"}`})...)
	var billed atomic.Int64
	w.model.Answer(func(request llmtest.Request) llmtest.Answer {
		answer := findsNothing()
		answer.Thinks = thinking
		billed.Add(int64(request.Tokens + min(request.Cap, thinking+7)))
		return answer
	})

	sent := w.advance(4 * time.Hour)
	assert.InDelta(t, budget-2000, billed.Load(), 2000, "nearly all of the budget, and no more")
	assert.Equal(t, billed.Load(), w.budgetOf(w.member).Spent.Tokens+w.budgetOf(w.other).Spent.Tokens)
	for _, owner := range []user{w.member, w.other} {
		w.one(sent.to(owner.account), "daily budget of 60,000 tokens", "midnight")
	}

	w.restart()
	sent = w.advance(8 * time.Hour)
	for _, owner := range []user{w.member, w.other} {
		w.one(sent.to(owner.account), "I have paused", "resume by themselves")
	}
	w.site.serve("/price", "<p>The price is nine.</p>")
	sent = w.advanceTo("2027-03-01T23:59:00Z")
	w.one(sent.with("Tea time"))
	w.one(sent.with("nine"))
	assert.Len(t, sent, 2)
	assert.LessOrEqual(t, billed.Load(), int64(budget))

	w.modelAlways(findsNothing())
	sent = w.advance(3 * time.Minute)
	for _, owner := range []user{w.member, w.other} {
		w.one(sent.to(owner.account), "resumed")
	}
	for _, job := range w.jobs() {
		assert.Equal(t, storage.Active, job.State)
	}
}

func TestChatSaysThatTheBudgetIsSpentAndStillTakesReminders(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_PERSON_DAY_TOKENS"] = "300"
	w.start()
	w.one(w.member.say("What is on this week?"), "Your daily budget of 300 tokens is used up")
	w.one(w.member.say("remind me in 20 minutes to call the supplier"), "Saved")
	assert.Zero(t, w.modelCalls())
}

func TestRequestCutOffByACrashIsHeld(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"schedule": "in 1h", "prompt": "Work"}`)
	never, _ := held(reports("Lost."))
	w.model.Script(never, reports("Done."))
	w.jump(time.Hour)
	w.model.Await(t, 1)
	w.restart()
	w.one(w.settled(), "Done.")
	budget := w.budgetOf(w.member)
	assert.Greater(t, budget.Held.Tokens, int64(4096))
	assert.Zero(t, budget.InFlight)
}

func TestAdminSeesWhatAPrivateJobCostInChat(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"id": "diary", "name": "Secret", "schedule": "every 1h", "prompt": "Look"}`)
	assert.NotContains(t, w.owner.say("/job diary").text(), "Tokens")
	w.nextHour(reports("Seen."))
	assert.NotContains(t, w.one(w.owner.say("/job diary"), "Tokens: ").Text, "Secret")
}
