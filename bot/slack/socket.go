package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"errand/bot/chat"
	"errand/storage/queue"
)

// restartPause follows the outages on which the library gives up, such as a 404.
const restartPause = 5 * time.Second

// Listen runs Socket Mode until ctx ends, or until Slack refuses the app token, which is ErrBadToken.
// With no app token it only waits, since Handler does the listening.
func (a *Adapter) Listen(ctx context.Context, host chat.Host) error {
	if a.config.AppToken == "" {
		<-ctx.Done()
		return nil
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &socket{inbound: inbound{a, host}, client: socketmode.New(a.api), stop: stop, newest: map[string]chan struct{}{}}
	s.working.Go(func() { s.stayConnected(ctx) })
	for ctx.Err() == nil {
		select {
		case event := <-s.client.Events:
			s.route(ctx, event)
		case <-ctx.Done():
		}
	}
	s.working.Wait()
	if cause := context.Cause(ctx); errors.Is(cause, ErrBadToken) {
		return cause
	}
	return nil
}

// socket is one call of Listen. Each envelope gets a goroutine, so that none holds up the connection.
type socket struct {
	inbound
	client  *socketmode.Client
	stop    context.CancelCauseFunc
	working sync.WaitGroup

	mu     sync.Mutex
	newest map[string]chan struct{} // by channel: closed when its last event so far is dealt with
}

func (s *socket) stayConnected(ctx context.Context) {
	for {
		if err := s.client.RunContext(ctx); ctx.Err() == nil {
			s.connectionFailed(err)
		}
		if !queue.Sleep(ctx, restartPause) {
			return
		}
	}
}

func (s *socket) connectionFailed(err error) {
	answer, _ := errors.AsType[slack.SlackErrorResponse](err)
	if refused := appTokenRefusal(answer.Err); refused != nil {
		s.stop(refused)
		return
	}
	s.log.Warn("cannot connect to Slack; trying again", "error", s.describe(err))
}

// CheckAppToken tries the app token, if there is one, without connecting. Its errors are as Identify's.
func (a *Adapter) CheckAppToken(ctx context.Context) error {
	if a.config.AppToken == "" {
		return nil
	}
	err := a.call(ctx, func(ctx context.Context) error {
		_, _, err := a.api.StartSocketModeContext(ctx)
		return err
	})
	if refused := appTokenRefusal(errorCode(err)); refused != nil {
		return refused
	}
	return err
}

func appTokenRefusal(code string) error {
	if refusesToken(code) || code == "missing_scope" {
		return fmt.Errorf("%w (%s): SLACK_APP_TOKEN needs an app-level token with the scope connections:write", ErrBadToken, code)
	}
	return nil
}

func (s *socket) route(ctx context.Context, event socketmode.Event) {
	switch data := event.Data.(type) {
	case *socketmode.ConnectedEvent:
		s.log.Debug("connected to Slack")
	case *slack.ConnectionErrorEvent:
		s.connectionFailed(data.ErrorObj)
	case *socketmode.ErrorBadMessage:
		// The library cannot decode every payload that Slack sends, and the translation needs less of it.
		var request socketmode.Request
		_ = json.Unmarshal(data.Message, &request) // whatever has an envelope id is acknowledged
		s.take(ctx, request)
	default:
		if event.Request != nil {
			s.take(ctx, *event.Request)
		}
	}
}

func (s *socket) take(ctx context.Context, request socketmode.Request) {
	if request.EnvelopeID == "" {
		return
	}
	due, cancel := acknowledgeBy(ctx)
	wait, done := s.queue(channelOf(request.Payload))
	s.working.Go(func() {
		defer cancel()
		wait()
		defer done()
		reply, err := s.receive(due, request)
		if err != nil {
			s.logUntaken(err)
			if !errors.Is(err, errMalformed) {
				return
			}
		}
		if err := s.client.AckCtx(ctx, request.EnvelopeID, reply); err != nil && ctx.Err() == nil {
			s.log.Error("cannot acknowledge a delivery from Slack", "error", err)
		}
	})
}

func (s *socket) receive(ctx context.Context, request socketmode.Request) (reply any, err error) {
	switch request.Type {
	case socketmode.RequestTypeEventsAPI:
		return s.event(ctx, request.Payload)
	case socketmode.RequestTypeSlashCommands:
		return s.command(ctx, request.Payload)
	case socketmode.RequestTypeInteractive:
		return s.interaction(ctx, request.Payload)
	}
	return nil, fmt.Errorf("%w: its type is %q", errMalformed, request.Type)
}

// channelOf returns the channel in which an event happened, or "" for any other payload.
func channelOf(payload []byte) string {
	var outer struct{ Event struct{ Channel string } }
	_ = json.Unmarshal(payload, &outer)
	return outer.Event.Channel
}

// queue takes a place behind a channel's earlier events. wait returns when those are done.
func (s *socket) queue(channel string) (wait, done func()) {
	if channel == "" {
		return func() {}, func() {}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	ahead, mine := s.newest[channel], make(chan struct{})
	s.newest[channel] = mine
	wait = func() {
		if ahead != nil {
			<-ahead
		}
	}
	return wait, func() {
		close(mine)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.newest[channel] == mine {
			delete(s.newest, channel)
		}
	}
}
