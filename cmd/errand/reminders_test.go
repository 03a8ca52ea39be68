package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"errand/agent/llm/llmtest"
)

func TestSimpleReminderNeedsNoModel(t *testing.T) {
	w := newWorld(t).start()
	w.one(w.member.say("Remind me in 2 minutes to stretch"), "Saved", "stretch", "08:02")

	w.none(w.advance(2*time.Minute - time.Second))
	reminder := w.one(w.advance(time.Second))
	assert.Equal(t, "stretch", reminder.Text)
	assert.Equal(t, []string{"Done", "Snooze 10 min", "Snooze 1 hour"}, reminder.Buttons)
	assert.Empty(t, w.model.Requests())
	assert.Empty(t, w.jobs())
}
func TestReminderMadeByTheModelArrivesWithoutIt(t *testing.T) {
	w := newWorld(t).start()
	w.one(w.member.ask("Připomeň mi za dvě minuty protažení", calls("ScheduleWakeup", `{"when": "2m", "message": "Protáhni se *hned* <b>"}`)), "Saved")
	w.modelAlways(llmtest.Answer{Status: 503})

	assert.Equal(t, "Protáhni se *hned* <b>", w.one(w.advance(2*time.Minute)).Text)
	assert.Equal(t, 2, w.modelCalls())
}

func TestWakeupFiresOnceAndKeepsItsHistory(t *testing.T) {
	w := newWorld(t).start()
	id := w.jobID(w.one(w.member.say("/remind 1m tea")))
	w.one(w.advance(time.Hour), "tea")
	w.restart()

	w.none(w.advance(day))
	w.one(w.member.say("/jobs"), "no jobs")
	history := w.member.history(id)
	assert.Equal(t, 1, strings.Count(history, "reported"))
	assert.Contains(t, history, "ended")
}

func TestSnoozeAndDone(t *testing.T) {
	w := newWorld(t).start()
	w.member.say("/remind in 1 minute tea")
	first := w.one(w.advance(time.Minute))

	w.none(w.member.press(first, "Snooze 10 min"))
	w.telegram.Await(t, "Snoozed until Mon 1 Mar 2027, 08:11")
	w.none(w.member.press(first, "Snooze 1 hour"))
	assert.Contains(t, w.lastPressAnswer(), "already snoozed")
	w.restart()
	w.none(w.advance(9 * time.Minute))
	second := w.one(w.advance(time.Minute))
	assert.Equal(t, "tea", second.Text)

	w.member.press(second, "Snooze 1 hour")
	w.none(w.member.press(second, "Done"))
	w.telegram.Await(t, "Marked done")
	w.none(w.advance(day))
}

func TestReminderRepeatsUntilDoneAndKeepsItsNextTime(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"name": "Pills", "schedule": "daily at 09:00 and 10:10", "message": "Take the pills", "repeatEvery": "30m"}`)

	assert.Len(t, w.advanceTo("2027-03-01T10:09:00Z").with("Take the pills"), 3)
	onTime := w.one(w.advance(time.Minute), "Take the pills")
	w.none(w.advance(29 * time.Minute)) // the earlier time's repeats have ended
	w.one(w.advance(time.Minute), "Take the pills")

	w.member.press(onTime, "Done")
	w.none(w.advanceTo("2027-03-02T08:59:00Z"))
	w.one(w.advance(time.Minute), "Take the pills")
	w.one(w.member.say("/pause Pills"), "Paused")
	w.none(w.advance(day))
}

func TestRepeatsDoNotPileUpBehindABlock(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"schedule": "in 1m", "message": "Take the pills", "repeatUntilDone": true}`)
	w.telegram.Block(w.member.number)
	w.none(w.advance(3 * time.Hour))

	back := w.member.say("/help")
	w.one(back.with("could not be delivered"))
	assert.Len(t, back.with("Take the pills"), 2, "the reminder, and the notice that names it")
}

func TestReminderCanBeMovedInTheNextMessage(t *testing.T) {
	w := newWorld(t).start()
	id := w.jobID(w.one(w.member.say("remind me at 18:00 to water the plants")))

	w.one(w.member.change(id, `"when": "at 18:30"`), "Changed", "18:30")
	assert.Contains(t, w.modelRead(), id)
	w.none(w.advanceTo("2027-03-01T18:29:00Z"))
	w.one(w.advance(time.Minute), "water the plants")
}

func TestWakeupRunContinuesItsConversation(t *testing.T) {
	w := newWorld(t).start()
	w.model.Script(llmtest.Say("Noted."))
	w.member.say("My parcel is number 7781")
	w.member.ask("Ask me about it in an hour", calls("ScheduleWakeup", `{"when": "in 1h", "prompt": "Ask whether the parcel came"}`))

	w.model.Script(reports("Did parcel 7781 come?"))
	w.one(w.advance(time.Hour), "Did parcel 7781 come?")
	assert.Contains(t, w.modelRead(), "My parcel is number 7781")
}
