//go:build linux

package faults

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	longestLag = 150 * time.Millisecond // of a call that goes well, in each direction
	hangLength = 4 * time.Second
)

// mishap is what befalls one call to a platform or the model.
type mishap int

const (
	hangs mishap = iota
	isThrottled
	fails
	losesAnswer
	goesWell
)

// weather decides what befalls each call.
type weather struct {
	mu     sync.Mutex
	dice   *rand.Rand
	chance float64 // of a mishap
	counts [goesWell + 1]int
}

func (w *weather) set(chance float64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.chance = chance
}

func (w *weather) draw() (befalls mishap, lag time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if befalls = goesWell; w.dice.Float64() < w.chance {
		befalls = mishap(w.dice.IntN(int(goesWell)))
	}
	w.counts[befalls]++
	return befalls, time.Duration(w.dice.Int64N(int64(longestLag)))
}

func (w *weather) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return fmt.Sprintf("%d hung, %d throttled, %d failed, %d answers lost, %d went well",
		w.counts[hangs], w.counts[isThrottled], w.counts[fails], w.counts[losesAnswer], w.counts[goesWell])
}

// exposed returns an address at which a stand-in is reached through the weather.
func (w *world) exposed(standIn string) string {
	target, err := url.Parse(standIn)
	require.NoError(w.t, err)
	proxy := w.proxy(target.Host)
	return w.serve(func(out http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		befalls, lag := w.weather.draw()
		time.Sleep(lag)
		switch befalls {
		case hangs:
			time.Sleep(hangLength)
			panic(http.ErrAbortHandler)
		case isThrottled:
			out.Header().Set("Retry-After", "1")
			out.WriteHeader(http.StatusTooManyRequests)
			_, _ = io.WriteString(out, `{"ok": false, "error_code": 429, "description": "Too Many Requests", "parameters": {"retry_after": 1}}`)
		case fails:
			out.WriteHeader(http.StatusServiceUnavailable)
		case losesAnswer:
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		case goesWell:
			proxy.ServeHTTP(laggard{out, lag}, r)
		}
	}) + target.Path
}

// laggard leaves time for a node to die between a call's effect and its answer.
type laggard struct {
	http.ResponseWriter
	lag time.Duration
}

func (l laggard) WriteHeader(status int) {
	time.Sleep(l.lag)
	l.ResponseWriter.WriteHeader(status)
}

// balance returns one address for all the nodes, which take its requests in turn.
func (w *world) balance() string {
	var turn atomic.Int64
	return w.serve(func(out http.ResponseWriter, r *http.Request) {
		address := w.nodes[int(turn.Add(1))%len(w.nodes)].serves()
		if address == "" {
			out.WriteHeader(http.StatusBadGateway)
			return
		}
		w.proxy(address).ServeHTTP(out, r)
	})
}

// proxy breaks the caller's connection when its own breaks.
func (w *world) proxy(host string) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", host },
		Transport:    w.client.Transport,
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ErrorLog:     log.New(io.Discard, "", 0),
	}
}

// serve starts a loopback server that ends with the test.
func (w *world) serve(handler http.HandlerFunc) (address string) {
	server := httptest.NewServer(handler)
	w.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}
