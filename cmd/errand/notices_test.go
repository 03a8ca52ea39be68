package main

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/telegram/telegramtest"
	"errand/storage"
)

func TestStuckReportsWaitInTheInboxAndAreToldOnceElsewhere(t *testing.T) {
	w := newWorld(t).useSlack(socketMode)
	w.env["ERRAND_MEMBERS"] = "telegram:200"
	w.start()
	onTelegram := w.user("telegram:200")
	w.one(w.member.say("/link "+w.captured(`/link (\w{20,})`, onTelegram.say("/link").text())), "Linked")
	onTelegram.say("/remind in 1m Tea")
	onTelegram.say("/remind in 10m Cake")

	w.failSends(always, telegramtest.Fault{Status: http.StatusUnauthorized})
	w.none(w.advance(2 * time.Minute))
	w.one(w.stride(time.Hour), "Tea", "Telegram", "keep trying")
	assert.Len(t, w.member.say("/inbox"), 2)

	w.telegram.Fail(nil)
	assert.Len(t, w.advance(time.Minute).to(onTelegram.account), 2)
}

func TestDecidedProposalLeavesTheInbox(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_CONFIRM_JOBS"] = "true"
	w.start()
	w.member.press(w.one(w.member.say("/remind every 1h tea"), "Proposed"), "Activate")
	w.one(w.member.say("/inbox"), "empty")
	page := w.member.visit().get("/inbox").source
	assert.Contains(t, page, "tea")
	assert.NotContains(t, page, "activate:")
}

func TestWebhookTokensAreAudited(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(webhookJob)
	w.one(w.member.press(w.one(w.member.say("/job hook")), "New token"), "Bearer")
	w.mustErrand("token", "--job", "hook")
	log, err := w.service.store.Read(t.Context()).AuditLog(0, 10)
	require.NoError(t, err)
	assert.Len(t, slices.DeleteFunc(log, func(entry storage.NamedAuditEntry) bool { return entry.Action != "webhook token made" }), 2)
}

func TestTopicGetsTheNameThatItsJobHasByThen(t *testing.T) {
	w := newWorld(t)
	w.telegram.EnableTopics()
	w.start().importJobs(hourlyJob)
	w.telegram.Fail(func(method string) *telegramtest.Fault {
		if method == "createForumTopic" {
			return &telegramtest.Fault{Status: http.StatusBadGateway}
		}
		return nil
	})
	w.none(w.nextHour(reports("Rain")))
	w.one(w.member.change("Hourly", `"name": "Weather"`), "Changed: Weather")

	w.telegram.Fail(nil)
	assert.Equal(t, "Weather", w.telegram.Topic(w.one(w.advance(time.Minute), "Rain").telegram.Thread))
}
