package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"

	"errand/agent/connections"
	"errand/agent/models"
	"errand/agent/runner"
	"errand/agent/tools"
	"errand/bot"
	"errand/configs"
	"errand/scheduler"
	"errand/scheduler/bridge"
	"errand/scheduler/fetch"
	"errand/scheduler/files"
	"errand/scheduler/settings"
	"errand/storage"
	"errand/storage/secrets"
)

// instance is an installation, opened: what the service and the other commands share.
type instance struct {
	*process
	settings    *configs.Live
	keeper      *settings.Keeper
	log         *slog.Logger
	logLevel    slog.LevelVar
	store       *storage.Store
	box         *secrets.Box
	platforms   *bot.Platforms
	models      *models.Models
	reach       tools.Reach
	files       *files.Service
	bridges     *bridge.Hub
	connections *connections.Service
	jobs        *scheduler.Service
}

// withInstance opens the installation for the length of a command.
func withInstance(p *process, command func(*instance) error) error {
	in, err := openInstance(p)
	if err != nil {
		return err
	}
	return errors.Join(command(in), in.store.Close())
}

func openInstance(p *process) (*instance, error) {
	given, err := configs.Parse(p.environment)
	if err != nil {
		return nil, err
	}
	in := &instance{process: p, settings: configs.NewLive(given), platforms: &bot.Platforms{}}
	in.log = slog.New(slog.NewTextHandler(scrubber{p.stderr, in.settings}, &slog.HandlerOptions{Level: &in.logLevel}))
	in.logLevel.Set(given.LogLevel)
	if in.box, err = secrets.Open(given.DataDir, given.SecretKey); err != nil {
		return nil, err
	}
	in.store, err = storage.Open(p.ctx, storage.Options{DataDir: given.DataDir, DatabaseURL: given.DatabaseURL, Now: p.now, Logger: in.log})
	if err != nil {
		return nil, errors.New(in.settings.Scrub(err.Error()))
	}
	in.files = files.New(in.store, in.settings)
	in.bridges = bridge.NewHub(bridge.Options{Store: in.store, Settings: in.settings, Logger: in.log})
	in.connections = connections.New(connections.Options{Store: in.store, Settings: in.settings, Secrets: in.box, Bridges: in.bridges})
	in.models = models.New(models.Options{Store: in.store, Settings: in.settings, Secrets: in.box, Logger: in.log})
	fetcher := configs.Derive(in.settings, func(s *configs.Settings) string { return fmt.Sprint(s.FetchAllow, s.FetchGap, s.Limits.PageMB) }, in.newFetcher)
	in.reach = tools.Reach{Settings: in.settings, Fetcher: fetcher, Files: in.files, Connections: in.connections}
	in.jobs = scheduler.New(scheduler.Options{Store: in.store, Settings: in.settings, Rooms: in.platforms, Bridges: in.bridges, Fetcher: fetcher, Logger: in.log,
		Runner: &runner.Runner{Models: in.models, Reach: in.reach}})
	if in.keeper, err = settings.Open(p.ctx, in.jobs, in.box, p.environment); err != nil {
		return nil, errors.Join(err, in.store.Close())
	}
	in.logLevel.Set(in.settings.Get().LogLevel)
	return in, nil
}

func (in *instance) newFetcher(settings *configs.Settings) *fetch.Client {
	config := fetch.Config{Allow: settings.FetchAllow, OnlyHost: in.onlyHost, HostGap: settings.FetchGap, MaxBody: int64(settings.Limits.PageMB) << 20}
	if in.unpaced {
		config.HostGap = 0
	}
	return fetch.New(config)
}

// scrubber keeps secrets out of the log, whichever library quotes them. The logger writes whole lines.
type scrubber struct {
	out      io.Writer
	settings *configs.Live
}

func (s scrubber) Write(line []byte) (int, error) {
	_, err := io.WriteString(s.out, s.settings.Scrub(string(line)))
	return len(line), err
}
