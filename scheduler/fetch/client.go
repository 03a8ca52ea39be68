// Package fetch reads addresses on the public web, politely and within limits.
package fetch

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"
)

const (
	defaultTimeout = 20 * time.Second
	defaultMaxBody = 10 << 20
)

// Config says what a Client may read and how fast.
type Config struct {
	Allow    []netip.Prefix // private ranges that may be read
	OnlyHost string         // if set, no other is even looked up
	HostGap  time.Duration  // least time between requests to one host
	Timeout  time.Duration  // for a whole fetch, less its waits for a turn; 0 means 20 s
	MaxBody  int64          // in bytes, after decompression; 0 means 10 MB
}

// Client fetches addresses. It is safe for concurrent use.
type Client struct {
	transport *http.Transport
	timeout   time.Duration
	maxBody   int64
	pacer     pacer

	mu      sync.Mutex
	flights map[string]*flight
}

// flight is one fetch and the callers who wait for it. Client.mu guards known, sent and callers.
type flight struct {
	known   Validators
	sent    bool
	callers int
	cancel  context.CancelFunc

	done     chan struct{}
	response *Response
	err      error
}

// New returns a Client. It uses no proxy, which would hide from it the address that is dialled.
func New(config Config) *Client {
	if config.Timeout <= 0 {
		config.Timeout = defaultTimeout
	}
	dialer := net.Dialer{Timeout: config.Timeout, Control: publicOnly(config.Allow)}
	return &Client{
		transport: &http.Transport{
			DialContext:            onlyTo(config.OnlyHost, dialer.DialContext),
			ForceAttemptHTTP2:      true,
			TLSHandshakeTimeout:    config.Timeout,
			MaxIdleConns:           16,
			IdleConnTimeout:        30 * time.Second,
			MaxResponseHeaderBytes: 256 << 10,
		},
		timeout: config.Timeout,
		maxBody: cmp.Or(config.MaxBody, defaultMaxBody),
		pacer:   pacer{gap: config.HostGap, hosts: map[string]*hostQueue{}},
		flights: map[string]*flight{},
	}
}

// Get reads an address, conditionally if known is set. Callers who want the same address at the
// same time share one fetch and its Response. Every error is an *Error.
func (c *Client) Get(ctx context.Context, address string, known Validators) (*Response, error) {
	target, err := parseTyped(address)
	if err != nil {
		return nil, err
	}
	target.Fragment = ""
	key := target.String()
	for ctx.Err() == nil {
		f := c.join(key, known)
		select {
		case <-ctx.Done():
			c.leave(key, f)
		case <-f.done:
			if f.err != nil || !f.response.NotModified || f.response.Validators == known {
				return f.response, f.err
			}
			// "Not modified" answered another caller's question, so ask again.
		}
	}
	return nil, &Error{Reason: "the fetch was stopped before " + target.Hostname() + " had answered", Temporary: true, cause: ctx.Err()}
}

// join adds a caller to the address's flight, and starts one if there is none.
func (c *Client) join(address string, known Validators) *flight {
	c.mu.Lock()
	defer c.mu.Unlock()
	f := c.flights[address]
	if f == nil {
		// The flight has a context of its own, since it may outlive the caller who began it.
		ctx, cancel := context.WithCancel(context.Background())
		f = &flight{known: known, cancel: cancel, done: make(chan struct{})}
		c.flights[address] = f
		go c.fly(ctx, address, f)
	}
	if !f.sent && f.known != known {
		f.known = Validators{} // only a whole body serves them all
	}
	f.callers++
	return f
}

// leave takes a caller off a flight, and ends the flight with the last of them.
func (c *Client) leave(address string, f *flight) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.callers--; f.callers == 0 {
		c.retire(address, f)
	}
}

func (c *Client) fly(ctx context.Context, address string, f *flight) {
	f.response, f.err = c.follow(ctx, address, func() Validators {
		c.mu.Lock()
		defer c.mu.Unlock()
		f.sent = true
		return f.known
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.retire(address, f)
	close(f.done)
}

// retire closes a flight to new callers. It needs c.mu.
func (c *Client) retire(address string, f *flight) {
	f.cancel()
	if c.flights[address] == f {
		delete(c.flights, address)
	}
}
