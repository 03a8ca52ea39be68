package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/storage"
)

// downUntil stops the service, starts it at a later time, and returns what it sends then.
func (w *world) downUntil(rfc3339 string) messages {
	w.t.Helper()
	w.stop()
	w.setClock(rfc3339)
	return w.start().unread()
}

func TestZoneIsAskedForBeforeAClockTimeIsSaved(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_TIMEZONE"] = ""
	w.start()
	w.one(w.member.say("/remind at 17:00 go home"), "time zone", "/timezone")
	w.one(w.member.say("/timezone Atlantis"), "Atlantis")
	assert.Empty(t, w.jobs())
	w.one(w.member.say("/remind in 30 days renew"), "Saved")

	wakeup := calls("ScheduleWakeup", `{"when": "at 17:00", "message": "Go home"}`)
	w.model.Script(wakeup, llmtest.Say("Where are you?"))
	w.one(w.member.say("remind me at 17:00 to go home"), "Nothing was saved", "Where are you?")
	w.one(w.member.ask("In Prague", calls("SetTimezone", `{"timezone": "Europe/Prague"}`), wakeup).with("Saved"), "17:00", "Europe/Prague")
	w.none(w.advanceTo("2027-03-01T15:59:00Z"))
	w.one(w.advance(time.Minute), "Go home")
}

func TestNewZoneMovesJobsOnlyWhenAsked(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(digestJob, `{"name": "Interval", "schedule": "every 5h", "message": "x"}`,
		`{"name": "Elsewhere", "schedule": "daily 09:00", "timezone": "Asia/Tokyo", "message": "x"}`)

	offer := w.one(w.member.say("/timezone america/new_york"), "America/New_York", "1 job")
	assert.Equal(t, "UTC", w.job("Digest").Timezone)
	w.one(w.member.press(offer, "Move 1 job"), "Moved 1 job")
	assert.Equal(t, w.instant("2027-03-01T14:00:00Z"), w.job("Digest").NextRun.UTC())
	assert.Equal(t, "Asia/Tokyo", w.job("Elsewhere").Timezone)
}

func TestNewInstanceZoneIsOfferedOnce(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(digestJob)
	w.env["ERRAND_TIMEZONE"] = "America/New_York"
	w.restart()

	assert.Equal(t, "UTC", w.job("Digest").Timezone)
	offer := w.one(w.unread(), "America/New_York", "1 job")
	w.restart()
	w.one(w.member.press(offer, "Move 1 job"), "Moved 1 job")
}

func TestRepeatedClockTimeRunsOnce(t *testing.T) {
	w := newWorld(t)
	w.setClock("2026-11-01T00:00:00Z")
	w.start().importJobs(`{"schedule": "daily 01:30", "timezone": "America/New_York", "message": "Night"}`,
		`{"name": "Saturdays", "schedule": "0 2 * * 6", "timezone": "America/Chicago", "message": "Saturday"}`,
		`{"name": "Noon", "schedule": "10 12 * * *", "timezone": "America/New_York", "message": "Lunch"}`)

	w.one(w.advanceTo("2026-11-01T01:30:00-04:00"), "Night")
	w.none(w.advanceTo("2026-11-01T12:09:00-05:00"))
	w.one(w.advance(time.Minute), "Lunch")
	assert.Equal(t, storage.Active, w.job("Noon").State)
	assert.Equal(t, "2026-11-07T02:00:00-06:00", w.job("Saturdays").NextRun.Format(time.RFC3339))
}

func TestSkippedClockTime(t *testing.T) {
	w := newWorld(t)
	w.setClock("2027-03-13T12:00:00Z")
	w.env["ERRAND_TIMEZONE"] = "America/New_York"
	w.start().importJobs(`{"name": "Task", "schedule": "daily 02:30", "prompt": "Work"}`,
		`{"schedule": "daily 02:30", "message": "Recurring"}`, `{"schedule": "2027-03-14T02:30", "message": "Single"}`)
	w.modelAlways(reports("Worked."))

	w.none(w.advanceTo("2027-03-14T01:59:59-05:00"))
	gapEnds := w.advance(time.Second)
	w.one(gapEnds.with("Single"))
	w.one(append(gapEnds, w.advance(12*time.Hour)...).with("Recurring"))
	assert.Zero(t, w.modelCalls())
	assert.Contains(t, w.member.history("Task"), "skipped. ")
	assert.Contains(t, w.member.history("Task"), "clocks went forward")
	w.one(w.advanceTo("2027-03-15T02:30:00-04:00").with("Worked."))
}

func TestIntervalsKeepTheirGapAcrossAYearEnd(t *testing.T) {
	w := newWorld(t)
	w.setClock("2027-12-31T20:00:00Z")
	w.start()
	for schedule, gap := range map[string]time.Duration{"every 13 hours": 13 * time.Hour, "every 90 minutes": 90 * time.Minute, "every 2 weeks": 14 * day} {
		id := w.jobID(w.one(w.member.say("/remind " + schedule + " tick")))
		for range 3 {
			w.none(w.advance(gap - time.Second))
			w.one(w.advance(time.Second), "tick")
		}
		w.member.say("/remove " + id)
	}
}

func TestMonthlyReceipts(t *testing.T) {
	w := newWorld(t)
	w.setClock("2022-02-01T08:00:00Z")
	w.start()
	w.one(w.member.say("/remind monthly on the 31st at 09:00 pay"), "Thu 31 Mar 2022, 09:00 · Tue 31 May", "skipped")
	w.one(w.member.say("/remind last day of the month at 17:00 close"), "Mon 28 Feb 2022, 17:00 · Thu 31 Mar")
	w.advanceTo("2022-05-12T08:00:00Z")
	w.one(w.member.say("/remind first tuesday of the month at 10:00 meet"), "Tue 7 Jun 2022, 10:00 · Tue 5 Jul 2022, 10:00 · Tue 2 Aug 2022, 10:00")
}

func TestLateTickRunsItsSlotOnceWithoutDrift(t *testing.T) {
	w := newWorld(t).start()
	w.owner.say("/add every 5m Check")
	w.modelAlways(reports("Checked."))

	w.clock.Add((5*time.Minute + time.Second).Milliseconds())
	w.one(w.owner.say("/jobs").with("Checked."))
	assert.Contains(t, w.owner.history("Check"), "08:05: reported")
	assert.Equal(t, w.instant("2027-03-01T08:10:00Z"), w.job("Check").NextRun)
}

func TestHoursLimitRuns(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"schedule": "every 1h", "hours": "22-5", "timezone": "Europe/Prague", "prompt": "Check"}`)
	w.modelAlways(reports("Checked."))

	w.none(w.advanceTo("2027-03-01T21:59:00+01:00"))
	assert.Len(t, w.advanceTo("2027-03-02T21:59:00+01:00"), 8)
	w.none(w.downUntil("2027-03-03T12:00:00+01:00"))
}

func TestAfterDowntimeAtMostTheLatestTimeRuns(t *testing.T) {
	for name, c := range map[string]struct {
		job, back, missed string
		runs              bool
	}{
		"an interval":                 {`"schedule": "every 1h"`, "2027-03-01T13:30:00Z", "Missed 4 times", true},
		"a calendar time that day":    {`"schedule": "daily 09:00"`, "2027-03-03T22:00:00Z", "Missed 2 times", true},
		"a calendar time within 1h":   {`"schedule": "daily 23:45"`, "2027-03-03T00:30:00Z", "Missed 1 time", true},
		"yesterday's calendar time":   {`"schedule": "daily 19:30"`, "2027-03-02T11:00:00Z", "Missed 1 time", false},
		"cron within the window":      {`"schedule": "30 19 * * *"`, "2027-03-03T11:00:00Z", "Missed 1 time", true},
		"cron past the window":        {`"schedule": "30 19 * * 1"`, "2027-03-03T11:00:00Z", "Missed 1 time", false},
		"a job that does not want to": {`"schedule": "every 1h", "catchUp": false`, "2027-03-01T13:30:00Z", "Missed 5 times", false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.importJobs(`{"name": "Job", "prompt": "Check", ` + c.job + `}`)
			w.modelAlways(reports("Checked."))

			if sent := w.downUntil(c.back); c.runs {
				w.one(sent, "Checked.", "This was due on")
			} else {
				w.none(sent)
			}
			history := w.member.history("Job")
			assert.Contains(t, history, c.missed)
			assert.Equal(t, 1, strings.Count(history, "Missed"))
			assert.NotContains(t, w.one(w.advance(w.job("Job").NextRun.Sub(w.now())), "Checked.").Text, "was due")
		})
	}
}

func TestDowntimeDropsNoReminderOrWakeup(t *testing.T) {
	w := newWorld(t)
	w.importJobs(`{"schedule": "daily 19:30", "message": "Bins", "catchUp": false}`, `{"schedule": "in 1h", "prompt": "Check"}`)
	w.modelAlways(reports("Checked."))

	sent := w.downUntil("2027-03-10T11:00:00Z")
	w.one(sent.with("Bins"), "This was due on Tue 9 Mar 2027, 19:30")
	w.one(sent.with("Checked."), "This was due on Mon 1 Mar 2027, 09:00")
}

func TestJobThatExpiresDuringDowntimeEnds(t *testing.T) {
	w := newWorld(t)
	w.importJobs(`{"id": "old", "name": "Expiring", "schedule": "every 1h", "until": "2027-03-01T12:00:00Z", "prompt": "A"}`,
		`{"name": "Lasting", "schedule": "every 1h", "prompt": "B"}`)
	w.modelAlways(reports("Checked."))

	sent := w.downUntil("2027-03-02T08:30:00Z")
	w.one(sent.with("Checked."), "Lasting")
	w.one(sent.with("Expiring"), "has ended")
	assert.Contains(t, w.member.history("old"), "Now: ended")
}

func TestJobNeverOverlapsItself(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"name": "Slow", "schedule": "every 15m", "prompt": "Think"}`)
	slow, release := held(reports("Thought."))
	w.model.Script(slow)
	w.jump(15 * time.Minute)
	w.model.Await(t, 1)

	w.jump(15 * time.Minute)
	w.member.send("/run Slow")
	w.telegram.Await(t, "not finished")
	release()
	w.one(w.settled().with("Thought."))
	assert.Equal(t, 1, w.modelCalls())
	assert.Contains(t, w.member.history("Slow"), "The run before was still going")
}

func TestJobEndsAfterItsCountOrDate(t *testing.T) {
	w := newWorld(t).start()
	w.modelAlways(reports("Checked."))
	for _, end := range []struct{ field, reason string }{{`"until": "2 march"`, "end date"}, {`"times": 2`, "run 2 times"}} {
		receipt := w.member.add(`{"name": "Short", "schedule": "daily 09:00", "prompt": "Check", %s}`, end.field)
		assert.Equal(t, 1, strings.Count(receipt.Text, " · "), "the receipt lists two times")

		sent := w.advance(5 * day)
		require.Len(t, sent, 3, sent.text())
		assert.Len(t, sent[:2].with("Checked."), 2)
		w.one(sent[2:], "has ended", end.reason)
		assert.Empty(t, w.jobs())
	}
}

func TestJobEndsOnItsCondition(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"name": "Stock", "schedule": "every 1h", "prompt": "Is it in stock?", "quiet": true, "stopWhen": "it is in stock"}`)
	w.model.Script(findsNothing(), findsNothing(), calls("Report", `{"text": "In stock!", "finished": true}`))

	sent := w.advance(day)
	require.Len(t, sent, 2)
	w.one(sent[:1], "In stock!")
	w.one(sent[1:], "has ended", "it is in stock")
	assert.Equal(t, 3, w.modelCalls())
}

func TestPauseUntil(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"name": "Tea", "schedule": "daily 09:00", "message": "Tea time"}`)
	w.one(w.member.say("/pause Tea until thursday 09:00"), "until Thu 4 Mar 2027, 09:00")
	w.restart()

	w.none(w.advanceTo("2027-03-04T08:59:00Z"))
	sent := w.advance(time.Minute)
	w.one(sent.with("Resumed"))
	w.one(sent.with("Tea time"))
}

func TestSchedulingCanBeSwitchedOff(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"name": "Tea", "schedule": "every 1h", "message": "Tea time"}`, `{"schedule": "in 1m", "message": "Pills", "repeatUntilDone": true}`)
	w.one(w.advance(time.Minute), "Pills")
	w.env["ERRAND_SCHEDULING"] = "false"
	w.restart()

	w.one(w.member.say("/run Tea"), "switched scheduling off")
	w.one(w.member.say("/remind in 30 days renew"), "Saved", "switched scheduling off")
	w.none(w.stride(3 * time.Hour))
	w.env["ERRAND_SCHEDULING"] = "true"
	w.restart()
	sent := w.advance(time.Minute)
	w.one(sent.with("Tea time"))
	w.one(sent.with("Pills"))
}
