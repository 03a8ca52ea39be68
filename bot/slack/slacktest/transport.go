package slacktest

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// The kinds of delivery, by their names in Socket Mode.
const (
	eventsAPI    = "events_api"
	slashCommand = "slash_commands"
	interactive  = "interactive"
)

type envelope struct {
	Type    string          `json:"type,omitempty"`
	ID      string          `json:"envelope_id,omitempty"`
	Payload json.RawMessage `json:"payload,omitempty"`
	Retry   int             `json:"retry_attempt,omitempty"`
}

type socket struct {
	conn    *websocket.Conn
	writing sync.Mutex
}

// write ignores failure, which the socket's reader meets too.
func (s *socket) write(e envelope) {
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.conn.WriteJSON(e)
}

// DeliverTo switches from Socket Mode to signed requests to baseURL/slack/….
func (s *Server) DeliverTo(baseURL string) {
	s.mu.Lock()
	defer s.unlock()
	s.target = strings.TrimSuffix(baseURL, "/")
}

// Disconnect asks the app to drop its sockets, as Slack does every few hours.
// The next action waits for a new one.
func (s *Server) Disconnect() {
	s.mu.Lock()
	sockets := s.sockets
	s.sockets = nil
	s.unlock()
	for _, open := range sockets {
		open.write(envelope{Type: "disconnect"})
	}
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(s.closing)
	defer cancel()
	go keepAlive(ctx, conn)

	open := &socket{conn: conn}
	open.write(envelope{Type: "hello"})
	s.mu.Lock()
	s.sockets = append(s.sockets, open)
	s.unlock()
	for {
		var ack envelope
		err := conn.ReadJSON(&ack)
		s.mu.Lock()
		if err != nil {
			s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == open })
			s.unlock()
			return
		}
		s.acks[ack.ID] = ack.Payload
		s.unlock()
	}
}

// keepAlive pings until ctx ends, then closes the connection.
func keepAlive(ctx context.Context, conn *websocket.Conn) {
	defer conn.Close()
	for tick := time.Tick(5 * time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			_ = conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(time.Second))
		}
	}
}

// deliver sends a payload to the app, and returns what came with its acknowledgement.
func (s *Server) deliver(ctx context.Context, e envelope) ([]byte, error) {
	s.mu.Lock()
	target := s.target
	e.ID = s.newID("envelope")
	if e.Type == eventsAPI {
		s.lastEvent = e.Payload
	}
	s.unlock()
	if target != "" {
		return deliverSigned(ctx, target, e)
	}
	// What a socket closes on is sent again on the next, so that an action can follow a restart at once.
	for ; ; e.Retry++ {
		var newest *socket
		if err := s.until(ctx, func() bool {
			if len(s.sockets) > 0 {
				newest = s.sockets[len(s.sockets)-1]
			}
			return newest != nil
		}); err != nil {
			return nil, fmt.Errorf("the app opened no socket: %w", err)
		}
		newest.write(e)
		var reply []byte
		var acknowledged bool
		if err := s.until(ctx, func() bool {
			reply, acknowledged = s.acks[e.ID]
			return acknowledged || !slices.Contains(s.sockets, newest)
		}); err != nil {
			return nil, fmt.Errorf("the app sent no acknowledgement: %w", err)
		}
		if acknowledged {
			return reply, nil
		}
	}
}

func deliverSigned(ctx context.Context, target string, e envelope) ([]byte, error) {
	path, contentType, body := "/slack/events", "application/json", string(e.Payload)
	switch e.Type {
	case slashCommand:
		var fields map[string]string
		if err := json.Unmarshal(e.Payload, &fields); err != nil {
			return nil, err
		}
		form := url.Values{}
		for name, value := range fields {
			form.Set(name, value)
		}
		path, contentType, body = "/slack/commands", "application/x-www-form-urlencoded", form.Encode()
	case interactive:
		path, contentType, body = "/slack/actions", "application/x-www-form-urlencoded", "payload="+url.QueryEscape(body)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = Sign(SigningSecret, time.Now(), body)
	request.Header.Set("Content-Type", contentType)
	if e.Retry > 0 {
		request.Header.Set("X-Slack-Retry-Num", strconv.Itoa(e.Retry))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New("the app answered " + response.Status)
	}
	return io.ReadAll(response.Body)
}

// Sign returns the headers with which Slack would sign body at a given time.
func Sign(secret string, at time.Time, body string) http.Header {
	stamp := strconv.FormatInt(at.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("v0:" + stamp + ":" + body))
	return http.Header{"X-Slack-Request-Timestamp": {stamp}, "X-Slack-Signature": {fmt.Sprintf("v0=%x", mac.Sum(nil))}}
}
