package telegram

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"
)

const (
	callTimeout = 20 * time.Second
	// transferTimeout lets 20 MB pass over a slow line.
	transferTimeout = 5 * time.Minute
	// idleConnections keeps a connection for each of many simultaneous senders.
	idleConnections = 128
	longestRefusal  = 16 << 10
)

// errNotConnected marks a request of which nothing left this machine.
var errNotConnected = errors.New("no connection")

// client is the HTTP client under the library. It turns failed calls into typed errors, because
// the library's own keep neither the status nor whether the request was sent, and quote error pages.
type client struct {
	calls     *http.Client
	transfers *http.Client
	polls     *http.Client // has no timeout of its own
	secret    string       // the part of the token that is not the bot's public id
}

func newClient(token string) *client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = idleConnections, idleConnections
	// Without pings, every call would keep using an HTTP/2 connection that has silently died.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 30 * time.Second, PingTimeout: 5 * time.Second}
	// A redirect would turn the POST into a GET and hand the token to another host.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	_, secret, _ := strings.Cut(token, ":")
	return &client{
		calls:     &http.Client{Transport: transport, CheckRedirect: stay, Timeout: callTimeout},
		transfers: &http.Client{Transport: transport, CheckRedirect: stay, Timeout: transferTimeout},
		polls:     &http.Client{Transport: transport, CheckRedirect: stay},
		secret:    secret,
	}
}

// Do makes one of the library's calls.
func (c *client) Do(request *http.Request) (*http.Response, error) {
	if isUpload(request) {
		return exchange(c.transfers, request)
	}
	return exchange(c.calls, request)
}

func (c *client) scrub(text string) string { return strings.ReplaceAll(text, c.secret, "***") }

// exchange returns a response only if its status is 200.
func exchange(through *http.Client, request *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	response, err := through.Do(request.WithContext(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) }, // net/http starts over only when nothing was sent
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})))
	if err != nil {
		if !connected.Load() {
			err = errors.Join(errNotConnected, err)
		}
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	refused := refusal{status: response.StatusCode}
	_ = json.NewDecoder(io.LimitReader(response.Body, longestRefusal)).Decode(&refused) // a proxy's page leaves Code zero
	return nil, refused
}

// refusal is an error answer, from the Bot API or from something in front of it.
type refusal struct {
	status      int    // of HTTP
	Code        int    `json:"error_code"` // zero unless the Bot API answered
	Description string `json:"description"`
	Parameters  struct {
		RetryAfter int   `json:"retry_after"`
		MigrateTo  int64 `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

// refusalIn returns the refusal behind err, or the zero refusal.
func refusalIn(err error) refusal {
	refused, _ := errors.AsType[refusal](err)
	return refused
}

func (r refusal) Error() string {
	if r.Code == 0 {
		return fmt.Sprintf("HTTP %d %s", r.status, http.StatusText(r.status))
	}
	return r.Description
}

// says reports whether the description holds any of the phrases, which are in lower case.
func (r refusal) says(phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(strings.ToLower(r.Description), phrase) {
			return true
		}
	}
	return false
}
