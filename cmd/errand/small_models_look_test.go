package main

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"errand/agent/llm/llmtest"
)

func TestModelIsAskedWhichOfTwoTextsItMeant(t *testing.T) {
	both := calls("CronAdd", `{"name": "Job", "schedule": "daily 18:00", "message": "Pick a novel.", "prompt": "Say why"}`)
	for name, c := range map[string]struct {
		verdict         llmtest.Answer
		message, prompt string
	}{
		"a reminder": {verdict: llmtest.Say("Remind."), message: "Pick a novel."},
		"a task":     {verdict: llmtest.Say("write"), prompt: "Pick a novel. Say why"},
		"no verdict": {verdict: llmtest.Say("Hard to tell"), prompt: "Say why"},
		"an error":   {verdict: llmtest.Answer{Status: http.StatusBadRequest}, prompt: "Say why"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).start()
			w.one(w.member.ask("A novel to pick, daily at 6pm", both, c.verdict), "Saved")
			assert.Equal(t, [2]string{c.message, c.prompt}, [2]string{w.job("Job").Message, w.job("Job").Prompt})
			look := w.model.Requests()[1]
			assert.Equal(t, "Message: A novel to pick, daily at 6pm", look.Last().Text)
			assert.False(t, look.Offers("CronAdd"))
		})
	}
}

func TestCallWithBothTextsSavesNoRemarkAndNoInventedTime(t *testing.T) {
	w := newWorld(t).start()
	both := calls("CronAdd", `{"name": "Shop", "schedule": "daily 05:30", "message": "The shop opens", "prompt": "Open the shop"}`)
	w.model.Script(both, llmtest.Say("chat"), llmtest.Say("That is early."))
	w.one(w.member.say("The shop opens daily at 5:30 and that is killing me"), "That is early.", "No job was saved")
	w.one(w.other.ask("Give word when the shop opens", both), "Nothing was saved. When should that be?")
	assert.Empty(t, w.jobs())
}

func TestModelIsAskedWhetherAWatchHasACondition(t *testing.T) {
	for verdict, want := range map[string]string{"a used cello": "Try the page hourly, I am hunting for a used cello", "changes": "", "Okay.": ""} {
		t.Run(verdict, func(t *testing.T) {
			w := newWorld(t).start()
			page := w.site.serve("/ads", "<p>A tuba</p>")
			watch := calls("CronAdd", `{"name": "Ads", "schedule": "every 1h", "watch": %q}`, page)
			w.one(w.member.ask("Try "+page+" hourly, I am hunting for a used cello", watch, llmtest.Say(verdict)), "Saved")
			assert.Equal(t, want, w.job("Ads").Prompt)
		})
	}
}

func TestClearCallGetsNoSecondLook(t *testing.T) {
	w := newWorld(t).start()
	page := w.site.serve("/ads", "<p>A tuba</p>")
	w.member.ask("Try "+page+" every hour", calls("CronAdd", `{"name": "Ads", "schedule": "every 1h", "watch": %q}`, page))
	w.member.ask("A novel to pick, daily at 6pm", calls("CronAdd", `{"name": "Job", "schedule": "daily 18:00", "prompt": "Pick a novel"}`))
	assert.Len(t, w.jobs(), 2)
	assert.Equal(t, 4, w.modelCalls())
}
