package slacktest

import (
	"slices"
	"strings"
	"testing"
)

// Message is a message, or a home tab, as its reader sees it.
type Message struct {
	Channel string // a direct chat is given as the user's id
	Thread  string
	TS      string
	OnlyFor string // the one user who sees an ephemeral message
	Text    string
	Styled  []Styled
	Pings   []string // whom it notifies, such as "!channel" or "@U1"
	Buttons []string // their labels
	Unfurls bool     // links in it may get previews
	Upload  *Upload  // nil unless it is a file

	buttons []element
}

// Styled is a stretch of a message's text that stands out.
type Styled struct {
	Style string // bold, italic, strike, code, preformatted, quote, or a link's URL
	Text  string
}

// Modal is a dialog that a user has open.
type Modal struct {
	Title, Submit string
	Fields        []Field

	id   string
	view view
}

// Field is one input of a modal.
type Field struct {
	Name     string // its block id
	Label    string
	Value    string // as Submit takes it
	Optional bool
	Choices  []string // their labels
}

// Messages returns the app's messages, oldest first, with updates applied.
func (s *Server) Messages() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.messages)
}

// Await waits for a message of the app's that contains text, and returns the oldest.
func (s *Server) Await(t testing.TB, text string) Message {
	t.Helper()
	return s.AwaitMatch(t, func(m Message) bool { return strings.Contains(m.Text, text) })
}

// AwaitMatch waits for a message of the app's that matches, and returns the oldest.
// match must not call the server.
func (s *Server) AwaitMatch(t testing.TB, match func(Message) bool) (found Message) {
	t.Helper()
	err := s.until(t.Context(), func() bool {
		i := slices.IndexFunc(s.messages, match)
		if i >= 0 {
			found = s.messages[i]
		}
		return i >= 0
	})
	if err != nil {
		t.Fatalf("no such message came; messages: %+v; rejected: %q", s.Messages(), s.Rejected())
	}
	return found
}

// Home returns a user's home tab, which is empty until the app publishes one.
func (s *Server) Home(user string) Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.homes[user]
}

// AwaitHome waits for a user's home tab to contain text.
func (s *Server) AwaitHome(t testing.TB, user, text string) (home Message) {
	t.Helper()
	err := s.until(t.Context(), func() bool {
		home = s.homes[user]
		return strings.Contains(home.Text, text)
	})
	if err != nil {
		t.Fatalf("the home tab never showed %q; it shows %q; rejected: %q", text, home.Text, s.Rejected())
	}
	return home
}

// Modal returns the dialog that a user has open, or the zero Modal.
func (s *Server) Modal(user string) Modal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.modals[user]
}

// Channels returns the workspace's channels, oldest first.
func (s *Server) Channels() []Channel {
	s.mu.Lock()
	defer s.mu.Unlock()
	var channels []Channel
	for _, channel := range s.channels {
		channels = append(channels, *channel)
	}
	return channels
}

// Calls returns the methods that the app has called, in order. A response URL is "response_url".
func (s *Server) Calls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Rejected returns the calls that were refused, each as "method: code". Injected faults are not among them.
func (s *Server) Rejected() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rejected)
}
