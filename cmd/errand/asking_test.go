package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/storage"
)

const digestJob = `{"name": "Digest", "schedule": "daily 09:00", "prompt": "Summarise the news"}`

func TestReceiptComesFromTheStoredJob(t *testing.T) {
	w := newWorld(t).start()
	receipt := w.member.add(`{"name": "Top five", "schedule": "Every  Weekday at 9", "timezone": "America/New_York", "prompt": "Send the top five stories"}`)

	for _, part := range []string{"Top five", "Send the top five stories", "weekday", "America/New_York",
		"Mon 1 Mar 2027, 09:00", "Tue 2 Mar 2027, 09:00", "Wed 3 Mar 2027, 09:00", "you, on Telegram"} {
		assert.Contains(t, receipt.Text, part)
	}
	assert.Subset(t, receipt.Buttons, []string{"Undo", "Pause", "Run now"})
	assert.Contains(t, w.lastRequest().Last().Text, "shown a receipt")
	assert.Equal(t, w.instant("2027-03-01T14:00:00Z"), w.job("Top five").NextRun.UTC())
}

func TestRequestsAreSmall(t *testing.T) {
	w := newWorld(t).start()
	w.member.ask("Every day at 9, summarise the news", calls("CronAdd", digestJob))
	assert.LessOrEqual(t, len(w.model.Requests()[0].Body), 6500, "a member's first request")

	w.model.Script(reports("All calm."))
	w.one(w.advance(time.Hour), "All calm.")
	assert.LessOrEqual(t, len(w.lastRequest().Body), 2400, "a simple run's request")
}

func TestManagingAJobInPlainWords(t *testing.T) {
	w := newWorld(t).start()
	id := w.jobID(w.member.add(digestJob))

	w.model.Script(calls("CronList", `{}`), llmtest.Say("You have a digest."))
	w.one(w.member.say("What do I have?"), "You have a digest.")
	assert.Contains(t, w.lastRequest().Last().Text, id)

	w.one(w.member.change(id, `"schedule": "daily 10:30", "prompt": "Only sport"`), "Changed", "10:30", "Only sport")
	w.one(w.member.change(id, `"enabled": false`), "Paused")
	w.none(w.advance(day))
	w.one(w.member.change(id, `"enabled": true`), "Resumed", "Tue 2 Mar 2027, 10:30")

	w.model.Answer(func(request llmtest.Request) llmtest.Answer {
		if request.Offers("Report") {
			return reports("A draw.")
		}
		return llmtest.Say("")
	})
	w.model.Script(calls("CronRun", `{"id": %q}`, id))
	w.one(w.member.say("Run it now").with("A draw."))
	assert.Equal(t, w.instant("2027-03-02T10:30:00Z"), w.job("Digest").NextRun)

	w.one(w.member.ask("Cancel it", calls("CronRemove", `{"id": %q}`, id)), "Removed")
	w.none(w.advance(day))
}

func TestCommandsNeedNoModel(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_MODEL"] = ""
	w.start()
	page := w.site.serve("/news", "<p>First story</p>")

	w.one(w.member.say("How are you?"), "No model is set up", "/remind")
	w.one(w.member.say("/dance"), "I do not know that command")
	w.one(w.member.say("/remind"), "/remind WHEN TEXT")
	w.one(w.member.say("/pause"), "/pause ID")
	w.one(w.member.say("/remind call mum tomorrow at 9am"), "Saved", "call mum", "2 Mar")
	w.one(w.member.say("/watch "+page+" every 2h"), "Saved", "First story")
	id := w.jobID(w.one(w.member.say("/add weekdays 09:00 Summarise the news"), "Saved", "No model is set up"))
	w.one(w.member.say("/jobs"), "call mum", "/news", "Summarise the news")
	w.one(w.member.say("/job "+strings.ToUpper(id)), "Summarise the news")
	w.one(w.member.say("/remove `"+id+"`"), "Removed")

	w.site.serve("/news", "<p>Second story</p>")
	w.one(w.advance(2*time.Hour), "Second story")
	assert.Zero(t, w.modelCalls())
	assert.Subset(t, w.telegram.Menu(), []string{"jobs", "remind", "add", "watch", "pause", "resume", "run", "remove", "history", "timezone", "settings", "ask", "help"})
}

func TestUndo(t *testing.T) {
	w := newWorld(t).start()
	receipt := w.member.add(digestJob)
	id := w.jobID(receipt)

	first := w.one(w.member.change(id, `"schedule": "daily 10:00"`))
	second := w.one(w.member.change(id, `"prompt": "Only sport"`))
	w.none(w.member.press(first, "Undo"))
	assert.Contains(t, w.lastPressAnswer(), "changed meanwhile")
	w.one(w.member.press(second, "Undo"), "Summarise the news", "10:00")

	w.model.Script(reports("All calm."))
	w.one(w.advance(2*time.Hour), "All calm.")
	removed := w.one(w.member.press(receipt, "Undo"), "Removed")
	assert.Empty(t, w.jobs())
	w.one(w.member.press(removed, "Undo"), "Restored", "Tue 2 Mar 2027, 10:00")
	assert.Contains(t, w.member.history(id), "reported")
}

func TestUndoingARemovalKeepsTheEndOfAPause(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"name": "Tea", "schedule": "daily 09:00", "message": "Tea time"}`)
	w.member.say("/pause Tea until wednesday")
	w.member.press(w.one(w.member.say("/remove Tea")), "Undo")

	w.one(w.advanceTo("2027-03-03T09:00:00Z").with("Tea time"))
}

func TestEachRunKeepsItsRevisionAndZone(t *testing.T) {
	w := newWorld(t).start()
	id := w.jobID(w.member.add(digestJob))
	w.modelAlways(reports("All calm."))
	w.advance(time.Hour)
	w.member.change(id, `"timezone": "Asia/Tokyo"`)
	w.advance(day)

	runs, err := w.service.store.Read(t.Context()).LatestRuns(id, 10)
	require.NoError(t, err)
	require.Len(t, runs, 2)
	assert.Equal(t, "2 Asia/Tokyo, 1 UTC", fmt.Sprintf("%d %s, %d %s", runs[0].Revision, runs[0].Timezone, runs[1].Revision, runs[1].Timezone))
}

func TestRefusedJobIsNotSavedWhateverTheModelSays(t *testing.T) {
	w := newWorld(t).start()
	for arguments, reason := range map[string]string{
		`"schedule": "0 9 30 2 *", "prompt": "x"`:                                            "never",
		`"schedule": "2023-05-01T09:00", "message": "x"`:                                     "2027",
		`"schedule": "friday 4 march at 10:00", "message": "x"`:                              "Thursday",
		`"schedule": "5/3 at 10:00", "message": "x"`:                                         "5/3",
		`"schedule": "0 0 9 * * *", "message": "x"`:                                          "five",
		`"schedule": "daily 09:00 in 20 minutes", "message": "x"`:                            "daily 09:00",
		`"schedule": "in 2s", "message": "x"`:                                                "5",
		`"schedule": "daily 09:00", "timezone": "Mars/Olympus", "message": "x"`:              "Mars/Olympus",
		`"schedule": "daily 09:00", "message": "x", "prompt": "y"`:                           "not both",
		`"schedule": "daily 09:00", "message": "x", "hours": "12-14"`:                        "hours",
		`"schedule": "weekly sun 09:00", "message": "x", "until": "tomorrow"`:                "never run",
		`"schedule": "daily 09:00", "message": "` + strings.Repeat("é", 4001) + `"`:          "4000",
		`"schedule": "daily 09:00", "message": "x", "conversationSessionId": "telegram:300"`: "not one of your conversations",
	} {
		w.model.Script(calls("CronAdd", `{"name": "Job", %s}`, arguments), llmtest.Say("All set!"))
		answer := w.one(w.member.say("Please set this up"), "Nothing was saved.")
		assert.Contains(t, answer.Text, reason)
		assert.NotContains(t, answer.Text, "All set")
	}
	w.one(w.member.ask("Please set this up", calls("CronAdd", `{"name": %q, "schedule": "1h", "message": "x"}`, strings.Repeat("n", 81))), "limit is 80")
	w.one(w.member.say("/remind 30 february at 9 pay"), "Nothing was saved.", "February")
	w.one(w.member.say("/remind yesterday at 9 pay"), "Nothing was saved.")
	assert.Empty(t, w.jobs())
}

func TestEmptyArgumentsCountAsAbsent(t *testing.T) {
	w := newWorld(t).start()
	w.member.add(`{"name": "Digest", "schedule": "every 2h", "prompt": "News", "message": "", "times": 0, "until": null, "watch": "", "hours": "", "enabled": null}`)
	job := w.job("Digest")
	assert.Equal(t, storage.Spec{Name: "Digest", Schedule: "every 2h", Timezone: "UTC", Prompt: "News"}, job.Spec)

	w.one(w.member.change(job.ID, `"schedule": "daily 09:00", "when": "in 20m"`), "Nothing was saved", "two")
	w.one(w.member.ask("Please set this up", calls("CronAdd", `{"name": "B", "schedule": "1h", "when": "in 20m", "message": "x"}`)), "Nothing was saved")
	w.member.add(`{"name": "Later", "schedule": "every 2h", "prompt": "News", "enabled": false}`)
	assert.Equal(t, storage.Paused, w.job("Later").State)
}

func TestModelThatKeepsOmittingTheTextIsStopped(t *testing.T) {
	w := newWorld(t).start()
	w.modelAlways(calls("ScheduleWakeup", `{"when": "in 20m"}`))

	w.one(w.member.say("Nudge me in a bit"), "Nothing was saved", "message")
	assert.Equal(t, 3, w.modelCalls())
	assert.Contains(t, w.lastRequest().Last().Text, `Example: {"when"`)
	assert.Empty(t, w.jobs())
}

func TestPromiseWithoutACallIsQuestionedOnce(t *testing.T) {
	w := newWorld(t).start()
	w.model.Script(llmtest.Say("Will do!"), calls("CronAdd", digestJob), llmtest.Say(""))
	w.one(w.member.say("Summarise the news every day at 9"), "Saved: Digest")

	w.modelAlways(llmtest.Say("Will do!"))
	w.one(w.member.say("And the weather every day at 7"), "No job was saved")
	assert.Equal(t, 5, w.modelCalls())
}

func TestStatusQuestionDrawsNoWarningAndNoSecondJob(t *testing.T) {
	w := newWorld(t).start()
	w.member.say("/watch " + w.site.serve("/shop", "<p>Sold out</p>") + " every 1h")
	w.modelAlways(llmtest.Say("Not yet. I will tell you when it changes."))

	for _, question := range []string{"Any news on the shop?", "Is the hourly watch still on?"} {
		assert.Equal(t, "Not yet. I will tell you when it changes.", w.one(w.member.say(question)).Text)
	}
	assert.Len(t, w.jobs(), 1)
}

func TestDatesComeFromTodayNotFromTheStartOfTheChat(t *testing.T) {
	w := newWorld(t)
	w.setClock("2026-08-05T12:00:00Z")
	w.start().member.say("Hello")
	w.advance(day)

	w.one(w.member.ask("Dentist on Friday at 10", calls("ScheduleWakeup", `{"when": "friday 10:00", "message": "Dentist"}`)), "Saved")
	assert.Contains(t, w.modelRead(), "Thu 6 Aug 2026")
	assert.Equal(t, w.instant("2026-08-07T10:00:00Z"), w.job("Dentist").NextRun)
}

func TestChatSaysWhenTheModelIsDown(t *testing.T) {
	w := newWorld(t).start()
	w.modelAlways(llmtest.Answer{Status: 401, Body: `{"error": {"message": "Incorrect API key provided: ` + modelKey + `"}}`})

	answer := w.one(w.member.say("Summarise the news daily"), "refused the key", "Nothing was saved")
	assert.NotContains(t, answer.Text, modelKey)
	w.one(w.member.say("/remind 5m tea"), "Saved")
}

func TestModelMarkupReachesNoChat(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(digestJob)
	w.modelAlways(llmtest.Say("<think>They want a greeting.</think>Hello."))

	assert.Equal(t, "Hello.", w.one(w.member.say("Hi")).Text)
	assert.NotContains(t, w.one(w.advance(time.Hour), "Hello.").Text, "greeting")
}

func TestLongTalkWithARestartInMidTurnStaysPairedAndBounded(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_MAX_TURNS"] = "1000"
	w.start().model.Answer(func(request llmtest.Request) llmtest.Answer {
		if request.Last().CallID == "" {
			return calls("CronList", `{}`)
		}
		return llmtest.Say("Listed.")
	})
	talk := func(turns int) int {
		for range turns {
			w.one(w.member.say("List them"), "Listed.")
		}
		return len(w.lastRequest().Body)
	}
	talk(20)

	never, _ := held(llmtest.Say("Lost."))
	w.model.Script(calls("CronAdd", digestJob), never)
	w.member.send("Set up the digest")
	w.model.Await(t, 42)
	w.restart()
	resumed := w.unread()
	w.one(resumed.with("Listed."))
	assert.NotEmpty(t, resumed.with("Saved: Digest"))
	assert.Len(t, w.jobs(), 1)

	early := talk(20)
	assert.Less(t, talk(160), early+200)
}
