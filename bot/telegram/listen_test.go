package telegram

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/chat"
	"errand/bot/telegram/telegramtest"
)

// recorder is a host that keeps every event, repeats included.
type recorder struct {
	chat.Host // Telegram has no forms
	server    *telegramtest.Server

	mu     sync.Mutex
	broken bool
	events []chat.Event
}

func (r *recorder) Accept(_ context.Context, events ...chat.Event) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.broken {
		return errors.New("the disk is full")
	}
	r.events = append(r.events, events...)
	return nil
}

// take returns the events since it was last called, once all updates are confirmed.
func (r *recorder) take(t *testing.T) []chat.Event {
	t.Helper()
	r.server.AwaitConfirmed(t)
	r.mu.Lock()
	defer r.mu.Unlock()
	events := r.events
	r.events = nil
	return events
}

func (r *recorder) texts(t *testing.T) (texts []string) {
	t.Helper()
	for _, event := range r.take(t) {
		texts = append(texts, event.Text)
	}
	return texts
}

func (r *recorder) listen(t *testing.T, a *Adapter) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, a.Listen(ctx, r)) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func listening(t *testing.T, server *telegramtest.Server, a *Adapter) *recorder {
	host := &recorder{server: server}
	host.listen(t, a)
	return host
}

func awaitPolls(t *testing.T, server *telegramtest.Server, n int) {
	t.Helper()
	server.AwaitThat(t, "polls", func() bool { return strings.Count(strings.Join(server.Calls(), " "), "getUpdates") >= n })
}

func TestListenOutlastsTrouble(t *testing.T) {
	for name, trouble := range map[string]func(string) *telegramtest.Fault{
		"down at the start": failing("getMe", 2, telegramtest.Fault{Status: http.StatusBadGateway}),
		"menu fails":        failing("setMyCommands", 2, telegramtest.Fault{Status: http.StatusBadGateway}),
		"polls fail":        failing("getUpdates", 2, telegramtest.Fault{Status: http.StatusInternalServerError}),
		"poll hangs":        failing("getUpdates", 1, telegramtest.Fault{Hang: true}),
		"batch is lost":     failing("getUpdates", 1, telegramtest.Fault{DropAnswer: true}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, a := setUp(t)
			a.pollDeadline = 200 * time.Millisecond
			server.Fail(trouble)
			server.Say(user, "hello")
			assert.Equal(t, []string{"hello"}, listening(t, server, a).texts(t))
			server.AwaitThat(t, "the menu", func() bool { return slices.Equal(server.Menu(), []string{"jobs"}) })
		})
	}
}

func TestLeftoverWebhookIsDeletedAndUpdatesKept(t *testing.T) {
	server, a := setUp(t)
	server.SetWebhook()
	server.Say(user, "waiting")
	assert.Equal(t, []string{"waiting"}, listening(t, server, a).texts(t))
}

func TestUpdateIsConfirmedOnlyOnceStored(t *testing.T) {
	server, a := setUp(t)
	server.Say(user, "keep me")
	stop := (&recorder{broken: true}).listen(t, a)
	awaitPolls(t, server, 3)
	stop()
	assert.Equal(t, []string{"keep me"}, listening(t, server, adapterAt(t, server.URL)).texts(t))
}

func TestRedeliveryHasTheSameKey(t *testing.T) {
	server, a := setUp(t)
	host := &recorder{server: server}
	stop := host.listen(t, a)
	server.Say(user, "same")
	server.Say(user, "same")
	events := host.take(t)
	require.Len(t, events, 2)
	assert.Equal(t, []string{"424242:5000", "424242:5001"}, []string{events[0].Key, events[1].Key})

	server.Redeliver()
	assert.Equal(t, events[1:], host.take(t))
	stop()
	server.Redeliver()
	assert.Equal(t, events[1:], listening(t, server, adapterAt(t, server.URL)).take(t))
}

func TestUndecodableUpdateIsSkipped(t *testing.T) {
	server, a := setUp(t)
	server.Push("message", `{"message_id":"not a number"}`)
	server.Say(user, "next")
	assert.Equal(t, []string{"next"}, listening(t, server, a).texts(t))
}

func TestUpdateIDsMayRestartLower(t *testing.T) {
	server, a := setUp(t)
	server.Say(user, "high")
	host := listening(t, server, a)
	assert.Equal(t, []string{"high"}, host.texts(t))

	// Polls fail until the low update is queued, so that it has to survive a new poll's offset.
	server.Fail(failing("getUpdates", 100, telegramtest.Fault{Status: http.StatusBadGateway}))
	server.RestartUpdateIDs()
	awaitPolls(t, server, 3)
	server.Say(user, "low")
	server.Fail(nil)
	assert.Equal(t, []string{"low"}, host.texts(t))
}

func TestSecondPollerIsOutlasted(t *testing.T) {
	server, a := setUp(t)
	host := listening(t, server, a)
	stop := (&recorder{broken: true}).listen(t, adapterAt(t, server.URL))
	awaitPolls(t, server, 4) // with no updates, only a 409 ends a poll
	stop()
	server.Say(user, "hello")
	assert.Equal(t, []string{"hello"}, host.texts(t))
}

func TestRevokedTokenEndsListen(t *testing.T) {
	for _, method := range []string{"getMe", "getUpdates"} {
		server, a := setUp(t)
		server.Fail(failing(method, 1, telegramtest.Fault{Status: http.StatusUnauthorized}))
		assert.ErrorIs(t, a.Listen(t.Context(), &recorder{}), ErrBadToken)
	}
}
