package slack

import (
	"context"
	"log/slog"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/chat"
	"errand/bot/slack/slacktest"
)

// host records what the adapter hands over, and answers as its script says.
type host struct {
	mu sync.Mutex
	script
	events      []chat.Event
	opened      []string // as "user action"
	submissions []chat.Submission
	logs        strings.Builder
}

type script struct {
	accept  func(context.Context, chat.Event) error
	open    func(context.Context)
	form    chat.Form
	refusal string
	wrong   chat.InputErrors
}

func (h *host) play(s script) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.script = s
}

func (h *host) Accept(ctx context.Context, events ...chat.Event) error {
	h.mu.Lock()
	accept := h.accept
	h.mu.Unlock()
	if accept != nil {
		if err := accept(ctx, events[0]); err != nil {
			return err
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.events = append(h.events, events...)
	return nil
}

func (h *host) OpenForm(ctx context.Context, user, action string) (chat.Form, string, error) {
	h.mu.Lock()
	h.opened = append(h.opened, user+" "+action)
	s := h.script
	h.mu.Unlock()
	if s.open != nil {
		s.open(ctx)
	}
	return s.form, s.refusal, nil
}

func (h *host) SubmitForm(_ context.Context, submission chat.Submission) (chat.InputErrors, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.submissions = append(h.submissions, submission)
	return h.wrong, nil
}

// Write takes the adapter's log.
func (h *host) Write(line []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.logs.Write(line)
}

func (h *host) log() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.logs.String()
}

// drain returns and forgets what one of a host's lists has gathered.
func drain[T any](h *host, list *[]T) []T {
	h.mu.Lock()
	defer h.mu.Unlock()
	gathered := *list
	*list = nil
	return gathered
}

// fixture is an adapter in a workspace with users U1 and U2, and with the bot in C1 but not in C2.
type fixture struct {
	*testing.T
	slack   *slacktest.Server
	adapter *Adapter
	host    *host
}

func newFixture(t *testing.T, changes ...func(*Config)) fixture {
	f := fixture{T: t, slack: slacktest.New(t), host: &host{}}
	f.slack.AddUser(slacktest.User{ID: "U1", Name: "First", Timezone: "Asia/Tokyo"})
	f.slack.AddUser(slacktest.User{ID: "U2", Name: "Second"})
	f.slack.AddChannel("C1", "general", true)
	f.slack.AddChannel("C2", "board", false)
	config := Config{
		BotToken: slacktest.BotToken, AppToken: slacktest.AppToken, SigningSecret: slacktest.SigningSecret,
		APIURL: f.slack.APIURL, ChannelRate: -1, Logger: slog.New(slog.NewTextHandler(f.host, nil)),
	}
	for _, change := range changes {
		change(&config)
	}
	var err error
	f.adapter, err = New(config)
	require.NoError(t, err)
	return f
}

func overSocket(t *testing.T) fixture {
	f := newFixture(t)
	stopped := make(chan error)
	go func() { stopped <- f.adapter.Listen(t.Context(), f.host) }()
	t.Cleanup(func() { assert.NoError(t, <-stopped) })
	return f
}

func overHTTP(t *testing.T) fixture {
	f := newFixture(t)
	server := httptest.NewServer(f.adapter.Handler(f.host))
	t.Cleanup(server.Close)
	f.slack.DeliverTo(server.URL)
	return f
}

func overBoth(t *testing.T, test func(t *testing.T, f fixture)) {
	t.Run("socket", func(t *testing.T) { test(t, overSocket(t)) })
	t.Run("http", func(t *testing.T) { test(t, overHTTP(t)) })
}

func (f fixture) events() []chat.Event { return drain(f.host, &f.host.events) }

// event returns the one event stored since the last look.
func (f fixture) event() chat.Event {
	f.Helper()
	events := f.events()
	require.Len(f, events, 1)
	return events[0]
}

// expect checks the one new event, apart from its key and ticket.
func (f fixture) expect(want chat.Event) chat.Event {
	f.Helper()
	got := f.event()
	assert.NotEmpty(f, got.Key)
	want.Key, want.Ticket = got.Key, got.Ticket
	assert.Equal(f, want, got)
	return got
}

func (f fixture) emit(event string) {
	f.Helper()
	require.NoError(f, f.slack.Emit(f.Context(), event))
}

func (f fixture) try(card chat.Card, to chat.Destination) (sent chat.Sent, err error) {
	for _, part := range f.adapter.Draw(card) {
		if sent, err = part(f.Context(), to); err != nil {
			break
		}
	}
	return sent, err
}

// send delivers a card and returns its last message.
func (f fixture) send(card chat.Card, to chat.Destination) slacktest.Message {
	f.Helper()
	_, err := f.try(card, to)
	require.NoError(f, err)
	return f.last()
}

func (f fixture) last() slacktest.Message {
	f.Helper()
	messages := f.slack.Messages()
	require.NotEmpty(f, messages)
	return messages[len(messages)-1]
}

// fail makes a method's next calls go wrong, one fault each.
func (f fixture) fail(method string, faults ...slacktest.Fault) {
	next := make(chan *slacktest.Fault, len(faults))
	for _, fault := range faults {
		next <- &fault
	}
	close(next)
	f.slack.Fail(func(called string) *slacktest.Fault {
		if called != method {
			return nil
		}
		return <-next
	})
}

func to(id string) chat.Destination { return chat.Destination{Chat: id} }

func withButtons(buttons ...chat.Button) chat.Card {
	card := chat.Text("Saved")
	card.Buttons = buttons
	return card
}

func requireFailure(t *testing.T, err error, kind chat.FailureKind) chat.Failure {
	t.Helper()
	var failure *chat.Failure
	require.ErrorAs(t, err, &failure)
	require.Equal(t, kind, failure.Kind, failure.Reason)
	return *failure
}
