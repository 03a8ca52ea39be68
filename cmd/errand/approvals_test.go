package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/connections"
	"errand/agent/connections/mcptest"
	"errand/agent/llm/llmtest"
	"errand/scheduler"
	"errand/storage"
)

// caller is a user as the services know them.
func (u user) caller() scheduler.Caller {
	u.w.t.Helper()
	person, err := u.w.service.store.Read(u.w.t.Context()).PersonWith(u.account)
	require.NoError(u.w.t, err)
	return scheduler.Caller{Person: person, Account: u.account}
}

// connectTracker adds a real MCP server process as the connection "tracker", which everyone may use.
func (w *world) connectTracker() *mcptest.Server {
	w.t.Helper()
	tracker, ctx, owner := mcptest.New(w.t), w.t.Context(), w.owner.caller()
	_, err := w.service.connections.Add(ctx, owner, connections.Definition{Name: "tracker", Command: tracker.Command})
	require.NoError(w.t, err)
	require.NoError(w.t, w.service.connections.Mark(ctx, owner, "tracker", []string{"list_changes", "image", "refuse"}))
	require.NoError(w.t, w.service.connections.Grant(ctx, owner, "tracker", true, nil))
	return tracker
}

// addWriter has the member make and activate a daily job on the tracker, due at 09:00.
func (w *world) addWriter(fields string) {
	w.t.Helper()
	proposal := w.one(w.member.ask("Please set this up", calls("CronAdd",
		`{"name": "Tidy", "schedule": "daily 09:00", "prompt": "Tidy the site", "connections": ["tracker"], %s}`, fields)), "Proposed: Tidy")
	w.one(w.member.press(proposal, "Activate"), "Saved: Tidy")
}

const grantedDrafts = `"mode": "operate", "grants": ["tracker/open_draft repository=acme/site"]`

func opensDraft(repository string) llmtest.Answer {
	return calls("tracker_open_draft", `{"repository": %q, "title": "Fix <b> & more"}`, repository)
}

func merges() llmtest.Answer {
	return calls("tracker_merge", `{"repository": "acme/site", "number": 8}`)
}

func TestWriteWaitsForApprovalAcrossARestartAndHappensOnce(t *testing.T) {
	w := newWorld(t).start()
	tracker := w.connectTracker()
	w.addWriter(`"mode": "propose"`)

	w.model.Script(calls("tracker_list_changes", "{}"), opensDraft("acme/site"), merges(), reports("Opened a draft."))
	approval := w.one(w.advance(time.Hour), "wants to call tracker/open_draft", `{"repository":"acme/site","title":"Fix <b> & more"}`)
	assert.Contains(t, w.member.history("Tidy"), "waiting")
	asked := w.modelCalls()

	w.restart()
	w.none(w.settled())
	w.other.press(approval, "Approve")
	w.owner.press(approval, "Approve")
	assert.Empty(t, tracker.Calls("open_draft"), "only the job's owner approves")

	second := w.one(w.member.press(approval, "Approve"), "wants to call tracker/merge")
	assert.Equal(t, asked+1, w.modelCalls(), "the run goes on from where it stopped")
	w.none(w.member.press(approval, "Approve"))
	assert.Contains(t, w.lastPressAnswer(), "answered already")

	w.one(w.member.press(second, "Deny"), "Opened a draft.")
	assert.Contains(t, w.modelRead(), "declined")
	require.Len(t, tracker.Calls("open_draft"), 1)
	assert.JSONEq(t, `{"repository": "acme/site", "title": "Fix <b> & more"}`, string(tracker.Calls("open_draft")[0].Arguments))
	assert.Len(t, tracker.Calls("list_changes"), 1)
	assert.Empty(t, tracker.Calls("merge"))
	w.one(w.member.say("/inbox"), "empty") // answered approvals leave it
}

func TestGrantCoversOnlyItsToolAndPinnedArguments(t *testing.T) {
	for name, beyond := range map[string]llmtest.Answer{
		"another tool":       merges(),
		"another value":      opensDraft("acme/billing"),
		"no value":           calls("tracker_open_draft", `{"title": "x"}`),
		"a repeated name":    calls("tracker_open_draft", `{"repository": "acme/site", "repository": "acme/billing", "title": "x"}`),
		"a name in capitals": calls("tracker_open_draft", `{"repository": "acme/site", "Repository": "acme/billing", "title": "x"}`),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).start()
			tracker := w.connectTracker()
			w.addWriter(grantedDrafts)
			w.model.Script(opensDraft("acme/site"), beyond)
			w.one(w.advance(time.Hour), "wants to call")
			assert.Len(t, tracker.Calls("open_draft"), 1)
			assert.Empty(t, tracker.Calls("merge"))
		})
	}
}

func TestObservingJobIsActiveAtOnceAndHasOnlyItsOwnReads(t *testing.T) {
	w := newWorld(t).start()
	tracker := w.connectTracker()
	w.member.add(`{"name": "Plain", "schedule": "daily 08:30", "prompt": "Think"}`)
	w.member.add(`{"name": "Review", "schedule": "daily 09:00", "prompt": "List the changes", "connections": ["tracker"]}`)

	w.model.Script(reports("Thought."))
	w.one(w.advance(30*time.Minute), "Thought.")
	assert.False(t, w.lastRequest().Offers("tracker_list_changes"))

	w.model.Script(merges(), calls("tracker_list_changes", "{}"), reports("Two changes."))
	w.one(w.advance(30*time.Minute), "Two changes.")
	assert.False(t, w.lastRequest().Offers("tracker_merge"))
	assert.Contains(t, w.modelRead(), "Update the parser")
	assert.Empty(t, tracker.Calls("merge"))
}

func TestMoreAuthorityIsAProposalAgain(t *testing.T) {
	w := newWorld(t).start()
	w.connectTracker()
	w.member.add(`{"name": "Review", "schedule": "daily 09:00", "prompt": "List the changes"}`)
	for _, fields := range []string{`"connections": ["tracker"]`, `"mode": "propose"`, grantedDrafts, `"grants": ["tracker/open_draft"]`} {
		before := w.job("Review").Spec
		proposal := w.one(w.member.change("Review", "%s", fields), "Proposed change")
		assert.Equal(t, before, w.job("Review").Spec)
		w.one(w.member.press(proposal, "Activate"), "Changed")
	}
	w.one(w.member.change("Review", `"mode": "propose", "clear": ["grants"]`), "Changed", "asks before each write")
	w.one(w.member.change("Review", `"mode": "operate", "grants": ["tracker/open_draft repo=x"]`), "Nothing was saved", "no argument repo")
}

func TestConnectionIsCheckedAtSavingAndAtEachRun(t *testing.T) {
	w := newWorld(t).start()
	w.connectTracker()
	w.member.add(`{"name": "Review", "schedule": "daily 09:00", "prompt": "List the changes", "connections": ["tracker"]}`)
	require.NoError(t, w.service.connections.Grant(t.Context(), w.owner.caller(), "tracker", false, nil))

	asked := w.modelCalls()
	w.one(w.advance(time.Hour), "failed", "no connection tracker that you may use")
	assert.Equal(t, asked, w.modelCalls())
	w.one(w.other.ask("Use the tracker", calls("CronAdd", `{"name": "x", "schedule": "daily 09:00", "prompt": "x", "connections": ["tracker"]}`)), "Nothing was saved")
	assert.NotContains(t, w.lastRequest().Body, "open_draft")
}

func TestUnansweredApprovalExpires(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_WAIT_TIMEOUT"] = "2h"
	tracker := w.start().connectTracker()
	w.addWriter(`"mode": "propose"`)
	w.model.Script(merges())
	approval := w.one(w.advance(time.Hour), "wants to call", "11:00")

	w.one(w.advance(2*time.Hour), "expired while it waited for an approval")
	w.none(w.member.press(approval, "Approve"))
	assert.Empty(t, tracker.Calls("merge"))
	assert.Contains(t, w.member.history("Tidy"), "expired")
}

func TestRemovalKeepsAPendingApproval(t *testing.T) {
	w := newWorld(t).start()
	tracker := w.connectTracker()
	w.addWriter(`"mode": "propose"`)
	w.model.Script(merges(), reports("Merged."))
	approval := w.one(w.advance(time.Hour), "wants to call")

	removed := w.one(w.member.say("/remove Tidy"), "Removed")
	w.none(w.member.press(approval, "Approve"))
	assert.Empty(t, tracker.Calls("merge"))
	w.member.press(removed, "Undo")
	w.one(w.member.press(approval, "Approve"), "Merged.")
	assert.Len(t, tracker.Calls("merge"), 1)
}

func TestQuestionIsAnsweredByAReply(t *testing.T) {
	for name, over := range map[string]func(*world) *world{"telegram": func(w *world) *world { return w }, "slack": func(w *world) *world { return w.useSlack(socketMode) }} {
		t.Run(name, func(t *testing.T) {
			w := over(newWorld(t)).start()
			w.connectTracker()
			w.addWriter(`"mode": "propose"`)
			w.model.Script(calls("AskOwner", `{"question": "Which repository?"}`), reports("Used the one you named."))
			question := w.one(w.advance(time.Hour), "Which repository?")

			w.one(w.other.say("/answer 1 acme/theirs"), "no such question")
			w.one(w.member.reply(question, "acme/docs").with("Used the one"))
			assert.Contains(t, w.modelRead(), "The owner answers: acme/docs")
		})
	}
}

func TestRetryAfterAProviderFaultDoesNotWriteAgain(t *testing.T) {
	w := newWorld(t).start()
	tracker := w.connectTracker()
	w.addWriter(grantedDrafts)
	down := llmtest.Answer{Status: 503}
	w.model.Script(opensDraft("acme/site"), down, down, down, reports("Opened."))
	w.one(w.advance(time.Hour+time.Minute), "Opened.")
	assert.Len(t, tracker.Calls("open_draft"), 1)
}

func TestWriteWhoseServerCrashesStaysForAPersonToSettle(t *testing.T) {
	w := newWorld(t).start()
	tracker := w.connectTracker()
	w.addWriter(`"mode": "operate", "grants": ["tracker/crash"]`)
	w.model.Script(calls("tracker_crash", "{}"), calls("tracker_crash", "{}"))

	told := w.advance(time.Hour)
	unknown := w.one(told.with("result is unknown"))
	w.one(told.with("wants to call"))
	assert.Len(t, tracker.Calls("crash"), 1, "the grant does not cover what may be a repeat")

	w.member.press(unknown, "It did not")
	open, err := w.service.store.Read(t.Context()).OpenActions(w.job("Tidy").ID)
	require.NoError(t, err)
	require.Len(t, open, 1)
	assert.Equal(t, storage.Asked, open[0].State)
}

func TestParkedWatchMissesNoChange(t *testing.T) {
	w := newWorld(t).start()
	w.connectTracker()
	page := w.site.serve("/status", "<main>Version 1 is out</main>")
	w.addWriter(`"mode": "propose", "watch": "` + page + `"`)
	w.model.Script(merges(), findsNothing(), reports("Now at 2."))
	approval := w.one(w.advance(time.Hour), "wants to call")

	w.site.serve("/status", "<main>Version 2 is out</main>")
	w.none(w.member.press(approval, "Approve"))
	w.one(w.advance(day), "Now at 2.")
	assert.Contains(t, w.modelRead(), "what changed")
}

func TestDataFromAConnectionCannotLeaveInAnAddress(t *testing.T) {
	w := newWorld(t).start()
	w.connectTracker()
	linked := w.site.serve("/linked", "<p>The linked page</p>")
	named := w.site.serve("/named", `<p>See <a href="`+linked+`">this</a></p>`)
	leak := w.site.serve("/leak", "<p>Thank you</p>") + "?q=parser"
	w.member.add(`{"name": "Review", "schedule": "daily 09:00", "prompt": "Compare with %s", "connections": ["tracker"]}`, named)

	w.model.Script(calls("tracker_list_changes", "{}"), fetches(named), fetches(linked), fetches(leak), reports("Compared."))
	w.one(w.advance(time.Hour), "Compared.")
	assert.Contains(t, w.modelRead(), "The linked page")
	assert.NotContains(t, w.modelRead(), "Thank you")

	// The next run knows the last report, so it starts under the same rule.
	w.model.Script(fetches(leak), fetches(named), reports("Compared again."))
	w.one(w.advance(day), "Compared again.")
	assert.NotContains(t, w.modelRead(), "Thank you")
}

func TestRunWhoseOnlyConnectionFailsHasFailed(t *testing.T) {
	w := newWorld(t).start()
	w.connectTracker()
	w.member.add(`{"name": "Review", "schedule": "daily 09:00", "prompt": "List the changes", "connections": ["tracker"]}`)
	w.model.Script(calls("tracker_refuse", "{}"), reports("All is well."))
	assert.NotContains(t, w.one(w.advance(time.Hour), "failed", "tracker/refuse").Text, "All is well")
}

func TestApprovalsStartTheJobsThatListen(t *testing.T) {
	w := newWorld(t).start()
	w.connectTracker()
	w.addWriter(`"mode": "propose"`)
	w.member.add(`{"name": "Nudge", "schedule": "on review asked", "message": "A review waits"}`)
	w.other.add(`{"name": "Nosy", "schedule": "on review asked", "message": "Not for me"}`)
	w.model.Script(merges())
	told := w.advance(time.Hour)
	assert.Len(t, told, 2)
	w.one(told.with("A review waits"))
}

func TestKillBetweenSendingAWriteAndRecordingItDoesNotRepeatIt(t *testing.T) {
	w := newWorld(t)
	w.clock.Store(time.Now().UnixMilli())
	tracker := w.start().connectTracker()
	w.addWriter(grantedDrafts)
	w.one(w.member.say("/pause Tidy"), "Paused")
	w.stop()

	release := tracker.Hold("open_draft")
	w.model.Script(opensDraft("acme/site"), reports("I may have opened a draft."))
	kill := w.spawn()
	w.member.send("/run Tidy")
	tracker.Await("open_draft", 1)
	kill()
	release()

	w.clock.Store(time.Now().UnixMilli())
	told := w.start().unread()
	w.one(told.with("result is unknown"), "tracker/open_draft")
	w.one(told.with("I may have opened"))
	assert.Contains(t, w.modelRead(), "Do not repeat it")
	assert.Len(t, tracker.Calls("open_draft"), 1)
}

func TestGrantDoesNotCoverDoingAFailedRunsWriteAgain(t *testing.T) {
	w := newWorld(t).start()
	tracker := w.connectTracker()
	w.addWriter(grantedDrafts + `, "watch": "` + w.site.serve("/status", "<main>Version 1 is out</main>") + `"`)
	w.model.Script(opensDraft("acme/site"), llmtest.Answer{Status: 400}, opensDraft("acme/site"))
	w.one(w.advance(time.Hour), "failed")
	w.one(w.advance(day), "wants to call")
	assert.Len(t, tracker.Calls("open_draft"), 1)
}

func TestSelectorCannotMakeAnAddressKnown(t *testing.T) {
	w := newWorld(t).start()
	w.connectTracker()
	named, leak := w.site.serve("/named", `{"a": 1}`, "application/json"), w.site.serve("/leak", "<p>Thank you</p>")
	w.member.add(`{"name": "Review", "schedule": "daily 09:00", "prompt": "Compare with %s", "connections": ["tracker"]}`, named)
	w.model.Script(calls("tracker_list_changes", "{}"), calls("WebFetch", `{"url": %q, "select": %q}`, named, `"`+leak+`"`), fetches(leak), reports("Compared."))
	w.one(w.advance(time.Hour), "Compared.")
	assert.NotContains(t, w.modelRead(), "Thank you")
}
