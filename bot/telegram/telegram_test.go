package telegram

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-telegram/bot/models"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/chat"
	"errand/bot/telegram/telegramtest"
)

const (
	user  = 7
	group = -1001234567890
	forum = -1009876543210
)

var private = chat.Place{Chat: "7"}

func adapterAt(t testing.TB, url string) *Adapter {
	t.Helper()
	a, err := New(Config{
		Token: telegramtest.Token, APIURL: url, SendRate: 1e6, ChatRate: 1e6,
		Commands: []Command{{"jobs", "List your jobs"}}, Logger: slog.New(slog.DiscardHandler),
	})
	require.NoError(t, err)
	return a
}

func setUp(t testing.TB) (*telegramtest.Server, *Adapter) {
	server := telegramtest.New(t)
	server.AddGroup(group, "Team", false)
	server.AddGroup(forum, "Forum", true)
	return server, adapterAt(t, server.URL)
}

// failing makes the next few calls of a method go wrong.
func failing(method string, times int, fault telegramtest.Fault) func(string) *telegramtest.Fault {
	return func(called string) *telegramtest.Fault {
		if called != method || times == 0 {
			return nil
		}
		times--
		return &fault
	}
}

func failureOf(t *testing.T, err error) *chat.Failure {
	t.Helper()
	var failure *chat.Failure
	require.ErrorAs(t, err, &failure)
	_, secret, _ := strings.Cut(telegramtest.Token, ":")
	require.NotContains(t, failure.Reason, secret)
	return failure
}

func TestNewNamesTheFaultAndNotTheToken(t *testing.T) {
	for token, fault := range map[string]string{
		" ": "is empty", "hush": "no colon", "bot1:hush": "bot's number", "1:": "ends at", "1:hush\"": "stray", "1:hu sh": "stray",
	} {
		_, err := New(Config{Token: token, APIURL: "http://127.0.0.1:1"})
		require.ErrorContains(t, err, fault)
		assert.NotContains(t, err.Error(), "hush")
	}
	_, err := New(Config{Token: telegramtest.Token, APIURL: "localhost:8081"})
	assert.ErrorContains(t, err, "API URL")
}

func TestIdentify(t *testing.T) {
	server := telegramtest.New(t)
	a, err := New(Config{Token: " " + telegramtest.Token + "\r\n", APIURL: server.URL + "/"})
	require.NoError(t, err)
	assert.Empty(t, server.Calls())

	server.Fail(failing("getMe", 1, telegramtest.Fault{Status: http.StatusBadGateway}))
	_, err = a.Identify(t.Context())
	assert.Equal(t, chat.Unavailable, failureOf(t, err).Kind)
	name, err := a.Identify(t.Context())
	require.NoError(t, err)
	assert.Equal(t, telegramtest.Username, name)

	a, err = New(Config{Token: "1:wrong", APIURL: server.URL})
	require.NoError(t, err)
	_, err = a.Identify(t.Context())
	assert.ErrorIs(t, err, ErrBadToken)
}

func TestDefaultPaceKeepsTelegramsLimits(t *testing.T) {
	for chatID, perMinute := range map[string]int{"7": 65, "-100": 20} {
		synctest.Test(t, func(t *testing.T) {
			pacer, start := newPacer(defaultSendRate, 0), time.Now()
			for range perMinute {
				require.NoError(t, pacer.Wait(t.Context(), chatID, chat.Reporting))
			}
			assert.Equal(t, time.Minute, time.Since(start), "on the fake clock")
		})
	}
}

func TestRoom(t *testing.T) {
	server, a := setUp(t)
	server.AddGroup(-5, "Old", false)
	server.Migrate(-5, -1005)
	server.Kick(forum)

	team := chat.Room{ID: idText(group), Name: "Team"}
	for name, want := range map[string]chat.Room{team.ID: team, "@team": team, "https://t.me/team": team, "-5": {ID: "-1005", Name: "Old"}} {
		room, err := a.Room(t.Context(), name)
		require.NoError(t, err, name)
		assert.Equal(t, want, room)
	}
	for _, name := range []string{idText(forum), "-404", "@nowhere", private.Chat, ""} {
		_, err := a.Room(t.Context(), name)
		assert.Equal(t, chat.Gone, failureOf(t, err).Kind, name)
		assert.ErrorContains(t, err, "add the bot")
	}
	server.Fail(failing("getChatMember", 1, telegramtest.Fault{Status: http.StatusBadGateway}))
	_, err := a.Room(t.Context(), team.ID)
	assert.Equal(t, chat.Unavailable, failureOf(t, err).Kind)
}

func TestCanPost(t *testing.T) {
	for _, c := range []struct {
		member, in string
		want       bool
	}{
		{`{"status":"member"}`, `{"type":"group","permissions":{"can_send_messages":true}}`, true},
		{`{"status":"member"}`, `{"type":"group","permissions":{}}`, false},
		{`{"status":"administrator"}`, `{"type":"group","permissions":{}}`, true},
		{`{"status":"restricted","is_member":true}`, `{"type":"supergroup"}`, false},
		{`{"status":"left"}`, `{"type":"supergroup"}`, false},
		{`{"status":"administrator"}`, `{"type":"channel"}`, false},
		{`{"status":"administrator","can_post_messages":true}`, `{"type":"channel"}`, true},
	} {
		var member models.ChatMember
		var in models.ChatFullInfo
		require.NoError(t, json.Unmarshal([]byte(c.member), &member))
		require.NoError(t, json.Unmarshal([]byte(c.in), &in))
		assert.Equal(t, c.want, canPost(member, &in), "%s in %s", c.member, c.in)
	}
}

func TestThreadedModeIsNoticedWithoutARestart(t *testing.T) {
	server, a := setUp(t)
	a.selfAge = 5 * time.Millisecond
	host := listening(t, server, a)
	server.Say(user, "hello")
	host.take(t)
	topic := func() string {
		thread, err := a.MakeTopic(t.Context(), private.Chat, "Digest")
		require.NoError(t, err)
		return thread
	}
	assert.Empty(t, topic())
	assert.NotContains(t, server.Calls(), "createForumTopic", "getMe said that Threaded Mode is off")

	server.EnableTopics()
	server.AwaitThat(t, "a topic", func() bool { return topic() != "" })
}

func TestMakeTopic(t *testing.T) {
	server, a := setUp(t)
	a.selfAge = 0
	noTopic := func(chatID string) {
		t.Helper()
		thread, err := a.MakeTopic(t.Context(), chatID, "Digest")
		require.NoError(t, err)
		assert.Empty(t, thread)
	}
	noTopic(private.Chat)
	noTopic(idText(group))
	server.Fail(failing("createForumTopic", 1, telegramtest.Fault{Status: 400, Description: "Bad Request: not enough rights to create a topic"}))
	noTopic(idText(forum))

	server.EnableTopics()
	for _, chatID := range []string{private.Chat, idText(forum)} {
		thread, err := a.MakeTopic(t.Context(), chatID, "News\n"+strings.Repeat("😀", 100))
		require.NoError(t, err)
		sent, err := deliver(t, a, chat.Place{Chat: chatID, Thread: thread}, chat.Text("to "+chatID))
		require.NoError(t, err)
		assert.Equal(t, thread, sent.Thread)
		assert.Equal(t, "News "+strings.Repeat("😀", 61)+"…", server.Topic(server.Await(t, "to "+chatID).Thread))
	}

	server.Kick(forum)
	_, err := a.MakeTopic(t.Context(), idText(forum), "Digest")
	assert.Equal(t, chat.Gone, failureOf(t, err).Kind)
}
