package telegram

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-telegram/bot"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/telegram/telegramtest"
)

// hooked returns an adapter in webhook mode. The webhook leads to another, which never listens, as on a second node.
func hooked(t *testing.T) (*telegramtest.Server, *Adapter, *recorder) {
	server, listener := setUp(t)
	host, other, mux := &recorder{server: server}, adapterAt(t, server.URL), http.NewServeMux()
	node := httptest.NewServer(mux)
	t.Cleanup(node.Close)
	listener.webhookURL, other.webhookURL = node.URL+"/telegram", node.URL+"/telegram"
	mux.Handle(WebhookPattern, other.Handler(host))
	return server, listener, host
}

func awaitWebhook(t *testing.T, server *telegramtest.Server, a *Adapter) {
	t.Helper()
	server.AwaitThat(t, "the webhook", func() bool {
		address, _ := server.Webhook()
		return address == a.webhookURL
	})
}

func TestSwitchingToTheWebhookAndBackKeepsUpdatesAndTheirKeys(t *testing.T) {
	server, a, host := hooked(t)
	server.Say(user, "waiting")
	stop := host.listen(t, a)
	posted := host.take(t)
	require.Len(t, posted, 1)
	assert.Equal(t, "waiting", posted[0].Text)
	assert.NotContains(t, server.Calls(), "getUpdates")
	stop()

	host.mu.Lock()
	host.broken = true
	host.mu.Unlock()
	server.Redeliver()
	assert.Equal(t, posted, listening(t, server, adapterAt(t, server.URL)).take(t))
	assert.Empty(t, server.Rejected())
}

func TestWebhookAnswers200OnlyForWhatIsStored(t *testing.T) {
	const update = `{"update_id": 1, "message": {"message_id": 1, "from": {"id": 7}, "chat": {"id": 7, "type": "private"}, "text": "hello"}}`
	server, a := setUp(t)
	host := &recorder{server: server}
	post := func(secret, body string) int {
		request, response := httptest.NewRequest(http.MethodPost, "/telegram", strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set(secretHeader, secret)
		a.Handler(host).ServeHTTP(response, request)
		return response.Code
	}
	assert.Equal(t, http.StatusNotFound, post(a.webhookSecret, update), "while it polls")

	a.webhookURL = "https://errand.invalid/telegram"
	for _, wrong := range []string{"", a.webhookSecret[1:], telegramtest.Token, webhookSecret("1:another")} {
		assert.Equal(t, http.StatusUnauthorized, post(wrong, update))
	}
	assert.Equal(t, http.StatusRequestEntityTooLarge, post(a.webhookSecret, update+strings.Repeat(" ", largestUpdate)))
	assert.Equal(t, http.StatusBadRequest, post(a.webhookSecret, update[:40]))
	server.Fail(failing("getMe", 1, telegramtest.Fault{Status: http.StatusBadGateway}))
	assert.Equal(t, http.StatusServiceUnavailable, post(a.webhookSecret, update), "before the bot knows its name")
	host.broken = true
	assert.Equal(t, http.StatusServiceUnavailable, post(a.webhookSecret, update))
	host.broken = false
	assert.Equal(t, http.StatusOK, post(a.webhookSecret, `{"update_id": 2, "message": 5}`), "it would come for ever")
	assert.Empty(t, host.texts(t))

	assert.Equal(t, http.StatusOK, post(a.webhookSecret, update))
	assert.Equal(t, []string{"hello"}, host.texts(t))
}

func TestWebhookThatSomeoneRemovedIsSetAgain(t *testing.T) {
	server, a, host := hooked(t)
	a.selfAge = 5 * time.Millisecond
	server.Fail(failing("setWebhook", 2, telegramtest.Fault{Status: http.StatusBadGateway}))
	host.listen(t, a)
	awaitWebhook(t, server, a)

	_, err := a.api.DeleteWebhook(t.Context(), &bot.DeleteWebhookParams{})
	require.NoError(t, err)
	server.Say(user, "hello")
	assert.Equal(t, []string{"hello"}, host.texts(t))
}

func TestRefusedWebhookEndsListeningWithTheReason(t *testing.T) {
	server, a := setUp(t)
	a.webhookURL = "http://errand.invalid/telegram"
	err := a.Listen(t.Context(), &recorder{server: server})
	require.ErrorIs(t, err, ErrBadWebhook)
	assert.ErrorContains(t, err, "HTTPS")
}
