package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"errand/agent/llm/llmtest"
)

func TestSmallModelJudgesAWatchInOneQuestion(t *testing.T) {
	w := newWorld(t).withSmallModel()
	page := w.site.serve("/shop", "<p>Kettle: 49 EUR</p>")
	w.importJobs(fmt.Sprintf(`{"name": "Kettle", "schedule": "every 1h", "watch": %q, "prompt": "Tell me if it drops under 40"}`, page))
	w.start()
	w.none(w.nextHour(llmtest.Say("It costs 49 EUR.\nno")))

	w.site.serve("/shop", "<p>Kettle: 39 EUR</p>")
	w.one(w.nextHour(llmtest.Say("It costs 39 EUR.\n**Yes.**")), "It costs 39 EUR.")
	assert.Contains(t, w.lastRequest().Last().Text, "Kettle: 39 EUR")
	assert.NotContains(t, w.lastRequest().Last().Text, "49")
	assert.Equal(t, 2, w.modelCalls())

	w.site.serve("/shop", "<p>Kettle: 38 EUR</p>")
	w.one(w.nextHour(llmtest.Say("Hard to say"), reports("Now 38")), "Now 38")
}

func TestSmallModelsQuietTaskDoesNotRepeatItsFinding(t *testing.T) {
	w := newWorld(t).withSmallModel()
	page := w.site.serve("/status", "<p>The backup failed</p>")
	w.importJobs(fmt.Sprintf(`{"name": "Backup", "schedule": "every 1h", "quiet": true, "prompt": "Read %s and tell me if the backup failed"}`, page))
	w.start()
	failed := llmtest.Say("The backup failed.\nyes")
	w.one(w.nextHour(failed), "The backup failed.")
	assert.Equal(t, "Source: The backup failed\nMessage: Read the page and tell me if the backup failed", w.lastRequest().Last().Text)

	w.none(w.nextHour(failed, findsNothing()))
	assert.Contains(t, w.modelRead(), "a report that you sent before")
}

func TestWatchThatWantsMoreThanAFindingKeepsItsTools(t *testing.T) {
	w := newWorld(t).withSmallModel()
	page := w.site.serve("/blog", "<p>Spring menu</p>")
	w.importJobs(fmt.Sprintf(`{"name": "Blog", "schedule": "every 1h", "watch": %q, "prompt": "If there is a post on food, summarise it"}`, page))
	w.one(w.start().nextHour(reports("A spring menu")), "A spring menu")
	assert.Equal(t, 1, w.modelCalls())
}
