package pace

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"errand/bot/chat"
)

// memoryCluster is a Cluster on the fake clock.
type memoryCluster struct {
	alone, away bool

	mu       sync.Mutex
	limiters map[string]*rate.Limiter
	holds    map[string]time.Time
}

func newCluster() *memoryCluster {
	return &memoryCluster{limiters: map[string]*rate.Limiter{}, holds: map[string]time.Time{}}
}

func (c *memoryCluster) Crowded() bool { return !c.alone }

func (c *memoryCluster) ReserveSend(_ context.Context, key string, gap time.Duration, burst int) (wait, held time.Duration, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.away {
		return time.Hour, time.Hour, errors.New("the database is away")
	}
	if c.limiters[key] == nil {
		c.limiters[key] = rate.NewLimiter(rate.Every(gap), burst)
	}
	return c.limiters[key].Reserve().Delay(), max(time.Until(c.holds[key]), 0), nil
}

func (c *memoryCluster) HoldSends(_ context.Context, key string, pause time.Duration) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holds[key] = time.Now().Add(pause)
	return nil
}

func (c *memoryCluster) nodes(overall, perChat Limit) (nodes [3]*Pacer) {
	for i := range nodes {
		nodes[i] = New(overall, each(perChat)).Across(c, "telegram")
	}
	return nodes
}

func TestAChatIsPacedWhicheverNodeSends(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := newCluster().nodes(Limit{}, Limit{PerSecond: 1, Burst: 2})
		for i, want := range []time.Duration{0, 0, time.Second, time.Second} {
			assert.Equal(t, want, waited(t, nodes[i%3], "busy"))
		}
		nodes[0].Hold("held", time.Minute)
		var failure *chat.Failure
		require.ErrorAs(t, nodes[1].Wait(t.Context(), "held", chat.Answering), &failure)
		assert.Equal(t, time.Minute, failure.RetryAfter)
	})
}

func TestNodesShareTheOverallRateAndAnswersStillGoFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes, start := newCluster().nodes(Limit{PerSecond: 10}, Limit{}), time.Now()
		var reports sync.WaitGroup
		for i := range 90 {
			reports.Go(func() { assert.NoError(t, nodes[i%3].Wait(t.Context(), strconv.Itoa(i), chat.Reporting)) })
		}
		synctest.Wait()
		assert.LessOrEqual(t, waited(t, nodes[0], "answer"), 300*time.Millisecond)
		reports.Wait()
		assert.InDelta(t, 9, time.Since(start).Seconds(), 0.001)
	})
}

func TestOneBusyNodeHasTheWholeRate(t *testing.T) {
	for name, prepare := range map[string]func(*memoryCluster){
		"among idle ones":        func(*memoryCluster) {},
		"alone":                  func(c *memoryCluster) { c.alone = true },
		"with no word of others": func(c *memoryCluster) { c.away = true },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cluster, start := newCluster(), time.Now()
				prepare(cluster)
				node := cluster.nodes(Limit{PerSecond: 10}, Limit{PerSecond: 1})[0]
				for i := range 11 {
					waited(t, node, strconv.Itoa(i))
				}
				assert.InDelta(t, 1, time.Since(start).Seconds(), 0.001)
				assert.False(t, cluster.alone && len(cluster.limiters) > 0, "a node that is alone asked the cluster")
			})
		})
	}
}
