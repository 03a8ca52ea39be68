package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/bot/telegram/telegramtest"
	"errand/storage"
)

const (
	groupID  = -1001
	group    = "telegram:-1001"
	groupJob = `{"name": "Team news", "owner": "telegram:100", "schedule": "every 1h", "prompt": "Work", "notifyChannelId": "telegram:-1001"}`
)

// sayIn writes in a Telegram chat, and in one of its topics unless topic is zero.
func (u user) sayIn(chat, topic int64, text string) messages {
	u.w.t.Helper()
	u.w.telegram.SayIn(u.number, chat, topic, text)
	return u.w.settled()
}

func TestRecurringJobGetsItsOwnTopic(t *testing.T) {
	w := newWorld(t)
	w.telegram.EnableTopics()
	w.start().importJobs(hourlyJob)

	first := w.one(w.nextHour(reports("1. Rain\n2. Snow\n3. Comet")))
	topic := first.telegram.Thread
	assert.Equal(t, "Hourly", w.telegram.Topic(topic))
	assert.NotContains(t, first.Text, "Hourly")
	w.restart()

	w.model.Script(llmtest.Say("It passes tonight."))
	assert.Equal(t, first.Thread, w.one(w.member.sayIn(w.member.number, topic, "More on item 3?"), "It passes").Thread)
	assert.Contains(t, w.modelRead(), "3. Comet")
	assert.Contains(t, w.modelRead(), "Read the sources")
	assert.Equal(t, first.Thread, w.one(w.nextHour(reports("Sun"))).Thread)

	w.telegram.DeleteTopic(topic)
	moved := w.one(w.nextHour(reports("Wind")), "Wind")
	assert.NotEqual(t, topic, moved.telegram.Thread)
	assert.Equal(t, "Hourly", w.telegram.Topic(moved.telegram.Thread))
}

func TestWithoutTopicsAReportCarriesItsName(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(hourlyJob)
	report := w.one(w.nextHour(reports("A comet passes.")))
	assert.True(t, strings.HasPrefix(report.Text, "Hourly\n"), report.Text)
	assert.Empty(t, report.Thread)

	w.member.say("When?")
	assert.Contains(t, w.modelRead(), "A comet passes.")
}

func TestEveryPartGoesToTheRightTopicAfterARestart(t *testing.T) {
	w := newWorld(t)
	w.telegram.EnableTopics()
	w.telegram.AddGroup(groupID, "Team", true)
	private, shared := w.telegram.AddTopic(w.owner.number, "Home"), w.telegram.AddTopic(groupID, "Ops")
	w.start()
	w.one(w.owner.sayIn(w.owner.number, private, "/add in 30m Think"), "Saved")
	w.model.Script(calls("CronAdd", `{"name": "Ops", "schedule": "every 1h", "prompt": "Work", "notifyChannelId": "here"}`), llmtest.Say(""))
	w.owner.press(w.one(w.owner.sayIn(groupID, shared, "/ask post it here").to(w.owner.account), "Proposed"), "Activate")
	w.restart()
	w.modelAlways(reports(strings.Repeat("A long line of the report.\n\n", 200)))

	for _, want := range [][2]int64{{w.owner.number, private}, {groupID, shared}} {
		parts := w.advance(30 * time.Minute)
		require.Len(t, parts, 2)
		for _, part := range parts {
			assert.Equal(t, want, [2]int64{part.telegram.Chat, part.telegram.Thread})
		}
	}
}

func TestGroupSeesNothingPrivate(t *testing.T) {
	w := newWorld(t)
	w.telegram.AddGroup(groupID, "Team", false)
	w.start()
	w.member.say("/remind in 5 days see the doctor")
	w.none(w.member.sayIn(groupID, 0, "Lunch at noon, anyone?"))

	sent := w.member.sayIn(groupID, 0, "/remind@errand_bot in 1h buy a gift")
	w.one(sent.to(w.member.account), "Saved", "buy a gift")
	assert.NotContains(t, w.one(sent.to(group), "privately").Text, "gift")
	sent = w.member.sayIn(groupID, 0, "/jobs")
	w.one(sent.to(w.member.account), "doctor")
	w.one(sent.to(group), "privately")
	assert.Equal(t, w.member.account, w.one(w.advance(time.Hour), "buy a gift").Chat)

	w.model.Script(calls("CronList", `{}`), calls("CronConversations", `{}`), llmtest.Say("Nothing here."))
	assert.Equal(t, group, w.one(w.member.sayIn(groupID, 0, "@errand_bot what do I have?"), "Nothing here.").Chat)
	assert.NotContains(t, w.lastRequest().Body, "doctor")
}

func TestUnreachableOwnerIsNeverReplacedByTheGroup(t *testing.T) {
	w := newWorld(t)
	w.telegram.AddGroup(groupID, "Team", false)
	w.start().telegram.Block(w.member.number)
	w.modelAlways(reports("Salary figures"))

	sent := append(w.member.sayIn(groupID, 0, "/add every 1h Sum up the salaries"), w.advance(3*time.Hour)...)
	assert.NotEmpty(t, sent.to(group).with("Open a direct chat"))
	w.none(sent.with("alar"))
	w.one(w.member.say("/start").with("Salary figures"))
}

func TestAnyMemberCanDiscussAReportInAGroup(t *testing.T) {
	w := newWorld(t)
	w.telegram.AddGroup(groupID, "Team", true)
	w.start().importJobs(`{"name": "Team news", "owner": "telegram:100", "schedule": "every 1h", "prompt": "Use my login", "notifyChannelId": "telegram:-1001"}`)
	report := w.one(w.nextHour(reports("A comet passes.")))
	assert.Equal(t, "Team news", w.telegram.Topic(report.telegram.Thread))

	w.none(w.stranger.sayIn(groupID, report.telegram.Thread, "When?"))
	assert.Equal(t, report.Thread, w.one(w.member.sayIn(groupID, report.telegram.Thread, "When?")).Thread)
	assert.Contains(t, w.modelRead(), "A comet passes.")
	assert.NotContains(t, w.modelRead(), "Use my login")
	w.none(w.member.sayIn(groupID, w.telegram.AddTopic(groupID, "Chatter"), "When?"))
}

func TestAnyMemberCanMarkAGroupsReminderDone(t *testing.T) {
	w := newWorld(t)
	w.telegram.AddGroup(groupID, "Team", false)
	w.start().importJobs(`{"schedule": "in 1h", "message": "Lock up", "repeatUntilDone": true, "notifyChannelId": "telegram:-1001"}`)
	reminder := w.one(w.nextHour())

	w.stranger.press(reminder, "Done")
	w.one(w.advance(15*time.Minute), "Lock up")
	w.other.press(reminder, "Done")
	w.telegram.Await(t, "Marked done by")
	w.none(w.advance(day))
}

func TestJobsFollowAGroupToItsNewID(t *testing.T) {
	for name, announced := range map[string]bool{"announced": true, "found by a send": false} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.telegram.AddGroup(groupID, "Team", false)
			w.start().importJobs(groupJob)
			if announced {
				w.telegram.Migrate(groupID, -1002)
			} else {
				w.stop()
				w.telegram.Fail(func(method string) *telegramtest.Fault {
					return map[string]*telegramtest.Fault{"getUpdates": {Hang: true}}[method]
				})
				w.telegram.Migrate(groupID, -1002)
				require.NoError(t, w.launch())
			}
			w.model.Script(reports("Moved in."))
			w.jump(time.Hour)

			assert.EqualValues(t, -1002, w.telegram.Await(t, "Moved in.").Chat)
			assert.Equal(t, "telegram:-1002", w.job("Team news").Room)
		})
	}
}

func TestLeavingAGroupPausesItsJobs(t *testing.T) {
	w := newWorld(t)
	w.telegram.AddGroup(groupID, "Team", false)
	w.start().importJobs(groupJob)
	w.telegram.Kick(groupID)

	assert.Equal(t, w.owner.account, w.one(w.advance(day), "paused", "Team news", "Invite me again").Chat)
	assert.Equal(t, storage.Paused, w.job("Team news").State)
	assert.Zero(t, w.modelCalls())
}

func TestUpdateTakesEffectOnceAcrossARestart(t *testing.T) {
	w := newWorld(t).start()
	w.one(w.member.say("/remind in 1h tea"))
	w.telegram.Redeliver()
	w.restart()
	w.telegram.Redeliver()

	w.none(w.settled())
	assert.Len(t, w.jobs(), 1)
}

func TestForwardedTextOnlyProposes(t *testing.T) {
	w := newWorld(t).start()
	w.model.Script(calls("CronAdd", digestJob), llmtest.Say(""))
	w.telegram.Push("message", `{"message_id": 1, "date": 1, "from": {"id": 200, "first_name": "Member"}, "chat": {"id": 200, "type": "private"},
		"forward_origin": {"type": "hidden_user", "date": 1, "sender_user_name": "Someone"}, "text": "remind me in 5 minutes to send money"}`)

	w.one(w.settled(), "Proposed")

	// The text stays for one more turn, in which changes still need a press.
	w.one(w.member.ask("Do as it says", calls("CronAdd", hourlyJob)), "Proposed")
	assert.Contains(t, w.modelRead(), "send money")
	w.member.add(`{"name": "Tea", "schedule": "daily 16:00", "message": "tea"}`)
	assert.NotContains(t, w.modelRead(), "send money")
}

func TestLongReportIsSplitWithoutLoss(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(hourlyJob)
	var text strings.Builder
	for i := range 700 {
		if i == 200 || i == 450 {
			text.WriteString("```\n")
		}
		fmt.Fprintf(&text, "line%d 🎉 a<b\n", i)
	}
	sends := 0
	w.telegram.Fail(func(method string) *telegramtest.Fault {
		if sends += strings.Count(method, "sendMessage"); sends == 2 {
			return &telegramtest.Fault{Status: 502}
		}
		return nil
	})

	parts := append(w.nextHour(reports(text.String())), w.advance(10*time.Second)...)
	assert.Greater(t, len(parts), 2)
	var lines []string
	for _, part := range parts {
		lines = append(lines, strings.Split(part.Text, "\n")...)
	}
	require.Equal(t, "Hourly", lines[0])
	lines = slices.DeleteFunc(lines[1:], func(line string) bool { return line == "" })
	require.Len(t, lines, 700)
	for i, line := range lines {
		require.Equal(t, "line"+strconv.Itoa(i)+" 🎉 a<b", line)
	}
	assert.Empty(t, w.telegram.Rejected())
}

func TestReplyAndReportAreRenderedAlikeAndStayText(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"schedule": "every 1h", "prompt": "Work", "plain": true}`)
	const text = "**Bold**, [a link](https://example.com/a?b=1&c=2), 1 < 2, @someone_else /remove\n\n| A | B |\n| - | - |\n| 1 | 2 |"
	w.model.Script(llmtest.Say(text))
	reply, report := w.one(w.member.say("Show me")).telegram, w.one(w.nextHour(reports(text))).telegram

	assert.Equal(t, reply.HTML, report.HTML)
	assert.Contains(t, report.HTML, "<b>Bold</b>")
	assert.Contains(t, report.Text, "1 < 2")
	assert.Empty(t, report.Tappable)
	assert.False(t, report.Previews)

	w.failSends(1, telegramtest.Fault{Status: 400, Description: "Bad Request: can't parse entities"})
	assert.Empty(t, w.one(w.nextHour(reports(text)), "Bold", "1 < 2").telegram.HTML)
}

func TestSlowAnswerShowsTyping(t *testing.T) {
	w := newWorld(t).start()
	slow, release := held(llmtest.Say("Hello."))
	w.model.Script(slow)
	w.member.send("Hi")

	w.telegram.AwaitThat(t, "the typing indicator", func() bool { return strings.Contains(fmt.Sprint(w.telegram.Calls()), "sendChatAction") })
	release()
	w.one(w.settled(), "Hello.")
}
