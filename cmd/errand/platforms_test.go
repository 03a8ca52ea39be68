package main

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"errand/agent/llm/llmtest"
	"errand/bot/slack/slacktest"
	"errand/bot/telegram/telegramtest"
)

// onEveryPlatform holds one conversation on Telegram and on Slack over both transports.
func onEveryPlatform(t *testing.T, conversation func(t *testing.T, w *world)) {
	t.Parallel()
	t.Run("Telegram", func(t *testing.T) { conversation(t, newWorld(t).start()) })
	t.Run("Slack over a socket", func(t *testing.T) { conversation(t, newWorld(t).useSlack(socketMode).start()) })
	t.Run("Slack over HTTP", func(t *testing.T) { conversation(t, newWorld(t).useSlack(signedHTTP).start()) })
}

func (w *world) onSlack() bool { return w.member.number == 0 }

func TestEverywhereAskGetAReportAndReply(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, w *world) {
		id := w.jobID(w.member.add(hourlyJob))
		first := w.one(w.nextHour(reports("1. Rain\n2. Snow\n3. **Comet** <!channel> @here")), "Hourly", "Comet", "<!channel>")
		assert.Equal(t, w.member.account, first.Chat)
		assert.Empty(t, first.slack.Pings)
		assert.False(t, first.slack.Unfurls)

		w.model.Script(llmtest.Say("It passes tonight."))
		w.one(w.member.reply(first, "More on item 3?"), "It passes tonight.")
		for _, part := range []string{"**Comet**", id, "Read the sources"} {
			assert.Contains(t, w.modelRead(), part)
		}
		w.one(w.member.change(id, `"schedule": "daily 07:00"`), "Changed", "07:00")
		w.none(w.advance(12 * time.Hour))
	})
}

func TestEverywhereCommandsAndButtons(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, w *world) {
		receipt := w.one(w.member.say("/remind every 1h Tea & <cake>"), "Saved", "Tea & <cake>")
		id := w.jobID(receipt)
		paused := w.one(w.member.press(receipt, "Pause"), "Paused")
		w.none(w.nextHour())
		w.one(w.member.press(paused, "Resume"), "Resumed")

		reminder := w.one(w.nextHour(), "Tea & <cake>")
		w.none(w.member.press(reminder, "Snooze 10 min"))
		w.one(w.advance(10*time.Minute), "Tea & <cake>")
		w.one(w.member.say("/jobs"), id)
		assert.Contains(t, w.member.history(id), "reported")
		w.one(w.other.say("/remove "+id), "no such job")
		w.one(w.member.say("/remove "+id), "Removed")
		assert.Zero(t, w.modelCalls())
	})
}

func TestEverywhereWatchAndProposal(t *testing.T) {
	onEveryPlatform(t, func(_ *testing.T, w *world) {
		page := w.site.serve("/p", "<p>Sold out</p>")
		proposal := w.one(w.member.ask("Watch this", fetches(page), calls("CronAdd", `{"name": "Shop", "schedule": "1h", "watch": %q}`, page)), "Proposed", "Sold out")
		w.one(w.member.press(proposal, "Activate"), "Saved")

		w.none(w.nextHour())
		w.site.serve("/p", "<p>In stock</p>")
		w.one(w.nextHour(), "In stock")
	})
}

func TestEverywhereAStrangerIsLetIn(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, w *world) {
		sent := w.stranger.say("Hello")
		w.one(sent.to(w.stranger.account), "private bot")
		w.none(w.stranger.say("Hello again"))
		assert.Zero(t, w.modelCalls())

		w.owner.press(w.one(sent.to(w.owner.account)), "Let in")
		w.one(w.stranger.say("/remind 1h tea"), "Saved")
	})
}

func TestEverywhereARepeatedEventTakesEffectOnce(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, w *world) {
		w.one(w.member.say("remind me in 1 hour to rest"), "Saved")
		for range 2 {
			if w.onSlack() {
				w.slack.Retry(t)
			} else {
				w.telegram.Redeliver()
			}
			w.none(w.settled())
			w.restart()
		}
		w.one(w.nextHour(), "rest")
	})
}

func TestEverywhereTalkGoesOnAfterAReconnect(t *testing.T) {
	onEveryPlatform(t, func(_ *testing.T, w *world) {
		w.one(w.member.say("/remind 1h first"), "Saved")
		w.slack.Disconnect()
		broken := false
		w.telegram.Fail(func(method string) *telegramtest.Fault {
			if method != "getUpdates" || broken {
				return nil
			}
			broken = true
			return &telegramtest.Fault{DropAnswer: true}
		})
		w.telegram.RestartUpdateIDs()

		w.one(w.member.say("/remind 2h second"), "Saved")
		w.one(w.member.say("/jobs"), "first", "second")
	})
}

func TestEverywhereA429DelaysAReportAndCostsNoRun(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, w *world) {
		w.importJobs(digestJob)
		w.failSends(1, telegramtest.Fault{Status: 429, RetryAfter: 1})
		var throttled atomic.Bool
		w.slack.Fail(func(method string) *slacktest.Fault {
			if method == "chat.postMessage" && !throttled.Swap(true) {
				return &slacktest.Fault{RetryAfter: time.Second}
			}
			return nil
		})
		w.model.Script(reports("The digest."))

		w.one(w.advance(2*time.Hour), "The digest.")
		calls := strings.Join(append(w.telegram.Calls(), w.slack.Calls()...), " ")
		assert.Equal(t, 2, strings.Count(calls, "Message"))
		assert.Equal(t, 1, w.modelCalls())
		assert.NotContains(t, w.member.history("Digest"), "twice")
	})
}
