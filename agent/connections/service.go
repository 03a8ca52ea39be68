// Package connections calls the tools of MCP servers, and keeps the admins' list of those servers.
//
// It decides nothing about who may make a call: see storage.Tx.ConnectionsFor and each tool's mark.
package connections

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"errand/configs"
	"errand/scheduler"
	"errand/scheduler/bridge"
	"errand/storage"
	"errand/storage/secrets"
)

// The limits on one call.
const (
	DefaultTimeout = time.Minute
	MaxTimeout     = 10 * time.Minute

	maxMessage = 8 << 20 // as the server sends it, with its files
	maxText    = 1 << 20 // of arguments, and of a result
	maxReason  = 900

	tooLarge = "the server answered with more than the limit of 8 MB"
)

// Error is a call that brought no result.
type Error struct {
	Reason string
	// Sent says that the call may have reached the server, so that a write's result is unknown.
	Sent  bool
	cause error
}

func (e *Error) Error() string { return e.Reason }

// Unwrap leads to storage.ErrBridgeOffline for a call that could be made once its bridge is back.
func (e *Error) Unwrap() error { return e.cause }

// Options are what a Service is made of.
type Options struct {
	Store    *storage.Store
	Settings *configs.Live
	Secrets  *secrets.Box
	Bridges  *bridge.Hub
}

// Service is the one way to use or change connections.
type Service struct {
	Options
	pool *Pool
}

// New makes a service. It starts no server before that server's first use.
func New(options Options) *Service { return &Service{Options: options, pool: NewPool()} }

// Close ends all sessions, and returns when their processes are gone.
func (s *Service) Close() { s.pool.Close() }

// request is a call of a tool or, with no tool, a request for the list of them. It can cross a bridge.
type request struct {
	Tool      string          `json:"tool,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Timeout   time.Duration   `json:"timeout"`
}

type reply struct {
	Tools  []storage.ConnectionTool `json:"tools,omitempty"`
	Result Result                   `json:"result"`
	Error  *Error                   `json:"error,omitempty"`
}

func unsent(err error) reply { return reply{Error: &Error{Reason: err.Error(), cause: err}} }

// Call calls a tool, and never repeats a call that may have been sent. Its errors are of type *Error.
func (s *Service) Call(ctx context.Context, c storage.Connection, tool string, arguments json.RawMessage) (Result, error) {
	got := s.call(ctx, c, tool, arguments)
	if got.Error != nil {
		return Result{}, got.Error
	}
	return got.Result, nil
}

func (s *Service) call(ctx context.Context, c storage.Connection, tool string, arguments json.RawMessage) reply {
	// A long run may hold a connection that has since been removed, or given new secrets.
	current, err := s.Store.Read(ctx).Connection(c.Name)
	if errors.Is(err, storage.ErrNotFound) || err == nil && current.ID != c.ID {
		err = fmt.Errorf("the connection %s was removed", c.Name)
	}
	if err != nil {
		return unsent(err)
	}
	if arguments = bytes.TrimSpace(arguments); len(arguments) == 0 || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	}
	switch _, known := current.Tool(tool); {
	case !known:
		return unsent(fmt.Errorf("the connection %s has no tool named %.80q", c.Name, tool))
	case len(arguments) > maxText:
		return unsent(fmt.Errorf("the arguments are over the limit of %d MB", maxText>>20))
	case arguments[0] != '{' || !json.Valid(arguments):
		return unsent(errors.New("the arguments must be a JSON object"))
	}
	return s.ask(ctx, current, request{Tool: tool, Arguments: arguments, Timeout: current.Timeout})
}

func (s *Service) ask(ctx context.Context, c storage.Connection, asked request) (got reply) {
	if c.Bridge != "" {
		got = s.relay(ctx, c, asked)
	} else if endpoint, err := s.endpoint(c); err != nil {
		got = unsent(err)
	} else {
		got = s.pool.ask(ctx, c.Name, endpoint, asked)
	}
	// A server that reads files may come upon the service's own secrets.
	got = got.bounded().scrubbed(s.Settings.Scrub)
	if got.Error != nil {
		got.Error.Reason = scheduler.Shorten(got.Error.Reason, maxReason)
	}
	return got
}

func (s *Service) endpoint(c storage.Connection) (Endpoint, error) {
	endpoint := Endpoint{Command: c.Command, URL: c.URL, Hidden: s.Settings.Get().HiddenFiles()}
	text, err := s.Secrets.Unseal(c.Secrets)
	if err == nil && text != "" {
		err = json.Unmarshal([]byte(text), &endpoint.Secrets)
	}
	return endpoint, err
}

func (s *Service) relay(ctx context.Context, c storage.Connection, asked request) (got reply) {
	message, err := json.Marshal(asked)
	if err != nil {
		return unsent(err)
	}
	// The bridge may wait for its turn, start the server and make the call, each within a limit of its own.
	if message, err = s.Bridges.Relay(ctx, c, message, 2*asked.Timeout+startTime); err == nil {
		err = json.Unmarshal(message, &got)
	}
	if err != nil {
		failure, known := errors.AsType[*bridge.Error](err)
		return reply{Error: &Error{Reason: err.Error(), Sent: !known || failure.Taken, cause: err}}
	}
	return got
}
