// Package telegramtest is a stand-in for the Telegram Bot API. It speaks real HTTP on a loopback
// port, refuses what Telegram refuses, and lets a test act as the people in the chats.
package telegramtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// The one bot that the stand-in knows.
const (
	Token    = "424242:stand-in_token-that-opens-nothing-0"
	BotID    = 424242
	Username = "errand_bot"
)

// Server is the stand-in. Its methods are safe for concurrent use.
type Server struct {
	URL string

	closing chan struct{}

	mu      sync.Mutex
	changed chan struct{} // closed and replaced whenever the state changes
	fault   func(method string) *Fault
	lastID  int64 // of messages, topics and presses

	threadedMode bool
	groups       map[int64]*group
	blocked      map[int64]bool
	topics       map[int64]topic

	inbox
	messages     []Message
	files        map[string][]byte // that people sent, by id
	presses      map[string]bool   // those not yet answered
	pressAnswers []string
	menu         []string
	calls        []string
	rejected     []string
}

// Fault is a way for one call to go wrong.
type Fault struct {
	Status      int    // an error answer with this code
	Description string // by default the status's usual text
	RetryAfter  int    // seconds
	Hang        bool   // the call does nothing and gets no answer until the caller gives up
	DropAnswer  bool   // the call takes effect, and then the connection breaks

	migrateTo int64
}

// New starts a stand-in that stops with the test.
func New(t testing.TB) *Server {
	s := &Server{
		closing:    make(chan struct{}),
		changed:    make(chan struct{}),
		lastID:     100,
		groups:     map[int64]*group{},
		blocked:    map[int64]bool{},
		topics:     map[int64]topic{},
		files:      map[string][]byte{},
		presses:    map[string]bool{},
		nextUpdate: 5000,
	}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = server.URL
	t.Cleanup(func() {
		close(s.closing)
		server.Close()
	})
	return s
}

// Fail asks fault about every call from now on; a nil answer lets the call pass. A nil fault ends that.
// It is called for one request at a time, and must not call the Server.
func (s *Server) Fail(fault func(method string) *Fault) {
	defer s.change()()
	s.fault = fault
}

// change locks the server, and returns the function that wakes all waiters and unlocks it.
func (s *Server) change() (done func()) {
	s.mu.Lock()
	return func() {
		close(s.changed)
		s.changed = make(chan struct{})
		s.mu.Unlock()
	}
}

func (s *Server) newID() int64 {
	s.lastID++
	return s.lastID
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if filePath, is := strings.CutPrefix(r.URL.Path, "/file/bot"+Token+"/"); is {
		s.serveFile(w, filePath)
		return
	}
	prefix, method := path.Split(r.URL.Path)
	if prefix != "/bot"+Token+"/" {
		answer(w, nil, &Fault{Status: http.StatusUnauthorized})
		return
	}
	_ = r.ParseMultipartForm(1 << 20) // this also reads a URL-encoded or empty body

	fault := s.begin(method)
	var result any
	var refused *Fault
	switch {
	case fault.Hang:
		select {
		case <-r.Context().Done():
		case <-s.closing:
		}
	case fault.Status != 0:
		refused = &fault
	case method == "getUpdates":
		result, refused = s.getUpdates(r)
	default:
		result, refused = s.call(method, r)
	}
	if fault.Hang || fault.DropAnswer {
		panic(http.ErrAbortHandler)
	}
	answer(w, result, refused)
}

// begin records a call and returns its fault, which is zero if there is none.
func (s *Server) begin(method string) Fault {
	defer s.change()()
	s.calls = append(s.calls, method)
	if s.fault == nil {
		return Fault{}
	}
	return *cmp.Or(s.fault(method), &Fault{})
}

// object is a JSON object. The library's types are avoided, so that its mistakes cannot cancel out.
type object = map[string]any

func answer(w http.ResponseWriter, result any, refused *Fault) {
	w.Header().Set("Content-Type", "application/json")
	body := object{"ok": true, "result": result}
	if refused != nil {
		w.WriteHeader(refused.Status)
		body = object{"ok": false, "error_code": refused.Status, "description": cmp.Or(refused.Description, http.StatusText(refused.Status))}
		if refused.RetryAfter != 0 {
			body["parameters"] = object{"retry_after": refused.RetryAfter}
		} else if refused.migrateTo != 0 {
			body["parameters"] = object{"migrate_to_chat_id": refused.migrateTo}
		}
	}
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(status int, reason string) *Fault {
	return &Fault{Status: status, Description: http.StatusText(status) + ": " + reason}
}

func badRequest(reason string) *Fault { return refuse(http.StatusBadRequest, reason) }

func number(r *http.Request, field string) int64 {
	n, _ := strconv.ParseInt(r.FormValue(field), 10, 64)
	return n
}
