package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"errand/scheduler/check"
)

const (
	shortestPause = 100 * time.Millisecond
	longestPause  = 10 * time.Second
	// partingTime is how long a stopping bridge tries to tell what became of its calls.
	partingTime = 2 * time.Second
)

// Server answers the messages for one MCP server.
type Server func(ctx context.Context, message json.RawMessage) (json.RawMessage, error)

// Client is a bridge: the side that runs on someone's own machine.
type Client struct {
	URL       string
	AllowHTTP bool   // to a host other than this machine
	Folder    string // holds the credential
	Token     string // enrols this machine, if set
	Checks    map[string]string
	Servers   map[string]Server
	Logger    *slog.Logger
}

// Run serves calls, and reconnects for as long as it takes, until ctx ends or the bridge is revoked.
func (c Client) Run(ctx context.Context) error {
	offer := poll{Checks: slices.Sorted(maps.Keys(c.Checks)), Servers: slices.Sorted(maps.Keys(c.Servers))}
	if err := offer.vet(); err != nil {
		return err
	}
	hub, err := newLink(c.URL, c.AllowHTTP)
	if err != nil {
		return err
	}
	unlock, err := lockFolder(c.Folder)
	if err != nil {
		return err
	}
	defer unlock()
	if hub.secret, err = c.credential(ctx, hub); err != nil {
		return err
	}

	w := &worker{Client: c, hub: hub, running: map[int64]*task{}}
	defer w.tasks.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(errors.New("the bridge was revoked"))
	return w.takeOrders(ctx, offer)
}

// worker is a Client at work. Only takeOrders touches running.
type worker struct {
	Client
	hub     link
	running map[int64]*task
	tasks   sync.WaitGroup
}

// task is a call in hand. Its context ends once it is answered or no longer wanted.
type task struct {
	ctx context.Context
	end context.CancelFunc
}

func (w *worker) takeOrders(ctx context.Context, offer poll) error {
	offer.Greeting = true
	for failures := 0; ; {
		maps.DeleteFunc(w.running, func(_ int64, t *task) bool { return t.ctx.Err() != nil })
		offer.Running = slices.Collect(maps.Keys(w.running))
		var news orders
		err := w.hub.post(ctx, pollPath, offer, &news)
		switch {
		case errors.Is(err, errRefused):
			return errors.New("this bridge was revoked, or another machine took its place; enrol it again with a new token")
		case err != nil:
			if failures++; failures == 1 && ctx.Err() == nil {
				w.Logger.Warn("cannot reach the server; trying until it answers", "error", err)
			}
			if offer.Greeting = true; !pause(ctx, failures) {
				return nil
			}
			continue
		case offer.Greeting:
			w.Logger.Info("connected", "bridge", news.Name, "checks", offer.Checks, "servers", offer.Servers)
		}
		failures, offer.Greeting = 0, false
		for _, id := range news.Stop {
			if t := w.running[id]; t != nil {
				t.end()
			}
		}
		for _, request := range news.Start {
			w.start(ctx, request)
		}
	}
}

func (w *worker) start(ctx context.Context, request call) {
	t := &task{}
	t.ctx, t.end = context.WithCancel(ctx)
	w.running[request.ID] = t
	w.tasks.Go(func() {
		defer t.end()
		result, err := w.perform(t.ctx, request)
		if result.ID = request.ID; err != nil {
			result.Error = err.Error()
		}
		w.deliver(t.ctx, result)
	})
}

func (w *worker) perform(ctx context.Context, request call) (result answer, err error) {
	if command, listed := w.Checks[request.Check]; listed {
		w.Logger.Info("running a check", "check", request.Check)
		result.Output, err = check.Run(ctx, command, check.Limits{Time: checkTime, OutputKB: check.UsualOutputKB})
	} else if server, listed := w.Servers[request.Server]; listed {
		w.Logger.Info("calling a server", "server", request.Server)
		result.Message, err = server(ctx, request.Message)
	} else {
		err = fmt.Errorf("the bridge offers nothing named %q", request.Check+request.Server)
	}
	return result, err
}

// deliver repeats an answer, which is harmless, until the server has it or no longer wants it.
func (w *worker) deliver(ctx context.Context, result answer) {
	for failures := 1; ctx.Err() == nil; failures++ {
		if err := w.hub.post(ctx, answerPath, result, new(any)); err == nil || errors.Is(err, errUnacceptable) {
			return
		}
		pause(ctx, failures)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingTime)
	defer cancel()
	_ = w.hub.post(ctx, answerPath, result, new(any))
}

// pause waits longer after each failure, and reports whether ctx still lasts.
func pause(ctx context.Context, failures int) bool {
	longest := min(shortestPause<<min(failures, 10), longestPause)
	select {
	case <-ctx.Done():
		return false
	case <-time.After(longest/2 + rand.N(longest/2)):
		return true
	}
}
