package fetch

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func loopback(config Config) *Client {
	config.Allow = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	return New(config)
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func failure(t *testing.T, c *Client, address string) *Error {
	t.Helper()
	_, err := c.Get(t.Context(), address, Validators{})
	var failed *Error
	require.ErrorAs(t, err, &failed)
	return failed
}

func TestPrivateAddressesAreNeverDialled(t *testing.T) {
	address := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a private address was read") })
	for _, host := range []string{"127.0.0.1", "localhost", "[::ffff:127.0.0.1]"} {
		failed := failure(t, New(Config{}), strings.Replace(address, "127.0.0.1", host, 1))
		assert.Contains(t, failed.Reason, "private address")
		assert.False(t, failed.Temporary)
	}
}

func TestRedirectToAPrivateAddressIsRefused(t *testing.T) {
	listener, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		if listener, err = net.Listen("tcp", "127.0.0.2:0"); err != nil {
			t.Skip("no second loopback address")
		}
	}
	defer listener.Close()
	address := serve(t, http.RedirectHandler("http://"+listener.Addr().String(), http.StatusFound).ServeHTTP)
	assert.Contains(t, failure(t, loopback(Config{}), address).Reason, "private address")
}

func TestGuardKnowsWhatIsPublic(t *testing.T) {
	guard := publicOnly([]netip.Prefix{netip.MustParsePrefix("192.168.7.0/24"), netip.MustParsePrefix("fd00:7::/64")})
	for _, address := range []string{"93.184.216.34:8443", "[2606:2800::1]:80", "192.168.7.9:80", "[fd00:7::1]:80"} {
		assert.NoError(t, guard("tcp4", address, nil), address)
	}
	for _, address := range []string{"0.0.0.0:80", "10.1.2.3:80", "100.64.0.1:80", "169.254.1.1:80", "172.16.0.1:80", "192.168.8.1:80",
		"224.0.0.1:80", "[::]:80", "[::1]:80", "[fe80::1]:80", "[fd00:8::1]:80", "[::ffff:10.0.0.1]:80", "[64:ff9b::a00:1]:80", "[2002:a00:1::]:80"} {
		assert.Error(t, guard("tcp4", address, nil), address)
	}
}

func TestFailuresNameTheirCauseAndNoSecret(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	endless := func(w io.Writer) {
		for chunk, err := make([]byte, 1<<16), error(nil); err == nil; {
			_, err = w.Write(chunk)
		}
	}
	for name, c := range map[string]struct {
		handler   http.HandlerFunc
		reason    string
		temporary bool
	}{
		"not found":    {status(404), "404 Not Found", false},
		"unavailable":  {status(503), "503", true},
		"rate limited": {status(429), "429", true},
		"unasked 304":  {status(304), "304", false},
		"loop":         {http.RedirectHandler("/?key=secret", http.StatusFound).ServeHTTP, "more than 10 times", false},
		"other scheme": {http.RedirectHandler("gopher://127.0.0.1/?secret", http.StatusFound).ServeHTTP, "not an http or https", false},
		"endless":      {func(w http.ResponseWriter, _ *http.Request) { endless(w) }, "10 MB", false},
		"declared too large": {func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(defaultMaxBody+1))
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}, "10 MB", false},
		"too large unpacked": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			_, _ = packed.Write(make([]byte, defaultMaxBody+1))
			packed.Close()
		}, "10 MB", false},
		"cut short": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "half")
		}, "before its answer was complete", true},
	} {
		t.Run(name, func(t *testing.T) {
			address := strings.Replace(serve(t, c.handler), "//", "//ann:secret@", 1) + "/?key=secret"
			failed := failure(t, loopback(Config{}), address)
			assert.Contains(t, failed.Reason, c.reason)
			assert.NotContains(t, failed.Reason, "secret")
			assert.Equal(t, c.temporary, failed.Temporary)
		})
	}
}

func TestSlowBodyEndsAtTheTimeout(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "<p>so far")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	assert.Contains(t, failure(t, loopback(Config{Timeout: 50 * time.Millisecond}), address).Reason, "timed out")
}

func TestUntrustedCertificateIsNamed(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	assert.Contains(t, failure(t, loopback(Config{}), server.URL).Reason, "certificate")
}

func TestRedirectsCarryCookiesButNotThePasswordToAnotherServer(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization"), "|", r.UserAgent())
	})
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		assert.Equal(t, "secret", password)
		if _, err := r.Cookie("visited"); err != nil {
			http.SetCookie(w, &http.Cookie{Name: "visited", Value: "yes"})
			http.Redirect(w, r, "/", http.StatusFound)
		} else {
			http.Redirect(w, r, other+"/end", http.StatusFound)
		}
	})
	response, err := loopback(Config{}).Get(t.Context(), strings.Replace(address, "//", "//ann:secret@", 1), Validators{})
	require.NoError(t, err)
	assert.Equal(t, other+"/end", response.URL)
	assert.Equal(t, "|"+userAgent, response.Text())
}

func TestValidatorsHoldOnlyWhereTheyCameFrom(t *testing.T) {
	var latest atomic.Value
	latest.Store("/one")
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/latest" {
			http.Redirect(w, r, latest.Load().(string), http.StatusFound)
		} else {
			http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(r.URL.Path))
		}
	}) + "/latest"
	c := loopback(Config{})
	first, err := c.Get(t.Context(), address, Validators{})
	require.NoError(t, err)
	again, err := c.Get(t.Context(), address, first.Validators)
	require.NoError(t, err)
	assert.True(t, again.NotModified)
	latest.Store("/two")
	moved, err := c.Get(t.Context(), address, first.Validators)
	require.NoError(t, err)
	assert.Equal(t, "/two", moved.Text())
}

func TestTextIsUTF8(t *testing.T) {
	padding := strings.Repeat(" ", 2000)
	for name, c := range map[string]struct{ contentType, body, want string }{
		"header":           {"text/html; charset=ISO-8859-1", "caf\xe9", "café"},
		"meta":             {"text/html", "<meta charset=windows-1251>\xf6\xe5\xed\xe0", "цена"},
		"shift jis":        {"text/plain; charset=Shift_JIS", "\x93\xfa\x96\x7b", "日本"},
		"late UTF-8":       {"application/json", padding + "café", "café"},
		"UTF-16":           {"text/plain", "\xff\xfeh\x00\xe9\x00", "hé"},
		"byte order mark":  {"text/plain", "\xef\xbb\xbfcafé", "café"},
		"NUL and bad byte": {"text/plain; charset=utf-8", "a\x00b\xff", "ab\uFFFD"},
	} {
		text := (&Response{contentType: c.contentType, Body: []byte(c.body)}).Text()
		assert.Equal(t, c.want, strings.TrimSpace(text[strings.Index(text, ">")+1:]), name)
	}
}

// crowd holds a server's answers back while callers join the fetch.
type crowd struct {
	t        *testing.T
	client   *Client
	address  string
	requests atomic.Int32
	arrived  chan struct{}
	release  chan struct{}
}

type result struct {
	*Response
	err error
}

func newCrowd(t *testing.T) *crowd {
	c := &crowd{t: t, client: loopback(Config{}), arrived: make(chan struct{}, 10), release: make(chan struct{})}
	c.address = serve(t, func(w http.ResponseWriter, r *http.Request) {
		c.requests.Add(1)
		c.arrived <- struct{}{}
		select {
		case <-c.release:
			w.Header().Set("ETag", `"new"`)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader("body"))
		case <-r.Context().Done():
			c.arrived <- struct{}{}
		}
	})
	return c
}

// get starts a caller, and returns once it is the nth on the flight.
func (c *crowd) get(ctx context.Context, nth int, etag string) <-chan result {
	done := make(chan result, 1)
	go func() {
		response, err := c.client.Get(ctx, c.address, Validators{ETag: etag})
		done <- result{response, err}
	}()
	if nth == 1 {
		<-c.arrived
	}
	require.Eventually(c.t, func() bool {
		c.client.mu.Lock()
		defer c.client.mu.Unlock()
		return c.client.flights[c.address].callers == nth
	}, 10*time.Second, time.Millisecond)
	return done
}

func TestCallersShareAFetchThatOutlivesTheFirst(t *testing.T) {
	c := newCrowd(t)
	ctx, leave := context.WithCancel(t.Context())
	first, second, third := c.get(ctx, 1, `"old"`), c.get(t.Context(), 2, `"older"`), c.get(t.Context(), 3, "")
	leave()
	require.ErrorIs(t, (<-first).err, context.Canceled)
	close(c.release)
	assert.Equal(t, "body", (<-second).Text())
	assert.Equal(t, "body", (<-third).Text())
	assert.EqualValues(t, 1, c.requests.Load())
	assert.Empty(t, c.client.flights)
}

func TestNotModifiedReachesOnlyThoseItIsTrueFor(t *testing.T) {
	c := newCrowd(t)
	current, stale := c.get(t.Context(), 1, `"new"`), c.get(t.Context(), 2, `"old"`)
	close(c.release)
	assert.True(t, (<-current).NotModified)
	assert.Equal(t, "body", (<-stale).Text())
}

func TestFetchEndsWithItsLastCaller(t *testing.T) {
	c := newCrowd(t)
	c.client.timeout = time.Hour
	ctx, leave := context.WithCancel(t.Context())
	only := c.get(ctx, 1, "")
	leave()
	require.Error(t, (<-only).err)
	<-c.arrived // the server saw the request end
}
