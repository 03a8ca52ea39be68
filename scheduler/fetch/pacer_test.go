package fetch

import (
	"context"
	"errors"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachHostIsAskedOnceAGapAndWaitingIsNotATimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(Config{HostGap: time.Second, Timeout: 500 * time.Millisecond})
		start := time.Now()
		var mu sync.Mutex
		asked := map[string][]time.Duration{}
		c.transport.DialContext = func(_ context.Context, _, address string) (net.Conn, error) {
			mu.Lock()
			defer mu.Unlock()
			asked[address] = append(asked[address], time.Since(start))
			return nil, errors.New("no network in this test")
		}
		var callers sync.WaitGroup
		for _, address := range []string{"a.test/1", "A.test/2", "a.test/3", "b.test/1"} {
			callers.Go(func() {
				_, err := c.Get(t.Context(), address, Validators{})
				assert.ErrorContains(t, err, "connection")
			})
		}
		callers.Wait()
		assert.Equal(t, map[string][]time.Duration{"a.test:443": {0, time.Second, 2 * time.Second}, "b.test:443": {0}}, asked)
		time.Sleep(time.Second)
		synctest.Wait()
		assert.Empty(t, c.pacer.hosts)
	})
}

func TestCallerWhoGivesUpCostsNoTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pacer{gap: time.Second, hosts: map[string]*hostQueue{}}
		start := time.Now()
		require.NoError(t, p.wait(t.Context(), "a"))
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		require.Error(t, p.wait(impatient, "a"))
		require.NoError(t, p.wait(t.Context(), "a"))
		assert.Equal(t, time.Second, time.Since(start))
	})
}
