package connections

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/storage"
)

const (
	// startTime leaves room for a command such as npx, which may first download the server.
	startTime = time.Minute
	maxTools  = 500
)

// wire is the way to a server: a process or HTTP. It knows what the SDK's errors do not say.
type wire interface {
	transport() mcp.Transport
	// begin starts the record of a call, and sent reports whether the server may have received anything since.
	begin()
	sent() bool
	// explain puts one of the SDK's errors in words for people.
	explain(err error) string
	broken() bool
	// cut unblocks whatever waits on the server, and close also waits until nothing is left of it.
	cut()
	close()
}

type session struct {
	name     string
	endpoint Endpoint
	wire     wire
	client   *mcp.ClientSession
	expiry   *time.Timer
}

func open(ctx context.Context, name string, endpoint Endpoint) (s *session, err error) {
	s = &session{name: name, endpoint: endpoint}
	if endpoint.URL != "" {
		s.wire = newRemote(endpoint)
	} else if s.wire, err = startProcess(endpoint); err != nil {
		return nil, fmt.Errorf("the server could not start: %w", err)
	}
	// Errand offers a server nothing (no roots, no sampling), and does not let the SDK call a tool again for it.
	client := mcp.NewClient(&mcp.Implementation{Name: "errand", Version: "1"},
		&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}, MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true}})
	err = s.within(ctx, startTime, func(ctx context.Context) (err error) {
		s.client, err = client.Connect(ctx, s.wire.transport(), nil)
		return err
	})
	if err != nil {
		s.wire.close()
		return nil, fmt.Errorf("cannot connect: %w", err)
	}
	return s, nil
}

// within cuts the wire at the limit, since a server that has stopped reading blocks the SDK past its context.
func (s *session) within(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the server did not answer within %gs", limit.Seconds()))
	defer cancel()
	defer context.AfterFunc(ctx, s.wire.cut)()
	switch err := work(ctx); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return errors.New(s.wire.explain(err))
	}
}

func (s *session) ask(ctx context.Context, asked request) (got reply) {
	s.wire.begin()
	err := s.within(ctx, asked.Timeout, func(ctx context.Context) (err error) {
		if asked.Tool == "" {
			got.Tools, err = s.listTools(ctx)
		} else {
			got.Result, err = s.callTool(ctx, asked)
		}
		return err
	})
	if err != nil {
		return reply{Error: &Error{Reason: err.Error(), Sent: s.wire.sent()}}
	}
	return got
}

func (s *session) callTool(ctx context.Context, asked request) (Result, error) {
	answer, err := s.client.CallTool(ctx, &mcp.CallToolParams{Name: asked.Tool, Arguments: asked.Arguments})
	// These two say that the tool did not run. Any other error may have come halfway through it.
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && (refusal.Code == jsonrpc.CodeInvalidParams || refusal.Code == jsonrpc.CodeMethodNotFound) {
		return Result{Text: refusal.Message, Failed: true}, nil
	}
	switch {
	case err != nil:
		return Result{}, err
	case answer.NeedsInput():
		return Result{}, errors.New("the tool asked for further input, which Errand does not give")
	}
	return resultOf(answer), nil
}

func (s *session) listTools(ctx context.Context) (tools []storage.ConnectionTool, err error) {
	for tool, err := range s.client.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		schema, err := json.Marshal(tool.InputSchema)
		if err != nil {
			return nil, err
		}
		tools = append(tools, storage.ConnectionTool{Name: tool.Name, Description: tool.Description, Schema: schema,
			ReadHint: tool.Annotations != nil && tool.Annotations.ReadOnlyHint})
		if err := vetTools(tools); err != nil {
			return nil, err
		}
	}
	return tools, nil
}

func vetTools(tools []storage.ConnectionTool) error {
	size := 0
	for _, tool := range tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	if len(tools) > maxTools || size > maxText {
		return fmt.Errorf("the server's list of tools is over the limit of %d tools or %d MB", maxTools, maxText>>20)
	}
	return nil
}

func (s *session) end() {
	// An HTTP server is told that the session is over; a process that does not listen must not hold that up.
	patience := time.AfterFunc(exitTime, s.wire.cut)
	defer patience.Stop()
	_ = s.client.Close()
	s.wire.close()
}
