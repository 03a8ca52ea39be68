package pace

import (
	"context"
	"time"
)

// clusterTimeout is how long a message waits for the cluster's answer.
const clusterTimeout = 2 * time.Second

// Cluster keeps the limits that several nodes share.
type Cluster interface {
	// Crowded reports, without asking anyone, whether there are other nodes.
	Crowded() bool
	// ReserveSend takes the next place under a limit of one message in each gap, after a first
	// burst. It returns how long it is to that place, and for how long the key is held.
	ReserveSend(ctx context.Context, key string, gap time.Duration, burst int) (wait, held time.Duration, err error)
	// HoldSends keeps a key's messages back for a while.
	HoldSends(ctx context.Context, key string, pause time.Duration) error
}

// Across makes the limits hold for all of a cluster's pacers with that name together. A node that
// is alone asks nobody, and one that gets no answer keeps to the limits by itself.
// Call it before the first Wait. A nil cluster changes nothing.
func (p *Pacer) Across(cluster Cluster, name string) *Pacer {
	p.shared = shared{cluster, name}
	p.overall.shared = p.shared
	return p
}

// shared is one pacer's part of a cluster. The limit over all chats has the empty chat id.
type shared struct {
	cluster Cluster
	name    string
}

func (s shared) active() bool { return s.cluster != nil && s.cluster.Crowded() }

func (s shared) reserve(ctx context.Context, chatID string, limit Limit) (wait, held time.Duration) {
	if !s.active() || limit.PerSecond <= 0 {
		return 0, 0
	}
	ctx, cancel := context.WithTimeout(ctx, clusterTimeout)
	defer cancel()
	wait, held, err := s.cluster.ReserveSend(ctx, s.name+":"+chatID, time.Duration(float64(time.Second)/limit.PerSecond), max(limit.Burst, 1))
	if err != nil {
		return 0, 0
	}
	return wait, held
}

func (s shared) hold(chatID string, d time.Duration) {
	if s.active() && d > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), clusterTimeout)
		defer cancel()
		_ = s.cluster.HoldSends(ctx, s.name+":"+chatID, d) // the platform tells the other nodes too
	}
}
