package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"errand/agent/llm/llmtest"
	"errand/bot/telegram/telegramtest"
	"errand/storage"
)

// failSends makes Telegram answer every sendMessage with a fault, at most times times.
func (w *world) failSends(times int, fault telegramtest.Fault) {
	w.telegram.Fail(func(method string) *telegramtest.Fault {
		if method != "sendMessage" || times == 0 {
			return nil
		}
		times--
		return &fault
	})
}

const always = -1

// stride is advance for times in which the service keeps trying something: it settles only every quarter of an hour.
func (w *world) stride(d time.Duration) (sent messages) {
	w.t.Helper()
	for range d / (15 * time.Minute) {
		w.jump(15 * time.Minute)
		sent = append(sent, w.settled()...)
	}
	return sent
}

func TestFifthErrorInARowPausesTheJob(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"name": "Shop", "schedule": "every 1h", "watch": "` + w.site.URL + `/shop"}`)

	w.one(w.nextHour(), "Shop", "failed", "404")
	w.none(w.advance(3 * time.Hour))
	paused := w.one(w.nextHour(), "paused", "5 failures", "404")
	w.none(w.advance(day))
	assert.Equal(t, 5, w.site.visitsTo("/shop"))
	assert.Len(t, w.member.say("/inbox"), 2)
	w.one(w.member.say("/inbox"), "empty")

	w.one(w.member.press(paused, "Resume"), "Resumed")
	w.one(w.advance(4*time.Hour), "failed")
	w.site.serve("/shop", "<p>Open</p>")
	w.one(w.advance(3*time.Hour), "works again")
}

func TestThirdRefusalInARowPausesTheJob(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"name": "Odd", "schedule": "every 1h", "prompt": "Work", "model": "missing"}`)
	w.modelAlways(llmtest.Answer{Status: 404, ErrorCode: "model_not_found"})

	w.one(w.nextHour(), "Odd", "no such model", "Choose another model")
	w.none(w.nextHour())
	w.one(w.nextHour(), "paused", "3 failures")
	w.none(w.advance(day))
	assert.Equal(t, storage.Paused, w.job("Odd").State)
}

func TestPassingFaultIsRetriedInSilence(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(hourlyJob)
	w.modelAlways(llmtest.Answer{Status: 503})
	w.none(w.nextHour())

	w.modelAlways(reports("Done."))
	w.one(w.advance(10*time.Second), "Done.")
}

func TestProviderOutageIsToldOnceAndSoIsItsEnd(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(hourlyJob)
	w.modelAlways(llmtest.Answer{Status: 503})
	w.one(w.advance(3*time.Hour+time.Minute), "Hourly", "not answering")

	w.modelAlways(reports("Done."))
	sent := w.advance(2 * time.Hour)
	w.one(sent.with("answers again"))
	assert.Len(t, sent, 3)
}

func TestSpentQuotaPausesAllJobsWithOneNoticeAnOwner(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(hourlyJob, hourlyJob, hourlyJob, hourlyJob, `{"owner": "telegram:300", "schedule": "every 1h", "prompt": "Work"}`,
		`{"schedule": "in 12h", "message": "Tea time"}`)
	w.modelAlways(llmtest.Answer{Status: 402})

	sent := w.stride(day)
	for _, owner := range []user{w.member, w.other} {
		w.one(sent.to(owner.account).with("could not run"), "quota", "add credit")
		w.one(sent.to(owner.account).with("I have paused"), "resume by themselves")
	}
	w.one(sent.with("Tea time"))
	assert.Len(t, sent, 5)
	assert.Less(t, w.modelCalls(), 5*24, "fewer than if the jobs had gone on")

	w.restart()
	w.modelAlways(reports("Done."))
	sent = w.advance(2 * time.Hour)
	w.one(sent.to(w.member.account).with("answers again"), "4 jobs")
	w.one(sent.to(w.other.account).with("answers again"), "1 job")
	assert.GreaterOrEqual(t, len(sent.with("Done.")), 5)
}

func TestJobThatAloneMakesTheProviderFailStaysPaused(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_RUN_ATTEMPTS"] = "1"
	w.start().importJobs(hourlyJob)
	w.model.Answer(func(request llmtest.Request) llmtest.Answer {
		if request.Offers("Report") {
			return llmtest.Answer{Status: 500}
		}
		return llmtest.Say("Okay.")
	})

	w.advance(day)
	w.none(w.advance(day))
	assert.Equal(t, storage.Paused, w.job("Hourly").State)
}

func TestWakeupWaitsOutAnOutage(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"name": "Once", "schedule": "in 1h", "prompt": "Work"}`)
	w.modelAlways(llmtest.Answer{Status: 402})
	w.one(w.stride(5*time.Hour), "Once", "could not run")

	w.modelAlways(reports("Done."))
	w.one(w.advance(time.Hour).with("Done."), "This was due on Mon 1 Mar 2027, 09:00")
	assert.Empty(t, w.jobs())
}

func TestReportOutlastsAnHourWithoutTelegram(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"id": "digest", "schedule": "daily 09:00", "prompt": "Work"}`)
	w.model.Script(reports("The digest."))
	w.failSends(always, telegramtest.Fault{Status: 502})
	w.none(w.stride(90 * time.Minute))
	w.restart()
	w.none(w.stride(30 * time.Minute))
	w.telegram.Fail(nil)

	assert.Contains(t, w.member.history("digest"), "not delivered yet")
	report := w.one(w.advance(time.Hour), "The digest.")
	assert.Equal(t, 1, w.modelCalls())
	assert.NotContains(t, w.member.history("digest"), "not delivered")
	assert.Contains(t, report.Text, "This was due on Mon 1 Mar 2027, 09:00")
}

func TestRetriedMessagesKeepTheirOrder(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"schedule": "in 10s", "message": "one"}`, `{"schedule": "in 11s", "message": "two"}`, `{"schedule": "in 12s", "message": "three"}`)
	w.failSends(3, telegramtest.Fault{Status: 502})

	assert.Equal(t, "one two three", strings.Join(strings.Fields(strings.ReplaceAll(w.advance(time.Minute).text(), "[telegram:200]", "")), " "))
}

func TestLostAnswerCostsOneCopyAndIsNoted(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(digestJob)
	w.model.Script(reports("The digest."))
	w.failSends(1, telegramtest.Fault{DropAnswer: true})

	assert.Len(t, w.advance(2*time.Hour).with("The digest."), 2)
	assert.Contains(t, w.member.history("Digest"), "perhaps delivered twice")
	assert.Equal(t, 1, w.modelCalls())
}

func TestBlockedUserFindsTheReportOnReturn(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(hourlyJob)
	w.modelAlways(reports("The digest."))
	w.telegram.Block(w.member.number)

	w.none(w.advance(day))
	assert.Equal(t, 1, w.modelCalls())
	back := w.member.say("/jobs")
	w.one(back.with("The digest."))
	notice := w.one(back.with("could not be delivered"), "blocked", "paused")
	w.one(w.member.say("/inbox"), "The digest.")
	w.member.press(notice, "Resume")
	w.one(w.nextHour(), "The digest.")
}
