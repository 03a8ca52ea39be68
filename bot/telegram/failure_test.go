package telegram

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/chat"
	"errand/bot/telegram/telegramtest"
)

func sendFailure(t *testing.T, a *Adapter, to chat.Place) *chat.Failure {
	t.Helper()
	_, err := deliver(t, a, to, chat.Text("hello"))
	return failureOf(t, err)
}

func TestErrorAnswersAreSorted(t *testing.T) {
	server, a := setUp(t)
	for kind, answers := range map[chat.FailureKind]map[int][]string{
		chat.Gone: {
			403: {"bot was blocked by the user", "user is deactivated", "bot was kicked from the channel chat",
				"bot is not a member of the group chat", "the group chat was deleted", "bot can't initiate conversation with a user"},
			400: {"chat not found", "not enough rights to send text messages to the chat",
				"need administrator rights in the channel chat", "CHAT_WRITE_FORBIDDEN"},
		},
		chat.ThreadGone: {400: {"message thread not found", "TOPIC_DELETED", "TOPIC_CLOSED", "the chat is not a supergroup forum"}},
		chat.Rejected: {
			400: {"message is too long", "text is too long", "text must be non-empty", "can't parse entities: a", "something new"},
			413: {""},
		},
		chat.Unavailable: {401: {""}, 404: {""}, 409: {""}, 500: {""}, 502: {""}, 503: {""}},
		chat.Uncertain:   {504: {""}},
	} {
		for status, reasons := range answers {
			for _, reason := range reasons {
				server.Fail(failing("sendMessage", 2, telegramtest.Fault{Status: status, Description: http.StatusText(status) + ": " + reason}))
				failure := sendFailure(t, a, private)
				assert.Equal(t, kind, failure.Kind, "%d %s", status, reason)
				assert.Contains(t, failure.Reason, reason)
			}
		}
	}
}

func TestLostDestinations(t *testing.T) {
	server, a := setUp(t)
	topic := server.AddTopic(forum, "News")
	server.DeleteTopic(topic)
	assert.Equal(t, chat.ThreadGone, sendFailure(t, a, chat.Place{Chat: idText(forum), Thread: idText(topic)}).Kind)
	server.Kick(forum)
	assert.Equal(t, chat.Gone, sendFailure(t, a, chat.Place{Chat: idText(forum)}).Kind)
	server.Block(user)
	assert.Equal(t, chat.Gone, sendFailure(t, a, private).Kind)

	server.Migrate(group, -4503599627370495)
	failure := sendFailure(t, a, chat.Place{Chat: idText(group)})
	assert.Equal(t, chat.Moved, failure.Kind)
	assert.Equal(t, "-4503599627370495", failure.MovedTo)
	assert.Empty(t, server.Messages())
}

func TestOversizedButtonIsRejected(t *testing.T) {
	_, a := setUp(t)
	_, err := deliver(t, a, private, markdown("a", chat.Button{Label: "b", Action: strings.Repeat("c", 65)}))
	assert.Equal(t, chat.Rejected, failureOf(t, err).Kind)
}

func TestFloodWaitHoldsOnlyThatChat(t *testing.T) {
	server, a := setUp(t)
	server.Fail(failing("sendMessage", 1, telegramtest.Fault{Status: 429, RetryAfter: 600}))
	failure := sendFailure(t, a, private)
	assert.Equal(t, chat.Unavailable, failure.Kind)
	assert.Equal(t, 10*time.Minute, failure.RetryAfter)

	assert.Equal(t, chat.Unavailable, sendFailure(t, a, private).Kind)
	assert.Len(t, server.Calls(), 1)
	_, err := deliver(t, a, chat.Place{Chat: "8"}, chat.Text("hello"))
	assert.NoError(t, err)
}

func TestLostAnswerIsUncertainAndNotResent(t *testing.T) {
	server, a := setUp(t)
	shown(t, server, a, chat.Text("so that the connection is a reused one"))
	server.Fail(failing("sendMessage", 1, telegramtest.Fault{DropAnswer: true}))
	assert.Equal(t, chat.Uncertain, sendFailure(t, a, private).Kind)
	assert.Len(t, server.Messages(), 2)
}

func TestGivingUpOnAHungSendIsUncertain(t *testing.T) {
	server, a := setUp(t)
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	server.Fail(func(string) *telegramtest.Fault {
		giveUp()
		return &telegramtest.Fault{Hang: true}
	})
	_, err := a.Draw(chat.Text("hello"))[0](ctx, chat.Destination{Place: private})
	assert.Equal(t, chat.Uncertain, failureOf(t, err).Kind)
}

func TestRefusedConnectionIsUnavailable(t *testing.T) {
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()
	failure := sendFailure(t, adapterAt(t, closed.URL), private)
	assert.Equal(t, chat.Unavailable, failure.Kind)
	assert.Contains(t, failure.Reason, "refused")
}

func TestProxyPagesLeakNoTokenAndEndNoChat(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   chat.FailureKind
	}{
		{502, "<h1>Cannot reach %s</h1>", chat.Unavailable},
		{403, "<h1>Denied: %s</h1>", chat.Unavailable},
		{307, "%s", chat.Unavailable},
		{200, "<h1>Sign in to see %s</h1>", chat.Uncertain},
		{404, `{"error_code":404,"description":"no route for %s"}`, chat.Unavailable},
	} {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", r.URL.Path)
			w.WriteHeader(c.status)
			fmt.Fprintf(w, c.body, r.URL.Path)
		}))
		require.Equal(t, c.want, sendFailure(t, adapterAt(t, proxy.URL), private).Kind, c.body)
		proxy.Close()
	}
}
