package llm

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// handlerTransport serves requests in memory, so that they can wait on a fake clock.
type handlerTransport http.HandlerFunc

func (h handlerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h(recorder, request)
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}

// gate is a provider that holds each request until it is given a status to answer with.
type gate struct {
	*Provider
	statuses chan int

	mu   sync.Mutex
	held int
}

func newGate(concurrency int, retryAfter string) *gate {
	g := &gate{Provider: NewProvider(Config{BaseURL: "http://127.0.0.1/v1", Concurrency: concurrency}), statuses: make(chan int)}
	g.http.Transport = handlerTransport(func(w http.ResponseWriter, r *http.Request) {
		g.hold(1)
		defer g.hold(-1)
		select {
		case status := <-g.statuses:
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"Okay."}}]}`)
		case <-r.Context().Done():
		}
	})
	return g
}

func (g *gate) hold(change int) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.held += change
	return g.held
}

// inFlight counts the requests at the server once everything has settled.
func (g *gate) inFlight() int {
	synctest.Wait()
	return g.hold(0)
}

// answer answers the count oldest requests.
func (g *gate) answer(count, status int) {
	for range count {
		synctest.Wait()
		g.statuses <- status
	}
}

func start(ctx context.Context, model Model, count int) {
	for range count {
		go func() { _, _ = model.Complete(ctx, Request{Messages: []Message{{Role: User, Text: "Hello"}}}) }()
	}
}

func TestBackgroundConcurrencyHalvesAndGrowsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(8, "60")
		start(t.Context(), g.BackgroundModel("test", 8192), 100)
		require.Equal(t, 8, g.inFlight())

		g.answer(8, http.StatusTooManyRequests)
		require.Equal(t, 4, g.inFlight(), "one burst halves once")
		g.answer(4, http.StatusInternalServerError)
		require.Equal(t, 4, g.inFlight(), "other faults say nothing about load")
		time.Sleep(defaultTimeout)
		require.Equal(t, 2, g.inFlight(), "timeouts halve too")

		g.answer(40, http.StatusOK)
		require.Equal(t, 8, g.inFlight())

		start(t.Context(), g.Model("test", 8192), 3)
		assert.Equal(t, 11, g.inFlight(), "chat turns do not queue behind runs")
	})
}

func TestCancelledRequestsGiveUpTheirSlots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(2, "")
		ctx, cancel := context.WithCancel(t.Context())
		start(ctx, g.BackgroundModel("test", 8192), 20)
		require.Equal(t, 2, g.inFlight())
		cancel()
		require.Zero(t, g.inFlight())

		start(t.Context(), g.BackgroundModel("other", 8192), 5)
		assert.Equal(t, 2, g.inFlight())
	})
}

func TestARetryWaitsAsLongAsAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(1, "7")
		start(t.Context(), g.Model("test", 8192), 1)
		g.answer(1, http.StatusTooManyRequests)

		time.Sleep(7*time.Second - time.Nanosecond)
		require.Zero(t, g.inFlight())
		time.Sleep(2 * time.Second)
		assert.Equal(t, 1, g.inFlight())
	})
}

func TestOnlyOpenAIsOwnHostGetsResponses(t *testing.T) {
	for baseURL, want := range map[string]API{
		"https://api.openai.com/v1":             Responses,
		"https://EU.api.openai.com:443/v1":      Responses,
		"https://api.openai.com.example.org/v1": ChatCompletions,
		"http://127.0.0.1:11434/v1":             ChatCompletions,
	} {
		assert.Equal(t, want, apiOf(baseURL), baseURL)
	}
}
