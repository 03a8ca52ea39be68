package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"errand/configs"
	"errand/scheduler"
	"errand/storage"
	"errand/storage/storagetest"
)

// fixture has two hubs on one database, as two nodes have: bridges connect to site, and calls are made on Hub.
type fixture struct {
	*Hub
	t                   *testing.T
	site                *httptest.Server
	owner, other, admin scheduler.Caller
	ahead               atomic.Int64 // of the store's clock
	intercept           atomic.Pointer[func(hub http.Handler, w http.ResponseWriter, r *http.Request)]
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t}
	options := storagetest.Options(t)
	options.Now = func() time.Time { return time.Now().Add(time.Duration(f.ahead.Load())) }
	shared := Options{Store: storagetest.Open(t, options), Settings: configs.NewLive(&configs.Settings{PublicURL: "https://errand.example/"}), Logger: options.Logger}
	f.Hub = NewHub(shared)
	front := NewHub(shared)
	f.site = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := f.intercept.Load(); intercept != nil {
			(*intercept)(front, w, r)
			return
		}
		front.ServeHTTP(w, r)
	}))
	t.Cleanup(f.site.Close)
	t.Cleanup(front.Close)
	f.owner, f.other, f.admin = f.person(storage.Member), f.person(storage.Member), f.person(storage.Admin)
	return f
}

func (f *fixture) write(change func(*storage.Tx) error) {
	require.NoError(f.t, f.Store.Write(f.t.Context(), change))
}

func (f *fixture) person(role storage.Role) scheduler.Caller {
	person := storage.Person{Role: role}
	f.write(func(tx *storage.Tx) error { return tx.SavePerson(&person) })
	return scheduler.Caller{Person: person}
}

// client is the owner's machine "laptop", with a fresh token.
func (f *fixture) client(checks map[string]string) Client {
	invitation, err := f.Invite(f.t.Context(), f.owner, "laptop")
	require.NoError(f.t, err)
	return Client{URL: f.site.URL, Folder: f.t.TempDir(), Token: invitation.Token, Checks: checks, Servers: map[string]Server{}, Logger: f.Logger}
}

// run starts a client, and returns once it is online.
func (f *fixture) run(client Client) (stop func(), ended func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error, 1)
	go func() { result <- client.Run(ctx) }()
	ended = sync.OnceValue(func() error { return <-result })
	stop = func() {
		cancel()
		_ = ended()
	}
	f.t.Cleanup(stop)
	f.await(func(b storage.Bridge) bool { return b.Online(f.Store.Now()) })
	return stop, ended
}

func (f *fixture) bridge() storage.Bridge {
	bridge, _ := f.Store.Read(context.Background()).Bridge("laptop")
	return bridge
}

func (f *fixture) await(condition func(storage.Bridge) bool) {
	f.t.Helper()
	require.Eventually(f.t, func() bool { return condition(f.bridge()) }, 30*time.Second, 5*time.Millisecond)
}

// relay calls the server "tools" in the background.
func (f *fixture) relay(ctx context.Context) (outcome func() *Error) {
	to := storage.Connection{Bridge: "laptop", BridgeID: f.bridge().ID, Server: "tools"}
	result := make(chan *Error, 1)
	go func() {
		_, err := f.Relay(ctx, to, json.RawMessage("1"), time.Minute)
		failure, _ := errors.AsType[*Error](err)
		result <- failure
	}()
	return func() *Error { return <-result }
}

// blocked is a server that signals when a call starts, and when it is cancelled.
func blocked() (server Server, started, cancelled chan struct{}) {
	started, cancelled = make(chan struct{}, 1), make(chan struct{}, 1)
	return func(ctx context.Context, _ json.RawMessage) (json.RawMessage, error) {
		started <- struct{}{}
		<-ctx.Done()
		cancelled <- struct{}{}
		return nil, ctx.Err()
	}, started, cancelled
}
