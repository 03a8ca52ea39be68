package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"errand/agent/llm/llmtest"
)

func wakeupAt(when string) llmtest.Answer {
	return calls("ScheduleWakeup", `{"when": %q, "message": "Bins"}`, when)
}

func TestNewJobIsHeldToThePersonsOwnTime(t *testing.T) {
	for request, c := range map[string]struct{ given, want string }{
		"Can you remind me of the bins at 8pm tonight?":           {"in 11 hours", "1 Mar 2027 at 20:00"},
		"Zítra v 15:30 mi připomeň popelnice":                     {"in 15 min", "2 Mar 2027 at 15:30"},
		"Erinnere mich übermorgen früh an die Tonnen, um 7":       {"übermorgen um 7", "3 Mar 2027 at 07:00"},
		"Ping me about the bins in 30 minutes":                    {"every 30m", "once, on Mon 1 Mar 2027 at 08:30"},
		"The bins go at 8pm, can you warn me before?":             {"in 11 hours", "19:00"},
		"Za deset minut mi připomeň popelnice v 15:30":            {"in 10m", "08:10"},
		"Ping me in a bit about the bins at 5pm":                  {"in 10m", "08:10"},
		"Ricordami i bidoni un'ora prima delle 3pm":               {"14:00", "14:00"},
		"Ping me about the bins on Christmas Eve at 9am":          {"24 dec at 9", "24 Dec"},
		"Ping me about the bins tomorrow at 7":                    {"tomorrow at 7pm", "19:00"},
		"Ping me at 5pm about mum, and on Christmas Eve the bins": {"24 dec at 9", "24 Dec"},
		"Ping me of the bins every year at 9am on my birthday":    {"every year on 14 march at 9", "14 March"},
		"Ping me of the bins tomorrow at 9am Tokyo please":        {"tomorrow at 9am Asia/Tokyo", "Asia/Tokyo"},
		"Always ping me on Friday at 4pm about the bins":          {"every friday at 16:00", "every Friday"},
		"Rappelle-moi le lundi à 9h de sortir les poubelles":      {"every monday at 9", "every Monday"},
		"Ping me at lunch about the bins for the 3pm party":       {"12:00", "12:00"},
		"Herinner me over 2 uur aan de afspraak van morgen 15:00": {"in 2 hours", "1 Mar 2027 at 10:00"},
		"Set a timer for 10 minutes for the bins":                 {"in 10m", "once"},
		"Ping me about the bins of monday's party at 5pm, ok":     {"at 5pm", "17:00"},
	} {
		t.Run(request, func(t *testing.T) {
			w := newWorld(t).start()
			w.one(w.member.ask(request, wakeupAt(c.given)), "Saved", c.want)
		})
	}
}

func TestDoubtfulTimeGoesBackToTheModelOnce(t *testing.T) {
	w := newWorld(t).start()
	w.one(w.member.ask("Remind me of the bins later", wakeupAt("in 20m")), "Nothing was saved. When should that be?")
	w.one(w.member.ask("Can you keep an eye on the bins for me?", wakeupAt("in 15m")), "Nothing was saved. When should that be?")
	w.one(w.member.ask("Remind me of the bins on 5/3 at 10:00", wakeupAt("5 march at 10:00")), "Nothing was saved.", "two readings")
	w.one(w.member.ask("Remind me of the bins on Christmas Eve", wakeupAt("24 dec at 9"), wakeupAt("24 dec at 9")), "Saved", "24 Dec")
}

func TestChangeKeepsWhatThePersonLeftOut(t *testing.T) {
	for request, c := range map[string]struct{ given, want string }{
		"move the digest to 8:30am":            {"daily 08:30", "every weekday at 08:30"},
		"move the digest to 7":                 {"7pm", "every weekday at 19:00"},
		"move the digest at 9am to lunch":      {"12:00", "every weekday at 12:00"},
		"send the digest at 5pm too":           {"weekdays at 9 and 17:00", "every weekday at 09:00 and 17:00"},
		"drop the 9am digest for one at lunch": {"weekdays 12:00", "every weekday at 12:00"},
		"the digest also on weekends":          {"every day", "every day at 09:00"},
		"move the digest to saturday 10am":     {"saturday 10am", "every Saturday at 10:00"},
	} {
		t.Run(request, func(t *testing.T) {
			w := newWorld(t)
			w.importJobs(`{"name": "Digest", "schedule": "weekdays 09:00", "prompt": "News"}`)
			w.start().member.ask(request, calls("CronUpdate", `{"id": "Digest", "schedule": %q}`, c.given))
			assert.Equal(t, c.want, w.job("Digest").Schedule)
		})
	}
}

func TestAnswerToAQuestionCompletesTheRequestBefore(t *testing.T) {
	w := newWorld(t).start()
	w.modelAlways(llmtest.Say("At what time?"))
	w.member.say("Ping me about the bins every friday")
	w.one(w.member.ask("at 6pm", calls("CronAdd", `{"name": "Bins", "schedule": "every friday at 6pm", "message": "Bins"}`)), "Saved", "every Friday at 18:00")
	assert.Contains(t, w.modelRead(), `CronAdd with schedule "every friday at 6pm"`)
}

func TestConversationKeepsNoEchoOfAnError(t *testing.T) {
	w := newWorld(t).start()
	w.model.Script(wakeupAt("in 5 min"), llmtest.Say("Error: When should that be? If the person gave no time, ask them."))
	w.one(w.member.say("Remind me of the bins"), "When should that be?")
	w.one(w.member.ask("tomorrow at 2pm", wakeupAt("tomorrow at 2pm")), "Saved", "14:00")
	assert.Contains(t, w.modelRead(), "When should that be?")
	assert.NotContains(t, w.modelRead(), "Error:")
}

func TestSmallTalkSavesNothingUnlessTheModelInsists(t *testing.T) {
	w := newWorld(t).start()
	coffee := calls("CronAdd", `{"name": "Coffee", "schedule": "daily 07:00", "message": "Coffee"}`)
	w.model.Script(coffee, llmtest.Say("One cup is fine."))
	w.one(w.member.say("I drink coffee every morning at 7, is that bad?"), "One cup is fine.", "No job was saved or changed.")
	assert.Empty(t, w.jobs())

	w.one(w.other.ask("My coffee is every day at 7am", coffee, coffee), "Saved")
}

func TestOnlyTheLatestRequestHasAHint(t *testing.T) {
	w := newWorld(t)
	w.importJobs(`{"name": "Morning digest", "schedule": "weekdays 09:00", "prompt": "News"}`)
	w.start()
	w.member.ask("Pause the digest until friday", calls("CronUpdate", `{"id": "Morning digest", "resumeAt": "friday"}`))
	assert.Contains(t, w.modelRead(), `CronUpdate with id "Morning digest", enabled false, resumeAt "friday"`)
	for _, request := range []string{"Set a reminder to read the digest tomorrow at 10am", "Actually, tell me to turn off the digest printer at 6pm"} {
		w.member.ask(request, wakeupAt("tomorrow at 10am"))
		assert.Contains(t, w.modelRead(), "may be wrong: ScheduleWakeup")
	}
	w.member.ask("Delete the digest", calls("CronRemove", `{"id": "Morning digest"}`))
	assert.NotContains(t, w.modelRead(), "Hint")
}

func TestHintsForFollowUpsAndTwoRequests(t *testing.T) {
	for request, want := range map[string]string{
		"every 2 hours is enough":                              "CronUpdate, giving only what changes",
		"and on thursdays as well":                             "CronUpdate, with the old and the new times",
		"switch the gym off and have it come back on 22 March": "",
		"actually cancel that":                                 "",
		"resume the gym, and remind me at 7pm to pack":         `First CronUpdate with id "Gym" and enabled true. Second ScheduleWakeup`,
	} {
		t.Run(request, func(t *testing.T) {
			w := newWorld(t).start()
			w.member.add(`{"name": "Gym", "schedule": "weekly tue 17:00", "message": "Go"}`)
			w.member.ask(request, calls("CronList", `{}`))
			_, hint, _ := strings.Cut(w.modelRead(), "[Hint")
			assert.Contains(t, hint, want)
			assert.Equal(t, want == "", hint == "")
		})
	}
}

func TestQuietRunIsAskedItsConditionAfterThePage(t *testing.T) {
	const question = "is it true that the backup failed"
	for prompt, want := range map[string]int{
		"Check %s and report only if the backup failed":                      2,
		"Check %s and tell me if the backup failed, and list the new alerts": 0,
		"Check %s and tell me if the backup failed or not":                   0,
		"See %s, and don't message me unless the backup failed":              2,
		"Have a look at %s. I only need a message if the backup failed":      2,
		"Check %s and tell me unless the backup failed":                      0,
		"Summarise %s and tell me if the backup failed":                      0,
	} {
		t.Run(prompt, func(t *testing.T) {
			w := newWorld(t)
			page := w.site.serve("/backup", "<p>All is well</p>")
			w.importJobs(`{"name": "Backup", "schedule": "every 1h", "quiet": true, "prompt": "` + strings.Replace(prompt, "%s", page, 1) + `"}`)
			w.start().model.Script(fetches(page), findsNothing())
			w.none(w.advance(time.Hour))
			assert.Equal(t, want, strings.Count(w.modelRead(), question))
			assert.Contains(t, w.lastRequest().Last().Text, "The person asked")
			assert.Equal(t, want == 0, w.lastRequest().Offers("FileWrite"))
		})
	}
}
