// Package llmtest is a scripted model provider for tests. It speaks chat completions and the Responses API
// over real HTTP, and refuses what real providers refuse.
package llmtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"errand/agent/llm"
)

const awaitTimeout = 30 * time.Second

// Request is a request that the server received.
type Request struct {
	Body     string
	Header   http.Header
	Model    string
	Messages []llm.Message
	Tools    []string
	Tokens   int    // its size, at four bytes of text a token
	Cap      int    // on the answer's tokens; zero is none
	Refusal  string // why the server refused it unasked, if it did

	reasoning map[string]string // the reasoning that came back, by the id of the call that it came with
}

// Offers reports whether the model may call tool.
func (r Request) Offers(tool string) bool { return slices.Contains(r.Tools, tool) }

// Last returns the request's last message.
func (r Request) Last() llm.Message { return r.Messages[len(r.Messages)-1] }

// Answer is what the server does with one request.
type Answer struct {
	Text      string
	Calls     []llm.Call // those without an id get one
	Reasoning string     // must come back with the first of Calls in later requests to the same model
	Truncated bool       // the answer hit the length limit
	Thinks    int        // tokens of hidden reasoning; past the request's cap, the answer is cut off with nothing in it
	Cached    int        // tokens of the request that were in the cache

	Status     int    // fail with this HTTP status
	ErrorCode  string // the failure's type and code
	RetryAfter string // its Retry-After header; without one, clients are told to retry at once
	HangUp     bool   // close the connection without a word
	Body       string // send this body as it is, with Status or 200

	Hold <-chan struct{} // answer only once this is closed
}

// Say answers with text.
func Say(text string) Answer { return Answer{Text: text} }

// Call answers with one tool call.
func Call(name, argumentsJSON string) Answer {
	return Answer{Calls: []llm.Call{{Name: name, Arguments: argumentsJSON}}}
}

// Server is the stand-in. Unless told otherwise it answers "Okay."
type Server struct {
	URL         string // ends in /v1
	ContextSize int    // if set before the first request, larger requests are refused

	closing chan struct{}

	mu       sync.Mutex
	script   []Answer
	answer   func(Request) Answer
	requests []Request
	arrived  chan struct{} // closed and replaced at each request
	issued   map[issuedCall]string
}

// issuedCall identifies a call that was sent with reasoning.
type issuedCall struct{ path, model, id string }

// api is one of the endpoints.
type api struct {
	read  func(header http.Header, body []byte) (Request, error)
	write func(answer Answer, usage llm.Usage) any
}

// New starts a server that stops when the test ends.
func New(t testing.TB) *Server {
	s := &Server{
		closing: make(chan struct{}),
		answer:  func(Request) Answer { return Say("Okay.") },
		arrived: make(chan struct{}),
		issued:  map[issuedCall]string{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.handler(api{readChat, writeChat}))
	mux.HandleFunc("POST /v1/responses", s.handler(api{readResponses, writeResponses}))
	mux.HandleFunc("POST /v1/audio/transcriptions", s.handler(api{readAudio, writeAudio}))
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		close(s.closing)
		server.Close()
	})
	s.URL = server.URL + "/v1"
	return s
}

// Answer sets the function that answers once the script is used up. It may be called concurrently.
func (s *Server) Answer(answer func(Request) Answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer = answer
}

// Script queues answers for the next requests.
func (s *Server) Script(answers ...Answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, answers...)
}

// Requests returns the requests so far, refused ones included.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Await waits for the nth request and returns all so far.
func (s *Server) Await(t testing.TB, n int) []Request {
	t.Helper()
	timeout := time.After(awaitTimeout)
	for {
		s.mu.Lock()
		count, arrived := len(s.requests), s.arrived
		s.mu.Unlock()
		if count >= n {
			return s.Requests()
		}
		select {
		case <-arrived:
		case <-timeout:
			t.Fatalf("the model got %d requests, not %d", count, n)
		}
	}
}

func (s *Server) handler(api api) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		request, err := api.read(r.Header, body)
		request.Body, request.Header = string(body), r.Header
		request.Tokens += textTokens(request.Messages...)
		number, answer := s.receive(r.URL.Path, request, err)
		if answer.Hold != nil {
			select {
			case <-answer.Hold:
			case <-r.Context().Done():
				return
			case <-s.closing:
				panic(http.ErrAbortHandler)
			}
		}
		if answer.HangUp {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", "application/json")
		if answer.Status != 0 || answer.Body != "" {
			writeRaw(w, answer)
			return
		}
		answer.Calls = s.issue(r.URL.Path, request.Model, number, answer)
		output := answer.Thinks + textTokens(llm.Message{Text: answer.Reasoning + answer.Text, Calls: answer.Calls})
		if request.Cap > 0 && output > request.Cap {
			answer, output = Answer{Truncated: true}, request.Cap
		}
		_ = json.NewEncoder(w).Encode(api.write(answer, llm.Usage{Input: request.Tokens, Cached: answer.Cached, Output: output}))
	}
}

// receive records a request and picks its answer. malformed is what reading it found wrong.
func (s *Server) receive(path string, request Request, malformed error) (number int, _ Answer) {
	s.mu.Lock()
	answer := s.answer
	if code, err := s.check(path, request, malformed); err != nil {
		request.Refusal = err.Error()
		answer = func(Request) Answer { return Answer{Status: http.StatusBadRequest, Body: errorBody(code, err.Error())} }
	} else if len(s.script) > 0 {
		next := s.script[0]
		s.script, answer = s.script[1:], func(Request) Answer { return next }
	}
	s.requests = append(s.requests, request)
	number = len(s.requests)
	close(s.arrived)
	s.arrived = make(chan struct{})
	s.mu.Unlock()
	return number, answer(request)
}

// issue returns the answer's calls with their ids, and notes the reasoning that has to come back.
func (s *Server) issue(path, model string, number int, answer Answer) []llm.Call {
	calls := slices.Clone(answer.Calls)
	for i := range calls {
		calls[i].ID = cmp.Or(calls[i].ID, fmt.Sprintf("call_%d_%d", number, i))
	}
	if len(calls) > 0 && answer.Reasoning != "" {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.issued[issuedCall{path, model, calls[0].ID}] = answer.Reasoning
	}
	return calls
}

func writeRaw(w http.ResponseWriter, answer Answer) {
	if answer.RetryAfter != "" {
		w.Header().Set("Retry-After", answer.RetryAfter)
	} else {
		w.Header().Set("Retry-After-Ms", "1")
	}
	w.WriteHeader(cmp.Or(answer.Status, http.StatusOK))
	_, _ = io.WriteString(w, cmp.Or(answer.Body, errorBody(answer.ErrorCode, "scripted failure")))
}

func errorBody(code, message string) string {
	type fault struct {
		Message string `json:"message"`
		Type    string `json:"type"`
		Code    string `json:"code"`
	}
	body, _ := json.Marshal(map[string]fault{"error": {message, code, code}})
	return string(body)
}

// textTokens is deliberately not the client's own estimate.
func textTokens(messages ...llm.Message) int {
	const bytesPerMessage = 16
	size := 0
	for _, message := range messages {
		size += bytesPerMessage + len(message.Text)
		for _, call := range message.Calls {
			size += len(call.Name) + len(call.Arguments)
		}
	}
	return size / bytesPerToken
}

const bytesPerToken = 4
