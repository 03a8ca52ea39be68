package pace

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/chat"
)

// These tests run on synctest's fake clock, so every duration is exact.

func each(limit Limit) func(string) Limit { return func(string) Limit { return limit } }

func waited(t *testing.T, p *Pacer, chatID string) time.Duration {
	t.Helper()
	start := time.Now()
	require.NoError(t, p.Wait(t.Context(), chatID, chat.Answering))
	return time.Since(start)
}

func TestBurstPassesAndThenTheChatIsPaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Limit{}, each(Limit{PerSecond: 1, Burst: 2}))
		for _, want := range []time.Duration{0, 0, time.Second, time.Second} {
			assert.Equal(t, want, waited(t, p, "busy"))
		}
		assert.Zero(t, waited(t, p, "other"))
	})
}

func TestUrgentMessagesGoFirstAndEqualsInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Limit{PerSecond: 10}, each(Limit{}))
		require.Zero(t, waited(t, p, "first"))
		start, order := time.Now(), make(chan int)
		for i, urgency := range []chat.Urgency{chat.Reporting, chat.Reminding, chat.Reporting, chat.Answering, chat.Reminding} {
			go func() {
				assert.NoError(t, p.Wait(t.Context(), strconv.Itoa(i), urgency))
				order <- i
			}()
			synctest.Wait()
		}
		for turn, want := range []int{3, 1, 4, 0, 2} {
			assert.Equal(t, want, <-order)
			assert.Equal(t, time.Duration(turn+1)*100*time.Millisecond, time.Since(start))
		}
	})
}

func TestCancelledWaiterGivesUpItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Limit{PerSecond: 1}, each(Limit{}))
		waited(t, p, "a")
		ctx, cancel := context.WithTimeout(t.Context(), 400*time.Millisecond)
		defer cancel()
		var failure *chat.Failure
		require.ErrorAs(t, p.Wait(ctx, "b", chat.Answering), &failure)
		assert.Equal(t, chat.Unavailable, failure.Kind)
		assert.Equal(t, 600*time.Millisecond, waited(t, p, "c"))
		assert.False(t, p.overall.armed, "no timer runs while nothing waits")
	})
}

func TestHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Limit{}, each(Limit{PerSecond: 1}))
		p.Hold("a", 3*time.Second)
		p.Hold("a", time.Second)
		assert.Zero(t, waited(t, p, "b"))
		assert.Equal(t, 3*time.Second, waited(t, p, "a"))

		time.AfterFunc(500*time.Millisecond, func() { p.Hold("a", 2*time.Second) })
		assert.Equal(t, 2500*time.Millisecond, waited(t, p, "a"), "a hold catches a message that already waits")

		p.Hold("a", time.Hour)
		var failure *chat.Failure
		require.ErrorAs(t, p.Wait(t.Context(), "a", chat.Answering), &failure)
		assert.Equal(t, chat.Unavailable, failure.Kind)
		assert.Equal(t, time.Hour, failure.RetryAfter)
	})
}

func TestOnlyIdleChatsAreForgotten(t *testing.T) {
	for _, limit := range []Limit{{}, {PerSecond: 1, Burst: 3}} {
		synctest.Test(t, func(t *testing.T) {
			p := New(Limit{PerSecond: 30}, each(limit))
			p.Hold("held", time.Hour)
			for i := range 10 * fewChats {
				waited(t, p, strconv.Itoa(i))
			}
			assert.LessOrEqual(t, len(p.chats), fewChats)
			assert.Error(t, p.Wait(t.Context(), "held", chat.Answering))
		})
	}
}

func BenchmarkIdleWait(b *testing.B) {
	p := New(Limit{}, each(Limit{}))
	for b.Loop() {
		_ = p.Wait(b.Context(), "a", chat.Answering)
	}
}
