package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"errand/agent/llm/llmtest"
	"errand/storage"
)

// These tests play back the slips that the evaluation has shown small models to make.

func TestBothTextsOrTheWrongOneAreSettledByTheRequest(t *testing.T) {
	for request, c := range map[string]struct {
		fields string
		want   storage.Kind
	}{
		"Nudge me to drink water":      {`"message": "Drink water", "prompt": "drink water"`, storage.Reminder},
		"Send me a joke":               {`"message": "A joke", "prompt": "Tell a joke"`, storage.Task},
		"Summarise blog.example":       {`"message": "Summarise blog.example"`, storage.Task},
		"Send me the words Good night": {`"message": "Good night"`, storage.Reminder},
	} {
		t.Run(request, func(t *testing.T) {
			w := newWorld(t).start()
			w.one(w.member.ask(request+" every 2 hours", calls("CronAdd", `{"name": "Job", "schedule": "every 2h", %s}`, c.fields)), "Saved")
			assert.Equal(t, c.want, w.job("Job").Kind())
		})
	}
}

func TestNewJobIsHeldToThePersonsOwnTime(t *testing.T) {
	w := newWorld(t).start()
	wakeup := func(when string) llmtest.Answer {
		return calls("ScheduleWakeup", `{"when": %q, "message": "Bins"}`, when)
	}

	w.one(w.member.ask("Can you remind me of the bins at 8pm tonight?", wakeup("in 11 hours")), "Saved", "20:00")
	w.one(w.member.ask("The bins go at 8pm, can you warn me before?", wakeup("in 11 hours")), "Saved", "19:00")
	for _, request := range []string{"Za deset minut mi připomeň popelnice v 15:30", "Ping me in a bit about the bins at 5pm"} {
		w.one(w.member.ask(request, wakeup("in 10m")), "Saved", "08:10")
	}
	w.one(w.member.ask("Remind me of the bins later", wakeup("in 20m")), "Nothing was saved. When should that be?")
	w.one(w.member.ask("Remind me of the bins on Christmas Eve", wakeup("24 dec at 9"), wakeup("24 dec at 9")), "Saved", "24 Dec")

	add := func(schedule string) llmtest.Answer {
		return calls("CronAdd", `{"name": "News", "schedule": %q, "prompt": "News"}`, schedule)
	}
	w.one(w.member.ask("Send the news in 30 minutes", add("every 30m")), "Saved", "once")
	w.one(w.member.ask("Send the news every weekday at 9:00", add("daily 09:00"), add("weekdays 09:00")), "Saved", "weekday")
	assert.Contains(t, w.modelRead(), `Use "every weekday at 9:00"`)
}

func TestModelSeesThePersonsJobsOnlyBesideTheLatestRequest(t *testing.T) {
	w := newWorld(t)
	w.importJobs(`{"name": "Plants", "schedule": "weekly sun 18:00", "message": "Water the ferns"}`)
	w.start()

	w.other.ask("Hello")
	assert.NotContains(t, w.modelRead(), "Plants")
	w.member.ask("Hello")
	assert.Contains(t, w.modelRead(), `{"id":"Plants","schedule":"every Sunday at 18:00","message":"Water the ferns"}`)
	w.member.ask("Hello again")
	assert.Equal(t, 1, strings.Count(w.modelRead(), "ferns"))
}

func TestOnlyReceiptsSayWhatWasSaved(t *testing.T) {
	w := newWorld(t).start()
	w.model.Script(calls("CronAdd", digestJob), llmtest.Say("The weather job has been created. I could not find your town. Paris is in France."))
	sent := w.member.say("Set up a digest and the weather. Where is Paris?")
	assert.Equal(t, "I could not find your town. Paris is in France.", w.one(sent[1:]).Text)

	w.model.Script(calls("CronAdd", `{"name": "Tea", "schedule": "daily 16:00", "message": "Tea"}`), llmtest.Say("I have added it. You have two jobs."))
	sent = w.member.say("Remind me of tea daily at 16:00, and list my jobs")
	assert.Equal(t, "You have two jobs.", w.one(sent[1:]).Text)

	w.model.Script(calls("CronList", `{}`))
	w.modelAlways(llmtest.Say("Paused! Anything else?"))
	w.one(w.member.say("Pause the digest"), "No job was saved or changed.")
	assert.Contains(t, w.modelRead(), "Nothing has been scheduled or changed yet.")
}

func TestRareArgumentsAreInTheSchemaOnlyWhenTheyMayMatter(t *testing.T) {
	w := newWorld(t).start()
	cronAdd := func() gjson.Result {
		return gjson.Get(w.lastRequest().Body, `tools.#(function.name=="CronAdd").function`)
	}
	offered := func(argument string) bool { return cronAdd().Get("parameters.properties." + argument).Exists() }

	w.member.add(`{"name": "Pills", "schedule": "daily 08:00", "message": "Pills", "times": 5}`)
	assert.False(t, offered("times") || offered("watch") || offered("select"))
	assert.Contains(t, cronAdd().Get("description").Str, "times")
	assert.Equal(t, 5, w.job("Pills").Times)

	page := w.site.serve("/shop", "<p>Sold out</p>")
	w.member.ask("Look at "+page+" until May", fetches(page))
	assert.True(t, offered("until") && offered("watch") && offered("select"))
}

func TestReportWhoseConditionIsNotMetIsQuietOnlyInAQuietJob(t *testing.T) {
	w := newWorld(t)
	w.importJobs(`{"name": "Alert", "schedule": "every 1h", "prompt": "Warn of storms", "quiet": true}`, `{"name": "Forecast", "schedule": "every 1h", "prompt": "The weather"}`)
	w.start().modelAlways(calls("Report", `{"text": "It is calm.", "conditionMet": false}`))

	w.one(w.advance(time.Hour), "Forecast", "It is calm.")
	assert.Contains(t, w.member.history("Alert"), "Nothing new")
}

func TestWatchsPasswordReachesNoModel(t *testing.T) {
	w := newWorld(t)
	address := "http://ann:hunter2@" + w.site.serve("/shop", "<p>Sold out</p>")[len("http://"):]
	w.importJobs(`{"name": "Shop", "schedule": "every 1h", "prompt": "Say when it is back", "watch": "` + address + `"}`)
	w.start().model.Script(findsNothing())
	w.none(w.advance(time.Hour))
	assert.False(t, w.lastRequest().Offers("WebFetch"), "the page has no link to follow")
	w.member.ask("List them", calls("CronList", `{}`))

	assert.Contains(t, w.modelRead(), "/shop")
	for _, request := range w.model.Requests() {
		assert.NotContains(t, request.Body, "hunter2")
	}
}
