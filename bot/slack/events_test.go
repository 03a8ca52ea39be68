package slack

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/chat"
	"errand/bot/slack/slacktest"
)

func TestDirectMessages(t *testing.T) {
	overBoth(t, func(t *testing.T, f fixture) {
		const text = "if a < b && b > c read https://example.com/?a=1&b=2\nand keep &lt;"
		root := f.slack.DirectMessage(t, "U1", text)
		first := f.expect(chat.Event{Kind: chat.Said, User: "U1", Place: chat.Place{Chat: "U1"}, Text: text})

		f.slack.Retry(t)
		assert.Equal(t, first, f.event())

		f.slack.ReplyInThread(t, "U1", root, "post to #general")
		reply := f.expect(chat.Event{Kind: chat.Said, User: "U1", Place: chat.Place{Chat: "U1", Thread: root.TS},
			Message: root.TS, Text: "post to #general (slack:C1)"})
		assert.NotEqual(t, first.Key, reply.Key)
	})
}

func TestBothFormsOfAMentionAreOneEvent(t *testing.T) {
	overBoth(t, func(t *testing.T, f fixture) {
		root := f.slack.Mention(t, "U1", "C1", "hello")
		want := chat.Event{Key: "message:T1:C1:" + root.TS, Kind: chat.Said, User: "U1", Shared: true,
			Place: chat.Place{Chat: "C1", Thread: root.TS}, Text: "hello"}
		assert.Equal(t, []chat.Event{want, want}, f.events())

		reply := f.slack.ReplyInThread(t, "U1", root, "and @Errand, pause it")
		want.Key, want.Message, want.Text = "message:T1:C1:"+reply.TS, root.TS, "and pause it"
		assert.Equal(t, []chat.Event{want, want}, f.events())

		f.slack.ReplyInThread(t, "U1", root, "just talk")
		want.Text, want.Overheard = "just talk", true
		f.expect(want)

		f.slack.Mention(t, "U1", "C1", "")
		assert.Equal(t, "help", f.events()[0].Command)
	})
}

func said(room string) chat.Event {
	return chat.Event{Kind: chat.Said, User: "U1", Place: chat.Place{Chat: room, Thread: "1.1"}, Message: "1.1", Shared: true, Overheard: true, Text: "hi"}
}

type subscription struct {
	name, scope, event string
	want               chat.Event // with no kind, the event is only logged
}

// subscriptions has a sample of each event that the manifest must ask for.
func subscriptions() []subscription {
	left := chat.Event{Kind: chat.RoomLeft, Place: chat.Place{Chat: "C1"}, Shared: true}
	direct := chat.Place{Chat: "U1"}
	return []subscription{
		{"app_mention", "app_mentions:read", `{"type":"app_mention","user":"U1","channel":"C1","ts":"1.2","text":"<@UBOT|errand>:\u00a0hi"}`,
			chat.Event{Kind: chat.Said, User: "U1", Place: chat.Place{Chat: "C1", Thread: "1.2"}, Shared: true, Text: "hi"}},
		{"message.im", "im:history", `{"type":"message","subtype":"file_share","user":"U1","channel":"DU1","ts":"1.2","text":"","files":[{"id":"F1"}]}`,
			chat.Event{Kind: chat.Said, User: "U1", Place: direct, Files: []chat.File{{ID: "F1", Name: "F1"}}}},
		{"message.channels", "channels:history", `{"type":"message","subtype":"thread_broadcast","user":"U1","channel":"C1","ts":"1.2","thread_ts":"1.1","text":"hi"}`, said("C1")},
		{"message.groups", "groups:history", `{"type":"message","subtype":"file_share","channel_type":"group","user":"U1","channel":"G1","ts":"1.2","thread_ts":"1.1","text":"hi"}`, said("G1")},
		{"message.mpim", "mpim:history", `{"type":"message","channel_type":"mpim","user":"U1","channel":"G2","ts":"1.2","thread_ts":"1.1","text":"hi"}`, said("G2")},
		{"app_home_opened", "", `{"type":"app_home_opened","user":"U1","channel":"DU1","tab":"home"}`,
			chat.Event{Kind: chat.HomeOpened, User: "U1", Place: direct}},
		{"user_change", "users:read", `{"type":"user_change","user":{"id":"U1","profile":{"fields":[]}}}`,
			chat.Event{Kind: chat.ProfileChanged, User: "U1", Place: direct}},
		{"member_joined_channel", "channels:read", `{"type":"member_joined_channel","user":"UBOT","channel":"C1","inviter":"U1"}`,
			chat.Event{Kind: chat.RoomJoined, User: "U1", Place: chat.Place{Chat: "C1"}, Shared: true, RoomName: "general"}},
		{"channel_left", "channels:read", `{"type":"channel_left","channel":"C1"}`, left},
		{"group_left", "groups:read", `{"type":"group_left","channel":"C1"}`, left},
		{"channel_archive", "channels:read", `{"type":"channel_archive","channel":"C1","user":"U1"}`, left},
		{"group_archive", "groups:read", `{"type":"group_archive","channel":"C1"}`, left},
		{"channel_deleted", "channels:read", `{"type":"channel_deleted","channel":"C1"}`, left},
		{"group_deleted", "groups:read", `{"type":"group_deleted","channel":"C1"}`, left},
		{"channel_id_changed", "groups:read", `{"type":"channel_id_changed","old_channel_id":"G1","new_channel_id":"C7"}`,
			chat.Event{Kind: chat.RoomMoved, Place: chat.Place{Chat: "G1"}, Shared: true, MovedTo: "C7"}},
		{"app_uninstalled", "", `{"type":"app_uninstalled"}`, chat.Event{}},
		{"tokens_revoked", "", `{"type":"tokens_revoked","tokens":{"bot":["UBOT"]}}`, chat.Event{}},
	}
}

func TestEverySubscriptionIsTranslated(t *testing.T) {
	overBoth(t, func(t *testing.T, f fixture) {
		for _, s := range subscriptions() {
			f.emit(s.event)
			if s.want.Kind != "" {
				f.expect(s.want)
				continue
			}
			assert.Empty(t, f.events())
			assert.Regexp(t, "ERROR.*reinstalled.*event="+s.name, f.host.log())
		}
	})
}

func TestWhatIsNotForTheBotIsAcknowledgedAndDropped(t *testing.T) {
	overBoth(t, func(t *testing.T, f fixture) {
		for _, event := range []string{
			`{"type":"message","user":"U1","channel":"C1","ts":"1.2","text":"talk with <@U2> and <@UBOTHER>"}`,
			`{"type":"message","user":"U9","bot_id":"B9","channel":"DU1","ts":"1.2","text":"another bot"}`,
			`{"type":"message","user":"UBOT","channel":"DU1","ts":"1.2","text":"the bot itself"}`,
			`{"type":"message","user":"USLACKBOT","channel":"DU1","ts":"1.2","text":"a notice"}`,
			`{"type":"message","subtype":"message_changed","channel":"DU1","ts":"1.3","message":{"user":"U1","text":"edited"}}`,
			`{"type":"app_mention","user":"U1","channel":"C1","ts":"1.2","text":"<@UBOT> edited","edited":{"user":"U1","ts":"1.3"}}`,
			`{"type":"message","subtype":"channel_join","user":"U1","channel":"C1","ts":"1.2","text":"<@UBOT> was added"}`,
			`{"type":"message","subtype":"file_share","user":"U1","channel":"C1","ts":"1.2","thread_ts":"1.1","files":[{}]}`,
			`{"type":"app_home_opened","user":"U1","tab":"messages"}`,
			`{"type":"member_joined_channel","user":"U2","channel":"C1"}`,
			`{"type":"invented_next_year","channel":{"id":"C1"}}`,
		} {
			f.emit(event)
			assert.Empty(t, f.events(), event)
		}
	})
}

func TestTextIsWhatThePersonMeant(t *testing.T) {
	for sent, want := range map[string]string{
		"<https://example.com/a?b=1&amp;c=2>":                    "https://example.com/a?b=1&c=2",
		"<http://example.com|example.com>":                       "example.com",
		"<https://example.com/|example.com>":                     "https://example.com/",
		"<https://example.com/a|example.com/a>":                  "https://example.com/a",
		"<https://example.com/a|https://example.com/a>":          "https://example.com/a",
		"<https://example.com/a/long/way|example.com/a/…/way>":   "https://example.com/a/long/way",
		"<https://example.com|the page>":                         "the page (https://example.com)",
		"<mailto:a@example.com|a@example.com>":                   "a@example.com",
		"<tel:5550100|555-0100>":                                 "555-0100",
		"<#C9|ops> <#C8|> <#C7>":                                 "#ops (slack:C9) slack:C8 slack:C7",
		"<@U2|second> <@U3>":                                     "@second (slack:U2) slack:U3",
		"<!here> <!subteam^S1|@ops> <!date^1^{date}|1 May 2027>": "@here @ops 1 May 2027",
		" &lt;#C9|typed&gt; &amp;amp; ":                          "<#C9|typed> &amp;",
	} {
		assert.Equal(t, want, asTyped(sent))
	}
}

func TestCommands(t *testing.T) {
	overBoth(t, func(t *testing.T, f fixture) {
		keys := map[string]bool{}
		for typed, want := range map[string]chat.Event{
			"remind in 1h  Tea & <cake>\nsoon": {Kind: chat.Commanded, Command: "remind", Text: "in 1h  Tea & <cake>\nsoon"},
			" jobs ":                           {Kind: chat.Commanded, Command: "jobs"},
			"pause\u00a07":                     {Kind: chat.Commanded, Command: "pause", Text: "7"},
			"":                                 {Kind: chat.Commanded, Command: "help"},
			"new job at nine":                  {Kind: chat.Commanded, Command: "new", Text: "job at nine"},
			"What is due?":                     {Kind: chat.Said, Text: "What is due?"},
			"připomeň mi to":                   {Kind: chat.Said, Text: "připomeň mi to"},
		} {
			f.slack.Command(t, "U1", "C1", typed)
			want.User, want.UserName, want.Unseen = "U1", "u1", true
			want.Place.Chat, want.Shared, want.RoomName = "C1", true, "general"
			got := f.expect(want)
			assert.NotEmpty(t, got.Ticket)
			assert.False(t, keys[got.Key])
			keys[got.Key] = true
		}
	})
}

func TestOnlyTheBotsOwnDirectChatIsPrivate(t *testing.T) {
	overBoth(t, func(t *testing.T, f fixture) {
		want := chat.Event{Kind: chat.Commanded, Command: "jobs", User: "U1", UserName: "u1", Unseen: true, Shared: true}

		f.fail("conversations.open", slacktest.Fault{Status: 503})
		f.slack.Command(t, "U1", "U1", "jobs")
		want.Place.Chat = "DU1"
		f.expect(want)

		f.slack.Command(t, "U1", "D9", "jobs")
		want.Place.Chat = "D9"
		f.expect(want)

		f.slack.Command(t, "U1", "U1", "jobs")
		want.Place.Chat, want.Shared = "U1", false
		f.expect(want)
	})
}

func TestPresses(t *testing.T) {
	overBoth(t, func(t *testing.T, f fixture) {
		card := withButtons(chat.Button{Label: "Undo", Action: "undo:7"}, chat.Button{Label: "Pause", Action: "pause:7"})
		pressed := func(want chat.Event) chat.Event {
			want.Kind, want.User, want.UserName, want.Action = chat.Pressed, "U1", "u1", "pause:7"
			return f.expect(want)
		}

		direct := f.send(card, to("U1"))
		f.slack.Press(t, "U1", direct, "Pause")
		first := pressed(chat.Event{Place: chat.Place{Chat: "U1"}, Message: direct.TS})
		f.slack.Press(t, "U1", direct, "Pause")
		assert.NotEqual(t, first.Key, f.event().Key)

		thread := chat.Place{Chat: "C1", Thread: f.send(card, to("C1")).TS}
		reply := f.send(card, chat.Destination{Place: thread})
		f.slack.Press(t, "U1", reply, "Pause")
		press := pressed(chat.Event{Place: thread, Message: reply.TS, Shared: true, Unseen: true, RoomName: "general"})

		require.NoError(t, f.adapter.AnswerPress(t.Context(), press, ""))
		require.NoError(t, f.adapter.AnswerPress(t.Context(), press, "Paused"))
		messages := f.slack.Messages()
		require.Len(t, messages, 4)
		assert.Equal(t, reply, messages[2], "the answer does not replace the card")
		assert.Equal(t, []string{"Paused", "C1", "U1"}, []string{messages[3].Text, messages[3].Channel, messages[3].OnlyFor})

		f.slack.Press(t, "U1", f.send(card, chat.Destination{Chat: "C1", OnlyFor: "U1"}), "Pause")
		pressed(chat.Event{Place: chat.Place{Chat: "C1"}, Shared: true, Unseen: true, RoomName: "general"})

		f.slack.OpenHome(t, "U1")
		require.NoError(t, f.adapter.ShowHome(t.Context(), f.event().User, []chat.Card{card}))
		f.slack.PressOnHome(t, "U1", "Pause")
		require.NoError(t, f.adapter.AnswerPress(t.Context(), pressed(chat.Event{Place: chat.Place{Chat: "U1"}}), "From home"))
		assert.Equal(t, "U1", f.slack.Await(t, "From home").Channel)
		assert.Empty(t, f.slack.Rejected())
	})
}
