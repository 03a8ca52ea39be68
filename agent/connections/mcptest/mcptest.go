// Package mcptest is a real MCP server for tests, on standard streams or streamable HTTP. The test
// sees each call that it receives, whichever process started it, and can hold the call there.
//
// Its tools are list_changes (which hints that it only reads), open_draft(repository, title) and
// merge(repository, number); image; and for faults refuse, hang, crash, flood(megabytes) and secret(name),
// which gives away a variable or header.
package mcptest

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

// variable tells a test binary to be the server, and where its test listens.
const variable = "ERRAND_MCPTEST"

// Main turns the test binary into the server when Server.Command started it. Call it first in TestMain.
func Main() {
	test := os.Getenv(variable)
	if test == "" {
		return
	}
	server, err := newServer(test, func() {
		fmt.Fprintln(os.Stderr, "panic: out of cheese")
		os.Exit(3)
	})
	if err == nil {
		err = server.Run(context.Background(), &mcp.StdioTransport{})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Call is a call that the server received.
type Call struct {
	Tool      string
	Arguments json.RawMessage
	PID       int // of the process that received it
}

// Server is the test's side of any number of server processes and HTTP sessions.
type Server struct {
	// Command is a shell command that starts the server on standard streams. It needs Main.
	Command string
	// URL is the server's streamable HTTP endpoint.
	URL string

	t    testing.TB
	http *httptest.Server

	mu           sync.Mutex
	calls        []Call
	called       chan struct{}
	holds        map[string]chan struct{}
	descriptions map[string]string
	sessions     http.Handler
}

// New starts a server, which ends with the test.
func New(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, called: make(chan struct{}), holds: map[string]chan struct{}{}, descriptions: map[string]string{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /received", s.receive)
	mux.HandleFunc("GET /descriptions", func(w http.ResponseWriter, _ *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		_ = json.NewEncoder(w).Encode(s.descriptions)
	})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		sessions := s.sessions
		s.mu.Unlock()
		sessions.ServeHTTP(w, r)
	})
	life, end := context.WithCancel(context.Background())
	s.http = httptest.NewUnstartedServer(mux)
	s.http.Config.BaseContext = func(net.Listener) context.Context { return life }
	s.ForgetSessions()
	s.http.Start()
	t.Cleanup(func() {
		end()
		s.http.Close()
	})
	binary, err := os.Executable()
	require.NoError(t, err)
	// A binary that does not call Main must not run its tests, each of which would start it again.
	s.Command, s.URL = fmt.Sprintf("%s=%s GORACE=atexit_sleep_ms=0 exec '%s' -test.run=NONE", variable, s.http.URL, binary), s.http.URL+"/mcp"
	return s
}

// ForgetSessions makes the HTTP server as it is after a restart.
func (s *Server) ForgetSessions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The handler asks for a server at every request, but only a new session keeps it.
	s.sessions = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
		server, _ := newServer(s.http.URL, s.http.CloseClientConnections)
		return server
	}, nil)
}

// Describe changes a tool's description, or adds a tool, for the sessions that start from now on.
func (s *Server) Describe(tool, description string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.descriptions[tool] = description
}

// Hold keeps calls of a tool from being answered, once received and recorded, until release is called.
func (s *Server) Hold(tool string) (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hold := make(chan struct{})
	s.holds[tool] = hold
	return sync.OnceFunc(func() { close(hold) })
}

// Calls returns the calls of a tool that have been received so far.
func (s *Server) Calls(tool string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(call Call) bool { return call.Tool != tool })
}

// Await waits until a tool has been called n times, and returns the nth call.
func (s *Server) Await(tool string, n int) Call {
	s.t.Helper()
	for patience := time.After(time.Minute); ; {
		s.mu.Lock()
		called := s.called
		s.mu.Unlock()
		if calls := s.Calls(tool); len(calls) >= n {
			return calls[n-1]
		}
		select {
		case <-called:
		case <-patience:
			s.t.Fatalf("%s was called %d times, not %d", tool, len(s.Calls(tool)), n)
		}
	}
}

func (s *Server) receive(w http.ResponseWriter, r *http.Request) {
	var call Call
	if err := json.NewDecoder(r.Body).Decode(&call); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	s.calls = append(s.calls, call)
	close(s.called)
	s.called = make(chan struct{})
	hold := s.holds[call.Tool]
	s.mu.Unlock()
	if call.Tool == "hang" {
		hold = make(chan struct{})
	}
	if hold != nil {
		select {
		case <-hold:
		case <-r.Context().Done():
		}
	}
}
