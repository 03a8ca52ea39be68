package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"errand/bot/slack/slacktest"
	"errand/bot/telegram/telegramtest"
	"errand/scheduler"
)

// transport is how Slack's events reach the service.
type transport int

const (
	socketMode transport = iota
	signedHTTP
)

// useSlack connects Slack as well, and makes the world's people its users. The stranger is a guest.
func (w *world) useSlack(over transport) *world {
	w.owner, w.member, w.other, w.stranger = w.user("slack:U1"), w.user("slack:U2"), w.user("slack:U3"), w.user("slack:U9")
	for name, u := range map[string]user{"Owner": w.owner, "Member": w.member, "Other": w.other, "Guest": w.stranger} {
		w.slack.AddUser(slacktest.User{ID: u.id, Name: name, Timezone: "UTC", Guest: u == w.stranger})
	}
	w.env["ERRAND_OWNER"], w.env["ERRAND_MEMBERS"], w.env["SLACK_BOT_TOKEN"] = w.owner.account, "", slacktest.BotToken
	if over == socketMode {
		w.env["SLACK_APP_TOKEN"] = slacktest.AppToken
	} else {
		w.env["SLACK_SIGNING_SECRET"] = slacktest.SigningSecret
	}
	return w
}

// message is what the bot sent, on either platform.
type message struct {
	Chat    string // an account or a room, such as "telegram:100"
	Thread  string
	Text    string
	Buttons []string

	telegram telegramtest.Message
	slack    slacktest.Message
}

// messages are in the order in which each platform got them.
type messages []message

// unread returns the messages that have come since it was last called.
func (w *world) unread() (fresh messages) {
	for _, sent := range w.telegram.Messages()[w.telegramRead:] {
		m := message{Chat: fmt.Sprint("telegram:", sent.Chat), Text: sent.Text, telegram: sent}
		if sent.Thread != 0 {
			m.Thread = fmt.Sprint(sent.Thread)
		}
		for _, button := range sent.Buttons {
			m.Buttons = append(m.Buttons, button.Label)
		}
		fresh = append(fresh, m)
		w.telegramRead++
	}
	for _, sent := range w.slack.Messages()[w.slackRead:] {
		fresh = append(fresh, message{Chat: "slack:" + sent.Channel, Thread: sent.Thread, Text: sent.Text, Buttons: sent.Buttons, slack: sent})
		w.slackRead++
	}
	return fresh
}

// settled settles, and returns the messages that the test has not yet seen.
func (w *world) settled() messages {
	w.t.Helper()
	w.settle()
	return w.unread()
}

func (ms messages) text() string {
	var all strings.Builder
	for _, m := range ms {
		fmt.Fprintf(&all, "[%s] %s\n", m.Chat, m.Text)
	}
	return all.String()
}

// to keeps the messages in one chat.
func (ms messages) to(chat string) messages {
	return slices.DeleteFunc(slices.Clone(ms), func(m message) bool { return m.Chat != chat })
}

// with keeps the messages that contain text.
func (ms messages) with(text string) messages {
	return slices.DeleteFunc(slices.Clone(ms), func(m message) bool { return !strings.Contains(m.Text, text) })
}

// one requires that there is exactly one message, and that it contains each of parts.
func (w *world) one(ms messages, parts ...string) message {
	w.t.Helper()
	require.Equal(w.t, 1, len(ms), "wanted one message with %q, and got:\n%s", parts, ms.text()) //nolint:testifylint // Len would print every field
	for _, part := range parts {
		require.Contains(w.t, ms[0].Text, part)
	}
	return ms[0]
}

// none requires that there are no messages.
func (w *world) none(ms messages) {
	w.t.Helper()
	require.Empty(w.t, ms.text())
}

// jobID reads the id off a receipt.
func (w *world) jobID(receipt message) string {
	w.t.Helper()
	found := regexp.MustCompile(`ID\W+(\w+)`).FindStringSubmatch(receipt.Text)
	require.NotNil(w.t, found, "no id in %q", receipt.Text)
	return found[1]
}

// user acts in a chat. Each action settles, and returns the messages, to anyone, that the test has not yet seen.
type user struct {
	w       *world
	account string
	id      string
	number  int64 // zero on Slack
}

func (w *world) user(account string) user {
	u := user{w: w, account: account}
	_, u.id = scheduler.SplitAddress(account)
	u.number, _ = strconv.ParseInt(u.id, 10, 64)
	return u
}

// send writes in the direct chat, and does not wait. On Slack, "/jobs" is typed as "/errand jobs".
func (u user) send(text string) {
	u.w.t.Helper()
	switch command, isCommand := strings.CutPrefix(text, "/"); {
	case u.number != 0:
		u.w.telegram.Say(u.number, text)
	case isCommand:
		u.w.slack.Command(u.w.t, u.id, u.id, command)
	default:
		u.w.slack.DirectMessage(u.w.t, u.id, text)
	}
}

func (u user) say(text string) messages {
	u.w.t.Helper()
	u.send(text)
	return u.w.settled()
}

func (u user) reply(to message, text string) messages {
	u.w.t.Helper()
	if u.number != 0 {
		u.w.telegram.Reply(u.number, to.telegram, text)
	} else {
		u.w.slack.ReplyInThread(u.w.t, u.id, to.slack, text)
	}
	return u.w.settled()
}

func (u user) press(on message, label string) messages {
	u.w.t.Helper()
	if u.number != 0 {
		u.w.telegram.Press(u.w.t, u.number, on.telegram, label)
	} else {
		u.w.slack.Press(u.w.t, u.id, on.slack, label)
	}
	return u.w.settled()
}
