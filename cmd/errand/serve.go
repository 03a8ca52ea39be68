package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"errand/bot"
	"errand/bot/doctor"
	"errand/bot/mail"
	"errand/bot/web"
)

const (
	// stopGrace is how long work in hand may take at a stop. What is left resumes at the next start.
	stopGrace = 10 * time.Second
	// resumeDelay is how long interrupted work waits at a start for the platforms to say that their tokens are good.
	resumeDelay = 500 * time.Millisecond

	housekeepingDelay    = time.Minute
	housekeepingInterval = 6 * time.Hour
)

type serveCommand struct{}

func (serveCommand) Run(p *process) error {
	return withInstance(p, func(in *instance) error {
		service, err := startService(in)
		if err != nil {
			return err
		}
		<-p.ctx.Done()
		in.log.Info("stopping")
		return service.stop(stopGrace)
	})
}

// service is a serving instance.
type service struct {
	*instance
	bot      *bot.Bot
	address  string // where it listens
	server   *http.Server
	fronts   *frontEnds
	site     *web.Server
	mailer   *mail.Mailer
	cancel   context.CancelFunc
	routines sync.WaitGroup
}

// startService returns once /healthz would answer 200. A platform or model that is down does not hold it up.
func startService(in *instance) (*service, error) {
	if err := in.store.LockForServing(); err != nil {
		return nil, err
	}
	if err := in.keeper.CheckKey(in.ctx); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", in.settings.Get().Listen)
	if err != nil {
		return nil, fmt.Errorf("ERRAND_LISTEN: %w", err)
	}
	ctx, cancel := context.WithCancel(in.ctx)
	s := &service{instance: in, address: listener.Addr().String(), cancel: cancel}
	s.bot = bot.New(bot.Options{Store: in.store, Settings: in.settings, Jobs: in.jobs, Models: in.models, Reach: in.reach, Bridges: in.bridges,
		Keeper: in.keeper, Platforms: in.platforms, Logger: in.log})
	s.fronts = newFrontEnds(s)
	s.mailer = &mail.Mailer{Store: in.store, Settings: in.settings, Logger: in.log}
	s.site = web.New(web.Options{Store: in.store, Settings: in.settings, Jobs: in.jobs, Bot: s.bot, Platforms: in.platforms, Logger: in.log, Sections: s.sections()})
	s.server = &http.Server{Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	in.jobs.HandleRuns()

	if err := s.begin(ctx); err != nil {
		return nil, errors.Join(err, listener.Close(), s.stop(0))
	}
	s.routines.Go(func() { in.jobs.KeepTime(ctx) })
	s.routines.Go(func() { s.keepHouse(ctx) })
	s.routines.Go(func() { s.bot.WatchDisk(ctx) })
	s.routines.Go(func() { s.mailer.Run(ctx) })
	s.routines.Go(func() { in.keeper.Follow(ctx) })
	s.routines.Go(func() {
		if err := s.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			in.log.Error("the HTTP server stopped", "error", err)
		}
	})
	// Only this process can tell, since its unit or container may filter system calls.
	if commands := doctor.Confinement(in.settings.Get()); commands.Level == doctor.Warning {
		in.log.Warn(commands.Text, "remedy", commands.Remedy)
	}
	debug.FreeOSMemory() // starting leaves megabytes of garbage, which an idle service would keep for minutes
	in.log.Info("serving", "address", s.address)
	return s, nil
}

func (s *service) begin(ctx context.Context) error {
	owner, err := s.jobs.Enrol(ctx)
	if err != nil {
		return err
	}
	resume := sync.OnceValue(func() error { return s.store.Queue.Start(ctx) })
	early := time.AfterFunc(resumeDelay, func() { _ = resume() }) // the call below returns its error
	if err = s.fronts.connect(ctx); !early.Stop() || err == nil {
		err = errors.Join(err, resume())
	}
	if err != nil {
		return err
	}
	s.fronts.listen(ctx)
	s.keeper.OnChange(func() { s.applySettings(ctx) })
	return errors.Join(s.jobs.ProbeNow(ctx), s.keeper.OfferZone(ctx), s.offerSignIn(ctx), s.offerClaim(ctx, owner))
}

// applySettings brings along what does not read the settings at each use.
func (s *service) applySettings(ctx context.Context) {
	s.logLevel.Set(s.settings.Get().LogLevel)
	s.fronts.reconnect(ctx)
	s.warnOf("held jobs were not looked at", s.jobs.ProbeNow(ctx))
}

// warnOf logs an error that the service outlives, unless it comes from stopping.
func (s *service) warnOf(what string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		s.log.Warn(what, "error", err)
	}
}

// keepHouse prunes old history and looks for people who have left, on one node at a time.
func (s *service) keepHouse(ctx context.Context) {
	for pause := housekeepingDelay; ; pause = housekeepingInterval {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		err := s.store.Queue.Alone(ctx, "housekeeping", func(ctx context.Context) error {
			retention := s.settings.Get().Retention
			return errors.Join(s.store.Prune(ctx, retention.QuietDays, retention.ReportDays), s.bot.CheckDirectory(ctx, s.platforms.Named("slack")))
		})
		if err != nil && ctx.Err() == nil {
			s.log.Warn("housekeeping failed", "error", err)
		}
	}
}

// stop takes nothing new, and gives the work in hand some time to finish.
func (s *service) stop(grace time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	s.cancel()
	s.keeper.OnChange(func() {})
	s.bridges.Close()
	defer s.connections.Close()
	if s.server.Shutdown(ctx) != nil {
		_ = s.server.Close()
	}
	s.routines.Wait()
	return s.store.Queue.Stop(ctx)
}
