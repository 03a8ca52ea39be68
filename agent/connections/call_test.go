package connections

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/connections/mcptest"
	"errand/storage"
)

func TestCallsBringResults(t *testing.T) {
	everyWay(t, func(t *testing.T, f *fixture, c storage.Connection) {
		assert.Equal(t, Result{Text: mcptest.Changes}, f.result(c, "list_changes", ""))
		assert.Equal(t, `Opened the draft "Žluťoučký <b>" in shop.`, f.result(c, "open_draft", `{"repository": "shop", "title": "Žluťoučký <b>"}`).Text)
		assert.Equal(t, Result{Text: "the repository is archived", Failed: true}, f.result(c, "refuse", "null"))
		assert.True(t, f.result(c, "merge", `{"number": "seven"}`).Failed)
		assert.Equal(t, f.server.Await("list_changes", 1).PID, f.server.Await("merge", 1).PID, "one session serves them all")

		files := f.result(c, "image", "{}").Files
		require.Len(t, files, 1)
		assert.Equal(t, "file-1.png image/png", files[0].Name+" "+files[0].MediaType)
		_, err := png.Decode(bytes.NewReader(files[0].Data))
		assert.NoError(t, err)

		assert.Equal(t, fmt.Sprint(len(secret), ":[secret]"), f.result(c, "secret", `{"name": "TOKEN"}`).Text)
		assert.NotContains(t, f.result(c, "open_draft", fmt.Sprintf(`{"repository": %q, "title": %q}`, modelKey, secret)).Text, "s3cret", "also when quoted")
		assert.Equal(t, "Merged #1 in [secret].", f.result(c, "merge", fmt.Sprintf(`{"repository": %q, "number": 1}`, modelKey)).Text)
	})
}

func TestAFaultFailsItsCallAndNoOther(t *testing.T) {
	everyWay(t, func(t *testing.T, f *fixture, c storage.Connection) {
		release := f.server.Hold("open_draft")
		var bystander sync.WaitGroup
		bystander.Go(func() {
			assert.Contains(t, f.result(c, "open_draft", `{"repository": "shop", "title": "Fix"}`).Text, "Opened")
		})
		f.server.Await("open_draft", 1)
		fails := func(tool, arguments, reason string) {
			before := len(f.server.Calls(tool))
			failure := f.failure(c, tool, arguments)
			assert.Contains(t, failure.Reason, reason)
			assert.True(t, failure.Sent)
			f.server.Await(tool, before+1)
			f.setTimeout(DefaultTimeout)
			assert.Equal(t, mcptest.Changes, f.result(c, "list_changes", "").Text)
			assert.Len(t, f.server.Calls(tool), before+1, "it is not repeated")
		}
		fails("flood", `{"megabytes": 9}`, "limit of 8 MB")
		fails("flood", `{"megabytes": 2}`, "limit of 1 MB of text")
		if c.URL == "" { // an HTTP server's crash is that of all its sessions
			fails("crash", "", "exit status 3: panic: out of cheese")
		}
		f.setTimeout(500 * time.Millisecond)
		fails("hang", "", "did not answer within 0.5s")
		if c.URL == "" {
			awaitExit(t, f.server.Await("hang", 1).PID)
		}
		release()
		bystander.Wait()
	})
}

func TestACancelledCallMayHaveBeenSent(t *testing.T) {
	everyWay(t, func(t *testing.T, f *fixture, c storage.Connection) {
		ctx, cancel := context.WithCancel(t.Context())
		errs := make(chan error)
		call := func() {
			_, err := f.Call(ctx, c, "hang", nil)
			errs <- err
		}
		go call()
		f.server.Await("hang", 1)
		cancel()
		var failure *Error
		require.ErrorAs(t, <-errs, &failure)
		assert.True(t, failure.Sent)

		go call()
		require.ErrorAs(t, <-errs, &failure)
		assert.False(t, failure.Sent, "this one was cancelled before it began")
	})
}

func TestBadCallsAreNotSent(t *testing.T) {
	f := newFixture(t)
	c := f.add(Definition{URL: f.server.URL})
	for _, bad := range []struct{ tool, arguments, reason string }{
		{"delete", "{}", `no tool named "delete"`}, {"", "{}", "no tool named"}, {"merge", "[1]", "JSON object"}, {"merge", `{"a":`, "JSON object"},
		{"merge", `{"a":"` + strings.Repeat("x", maxText) + `"}`, "limit of 1 MB"},
	} {
		failure := f.failure(c, bad.tool, bad.arguments)
		assert.Contains(t, failure.Reason, bad.reason)
		assert.False(t, failure.Sent)
	}
	require.NoError(t, f.Remove(t.Context(), f.admin, c.Name))
	f.add(Definition{URL: f.server.URL})
	assert.Equal(t, "the connection forge was removed", f.failure(c, "merge", "").Reason, "its namesake is another")
	assert.Empty(t, f.server.Calls("merge"))
}

func TestManyCallsShareAFewSessions(t *testing.T) {
	f := newFixture(t)
	c := f.add(Definition{Command: f.server.Command})
	release := f.server.Hold("merge")
	var calls sync.WaitGroup
	for n := range 40 {
		calls.Go(func() {
			assert.Equal(t, fmt.Sprintf("Merged #%d in shop.", n), f.result(c, "merge", fmt.Sprintf(`{"repository": "shop", "number": %d}`, n)).Text)
		})
	}
	f.server.Await("merge", maxSessions)
	c.Timeout = time.Millisecond
	busy := f.ask(t.Context(), c, request{Tool: "list_changes", Timeout: c.Timeout}).Error
	assert.Equal(t, "the server is still busy with 8 other calls", busy.Reason)
	assert.False(t, busy.Sent)
	release()
	calls.Wait()

	processes := map[int]bool{}
	for _, call := range f.server.Calls("merge") {
		processes[call.PID] = true
	}
	assert.Len(t, processes, maxSessions)
	f.Close()
	for pid := range processes {
		assert.False(t, alive(pid))
	}
	assert.Equal(t, "the service is stopping", f.failure(c, "merge", "").Reason)
}

func TestAnIdleServerEndsAndComesBack(t *testing.T) {
	f := newFixture(t)
	f.pool.idleTime = time.Millisecond
	c := f.add(Definition{Command: f.server.Command})
	for n := 1; n <= 2; n++ {
		assert.Equal(t, mcptest.Changes, f.result(c, "list_changes", "").Text)
		awaitExit(t, f.server.Await("list_changes", n).PID)
	}
}

func TestAServerThatDiedWhileIdleCostsNoCall(t *testing.T) {
	f := newFixture(t)
	c := f.add(Definition{Command: f.server.Command})
	f.result(c, "list_changes", "")
	server, err := os.FindProcess(f.server.Await("list_changes", 1).PID)
	require.NoError(t, err)
	require.NoError(t, server.Kill())
	awaitExit(t, server.Pid)
	assert.Equal(t, mcptest.Changes, f.result(c, "list_changes", "").Text)
}

func TestAServerGetsNoneOfTheServicesEnvironment(t *testing.T) {
	t.Setenv("ERRAND_PRIVATE", "not for servers")
	server, pool := mcptest.New(t), NewPool()
	defer pool.Close()
	value := func(name string) string {
		asked := request{Tool: "secret", Arguments: fmt.Appendf(nil, `{"name": %q}`, name), Timeout: time.Minute}
		return pool.ask(t.Context(), "forge", Endpoint{Command: server.Command}, asked).Result.Text
	}
	assert.Equal(t, "0:", value("ERRAND_PRIVATE"))
	assert.Contains(t, value("PATH"), os.Getenv("PATH"))
	assert.Contains(t, value("PWD"), "errand-server-")
}

func TestWhatAServerStartedEndsWithIt(t *testing.T) {
	f := newFixture(t)
	pipe := filepath.Join(t.TempDir(), "pipe")
	c := f.add(Definition{Command: fmt.Sprintf("mkfifo '%s'; sleep 600 >'%[1]s' 2>&1 & %s", pipe, f.server.Command)})
	child, err := os.Open(pipe)
	require.NoError(t, err)
	defer child.Close()
	require.NoError(t, f.Remove(t.Context(), f.admin, c.Name))
	_, err = io.ReadAll(child) // returns once nothing holds the other end
	assert.NoError(t, err)
}

func TestAServerThatStopsReadingCannotBlockACall(t *testing.T) {
	f := newFixture(t)
	// Only the greeting and the listing get through to the server.
	c := f.add(Definition{Command: `{ while read -r line; do printf '%s\n' "$line"; case "$line" in *tools/list*) sleep 600;; esac; done; } | { ` + f.server.Command + "; }"})
	f.setTimeout(200 * time.Millisecond)
	assert.Contains(t, f.failure(c, "open_draft", `{"title": "`+strings.Repeat("x", maxText/2)+`"}`).Reason, "did not answer within")
}

func TestHTTPFaultsSayWhetherTheCallWasSent(t *testing.T) {
	f := newFixture(t)
	target, err := url.Parse(strings.TrimSuffix(f.server.URL, "/mcp"))
	require.NoError(t, err)
	var status, strays atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer elsewhere.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte("merge")) {
			http.Redirect(w, r, elsewhere.URL, int(status.Load()))
			return
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	defer proxy.Close()
	c := f.add(Definition{URL: proxy.URL + "/mcp?key=in-the-address", Secrets: "Authorization: Bearer abcdefgh"})

	f.server.ForgetSessions()
	assert.Equal(t, mcptest.Changes, f.result(c, "list_changes", "").Text, "a restart of the server costs no call")
	assert.Len(t, f.server.Calls("list_changes"), 1)
	assert.True(t, f.failure(c, "crash", "").Sent)
	assert.Len(t, f.server.Calls("crash"), 1)

	for code, sent := range map[int32]bool{401: false, 403: false, 429: false, 500: true, 504: true, 307: true} {
		status.Store(code)
		assert.Equal(t, sent, f.failure(c, "merge", "").Sent, code)
	}
	assert.Zero(t, strays.Load(), "the headers follow no redirect to another host")

	f.result(c, "list_changes", "")
	proxy.Close()
	failure := f.failure(c, "open_draft", "")
	assert.False(t, failure.Sent)
	assert.Contains(t, failure.Reason, "connection refused")
	assert.NotContains(t, failure.Reason, "in-the-address")
}

func TestAConnectionStaysWithItsOwnBridge(t *testing.T) {
	f := newFixture(t)
	stop := f.lend(Endpoint{URL: f.server.URL})
	c := f.add(Definition{Bridge: "laptop", Server: "lent"})
	stop()
	require.NoError(t, f.Store.Write(t.Context(), func(tx *storage.Tx) error { return tx.DisconnectBridge(c.BridgeID) }))
	failure := f.failure(c, "merge", "")
	assert.ErrorIs(t, failure, storage.ErrBridgeOffline)
	assert.False(t, failure.Sent)

	require.NoError(t, f.Bridges.Revoke(t.Context(), f.member, "laptop"))
	f.lend(Endpoint{URL: f.server.URL})
	failure = f.failure(c, "merge", "")
	assert.Contains(t, failure.Reason, "revoked")
	assert.NotErrorIs(t, failure, storage.ErrBridgeOffline)
	assert.Empty(t, f.server.Calls("merge"))
}
