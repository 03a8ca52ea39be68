//go:build linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

const (
	mishapChance = 0.04
	// freezeLength is long enough for the other nodes to take a frozen one for dead.
	freezeLength = 7 * time.Second
)

func TestNothingIsLostUnderFaults(t *testing.T) {
	onBoth(t, func(w *world) {
		l := w.startLoad(*jobCount)
		w.weather.set(mishapChance)
		v := &vandal{world: w, dice: rand.New(rand.NewPCG(*seed, 2)), done: map[string]int{}}
		w.t.Cleanup(v.timers.Wait)
		for _, harm := range v.plan() {
			time.Sleep(v.upTo(2 * time.Second))
			harm()
		}
		v.timers.Wait()
		l.finish()
		l.check()
		w.t.Logf("seed %d, faults %v, %d lanes of work interrupted", *seed, v.done, w.interruptedLanes())
		w.t.Logf("work resumed after a kill: %v", &v.afterKill)
		if w.postgres != nil {
			w.t.Logf("work resumed after a freeze: %v", &v.afterFreeze)
			w.t.Logf("Telegram's polling was taken over: %v", &v.polling)
		}
	})
}

// vandal harms a world, and times how soon it recovers.
type vandal struct {
	*world
	dice   *rand.Rand
	done   map[string]int
	timers sync.WaitGroup

	afterKill, afterFreeze, polling timings
}

// plan has one of each other fault for every twenty kills.
func (v *vandal) plan() []func() {
	others := []func(){v.freeze, v.fillDisk}
	if v.postgres != nil {
		others = append(others, v.restartPostgres)
	}
	plan := append(slices.Repeat([]func(){v.kill}, *kills), slices.Repeat(others, 1+*kills/20)...)
	v.dice.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
	return plan
}

func (v *vandal) upTo(d time.Duration) time.Duration { return time.Duration(v.dice.Int64N(int64(d))) }

func (v *vandal) pick(fault string) *node {
	n := v.nodes[v.dice.IntN(len(v.nodes))]
	v.begin(fault)
	v.log.note("its victim is node %d", n.number)
	return n
}

func (v *vandal) begin(fault string) {
	v.done[fault]++
	v.log.note("%s number %d", fault, v.done[fault])
}

// kill times a single node from its restart, and a cluster from the kill.
func (v *vandal) kill() {
	n := v.pick("kill")
	id, downtime := n.identity(), v.upTo(time.Second)
	if v.postgres != nil {
		v.timeRescue(id, &v.afterKill)
	}
	n.kill()
	time.Sleep(downtime)
	n.launch()
	if v.postgres == nil {
		n.await("join", func() bool { return n.identity() != id })
		v.awaitResumed(id)
		v.afterKill.add(time.Since(n.began))
	}
	n.await("serve", func() bool { return n.serves() != "" })
}

func (v *vandal) freeze() {
	v.timers.Wait()
	n := v.pick("freeze")
	n.signal(syscall.SIGSTOP)
	if v.postgres != nil {
		v.timeRescue(n.identity(), &v.afterFreeze)
	}
	time.Sleep(freezeLength)
	v.timers.Wait()
	id := n.identity()
	n.signal(syscall.SIGCONT)
	n.await("join again", func() bool { return v.postgres == nil || n.identity() != id })
}

// fillDisk limits the size of SQLite's files, so that they stay on a real disk, and fills PostgreSQL's own.
func (v *vandal) fillDisk() {
	v.timers.Wait()
	switch {
	case v.postgres == nil:
		defer v.nodes[0].limitFiles()()
	case v.postgres.disk != nil:
		v.postgres.disk.fill()
		defer v.postgres.disk.free()
	default:
		return
	}
	v.begin("full disk")
	time.Sleep(3*time.Second + v.upTo(3*time.Second))
}

func (v *vandal) restartPostgres() {
	v.timers.Wait()
	v.begin("restart of PostgreSQL")
	v.postgres.stop([]syscall.Signal{syscall.SIGINT, syscall.SIGQUIT}[v.done["restart of PostgreSQL"]%2])
	time.Sleep(v.upTo(7 * time.Second))
	v.postgres.start()
}

// timeRescue times, while other faults go on, how soon the other nodes have all that a node had.
func (v *vandal) timeRescue(id string, into *timings) {
	const polls = `SELECT count(*) FROM duties WHERE name = 'telegram' AND `
	polled, began := v.count(polls+`node = $1`, id) == 1, time.Now()
	v.timers.Go(func() {
		v.awaitResumed(id)
		into.add(time.Since(began))
	})
	if polled {
		v.timers.Go(func() {
			if !eventually(4*pollPause, func() bool { return v.count(polls+`node <> $1`, id) == 1 }) {
				v.t.Errorf("no node took over the polling of %s", id)
			}
			v.polling.add(time.Since(began))
		})
	}
}

// awaitResumed returns when a node is gone, and no work of a dead node is in its name or waits for a worker.
func (v *vandal) awaitResumed(id string) {
	pause := pollPause
	if v.postgres != nil {
		pause *= 4
	}
	if !eventually(pause, func() bool {
		return v.count(`SELECT (SELECT count(*) FROM nodes WHERE id = $1) +
			(SELECT count(*) FROM lanes WHERE node = $1 OR rescued AND node = '' AND wake_at IS NULL)`, id) == 0
	}) {
		v.t.Errorf("the work of node %s was not resumed", id)
	}
}

func (w *world) interruptedLanes() (sum int) {
	for _, line := range w.log.all() {
		if found := rescueLine.FindStringSubmatch(line); found != nil {
			lanes, _ := strconv.Atoi(found[1])
			sum += lanes
		}
	}
	return sum
}

// timings are reported, and never asserted on.
type timings struct {
	mu  sync.Mutex
	all []time.Duration
}

func (t *timings) add(d time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.all = append(t.all, d.Round(10*time.Millisecond))
}

func (t *timings) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	slices.Sort(t.all)
	if n := len(t.all); n > 0 {
		return fmt.Sprintf("%d times, median %v, 95th percentile %v, longest %v", n, t.all[n/2], t.all[n*95/100], t.all[n-1])
	}
	return "never needed"
}
