package telegramtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// patience is how long a wait lasts before it fails the test.
const patience = 20 * time.Second

// Messages returns what the bot has sent, oldest first.
func (s *Server) Messages() []Message { return snapshot(s, &s.messages) }

// PressAnswers returns the texts with which the bot answered presses, oldest first.
func (s *Server) PressAnswers() []string { return snapshot(s, &s.pressAnswers) }

// Rejected lists the calls that the stand-in refused, with the reasons. Faults and polls are not among them.
func (s *Server) Rejected() []string { return snapshot(s, &s.rejected) }

// Calls returns the method of every call so far that had the right token.
func (s *Server) Calls() []string { return snapshot(s, &s.calls) }

// Menu returns the names of the commands in the bot's menu.
func (s *Server) Menu() []string { return snapshot(s, &s.menu) }

// Topic returns a topic's name, or nothing if there is no such topic.
func (s *Server) Topic(id int64) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.topics[id].name
}

// Await waits for a message that contains text, and returns the oldest one.
func (s *Server) Await(t testing.TB, text string) Message {
	t.Helper()
	var found Message
	s.AwaitThat(t, fmt.Sprintf("a message with %q", text), func() bool {
		for _, found = range s.Messages() {
			if strings.Contains(found.Text, text) {
				return true
			}
		}
		return false
	})
	return found
}

// AwaitConfirmed waits until a later getUpdates has confirmed every update so far.
func (s *Server) AwaitConfirmed(t testing.TB) {
	t.Helper()
	s.AwaitThat(t, "every update to be confirmed", func() bool { return len(snapshot(s, &s.pending)) == 0 })
}

// AwaitThat waits until done, which it asks again whenever anything happens in the stand-in.
func (s *Server) AwaitThat(t testing.TB, what string, done func() bool) {
	t.Helper()
	timeout := time.After(patience)
	for {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			var sent strings.Builder
			for _, m := range s.Messages() {
				fmt.Fprintf(&sent, "\n  chat %d, thread %d: %.300q", m.Chat, m.Thread, m.Text)
			}
			t.Fatalf("gave up waiting for %s\nrejected: %q\nsent:%s", what, s.Rejected(), &sent)
		}
	}
}

func snapshot[T any](s *Server, list *[]T) []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(*list)
}
