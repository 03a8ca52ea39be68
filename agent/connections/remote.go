package connections

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// remote is a server on streamable HTTP. As the SDK's round tripper, it adds the secret headers,
// bounds each answer, and notes how far each request came.
type remote struct {
	endpoint Endpoint
	next     *http.Transport
	life     context.Context
	end      context.CancelFunc

	mu       sync.Mutex
	received int    // requests that the server may have acted on
	trouble  string // with the last request
}

func newRemote(endpoint Endpoint) *remote {
	// On a reused connection that the server has just closed, nobody can tell whether a write arrived.
	r := &remote{endpoint: endpoint, next: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}
	r.life, r.end = context.WithCancel(context.Background())
	return r
}

// transport leaves redirects to the SDK, which follows none to another origin.
func (r *remote) transport() mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: r.endpoint.URL, HTTPClient: &http.Client{Transport: r}, DisableStandaloneSSE: true, MaxRetries: 2}
}

func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	forget := context.AfterFunc(r.life, cancel)
	finish := func() { forget(); cancel() }
	// Other methods only end a session or resume an answer.
	mayCall := request.Method == http.MethodPost
	if mayCall {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { r.note(1, "") }})
	}
	request = request.Clone(ctx)
	for name, value := range r.endpoint.Secrets {
		request.Header.Set(name, value)
	}
	response, err := r.next.RoundTrip(request)
	if err != nil {
		finish()
		return nil, err
	}
	switch status := response.StatusCode; {
	case !mayCall:
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		r.note(-1, fmt.Sprintf("the server answered %d %s; check the connection's headers", status, http.StatusText(status)))
	case status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusTooManyRequests:
		r.note(-1, "")
	}
	response.Body = &answerBody{ReadCloser: http.MaxBytesReader(nil, response.Body, maxMessage), remote: r, finish: finish}
	return response, nil
}

func (r *remote) note(received int, trouble string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.received += received
	if trouble != "" {
		r.trouble = trouble
	}
}

func (r *remote) begin() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.received, r.trouble = 0, ""
}

func (r *remote) sent() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.received > 0
}

func (r *remote) explain(err error) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.trouble != "" {
		return r.trouble
	}
	// Some services put a key in the address, which this error would quote.
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return "no answer from the server: " + failure.Err.Error()
	}
	return err.Error()
}

func (r *remote) broken() bool { return r.life.Err() != nil }
func (r *remote) cut()         { r.end() }
func (r *remote) close()       { r.end() }

type answerBody struct {
	io.ReadCloser
	remote *remote
	finish func()
}

func (b *answerBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		b.remote.note(0, tooLarge)
		b.remote.cut() // or the SDK would ask for the same answer again
	}
	return n, err
}

func (b *answerBody) Close() error {
	defer b.finish()
	return b.ReadCloser.Close()
}
