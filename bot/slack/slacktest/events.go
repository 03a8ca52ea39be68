package slacktest

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// event holds the fields of every event that the stand-in sends.
type event struct {
	Type        string     `json:"type"`
	User        any        `json:"user"` // an id or a wireUser
	Channel     string     `json:"channel,omitempty"`
	ChannelType string     `json:"channel_type,omitempty"`
	Text        string     `json:"text,omitempty"`
	TS          string     `json:"ts,omitempty"`
	Thread      string     `json:"thread_ts,omitempty"`
	Tab         string     `json:"tab,omitempty"`
	Subtype     string     `json:"subtype,omitempty"`
	Files       []wireFile `json:"files,omitempty"`
}

// Emit sends an event, given as Slack's JSON, and returns once the app has acknowledged it.
// It returns an error if the app answers with one, or if ctx ends first.
func (s *Server) Emit(ctx context.Context, event string) error {
	s.mu.Lock()
	id := s.newID("Ev")
	s.unlock()
	_, err := s.deliver(ctx, envelope{Type: eventsAPI, Payload: encode(struct {
		Type  string          `json:"type"`
		Team  string          `json:"team_id"`
		ID    string          `json:"event_id"`
		Event json.RawMessage `json:"event"`
	}{"event_callback", Team, id, []byte(event)})})
	return err
}

func (s *Server) emit(t testing.TB, e event) {
	t.Helper()
	require.NoError(t, s.Emit(t.Context(), string(encode(e))))
}

// Retry sends the last event again, marked as a retry.
func (s *Server) Retry(t testing.TB) {
	t.Helper()
	s.mu.Lock()
	payload := s.lastEvent
	s.mu.Unlock()
	require.NotNil(t, payload, "no event has been sent")
	_, err := s.deliver(t.Context(), envelope{Type: eventsAPI, Payload: payload, Retry: 1})
	require.NoError(t, err)
}

// DirectMessage has a user write to the bot, and returns their message.
func (s *Server) DirectMessage(t testing.TB, user, text string) Message {
	t.Helper()
	return s.write(t, user, Message{Channel: user, Text: text})
}

// Mention has a user write "@Errand text" in a channel, and returns their message.
func (s *Server) Mention(t testing.TB, user, channel, text string) Message {
	t.Helper()
	return s.write(t, user, Message{Channel: channel, Text: "@Errand " + text})
}

// ReplyInThread has a user write in a message's thread, and returns their message.
// "@Errand" in the text mentions the bot.
func (s *Server) ReplyInThread(t testing.TB, user string, to Message, text string) Message {
	t.Helper()
	require.Empty(t, to.OnlyFor, "an ephemeral message has no thread")
	if to.Thread == "" {
		to.Thread = to.TS
	}
	return s.write(t, user, Message{Channel: to.Channel, Thread: to.Thread, Text: text})
}

func (s *Server) write(t testing.TB, user string, m Message, files ...wireFile) Message {
	t.Helper()
	s.mu.Lock()
	closed := s.closed(m.Channel)
	m.TS = s.newStamp()
	s.stamps[place{m.Channel, m.TS}] = true
	e := event{Type: "app_mention", User: user, Channel: wireID(m.Channel), Text: s.asSent(m.Text), TS: m.TS, Thread: m.Thread, Files: files}
	s.unlock()
	require.Empty(t, closed, "the bot cannot hear %s; see AddUser and AddChannel", m.Channel)

	direct := m.Channel == user
	if !direct && strings.Contains(m.Text, "@Errand") {
		s.emit(t, e)
	}
	if e.Type, e.ChannelType = "message", "channel"; direct {
		e.ChannelType = "im"
	}
	if files != nil {
		e.Subtype = "file_share"
	}
	s.emit(t, e)
	return m
}

var linkable = regexp.MustCompile(`https?://[^\s|]+|@Errand|#[\pL\d_-]+`)

// asSent turns typed text into what Slack sends: escaped, with links, channels and the bot in brackets.
func (s *Server) asSent(typed string) string {
	escaped := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(typed)
	return linkable.ReplaceAllStringFunc(escaped, func(word string) string {
		switch word[0] {
		case '@':
			return "<@" + BotUser + ">"
		case '#':
			for _, channel := range s.channels {
				if channel.Name == word[1:] {
					return "<#" + channel.ID + "|" + channel.Name + ">"
				}
			}
			return word
		}
		return "<" + word + ">"
	})
}

// OpenHome has a user look at the app's home tab.
func (s *Server) OpenHome(t testing.TB, user string) {
	t.Helper()
	s.emit(t, event{Type: "app_home_opened", User: user, Channel: wireID(user), Tab: "home"})
}

// Deactivate deactivates a user, and returns once the app has acknowledged that.
func (s *Server) Deactivate(user string) {
	s.t.Helper()
	s.mu.Lock()
	s.users[user].deactivated = true
	changed := s.users[user].wire()
	s.unlock()
	s.emit(s.t, event{Type: "user_change", User: changed})
}
