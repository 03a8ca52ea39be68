package main

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/bot/slack/slacktest"
	"errand/storage"
)

// slackWorld has the channel C1, which the bot is in, and C2, which it is not.
func slackWorld(t *testing.T) *world {
	w := newWorld(t).useSlack(socketMode)
	w.slack.AddChannel("C1", "general", true)
	w.slack.AddChannel("C2", "closed", false)
	return w.start()
}

func (u user) askForChannel(channel string) messages {
	u.w.t.Helper()
	return u.ask("Post it in the channel", calls("CronAdd", `{"name": "Team news", "schedule": "every 1h", "prompt": "Work", "notifyChannelId": %q}`, channel))
}

func TestSlackReportsOfOneDayShareAThread(t *testing.T) {
	w := slackWorld(t)
	w.importJobs(`{"schedule": "daily at 09:00 and 23:00", "timezone": "America/New_York", "prompt": "Work"}`)
	w.modelAlways(reports("News."))

	sent := w.advance(2 * day)
	require.Len(t, sent, 4)
	assert.Equal(t, []string{"", sent[0].slack.TS, "", sent[2].slack.TS}, []string{sent[0].Thread, sent[1].Thread, sent[2].Thread, sent[3].Thread})
}

func TestSlackReminderReturnsToItsThread(t *testing.T) {
	w := slackWorld(t)
	root := w.one(w.member.say("Hello"))
	w.one(w.member.reply(root, "remind me in 1 hour to answer"), "Saved")

	assert.Equal(t, root.slack.TS, w.one(w.nextHour(), "answer").Thread)
}

func TestSlackAnswersInAChannelArePrivate(t *testing.T) {
	w := slackWorld(t)
	w.slack.Command(t, w.member.id, "C1", "remind in 1h see the doctor")
	w.slack.Command(t, w.member.id, "C1", "jobs")
	for _, m := range w.settled().to("slack:C1") {
		assert.Equal(t, w.member.id, m.slack.OnlyFor, m.Text)
	}

	w.slack.Mention(t, w.member.id, "C1", "remind me in 1 hour to buy a gift")
	sent := w.settled()
	assert.NotContains(t, w.one(sent.to("slack:C1"), "privately").Text, "gift")
	assert.Len(t, w.nextHour().to(w.member.account), 2)
}

func TestSlackCommandTakesAnyText(t *testing.T) {
	w := slackWorld(t)
	for _, text := range []string{"what is planned?", "pause all my digests", "help me plan the week"} {
		w.modelAlways(llmtest.Say("From the agent."))
		w.one(w.member.say("/"+text), "From the agent.")
		assert.Contains(t, w.modelRead(), text)
	}
	w.env["ERRAND_MODEL"] = ""
	w.restart()
	w.one(w.member.say("/dance"), "/errand remind")
}

func TestSlackModalCreatesAndEditsAJob(t *testing.T) {
	w := slackWorld(t)
	w.member.say("/new")
	assert.Contains(t, w.slack.Submit(t, w.member.id, map[string]string{"schedule": "30 february at 9", "message": "Tea"})["schedule"], "February")
	assert.Contains(t, w.slack.Submit(t, w.member.id, map[string]string{"schedule": "daily 09:00", "timezone": "Atlantis"}), "timezone")
	assert.Contains(t, w.slack.Submit(t, w.member.id, map[string]string{"timezone": "UTC", "notifyChannelId": "C2"})["notifyChannelId"], "/invite")
	assert.Empty(t, w.jobs())
	assert.Empty(t, w.slack.Submit(t, w.member.id, map[string]string{"notifyChannelId": ""}))
	receipt := w.one(w.settled(), "Saved: Tea")

	w.member.press(receipt, "Edit")
	assert.Empty(t, w.slack.Submit(t, w.member.id, map[string]string{"message": "Coffee"}))
	w.one(w.settled(), "Changed", "Coffee", "09:00")

	w.member.press(receipt, "Edit")
	w.member.change(w.jobID(receipt), `"schedule": "daily 10:00"`)
	assert.Contains(t, w.slack.Submit(t, w.member.id, map[string]string{"message": "Milk"})["schedule"], "changed meanwhile")
	for _, outsider := range []user{w.other, w.stranger} {
		outsider.say("/edit " + w.jobID(receipt))
		assert.Empty(t, w.slack.Modal(outsider.id).Fields)
	}
}

func TestSlackHomeTabShowsJobsAndInbox(t *testing.T) {
	w := slackWorld(t)
	w.importJobs(hourlyJob, `{"name": "Not yours", "owner": "slack:U3", "schedule": "daily 07:00", "message": "x"}`)
	w.nextHour(llmtest.Answer{Status: 400})

	w.slack.OpenHome(t, w.member.id)
	home := w.slack.AwaitHome(t, w.member.id, "next Mon 1 Mar 2027, 10:00")
	assert.Contains(t, home.Text, "failed")
	assert.NotContains(t, home.Text, "Not yours")
	w.slack.PressOnHome(t, w.member.id, "Dismiss")
	w.settle()
	w.slack.PressOnHome(t, w.member.id, "Pause")
	assert.NotContains(t, w.slack.AwaitHome(t, w.member.id, "paused").Text, "failed")

	w.slack.OpenHome(t, w.stranger.id)
	w.settle()
	assert.Empty(t, w.slack.Home(w.stranger.id).Buttons)
}

func TestSlackJobGetsAChannelOfItsOwn(t *testing.T) {
	w := slackWorld(t)
	proposal := w.one(w.owner.askForChannel("new"), "a new channel of its own")
	require.Len(t, w.slack.Channels(), 2)

	w.owner.press(proposal, "Activate")
	made := w.slack.Channels()[2]
	assert.True(t, made.Private)
	assert.Equal(t, []string{w.owner.id}, made.Invited)
	assert.Equal(t, "slack:"+made.ID, w.one(w.nextHour(reports("News."))).Chat)
}

func TestSlackMemberAsksToPostInAChannel(t *testing.T) {
	w := slackWorld(t)
	w.one(w.member.askForChannel("C2"), "Nothing was saved", "/invite")
	request := w.one(w.member.askForChannel("C1").to(w.owner.account), "Team news", "general", "Member")
	w.none(w.nextHour())
	w.one(w.owner.press(request, "Activate").to(w.member.account), "Saved by Owner")

	report := w.one(w.nextHour(reports("A comet passes.")).to("slack:C1"))
	assert.Equal(t, report.slack.TS, w.one(w.other.reply(report, "When?")).Thread)
	assert.Contains(t, w.modelRead(), "A comet passes.")

	w.slack.Archive("C1")
	assert.Equal(t, w.member.account, w.one(w.nextHour(reports("Unseen.")), "could not be delivered", "paused").Chat)
	assert.Equal(t, storage.Paused, w.job("Team news").State)
	w.one(w.member.say("/inbox"), "Unseen.")
}

func TestSlackProfileGivesTheZone(t *testing.T) {
	w := slackWorld(t)
	w.slack.AddUser(slacktest.User{ID: w.member.id, Name: "Member", Timezone: "Asia/Tokyo"})
	w.one(w.member.say("/remind daily 09:00 Tea"), "Asia/Tokyo")

	w.slack.AddUser(slacktest.User{ID: w.member.id, Name: "Member", Timezone: "Europe/Prague"})
	require.NoError(t, w.slack.Emit(t.Context(), `{"type": "user_change", "user": {"id": "U2"}}`))
	offer := w.one(w.settled(), "Europe/Prague")
	assert.Equal(t, "Asia/Tokyo", w.job("Tea").Timezone)
	w.member.press(offer, "Move 1 job")
	assert.Equal(t, "Europe/Prague", w.job("Tea").Timezone)
}

func TestSlackKeepsOutGuestsAndOutsiders(t *testing.T) {
	w := slackWorld(t)
	w.slack.AddUser(slacktest.User{ID: "U8", Name: "Outsider", Outsider: true})
	w.slack.Mention(t, "U8", "C1", "remind me in 1 hour to look around")
	w.slack.Command(t, w.stranger.id, "C1", "add every 1h Look around")

	assert.Len(t, w.settled().with("private bot"), 2)
	assert.Empty(t, w.jobs())
	assert.Zero(t, w.modelCalls())
}

func TestSlackMentionsNamePeopleAndChannels(t *testing.T) {
	w := newWorld(t).useSlack(signedHTTP).start()
	w.slack.AddChannel("C1", "general", true)
	w.member.say("Post it in #general")
	assert.Contains(t, w.modelRead(), "slack:C1")
	w.one(w.owner.askForChannel("#general"), "Proposed", "general")

	body := commandBody("role <@U2|member> admin")
	w.postCommand(body, slacktest.Sign(slacktest.SigningSecret, time.Now(), body))
	w.one(w.settled().with("now has the role: admin"))
}

func TestSlackDeactivationStopsJobs(t *testing.T) {
	w := slackWorld(t)
	w.member.say("/remind every 1h Water the plants")
	w.slack.Deactivate(w.member.id)

	offer := w.one(w.advance(day), "needs an owner")
	w.owner.press(w.one(w.owner.press(offer, "Take it on"), "Water the plants"), "Resume")
	assert.Equal(t, w.owner.account, w.one(w.nextHour()).Chat)
}

func TestLinkedAccountsShareJobsAndStandInForEachOther(t *testing.T) {
	w := newWorld(t).useSlack(socketMode)
	w.env["ERRAND_MEMBERS"] = "telegram:200"
	w.start()
	onTelegram := w.user("telegram:200")
	id := w.jobID(w.one(onTelegram.say("/remind every 1h Tea")))
	w.member.say("/remind in 9 days Renew")

	expired := w.captured(`/link (\w{20,})`, onTelegram.say("/link").text())
	w.advance(16 * time.Minute)
	w.one(w.member.say("/link "+expired), "too old")
	w.one(w.owner.say("/link "+w.captured(`/link (\w{20,})`, onTelegram.say("/link").text())), "more rights")
	w.one(w.member.say("/link "+w.captured(`/link (\w{20,})`, onTelegram.say("/link").text())), "Linked")
	w.one(onTelegram.say("/jobs"), "Tea", "Renew")

	w.telegram.Block(onTelegram.number)
	assert.Equal(t, w.member.account, w.one(w.nextHour(), "could not be delivered").Chat)
	w.member.ask("Send it to Slack", calls("CronUpdate", `{"id": %q, "notifyChannelId": "here", "enabled": true}`, id))
	assert.Equal(t, w.member.account, w.one(w.nextHour(), "Tea").Chat)
}

func TestSlackOwnerClaimsTheBot(t *testing.T) {
	w := newWorld(t).useSlack(socketMode)
	w.env["ERRAND_OWNER"] = ""
	w.start()

	w.one(w.owner.say("/claim "+w.captured(`/errand claim (\w+)`, w.stdout.String())), "You are this bot's owner")
	w.one(w.owner.say("/people"), "owner · slack:U1")
}

func TestSlackEventThatComesOnlyAsARetryTakesEffect(t *testing.T) {
	w := newWorld(t).useSlack(signedHTTP).start()
	w.slack.DeliverTo(w.site.URL)
	require.Error(t, w.slack.Emit(t.Context(),
		`{"type": "message", "channel_type": "im", "channel": "D2", "user": "U2", "ts": "1.1", "text": "remind me in 1 hour to rest"}`))
	w.slack.DeliverTo(w.url(""))

	w.slack.Retry(t)
	w.one(w.settled(), "Saved")
}

// commandBody is the request with which Slack passes on a command of the owner's.
func commandBody(text string) string {
	return url.Values{"command": {"/errand"}, "text": {text}, "user_id": {"U1"}, "channel_id": {"D1"}, "trigger_id": {"1"}}.Encode()
}

func (w *world) postCommand(body string, header http.Header) (status int) {
	w.t.Helper()
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodPost, w.url("/slack/commands"), strings.NewReader(body))
	require.NoError(w.t, err)
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	require.NoError(w.t, err)
	require.NoError(w.t, response.Body.Close())
	return response.StatusCode
}

func TestSlackRequestWithABadSignatureDoesNothing(t *testing.T) {
	w := newWorld(t).useSlack(signedHTTP).start()
	body := commandBody("remind 1h tea")
	for _, header := range []http.Header{{}, slacktest.Sign("guess", time.Now(), body), slacktest.Sign(slacktest.SigningSecret, time.Now().Add(-time.Hour), body)} {
		assert.Equal(t, http.StatusUnauthorized, w.postCommand(body, header))
	}
	w.none(w.settled())

	assert.Equal(t, http.StatusOK, w.postCommand(body, slacktest.Sign(slacktest.SigningSecret, time.Now(), body)))
	assert.Len(t, w.settled().with("Saved"), 1)
}
