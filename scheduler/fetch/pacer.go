package fetch

import (
	"context"
	"sync"
	"time"
)

// pacer spaces out the requests to each host. It remembers a host only while someone waits for it
// or its gap is running.
type pacer struct {
	gap time.Duration

	mu    sync.Mutex
	hosts map[string]*hostQueue
}

type hostQueue struct {
	turn  chan struct{} // full from the start of a request to the end of its gap
	users int
}

// wait returns when a request to host may start. Turns go in order of arrival.
func (p *pacer) wait(ctx context.Context, host string) error {
	if p.gap <= 0 {
		return nil
	}
	p.mu.Lock()
	queue := p.hosts[host]
	if queue == nil {
		queue = &hostQueue{turn: make(chan struct{}, 1)}
		p.hosts[host] = queue
	}
	queue.users++
	p.mu.Unlock()

	release := func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if queue.users--; queue.users == 0 {
			delete(p.hosts, host)
		}
	}
	select {
	case queue.turn <- struct{}{}:
		time.AfterFunc(p.gap, func() {
			<-queue.turn
			release()
		})
		return nil
	case <-ctx.Done():
		release()
		return ctx.Err()
	}
}
