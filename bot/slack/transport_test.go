package slack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/chat"
	"errand/bot/slack/slacktest"
)

func directMessage(text string) string {
	return fmt.Sprintf(`{"type":"message","user":"U1","channel":"DU1","ts":"1.1","text":%q}`, text)
}

func TestSocketReconnects(t *testing.T) {
	f := overSocket(t)
	f.slack.DirectMessage(t, "U1", "before")
	f.fail("apps.connections.open", slacktest.Fault{Status: 502})
	f.slack.Disconnect()
	f.slack.DirectMessage(t, "U1", "after")

	events := f.events()
	require.Len(t, events, 2)
	assert.Equal(t, "after", events[1].Text)
	assert.Contains(t, f.host.log(), "cannot connect to Slack")
}

func TestListenEndsWhenTheAppTokenIsRefused(t *testing.T) {
	for _, code := range []string{"invalid_auth", "token_revoked", "not_allowed_token_type", "missing_scope"} {
		f := newFixture(t)
		f.fail("apps.connections.open", slacktest.Fault{Code: code})
		err := f.adapter.Listen(t.Context(), f.host)
		require.ErrorIs(t, err, ErrBadToken)
		assert.ErrorContains(t, err, "SLACK_APP_TOKEN")

		require.NoError(t, f.adapter.CheckAppToken(t.Context()))
		f.fail("apps.connections.open", slacktest.Fault{Code: code})
		assert.Equal(t, err, f.adapter.CheckAppToken(t.Context()))
	}
}

func TestListenOpensNoSocketInHTTPMode(t *testing.T) {
	f := newFixture(t, func(c *Config) { c.AppToken = "" })
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan error, 1)
	go func() { stopped <- f.adapter.Listen(ctx, f.host) }()
	f.send(chat.Text("hello"), to("U1"))
	assert.Empty(t, stopped)
	cancel()
	require.NoError(t, <-stopped)
	assert.Equal(t, []string{"chat.postMessage"}, f.slack.Calls())
}

func TestSocketAcknowledgesWhatItCannotDecode(t *testing.T) {
	f := overSocket(t)
	f.emit(`{"type":"message","text":17}`)
	f.emit(`[]`)
	assert.Empty(t, f.events())
	assert.Contains(t, f.host.log(), errMalformed.Error())
}

func TestAnEventThatIsNotStoredIsNotAcknowledged(t *testing.T) {
	overBoth(t, func(t *testing.T, f fixture) {
		refused := make(chan struct{})
		f.host.play(script{accept: func(_ context.Context, event chat.Event) error {
			if event.Text != "lost" {
				return nil
			}
			close(refused)
			return errors.New("disk full")
		}})
		ctx, giveUp := context.WithCancel(t.Context())
		result := make(chan error)
		go func() { result <- f.slack.Emit(ctx, directMessage("lost")) }()
		<-refused
		// One chat's acknowledgements are in order, so after this one the first would have come.
		f.slack.DirectMessage(t, "U1", "kept")
		giveUp()
		require.Error(t, <-result)
		assert.Equal(t, "kept", f.event().Text)
	})
}

func TestStoringHasLessThanSlacksThreeSeconds(t *testing.T) {
	overBoth(t, func(t *testing.T, f fixture) {
		f.host.play(script{accept: func(ctx context.Context, _ chat.Event) error {
			deadline, bounded := ctx.Deadline()
			assert.True(t, bounded)
			assert.Less(t, time.Until(deadline), 3*time.Second)
			return nil
		}})
		f.slack.Command(t, "U1", "C1", "jobs")
		assert.Equal(t, "jobs", f.event().Command)
	})
}

func TestASlowStoreOrFormHoldsUpOnlyItsOwnChat(t *testing.T) {
	f := overSocket(t)
	entered, release := make(chan struct{}), make(chan struct{})
	stall := func(context.Context) { entered <- struct{}{}; <-release }
	f.host.play(script{form: jobForm(), open: stall, accept: func(ctx context.Context, event chat.Event) error {
		if event.Text == "slow" {
			stall(ctx)
		}
		return nil
	}})
	results := make(chan error)
	go func() { results <- f.slack.Emit(t.Context(), directMessage("slow")) }()
	<-entered
	go func() { f.slack.Command(t, "U1", "C1", "new"); results <- nil }()
	<-entered

	// With its context over, Emit sends on the open socket and does not wait.
	over, cancel := context.WithCancel(t.Context())
	cancel()
	require.Error(t, f.slack.Emit(over, directMessage("second")))
	f.slack.DirectMessage(t, "U2", "elsewhere")
	close(release)
	require.NoError(t, errors.Join(<-results, <-results))
	f.slack.DirectMessage(t, "U1", "third")

	var order []string
	for _, event := range f.events() {
		order = append(order, event.Text)
	}
	assert.Equal(t, []string{"elsewhere", "slow", "second", "third"}, order)
}

func (f fixture) request(path, body string, header http.Header) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
	request.Header = header
	response := httptest.NewRecorder()
	f.adapter.Handler(f.host).ServeHTTP(response, request)
	return response
}

func signed(body string) http.Header {
	return slacktest.Sign(slacktest.SigningSecret, time.Now(), body)
}

const commandForm = "text=jobs&user_id=U1&channel_id=C1&trigger_id=1"

func TestOnlyFreshlySignedRequestsAreTaken(t *testing.T) {
	f := newFixture(t)
	for path, body := range map[string]string{
		"/slack/commands": commandForm,
		"/slack/events":   `{"type":"event_callback","event":` + directMessage("hi") + `}`,
		"/slack/actions":  `payload={"type":"block_actions","user":{"id":"U1"},"actions":[{"type":"button","value":"x"}]}`,
	} {
		for fault, header := range map[string]http.Header{
			"unsigned":     {},
			"wrong secret": slacktest.Sign("another secret", time.Now(), body),
			"stale":        slacktest.Sign(slacktest.SigningSecret, time.Now().Add(-6*time.Minute), body),
			"other body":   signed(body + " "),
		} {
			assert.Equal(t, http.StatusUnauthorized, f.request(path, body, header).Code, "%s, %s", path, fault)
		}
		assert.Empty(t, f.events())
		assert.Equal(t, http.StatusOK, f.request(path, body, signed(body)).Code)
		assert.Len(t, f.events(), 1)
	}
}

func TestHTTPAnswers(t *testing.T) {
	f := newFixture(t)
	post := func(path, body string) *httptest.ResponseRecorder { return f.request(path, body, signed(body)) }

	assert.JSONEq(t, `{"challenge":"abc"}`, post("/slack/events", `{"type":"url_verification","challenge":"abc"}`).Body.String())
	assert.Empty(t, post("/slack/commands", commandForm).Body.String(), "Slack would show a body to the user")
	assert.Equal(t, http.StatusRequestEntityTooLarge, post("/slack/events", strings.Repeat(" ", maxBody+1)).Code)
	assert.Equal(t, http.StatusBadRequest, post("/slack/events", "{").Code)
	assert.Equal(t, http.StatusBadRequest, post("/slack/commands", "text=%zz").Code)
	assert.Equal(t, http.StatusBadRequest, post("/slack/commands", "text=jobs").Code)

	f.host.play(script{accept: func(context.Context, chat.Event) error { return errors.New("disk full") }})
	assert.Equal(t, http.StatusInternalServerError, post("/slack/commands", commandForm).Code)
	assert.Contains(t, f.host.log(), "disk full")
}

func TestHandlerIsOffWithoutASigningSecret(t *testing.T) {
	f := newFixture(t, func(c *Config) { c.SigningSecret = "" })
	assert.Equal(t, http.StatusNotFound, f.request("/slack/commands", commandForm, slacktest.Sign("", time.Now(), commandForm)).Code)
}
