package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"errand/scheduler"
	"errand/storage"
)

// commitMargin is how long after its stated time a run's end may become visible.
const commitMargin = 10 * time.Second

// latenessBounds are the histogram's buckets, in seconds.
func latenessBounds() [9]float64 { return [...]float64{0.01, 0.05, 0.25, 1, 5, 30, 120, 600, 3600} }

// tally counts the runs that any node has finished, from this node's start up to a time.
// Each scrape reads only those since the last, so the size of the history does not matter.
type tally struct {
	until    time.Time
	byState  map[storage.RunState]int
	within   [9]int // by latenessBounds
	measured int
	lateness time.Duration
}

func (t tally) extended(tx *storage.Tx) (tally, error) {
	from := t.until
	if t.until = tx.Now.Add(-commitMargin); t.until.Before(from) {
		t.until = from
	}
	t.byState = maps.Clone(t.byState)
	err := tx.EachFinishedRun(from, t.until, func(state storage.RunState, late *time.Duration) {
		if t.byState[state]++; late == nil {
			return
		}
		t.measured++
		t.lateness += *late
		for i, bound := range latenessBounds() {
			if late.Seconds() <= bound {
				t.within[i]++
			}
		}
	})
	return t, err
}

// Metrics serves Prometheus's text format to an admin's token.
func (a *API) Metrics() http.Handler {
	var mu sync.Mutex
	counted := tally{until: a.Jobs.Store.Now().Add(-time.Millisecond),
		byState: zeros(storage.Reported, storage.Quiet, storage.Skipped, storage.Missed, storage.Failed, storage.Cancelled, storage.Expired)}
	return a.serve(route{handle: func(c *call) error {
		if !c.caller.Admin() {
			return scheduler.ErrAdminsOnly
		}
		mu.Lock()
		defer mu.Unlock()
		// A long first count goes on when its scrape gives up, so that the next one is quick.
		tx := a.Jobs.Store.Read(context.WithoutCancel(c.Context()))
		runs, err := counted.extended(tx)
		if err != nil {
			return err
		}
		counted = runs
		var out exposition
		out.runs(runs)
		out.process()
		if err := errors.Join(out.backlog(tx, a.Jobs.Settings.Get().Scheduling), out.spending(tx)); err != nil {
			return err
		}
		c.writer.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = out.WriteTo(c.writer)
		return nil
	}})
}

// exposition is written by hand, since the client library would add megabytes to an idle process.
type exposition struct{ bytes.Buffer }

func (e *exposition) head(name, kind, help string) {
	fmt.Fprintf(e, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
}

func (e *exposition) single(name, kind, help string, value any) {
	e.head(name, kind, help)
	fmt.Fprintln(e, name, value)
}

func labelled[K ~string](e *exposition, name, kind, help, label string, counts ...map[K]int) {
	e.head(name, kind, help)
	merged := map[K]int{}
	for _, some := range counts {
		maps.Copy(merged, some)
	}
	for _, key := range slices.Sorted(maps.Keys(merged)) {
		fmt.Fprintf(e, "%s{%s=%q} %d\n", name, label, key, merged[key])
	}
}

// zeros keeps a series in being while nothing counts toward it.
func zeros[K comparable](keys ...K) map[K]int {
	counts := map[K]int{}
	for _, key := range keys {
		counts[key] = 0
	}
	return counts
}

func (e *exposition) runs(t tally) {
	labelled(e, "errand_runs_total", "counter", "Runs that finished on any node, by outcome.", "outcome", t.byState)
	const name = "errand_run_lateness_seconds"
	e.head(name, "histogram", "How long after their time scheduled runs started.")
	for i, bound := range latenessBounds() {
		fmt.Fprintf(e, "%s_bucket{le=\"%v\"} %d\n", name, bound, t.within[i])
	}
	fmt.Fprintf(e, "%s_bucket{le=\"+Inf\"} %d\n%[1]s_sum %[3]v\n%[1]s_count %[2]d\n", name, t.measured, t.lateness.Seconds())
}

func (e *exposition) backlog(tx *storage.Tx, scheduling bool) error {
	b, err := tx.Backlog()
	labelled(e, "errand_jobs", "gauge", "Jobs, by state.", "state", zeros(storage.Active, storage.Paused, storage.Proposed, storage.Stopped), b.Jobs)
	labelled(e, "errand_open_runs", "gauge", "Runs that have not finished, by state.", "state", zeros(storage.Queued, storage.Running, storage.Waiting), b.OpenRuns)
	labelled(e, "errand_outbox_pending", "gauge", "Messages that wait to be sent, by lane.", "lane",
		zeros(string(storage.AnswerLane), string(storage.ReminderLane), string(storage.ReportLane)), b.Pending)
	e.single("errand_outbox_undelivered", "gauge", "Messages whose chat cannot be reached.", b.Undelivered)
	labelled(e, "errand_lanes_waiting", "gauge", "Lanes that have work and wait for a free slot, by kind.", "kind", zeros(string(storage.TurnLane)), b.Lanes)
	e.single("errand_clock_behind_seconds", "gauge", "How long the most overdue job has waited for the clock.", b.Overdue.Seconds())
	e.single("errand_scheduling_on", "gauge", "Whether scheduling is switched on.", map[bool]int{true: 1}[scheduling])
	return err
}

func (e *exposition) spending(tx *storage.Tx) error {
	total, err := tx.AllTimeTotal()
	e.single("errand_model_requests_total", "counter", "Model requests that were answered.", total.Requests)
	labelled(e, "errand_tokens_total", "counter", "Tokens of model requests. Cached ones are part of the input.", "kind",
		map[string]int{"input": int(total.Input), "cached": int(total.Cached), "output": int(total.Output)})
	e.single("errand_cost_total", "counter", "What the requests cost, in the currency of the prices.", float64(total.Cost)/float64(storage.MoneyUnit))
	return err
}

func (e *exposition) process() {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	e.single("go_goroutines", "gauge", "Goroutines on this node.", runtime.NumGoroutine())
	e.single("go_memstats_heap_inuse_bytes", "gauge", "Heap in use on this node.", memory.HeapInuse)
	e.single("go_memstats_sys_bytes", "gauge", "Memory that the Go runtime has obtained on this node.", memory.Sys)
	var size, resident int
	statm, _ := os.ReadFile("/proc/self/statm") // only Linux has it
	if _, err := fmt.Sscan(string(statm), &size, &resident); err == nil {
		e.single("process_resident_memory_bytes", "gauge", "Resident memory of this node.", resident*os.Getpagesize())
	}
}
