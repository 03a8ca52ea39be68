package main

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"errand/bot/telegram/telegramtest"
)

func TestTopicFollowsItsJobsName(t *testing.T) {
	w := newWorld(t)
	w.telegram.EnableTopics()
	w.start().importJobs(hourlyJob)
	topic, id := w.one(w.nextHour(reports("Rain"))).telegram.Thread, w.job("Hourly").ID

	receipt := w.one(w.member.change(id, `"name": "Weather"`), "Changed: Weather")
	assert.Equal(t, "Weather", w.telegram.Topic(topic))

	w.telegram.Fail(func(method string) *telegramtest.Fault {
		if method == "editForumTopic" {
			return &telegramtest.Fault{Status: http.StatusBadGateway}
		}
		return nil
	})
	w.one(w.member.press(receipt, "Undo"), "Changed: Hourly")
	assert.Equal(t, "Weather", w.telegram.Topic(topic))
	w.telegram.Fail(nil)
	w.restart()
	w.none(w.advance(time.Minute))
	assert.Equal(t, "Hourly", w.telegram.Topic(topic))

	w.telegram.DeleteTopic(topic)
	w.one(w.member.change(id, `"name": "Sky"`), "Changed: Sky")
	assert.Equal(t, "Sky", w.telegram.Topic(w.one(w.nextHour(reports("Sun"))).telegram.Thread))
}

func TestGroupDoesNotLearnTheNameOfAJobThatLeftIt(t *testing.T) {
	w := newWorld(t)
	w.telegram.AddGroup(groupID, "Team", true)
	w.start().importJobs(groupJob)
	topic := w.one(w.nextHour(reports("News"))).telegram.Thread

	w.one(w.owner.change(w.job("Team news").ID, `"name": "Job hunt", "clear": ["notifyChannelId"]`), "Changed: Job hunt")
	assert.Equal(t, "Team news", w.telegram.Topic(topic))
}
