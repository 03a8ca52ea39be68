package connections

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"errand/scheduler/bridge"
)

const (
	maxSessions = 8 // for one server
	idleTime    = 5 * time.Minute
)

// Endpoint is how an MCP server is reached: a shell command with variables, or a URL with headers.
type Endpoint struct {
	Command, URL string
	Secrets      map[string]string
	Hidden       []string // the files that the command must not read
}

func (e Endpoint) equal(other Endpoint) bool {
	return e.Command == other.Command && e.URL == other.URL && maps.Equal(e.Secrets, other.Secrets)
}

// Pool keeps sessions with MCP servers for all callers to share. A session carries one call at a
// time, so that a call that crashes its server, or must be cut off, takes no other with it.
type Pool struct {
	idleTime time.Duration
	closed   context.Context
	close    context.CancelCauseFunc
	work     sync.WaitGroup // calls and sessions

	mu    sync.Mutex
	slots map[string]chan struct{} // by server
	idle  []*session               // the last used last
}

// NewPool makes an empty pool.
func NewPool() *Pool {
	p := &Pool{idleTime: idleTime, slots: map[string]chan struct{}{}}
	p.closed, p.close = context.WithCancelCause(context.Background())
	return p
}

// Close cuts off the calls in hand, and returns when every session has ended.
func (p *Pool) Close() {
	p.mu.Lock()
	p.close(errors.New("the service is stopping"))
	p.mu.Unlock()
	p.retire(func(*session) bool { return true })
	p.work.Wait()
}

// Lend makes a server of this machine's one that a bridge can offer. Its secrets stay here.
func (p *Pool) Lend(name string, endpoint Endpoint) bridge.Server {
	return func(ctx context.Context, message json.RawMessage) (json.RawMessage, error) {
		var asked request
		if err := json.Unmarshal(message, &asked); err != nil {
			return nil, err
		}
		asked.Timeout = min(asked.Timeout, MaxTimeout)
		return json.Marshal(p.ask(ctx, name, endpoint, asked))
	}
}

func (p *Pool) ask(ctx context.Context, name string, endpoint Endpoint, asked request) reply {
	slots, err := p.enter(name)
	if err != nil {
		return unsent(err)
	}
	defer p.work.Done()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(p.closed, func() { cancel(context.Cause(p.closed)) })()

	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return unsent(context.Cause(ctx))
	case <-time.After(asked.Timeout):
		return unsent(fmt.Errorf("the server is still busy with %d other calls", maxSessions))
	}
	return p.exchange(ctx, name, endpoint, asked).bounded().scrubbed(endpoint.scrubber())
}

func (p *Pool) enter(name string) (slots chan struct{}, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed.Err() != nil {
		return nil, context.Cause(p.closed)
	}
	p.work.Add(1)
	if p.slots[name] == nil {
		p.slots[name] = make(chan struct{}, maxSessions)
	}
	return p.slots[name], nil
}

func (p *Pool) exchange(ctx context.Context, name string, endpoint Endpoint, asked request) reply {
	// The list of tools comes from a new session, since an old process may run an old version.
	listing := asked.Tool == ""
	p.retire(func(s *session) bool {
		return s.name == name && (listing || !s.endpoint.equal(endpoint) || s.wire.broken())
	})
	if !listing {
		if s := p.takeIdle(name, endpoint); s != nil {
			// An HTTP server that has restarted turns an old session away without looking at the call.
			if got := p.use(ctx, s, asked); got.Error == nil || got.Error.Sent || ctx.Err() != nil {
				return got
			}
		}
	}
	s, err := open(ctx, name, endpoint)
	if err != nil {
		return unsent(err)
	}
	p.work.Add(1)
	return p.use(ctx, s, asked)
}

func (p *Pool) takeIdle(name string, endpoint Endpoint) *session {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, s := range slices.Backward(p.idle) {
		if s.name == name && s.endpoint.equal(endpoint) {
			p.idle = slices.Delete(p.idle, i, i+1)
			s.expiry.Stop()
			return s
		}
	}
	return nil
}

// use keeps a session for the next call only if this one went well.
func (p *Pool) use(ctx context.Context, s *session, asked request) reply {
	got := s.ask(ctx, asked)
	p.mu.Lock()
	defer p.mu.Unlock()
	if got.Error != nil || p.closed.Err() != nil {
		go p.end(s)
		return got
	}
	p.idle = append(p.idle, s)
	s.expiry = time.AfterFunc(p.idleTime, func() { p.retire(func(other *session) bool { return other == s }) })
	return got
}

// retire ends the idle sessions that match.
func (p *Pool) retire(matches func(*session) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(s *session) bool {
		if !matches(s) {
			return false
		}
		s.expiry.Stop()
		go p.end(s)
		return true
	})
}

func (p *Pool) end(s *session) {
	defer p.work.Done()
	s.end()
}
