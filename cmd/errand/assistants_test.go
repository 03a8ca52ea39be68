package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/storage"
)

func (u user) saveAssistant(assistant storage.Assistant, isNew bool) error {
	_, err := u.w.service.jobs.SaveAssistant(u.w.t.Context(), u.caller(), assistant, isNew)
	return err
}

const onScout = `{"name": "News", "schedule": "daily 09:00", "prompt": "Find news", "assistant": "@Scout"}`

func TestJobRunsOnItsAssistantUntilThatIsArchived(t *testing.T) {
	w := newWorld(t).start()
	w.connectTracker()
	scout := storage.Assistant{Name: "scout", State: storage.Published, Instructions: "Write like a sailor.", Model: "small", Connections: []string{"tracker"}}
	require.NoError(t, w.owner.saveAssistant(scout, true))
	receipt := w.member.add(onScout)
	assert.Contains(t, receipt.Text, "tracker (only reads)")

	w.model.Script(reports("Ahoy."))
	w.one(w.advance(time.Hour), "Ahoy.")
	assert.Contains(t, w.modelRead(), "Write like a sailor.")
	assert.Equal(t, "small", w.lastRequest().Model)

	scout.State = storage.Archived
	require.Error(t, w.member.saveAssistant(scout, false), "a published assistant is the admins'")
	require.NoError(t, w.owner.saveAssistant(scout, false))
	w.one(w.settled(), "paused", "scout")
	w.one(w.member.say("/resume News"), "archived")
	w.none(w.advance(day))
}

func TestNoJobRunsOnADraftOrOnAnothersPrivateAssistant(t *testing.T) {
	w := newWorld(t).start()
	scout := storage.Assistant{Name: "scout", State: storage.Draft, Instructions: "A secret method."}
	require.NoError(t, w.member.saveAssistant(scout, true))
	w.one(w.member.ask("Use it", calls("CronAdd", onScout)), "Nothing was saved", "draft")

	scout.State = storage.Private
	require.NoError(t, w.member.saveAssistant(scout, false))
	w.member.add(onScout)
	w.one(w.other.ask("Use it", calls("CronAdd", onScout)), "Nothing was saved", "no assistant scout")
	assert.NotContains(t, w.one(w.other.say("/assistants")).Text, "secret")
	require.Error(t, w.other.saveAssistant(scout, false))

	scout.State = storage.Published
	require.ErrorContains(t, w.member.saveAssistant(scout, false), "Only an admin")
}

func TestReportThatMentionsAnAssistantStartsNothingAndSaysSo(t *testing.T) {
	w := newWorld(t).start()
	require.NoError(t, w.owner.saveAssistant(storage.Assistant{Name: "editor", State: storage.Published}, true))
	w.member.add(`{"name": "News", "schedule": "daily 09:00", "prompt": "Find news"}`)
	asked := w.modelCalls()
	w.model.Script(reports("Over to @Editor, cc @someone."))
	w.one(w.advance(time.Hour), "editor was not started")
	assert.Equal(t, asked+1, w.modelCalls())
}

func TestCriteriaAreJudgedAgainstToolResults(t *testing.T) {
	w := newWorld(t).start()
	page := w.site.serve("/stock", "<p>Seven crates are left</p>")
	w.member.add(`{"name": "Stock", "schedule": "daily 09:00", "prompt": "Count the stock", "criteria": "The count comes from the page"}`)

	w.model.Script(fetches(page), reports("Seven."), calls("Verdict", `{"met": true}`))
	assert.NotContains(t, w.one(w.advance(time.Hour), "Seven.").Text, "verified")
	assert.Contains(t, w.modelRead(), "Seven crates are left")
	assert.Contains(t, w.member.history("Stock"), "reported, verified")

	w.model.Script(reports("Nine."), calls("Verdict", `{"met": false, "reason": "No page was read."}`))
	w.one(w.advance(day), "Nine.", "Not verified. No page was read.")

	w.model.Script(reports("Ten."), llmtest.Answer{Status: 402})
	w.one(w.advance(day), "Ten.", "could not be judged")
}
