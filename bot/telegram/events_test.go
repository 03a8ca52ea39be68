package telegram

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/chat"
)

// gist describes events by their kind, marks and text.
func gist(events []chat.Event) string {
	var words []string
	for _, e := range events {
		words = append(words, string(e.Kind))
		for _, field := range [][2]string{{"/", e.Command}, {"#", e.Place.Thread}, {"^", e.Message}, {"→", e.MovedTo}} {
			if field[1] != "" {
				words = append(words, field[0]+field[1])
			}
		}
		if e.Overheard {
			words = append(words, "overheard")
		}
		if e.Forwarded {
			words = append(words, "forwarded")
		}
		for _, file := range e.Files {
			words = append(words, file.Name)
		}
		if e.User == "" {
			words = append(words, "by nobody")
		}
		if e.Text != "" {
			words = append(words, "«"+e.Text+"»")
		}
	}
	return strings.Join(words, " ")
}

func TestWhatPeopleWrite(t *testing.T) {
	server, a := setUp(t)
	host := listening(t, server, a)
	for _, c := range []struct {
		chat, thread int64
		text, want   string
	}{
		{user, 0, "hello", "said «hello»"},
		{user, 9, "hello", "said #9 «hello»"},
		{user, 0, " /Remind\u00a0in 5m\ntea", "commanded /remind «in 5m\ntea»"},
		{user, 0, "/etc/hosts is odd", "said «/etc/hosts is odd»"},
		{user, 0, "é /help", "said «é /help»"},
		{group, 0, "just talk", ""},
		{group, 0, "/jobs", "commanded /jobs"},
		{group, 0, "/ask@Errand_Bot why", "commanded /ask «why»"},
		{group, 0, "/jobs@other_bot", ""},
		{group, 0, "@errand_bot, /jobs", "commanded /jobs"},
		{group, 0, "😀 hey @ERRAND_bot @errand_bot ask @someone", "said «😀 hey ask @someone»"},
		{group, 0, "@errand_bot", "unreadable"},
		{group, 0, "@errand_bot2 a@errand_bot.test x.test/@errand_bot", ""},
		{forum, 0, "talk in General", ""},
		{forum, 0, "@errand_bot hi", "said «hi»"},
		{forum, 9, "talk in a topic", "said #9 overheard «talk in a topic»"},
		{forum, 9, "@errand_bot hi", "said #9 «hi»"},
		{forum, 9, "/jobs@other_bot", ""},
	} {
		server.SayIn(user, c.chat, c.thread, c.text)
		assert.Equal(t, c.want, gist(host.take(t)), c.text)
	}
}

func TestKindsOfMessage(t *testing.T) {
	const (
		person  = `"from":{"id":7,"first_name":"A"},`
		direct  = `"chat":{"id":7,"type":"private"},` + person
		room    = `"chat":{"id":-5,"type":"supergroup"},`
		forward = `"forward_origin":{"type":"hidden_user","date":1,"sender_user_name":"B"},`
	)
	server, a := setUp(t)
	host := listening(t, server, a)
	for _, c := range [][2]string{
		{direct + `"photo":[],"caption":"/ask what"`, "commanded /ask «what»"},
		{direct + `"sticker":{}`, "unreadable"},
		{direct + `"pinned_message":{"date":0}`, ""},
		{direct + `"text":"😀 this, ok","entities":[{"type":"text_link","offset":3,"length":4,"url":"https://x.test"},
			{"type":"text_link","offset":9,"length":50,"url":"https://y.test"}]`, "said «😀 this (https://x.test), ok»"},
		{direct + `"rich_message":{"blocks":[{"type":"paragraph","text":["see ",{"type":"url","text":"it","url":"https://x.test"}]},
			{"type":"list","items":[{"label":"1.","blocks":[{"type":"paragraph","text":{"type":"bold","text":"one"}}]}]},
			{"type":"table","cells":[[{"text":"a"},{"text":"b"}]]},{"type":"unheard_of","text":"new"}]}`,
			"said «see it (https://x.test)\n1. one\na | b\nnew»"},
		{direct + forward + `"text":"/remove 3"`, "said forwarded «/remove 3»"},
		{direct + `"audio":{"file_id":"a","file_name":"talk.mp3"}`, "said talk.mp3"},
		{direct + `"document":{"file_id":"a"}`, "said file-1970-01-01-000001"},
		{direct + `"animation":{"file_id":"a"},"document":{"file_id":"a"}`, "unreadable"},
		{room + person + `"document":{"file_id":"a"}`, ""},
		{room + person + forward + `"text":"/remove@errand_bot 3 @errand_bot"`, ""},
		{room + person + `"text":"hm","message_thread_id":4,"reply_to_message":{"message_id":4,"from":{"id":8}}`, ""},
		{room + person + `"sticker":{},"message_thread_id":4,"is_topic_message":true`, ""},
		{room + `"from":{"id":1087968824,"is_bot":true},"sender_chat":{"id":-5},"text":"/jobs"`, "commanded /jobs by nobody"},
		{room + person + `"sender_chat":{"id":-6},"text":"/jobs"`, "commanded /jobs by nobody"},
		{room + `"from":{"id":777000},"text":"@errand_bot hi"`, "said by nobody «hi»"},
		{room + `"from":{"id":9,"is_bot":true},"text":"/jobs@errand_bot"`, ""},
	} {
		server.Push("message", `{"message_id":1,"date":1,`+c[0]+`}`)
		assert.Equal(t, c[1], gist(host.take(t)), c[0])
	}
}

func TestEditsAreIgnored(t *testing.T) {
	server, a := setUp(t)
	// Queued before the first poll, it arrives although the poll does not ask for edits.
	server.Push("edited_message", `{"chat":{"id":7,"type":"private"},"from":{"id":7},"text":"/run 1"}`)
	assert.Empty(t, listening(t, server, a).take(t))
}

func TestRepliesAndPresses(t *testing.T) {
	server, a := setUp(t)
	host := listening(t, server, a)
	topic, err := a.MakeTopic(t.Context(), idText(forum), "News")
	require.NoError(t, err)
	assert.Empty(t, host.take(t), "the bot's own service message is no event")

	for room, place := range map[string]chat.Place{"": private, "Team": {Chat: idText(group)}, "Forum": {Chat: idText(forum), Thread: topic}} {
		sent, err := deliver(t, a, place, markdown("report for "+place.Chat, chat.Button{Label: "Pause", Action: "pause:1"}))
		require.NoError(t, err)
		report := server.Await(t, "report for "+place.Chat)
		server.Reply(user, report, "more")
		server.Press(t, user, report, "Pause")
		events := host.take(t)
		require.Len(t, events, 2)

		reply := chat.Event{User: "7", UserName: "User 7", Place: place, Shared: room != "", RoomName: room, Message: sent.Message}
		press := reply
		reply.Key, reply.Kind, reply.Text = events[0].Key, chat.Said, "more"
		press.Key, press.Kind, press.Action, press.Ticket = events[1].Key, chat.Pressed, "pause:1", events[1].Ticket
		assert.Equal(t, []chat.Event{reply, press}, events)

		require.NoError(t, a.AnswerPress(t.Context(), press, strings.Repeat("a", 300)))
		assert.Contains(t, server.PressAnswers(), strings.Repeat("a", 199)+"…")
		assert.Equal(t, chat.Rejected, failureOf(t, a.AnswerPress(t.Context(), press, "late")).Kind)
	}
}

func TestPressOnAnInaccessibleMessage(t *testing.T) {
	server, a := setUp(t)
	server.Push("callback_query", `{"id":"1","from":{"id":7},"data":"a","message":{"date":0,"message_id":3,"chat":{"id":-5,"type":"group"}}}`)
	events := listening(t, server, a).take(t)
	require.Equal(t, "pressed ^3", gist(events))
	assert.Equal(t, "-5", events[0].Place.Chat)
	assert.True(t, events[0].Shared)
}

func TestMembershipAndMigration(t *testing.T) {
	server, a := setUp(t)
	host := listening(t, server, a)
	server.Kick(group)
	server.Invite(user, group)
	server.Block(user)
	server.Push("my_chat_member", fmt.Sprintf(
		`{"chat":{"id":%d,"type":"supergroup"},"old_chat_member":{"status":"member"},"new_chat_member":{"status":"administrator"}}`, group))
	server.Migrate(group, -77)

	events := host.take(t)
	assert.Equal(t, "room-left by nobody room-joined room-moved →-77 by nobody room-moved →-77 by nobody", gist(events))
	for _, event := range events {
		assert.Equal(t, chat.Place{Chat: idText(group)}, event.Place)
		assert.Equal(t, "Team", event.RoomName)
	}
}
