package connections

import (
	"context"
	"encoding/json"
	"errors"
	"net/http/httptest"
	"os"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/connections/mcptest"
	"errand/configs"
	"errand/scheduler"
	"errand/scheduler/bridge"
	"errand/storage"
	"errand/storage/secrets"
	"errand/storage/storagetest"
)

func TestMain(m *testing.M) {
	mcptest.Main()
	os.Exit(m.Run())
}

const modelKey = "sk-the-services-own-key"

type fixture struct {
	*Service
	t             *testing.T
	server        *mcptest.Server
	admin, member scheduler.Caller
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	options := storagetest.Options(t)
	store := storagetest.Open(t, options)
	box, err := secrets.Open(options.DataDir, "")
	require.NoError(t, err)
	settings := configs.NewLive(&configs.Settings{Model: configs.Model{APIKey: modelKey}})
	hub := bridge.NewHub(bridge.Options{Store: store, Settings: settings, Logger: options.Logger})
	f := &fixture{t: t, server: mcptest.New(t), Service: New(Options{Store: store, Settings: settings, Secrets: box, Bridges: hub})}
	t.Cleanup(f.Close)
	f.admin, f.member = f.person(storage.Admin), f.person(storage.Member)
	return f
}

func (f *fixture) person(role storage.Role) scheduler.Caller {
	person := storage.Person{Role: role}
	require.NoError(f.t, f.Store.Write(f.t.Context(), func(tx *storage.Tx) error { return tx.SavePerson(&person) }))
	return scheduler.Caller{Person: person}
}

func (f *fixture) add(d Definition) storage.Connection {
	f.t.Helper()
	d.Name = "forge"
	c, err := f.Add(f.t.Context(), f.admin, d)
	require.NoError(f.t, err)
	return c
}

func (f *fixture) stored() storage.Connection {
	c, err := f.Get(f.t.Context(), f.admin, "forge")
	require.NoError(f.t, err)
	return c
}

// lend runs a bridge of the member's that offers an endpoint as "lent", until stop or the test's end.
func (f *fixture) lend(endpoint Endpoint) (stop func()) {
	invitation, err := f.Bridges.Invite(f.t.Context(), f.member, "laptop")
	require.NoError(f.t, err)
	site, pool := httptest.NewServer(f.Bridges), NewPool()
	client := bridge.Client{URL: site.URL, Folder: f.t.TempDir(), Token: invitation.Token, Logger: f.Bridges.Logger,
		Servers: map[string]bridge.Server{"lent": pool.Lend("lent", endpoint)}}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = client.Run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
		pool.Close()
		site.Close()
	}
	f.t.Cleanup(stop)
	eventually(f.t, func() bool {
		found, err := f.Store.Read(ctx).Bridge("laptop")
		return err == nil && found.Online(f.Store.Now())
	})
	return stop
}

const secret = `s3cret-"value"&more`

// everyWay runs a test on a connection, with TOKEN as its secret, over each way of reaching a server.
func everyWay(t *testing.T, test func(*testing.T, *fixture, storage.Connection)) {
	t.Parallel()
	for name, define := range map[string]func(*fixture) Definition{
		"command": func(f *fixture) Definition { return Definition{Command: f.server.Command, Secrets: "TOKEN=" + secret} },
		"url":     func(f *fixture) Definition { return Definition{URL: f.server.URL, Secrets: "Token: " + secret} },
		"bridge": func(f *fixture) Definition {
			f.lend(Endpoint{Command: f.server.Command, Secrets: map[string]string{"TOKEN": secret}})
			return Definition{Bridge: "laptop", Server: "lent"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			test(t, f, f.add(define(f)))
		})
	}
}

func (f *fixture) result(c storage.Connection, tool, arguments string) Result {
	f.t.Helper()
	result, err := f.Call(f.t.Context(), c, tool, json.RawMessage(arguments))
	assert.NoError(f.t, err)
	return result
}

func (f *fixture) failure(c storage.Connection, tool, arguments string) *Error {
	f.t.Helper()
	_, err := f.Call(f.t.Context(), c, tool, json.RawMessage(arguments))
	failure, ok := errors.AsType[*Error](err)
	require.True(f.t, ok, "got %v", err)
	return failure
}

func (f *fixture) setTimeout(timeout time.Duration) {
	c := f.stored()
	c.Timeout = timeout
	require.NoError(f.t, f.Store.Write(f.t.Context(), func(tx *storage.Tx) error { return tx.SaveConnection(&c) }))
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 30*time.Second, 5*time.Millisecond)
}

func awaitExit(t *testing.T, pid int) {
	t.Helper()
	eventually(t, func() bool { return !alive(pid) })
}

func alive(pid int) bool {
	process, err := os.FindProcess(pid)
	return err == nil && process.Signal(syscall.Signal(0)) == nil
}
