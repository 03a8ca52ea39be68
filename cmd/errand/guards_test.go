package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/storage"
)

func TestQuietJobThatCannotReadItsFileHasFailed(t *testing.T) {
	w := newWorld(t).start()
	w.member.add(`{"name": "Stock", "schedule": "daily 09:00", "prompt": "Check the file stock.csv", "quiet": true}`)
	w.model.Script(calls("FileRead", `{"path": "stock.csv"}`), findsNothing())
	w.one(w.advance(time.Hour), "failed", "stock.csv")
}

func TestWatchTriesANewConditionOnThePageAsItIs(t *testing.T) {
	w := newWorld(t).start()
	page := w.site.serve("/shop", "<main>The kettle costs 50 EUR</main>")
	w.member.add(`{"name": "Kettle", "schedule": "every 1h", "watch": %q, "prompt": "Tell me when it is under 40"}`, page)
	w.model.Script(findsNothing())
	w.none(w.advance(2 * time.Hour))

	w.one(w.member.change("Kettle", `"prompt": "Tell me when it is under 60"`), "Changed")
	w.model.Script(reports("It is at 50."))
	w.one(w.advance(time.Hour), "It is at 50.")
}

func TestChosenReportsWaitInTheInbox(t *testing.T) {
	w := newWorld(t).start()
	w.member.add(`{"name": "News", "schedule": "daily 09:00", "prompt": "Find news", "inbox": true}`)
	w.model.Script(reports("The bridge reopens."))
	w.one(w.advance(time.Hour), "The bridge reopens.")
	w.one(w.member.say("/inbox"), "The bridge reopens.")
}

func TestPauseHoldsBackCallsThatWereQueued(t *testing.T) {
	w := newWorld(t)
	w.importJobs(`{"id": "hook", "name": "Tickets", "schedule": "on webhook", "prompt": "Review it"}`)
	w.start()
	first, release := held(reports("First."))
	w.model.Script(first, reports("Second."))
	require.NoError(t, w.service.jobs.Webhook(t.Context(), "hook", "a", "{}"))
	require.NoError(t, w.service.jobs.Webhook(t.Context(), "hook", "b", "{}"))
	w.model.Await(t, 1)
	w.member.send("/pause hook")
	w.telegram.Await(t, "Paused")
	release()
	assert.Empty(t, w.advance(time.Minute).with("Second."))

	w.member.say("/resume hook")
	w.one(w.advance(time.Minute), "Second.")
}

func TestInstanceJobHasNobodysFiles(t *testing.T) {
	w := newWorld(t).start()
	w.owner.add(`{"name": "Team", "schedule": "daily 09:00", "prompt": "Attach my files", "scope": "instance"}`)
	w.model.Script(calls("Report", `{"text": "Here.", "files": ["salaries.csv"]}`), reports("I have none."))
	w.one(w.advance(time.Hour), "I have none.")
	assert.False(t, w.lastRequest().Offers("FileRead") || w.lastRequest().Offers("FileWrite"))
	assert.Contains(t, w.modelRead(), "This job has no files.")
}

func TestScheduleThatTheModelRewordedGoesBackOnce(t *testing.T) {
	const request = "every weekday at 9:00 New York time, send me the top stories"
	add := func(schedule string) llmtest.Answer {
		return calls("CronAdd", `{"name": "News", "schedule": %q, "timezone": "America/New_York", "prompt": "Send the top stories"}`, schedule)
	}
	w := newWorld(t).start()
	w.one(w.member.ask(request, add("daily 09:00"), add("0 9 * * 1-5")), "Saved: News")
	assert.Contains(t, w.modelRead(), `Use "every weekday at 9:00 New York time"`)
	assert.Equal(t, "0 9 * * 1-5", w.job("News").Schedule)

	w.one(w.other.ask(request, add("weekdays 08:00"), add("weekdays 08:00")), "Saved: News", "08:00")
}

func TestModelThatRepeatsACallThatWorkedMakesOneJob(t *testing.T) {
	w := newWorld(t).start()
	w.modelAlways(calls("CronAdd", `{"name": "News", "schedule": "daily 09:00", "prompt": "Send the top stories"}`))
	w.one(w.member.say("Please set this up"), "Saved: News")
	assert.Len(t, w.jobs(), 1)
	assert.Equal(t, 3, w.modelCalls())
}

func TestMarksAroundDataStayOutOfAReport(t *testing.T) {
	w := newWorld(t).start()
	w.member.add(`{"name": "News", "schedule": "daily 09:00", "prompt": "Find news", "plain": true}`)
	w.model.Script(reports("Found: <data about=\"a page\">\nThe bridge reopens.\n</data>"))
	assert.Equal(t, "Found: The bridge reopens.", w.one(w.advance(time.Hour)).Text)
	assert.NotContains(t, w.lastRequest().Body, `"select"`)
}

func TestHandingOverToAMemberOnAnotherPlatformKeepsThemApart(t *testing.T) {
	w := newWorld(t).start()
	w.owner.add(`{"name": "Clinic", "schedule": "daily 09:00", "message": "See the clinic"}`)
	w.importJobs(`{"owner": "slack:U2", "name": "Sales", "schedule": "daily 09:00", "message": "Sales"}`)
	w.env["ERRAND_OWNER"] = "slack:U2"
	w.restart()

	successor, err := w.service.store.Read(t.Context()).PersonWith("slack:U2")
	require.NoError(t, err)
	assert.Equal(t, storage.Owner, successor.Role)
	assert.Equal(t, storage.Member, w.owner.caller().Person.Role)
	assert.NotContains(t, w.one(w.owner.say("/jobs"), "Clinic").Text, "Sales")
}
