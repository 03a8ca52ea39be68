package bridge

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/storage"
)

func TestChecksMeanWhatLocalOnesDo(t *testing.T) {
	f := newFixture(t)
	f.run(f.client(map[string]string{"disk": "echo ' 93% full '", "quiet": "exit 1", "broken": "echo no disk >&2; exit 2", "loud": "yes"}))
	assert.Equal(t, []string{"broken", "disk", "loud", "quiet"}, f.bridge().Checks)
	for check, want := range map[string]string{"disk": "93% full", "quiet": ""} {
		output, err := f.Check(t.Context(), "laptop", check)
		require.NoError(t, err)
		assert.Equal(t, want, output)
	}
	for check, reason := range map[string]string{"broken": "exit status 2: no disk", "loud": "limit of 64 KB", "echo hello": "offers no check named"} {
		_, err := f.Check(t.Context(), "laptop", check)
		assert.ErrorContains(t, err, reason)
		assert.NotErrorIs(t, err, storage.ErrBridgeOffline)
	}
	calls, err := f.Store.Read(t.Context()).BridgeCalls(f.bridge().ID)
	require.NoError(t, err)
	assert.Empty(t, calls, "nothing of a call is kept")
}

func TestABridgeRunsNothingThatItDoesNotList(t *testing.T) {
	f := newFixture(t)
	f.run(f.client(map[string]string{"disk": "echo full"}))
	trace := filepath.Join(t.TempDir(), "ran")
	bridge := f.bridge()
	bridge.Checks = []string{"touch " + trace}
	_, err := f.send(t.Context(), bridge, call{Check: bridge.Checks[0]}, time.Minute)
	assert.ErrorContains(t, err, "offers nothing named")
	assert.NoFileExists(t, trace)
}

func counting(client Client) *atomic.Int32 {
	var calls atomic.Int32
	client.Servers["tools"] = func(_ context.Context, message json.RawMessage) (json.RawMessage, error) {
		calls.Add(1)
		return message, nil
	}
	return &calls
}

func TestEachOfManyCallsIsMadeOnce(t *testing.T) {
	f := newFixture(t)
	client := f.client(nil)
	calls := counting(client)
	f.run(client)
	to := storage.Connection{Bridge: "laptop", BridgeID: f.bridge().ID, Server: "tools"}
	var callers sync.WaitGroup
	for n := range 30 {
		callers.Go(func() {
			message, _ := json.Marshal(n)
			answer, err := f.Relay(t.Context(), to, message, time.Minute)
			assert.NoError(t, err)
			assert.Equal(t, string(message), string(answer))
		})
	}
	callers.Wait()
	assert.EqualValues(t, 30, calls.Load())
}

func TestACallThatWasNeverTakenIsKnownToBeUnsent(t *testing.T) {
	f := newFixture(t)
	client := f.client(nil)
	calls := counting(client)
	id := f.bridge().ID
	// It seems to be online, as after its cable was pulled.
	f.write(func(tx *storage.Tx) error { return tx.SeeBridge(id, nil, []string{"tools"}) })
	outcome := f.relay(t.Context())
	f.await(func(storage.Bridge) bool {
		offered, _ := f.Store.Read(t.Context()).BridgeCalls(id)
		return len(offered) == 1
	})
	f.ahead.Add(int64(storage.BridgeSilence))
	failure := outcome()
	assert.ErrorIs(t, failure, storage.ErrBridgeOffline)
	assert.False(t, failure.Taken)

	f.run(client)
	require.Nil(t, f.relay(t.Context())())
	assert.EqualValues(t, 1, calls.Load(), "the bridge does not get the first call when it returns")
}

func TestACallLostOnItsWayIsNotHandedOverAgain(t *testing.T) {
	f := newFixture(t)
	f.intercept.Store(new(func(hub http.Handler, w http.ResponseWriter, r *http.Request) {
		recorded := httptest.NewRecorder()
		if hub.ServeHTTP(recorded, r); strings.Contains(recorded.Body.String(), `"server"`) {
			panic(http.ErrAbortHandler)
		}
		_, _ = recorded.Body.WriteTo(w)
	}))
	client := f.client(nil)
	calls := counting(client)
	f.run(client)
	failure := f.relay(t.Context())()
	assert.ErrorContains(t, failure, "cut off")
	assert.True(t, failure.Taken)
	assert.Zero(t, calls.Load())
}

func TestABridgeOutlastsAnOutageWithItsAnswer(t *testing.T) {
	f := newFixture(t)
	var refused atomic.Int32
	client := f.client(nil)
	client.Servers["tools"] = func(_ context.Context, message json.RawMessage) (json.RawMessage, error) {
		// A proxy's own 401 is no revocation.
		f.intercept.Store(new(func(_ http.Handler, w http.ResponseWriter, _ *http.Request) {
			if refused.Add(1) == 4 {
				f.intercept.Store(nil)
			}
			w.WriteHeader(http.StatusUnauthorized)
		}))
		f.site.CloseClientConnections()
		return message, nil
	}
	f.run(client)
	assert.Nil(t, f.relay(t.Context())())
	assert.GreaterOrEqual(t, refused.Load(), int32(4))
	f.await(func(b storage.Bridge) bool { return b.Connected })
}

func TestCancellingACallStopsItOnTheBridge(t *testing.T) {
	f := newFixture(t)
	client := f.client(nil)
	server, started, cancelled := blocked()
	client.Servers["tools"] = server
	stop, _ := f.run(client)
	ctx, cancel := context.WithCancel(t.Context())
	outcome := f.relay(ctx)
	<-started
	cancel()
	assert.True(t, outcome().Taken)
	<-cancelled

	outcome = f.relay(t.Context())
	<-started
	stop()
	assert.True(t, outcome().Taken, "a bridge that stops does not leave its caller waiting")
}

func TestRevocationTakesEffectAtOnce(t *testing.T) {
	for name, revoke := range map[string]func(*fixture){
		"by its owner": func(f *fixture) { require.NoError(f.t, f.Revoke(f.t.Context(), f.owner, "laptop")) },
		"by an admin":  func(f *fixture) { require.NoError(f.t, f.Revoke(f.t.Context(), f.admin, "laptop")) },
		"with its owner": func(f *fixture) {
			f.owner.Person.Role = storage.Banned
			f.write(func(tx *storage.Tx) error { return tx.SavePerson(&f.owner.Person) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			client := f.client(map[string]string{"disk": "echo full"})
			server, started, cancelled := blocked()
			client.Servers["tools"] = server
			_, ended := f.run(client)
			outcome := f.relay(t.Context())
			<-started
			revoke(f)

			_, err := f.Check(t.Context(), "laptop", "disk")
			assert.ErrorContains(t, err, "revoked")
			assert.ErrorContains(t, outcome(), "revoked")
			<-cancelled
			assert.ErrorContains(t, ended(), "revoked")
			assert.ErrorContains(t, client.Run(t.Context()), "revoked")
		})
	}
}
