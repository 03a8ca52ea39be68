package watch

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"errand/scheduler/fetch"

	"github.com/stretchr/testify/require"
)

// site is a loopback server and a watch on it, whose baseline is stored as a caller would store it.
type site struct {
	t           testing.TB
	client      *fetch.Client
	source      Source
	contentType string
	now         time.Time // by the server's clock
	handler     atomic.Pointer[http.HandlerFunc]
	stored      []byte
}

func newSite(t testing.TB, contentType, selector string) *site {
	s := &site{t: t, contentType: contentType, stored: []byte("{}"), now: time.Date(2026, 10, 1, 8, 7, 20, 0, time.UTC)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load())(w, r) }))
	t.Cleanup(server.Close)
	s.client = fetch.New(fetch.Config{Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}})
	s.source = Source{URL: server.URL, Select: selector}
	return s
}

func (s *site) handle(handler http.HandlerFunc) { s.handler.Store(&handler) }

func (s *site) serve(status int, body string) {
	contentType, date := s.contentType, s.now.Format(http.TimeFormat)
	s.handle(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Date", date)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

func (s *site) observe() (Look, error) {
	var old Baseline
	require.NoError(s.t, json.Unmarshal(s.stored, &old))
	look, err := Observe(s.t.Context(), s.client, s.source, old)
	if look.Moved {
		s.stored, err = json.Marshal(look.Next)
	}
	return look, err
}

// look serves a body and looks at it, checking what holds for every look.
func (s *site) look(body string) Look {
	s.t.Helper()
	s.serve(http.StatusOK, body)
	before := string(s.stored)
	look, err := s.observe()
	require.NoError(s.t, err)
	next, err := json.Marshal(look.Next)
	require.NoError(s.t, err)
	require.Equal(s.t, look.Moved, before != string(next))
	require.NotContains(s.t, string(next)+look.Content+look.Change, "\x00")
	require.True(s.t, utf8.ValidString(look.Content+look.Change))
	require.LessOrEqual(s.t, utf8.RuneCountInString(look.Content), maxContent)
	require.LessOrEqual(s.t, utf8.RuneCountInString(look.Change), maxChange)
	return look
}

// fail serves a body that must fail the look, and returns the reason.
func (s *site) fail(status int, body string) string {
	s.t.Helper()
	s.serve(status, body)
	look, err := s.observe()
	var failed *fetch.Error
	require.ErrorAs(s.t, err, &failed)
	require.Zero(s.t, look)
	return failed.Reason
}

func (s *site) read(body string, maxChars int) string {
	s.t.Helper()
	s.serve(http.StatusOK, body)
	text, err := Read(s.t.Context(), s.client, s.source, maxChars)
	require.NoError(s.t, err)
	return text
}

// change returns the account of going from one body to another.
func change(t *testing.T, contentType, selector, before, after string) string {
	t.Helper()
	s := newSite(t, contentType, selector)
	s.look(before)
	return s.look(after).Change
}
