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
		"Nudge me to drink water":                      {`"message": "Drink water", "prompt": "drink water"`, storage.Reminder},
		"Send me a joke":                               {`"message": "A joke", "prompt": "Tell a joke"`, storage.Task},
		"Summarise blog.example":                       {`"message": "Summarise blog.example"`, storage.Task},
		"Summarise blog.example, and remind me to eat": {`"message": "Summarise blog.example"`, storage.Task},
		"Send me the words Good night":                 {`"message": "Good night"`, storage.Reminder},
	} {
		t.Run(request, func(t *testing.T) {
			w := newWorld(t).start()
			w.modelAlways(llmtest.Say("")) // also when it is asked which it meant
			w.one(w.member.ask(request+" every 2 hours", calls("CronAdd", `{"name": "Job", "schedule": "every 2h", %s}`, c.fields)), "Saved")
			assert.Equal(t, c.want, w.job("Job").Kind())
		})
	}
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
	w.modelAlways(llmtest.Say("It has been paused. Anything else?"))
	assert.NotContains(t, w.one(w.member.say("Pause the digest"), "Anything else?", "No job was saved or changed.").Text, "paused")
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

func TestWhatACallLeavesOutIsTakenFromTheRequest(t *testing.T) {
	w := newWorld(t).start()
	shop := w.site.serve("/shop", "<p>Kettle: 49 EUR</p>")
	w.member.ask("Watch " + shop + " hourly and tell me when it is under 39.90, please")
	assert.Contains(t, w.modelRead(), `prompt "tell me when it is under 39.90" and watch`)

	w.member.ask("Nudge me daily at 8am until 31 march", calls("CronAdd", `{"name": "Up", "schedule": "daily 8am", "message": "Up", "until": "31 march", "times": 12}`))
	assert.Zero(t, w.job("Up").Times)

	w.member.ask("Sum up "+shop+", daily at 9am", calls("CronAdd", `{"name": "Offers", "schedule": "daily 9am", "prompt": "Sum up the offers"}`))
	assert.Contains(t, w.job("Offers").Prompt, shop)

	w.member.ask("Pause the offers, they have been dull for 2 weeks", calls("CronUpdate", `{"id": "Offers", "enabled": false}`))
	assert.Zero(t, w.job("Offers").ResumeAt)
	w.member.ask("Pause the offers until friday", calls("CronUpdate", `{"id": "Offers", "enabled": false}`))
	assert.Equal(t, time.Friday, w.job("Offers").ResumeAt.Weekday())
	w.member.ask("Only the best offers from now on", calls("CronUpdate", `{"id": "Offers", "message": "Sum up the best offers. See %s"}`, shop))
	assert.Equal(t, storage.Task, w.job("Offers").Kind())
	w.member.ask("Have it just tell me to shop", calls("CronUpdate", `{"id": "Offers", "message": "Go to the shop"}`))
	assert.Equal(t, storage.Reminder, w.job("Offers").Kind())
}
