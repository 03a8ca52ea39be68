package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"errand/agent/llm/llmtest"
	"errand/storage"
)

// modelsAnswer sets how each model answers, by its name.
func (w *world) modelsAnswer(answers map[string]llmtest.Answer) {
	w.model.Answer(func(request llmtest.Request) llmtest.Answer { return answers[request.Model] })
}

func TestJobHeldOnADeadModelHoldsUpNoOther(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"id": "a", "name": "Dead", "schedule": "every 1h", "prompt": "Work", "model": "dead"}`, hourlyJob)
	spent := llmtest.Answer{Status: 402}
	w.modelAlways(spent)
	assert.Len(t, w.stride(4*time.Hour), 2)

	w.modelsAnswer(map[string]llmtest.Answer{"dead": spent, "stand-in": reports("Done.")})
	sent := w.stride(3 * time.Hour)
	w.one(sent.with("answers again"), "resumed 1 job", "Still paused")
	assert.NotEmpty(t, sent.with("Done."))
	assert.Equal(t, storage.Paused, w.job("Dead").State)

	w.modelAlways(reports("Done."))
	assert.NotContains(t, w.one(w.stride(time.Hour).with("answers again"), "resumed 1 job").Text, "Still paused")
	assert.Equal(t, storage.NoOutage, w.member.caller().Person.Outage)
}

func TestLaterOutageIsToldThoughARareJobStillCountsAsFailing(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"name": "Rent", "schedule": "monthly on the 1st at 09:00", "prompt": "Work"}`,
		`{"name": "Same", "schedule": "monthly on the 1st at 10:00", "prompt": "Work"}`,
		`{"name": "Other", "schedule": "monthly on the 1st at 11:00", "prompt": "Work"}`,
		`{"name": "Later", "schedule": "monthly on the 9th at 09:00", "prompt": "Work"}`)
	w.modelAlways(llmtest.Answer{Status: 402})
	w.one(w.advance(2*time.Hour), "Rent", "quota")

	w.modelAlways(llmtest.Answer{Status: 401})
	w.one(w.nextHour(), "Other", "refused the key")
	w.one(w.advance(9*day), "Later", "refused the key")
}

func TestRunByHandThatPausesAJobInAnOutageLetsItResume(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(hourlyJob)
	w.modelAlways(llmtest.Answer{Status: 402})
	w.one(w.advance(2*time.Hour), "could not run")
	w.one(w.member.say("/run Hourly").with("I have paused"), "resume by themselves")

	w.modelAlways(reports("Done."))
	w.one(w.stride(time.Hour).with("answers again"), "1 job")
	assert.Equal(t, storage.Active, w.job("Hourly").State)
}

func TestHangingProviderIsOneOutage(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_MODEL_TIMEOUT"], w.env["ERRAND_RUN_TIMEOUT"] = "1s", "2s"
	w.start().importJobs(hourlyJob, hourlyJob)
	never, _ := held(reports("Too late."))
	w.modelAlways(never)
	w.one(w.nextHour(), "could not run", "not answering")
}

func TestRescheduledWakeupTellsOfItsSecondFailure(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"id": "once", "name": "Once", "schedule": "in 1h", "prompt": "Work"}`)
	w.one(w.nextHour(llmtest.Answer{Status: 400}), "Once", "failed")
	w.one(w.member.change("once", `"schedule": "in 1h"`), "Changed")
	w.one(w.nextHour(llmtest.Answer{Status: 400}), "Once", "failed")
}

func TestHeldJobThatPassesItsEndSaysSo(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"name": "Short", "schedule": "every 1h", "prompt": "Work", "until": "today at 12:30"}`)
	w.modelAlways(llmtest.Answer{Status: 402})
	w.one(w.stride(5 * time.Hour).with("I have paused"))

	w.modelAlways(reports("Done."))
	sent := w.stride(time.Hour)
	w.one(sent.with("has ended"), "Short")
	w.none(sent.with("resumed"))
}

func TestCancelledFinalRunStillAnnouncesTheEnd(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"id": "last", "name": "Last", "schedule": "every 1h", "prompt": "Work", "times": 1}`)
	never, _ := held(reports("Too late."))
	w.model.Script(never)
	w.jump(time.Hour)
	w.model.Await(t, 1)

	w.member.send("/history last")
	w.telegram.Await(t, "running")
	w.one(w.member.press(w.one(w.unread()), "Cancel run").with("has ended"), "run 1 time")
}
