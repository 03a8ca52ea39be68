package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"errand/bot"
	"errand/bot/chat"
	"errand/bot/slack"
	"errand/bot/telegram"
	"errand/bot/web"
	"errand/configs"
	"errand/storage"
)

// identifyTimeout is how long a start or a change of settings waits to learn whether a token is good.
const identifyTimeout = 3 * time.Second

// frontEnds keeps the chat platforms connected as the settings name them.
type frontEnds struct {
	*service
	lines                         []*line
	telegramHandler, slackHandler swappable
}

// adapter is a platform that can try its token.
type adapter interface {
	chat.Platform
	Identify(context.Context) (string, error)
}

// line is the connection to one platform.
type line struct {
	name, variable string
	part           func(*configs.Settings) any              // the settings that it is made from
	dial           func(*configs.Settings) (adapter, error) // nil without a token

	madeFrom any
	adapter  adapter // nil unless it is connected
	hangUp   func()  // ends the listening, and waits for that
	state    atomic.Pointer[web.PlatformState]
}

func newFrontEnds(s *service) *frontEnds {
	f := &frontEnds{service: s}
	f.lines = []*line{
		{name: "telegram", variable: "TELEGRAM_BOT_TOKEN", dial: f.dialTelegram, part: func(s *configs.Settings) any { return s.Telegram }},
		{name: "slack", variable: "SLACK_BOT_TOKEN", dial: f.dialSlack, part: func(s *configs.Settings) any { return s.Slack }},
	}
	return f
}

func (f *frontEnds) dialTelegram(settings *configs.Settings) (adapter, error) {
	f.telegramHandler.Store(nil)
	s := settings.Telegram
	if s.Token == "" {
		return nil, nil
	}
	config := telegram.Config{Token: s.Token, APIURL: s.APIURL, SendRate: s.SendRate, WebhookURL: s.WebhookURL,
		Cluster: f.store, Commands: telegramMenu(), Logger: f.log}
	if f.unpaced {
		config.SendRate, config.ChatRate = 1e6, 1e6
	}
	made, err := telegram.New(config)
	if err == nil {
		f.telegramHandler.Store(new(made.Handler(f.bot.Host(made))))
	}
	return made, err
}

func (f *frontEnds) dialSlack(settings *configs.Settings) (adapter, error) {
	f.slackHandler.Store(nil)
	s := settings.Slack
	if s.BotToken == "" {
		return nil, nil
	}
	config := slack.Config{BotToken: s.BotToken, AppToken: s.AppToken, SigningSecret: s.SigningSecret, APIURL: s.APIURL, Cluster: f.store, Logger: f.log}
	if f.unpaced {
		config.ChannelRate = -1
	}
	made, err := slack.New(config)
	if err == nil {
		f.slackHandler.Store(new(made.Handler(f.bot.Host(made))))
	}
	return made, err
}

// connect stops the start for a refused token of the environment's. A stored one is mended on the page, which must come up.
func (f *frontEnds) connect(ctx context.Context) error {
	var opening errgroup.Group
	for _, l := range f.lines {
		opening.Go(func() error {
			if err := f.open(ctx, l, f.settings.Get()); err != nil && f.environment.Has(l.variable) {
				return fmt.Errorf("%s: %w", l.variable, err)
			} else if err != nil {
				f.giveUp(l, err)
			}
			return nil
		})
	}
	return opening.Wait()
}

// reconnect opens anew the lines whose settings have changed.
func (f *frontEnds) reconnect(ctx context.Context) {
	settings := f.settings.Get()
	for _, l := range f.lines {
		if l.part(settings) == l.madeFrom {
			continue
		}
		if l.adapter != nil {
			l.hangUp()
			f.platforms.Disconnect(l.name)
			f.log.Info("disconnected", "platform", l.name)
		}
		if err := f.open(ctx, l, settings); err != nil {
			f.giveUp(l, err)
		} else if l.adapter != nil {
			f.listenOn(ctx, l)
			f.warnOf("waiting messages were not hurried", f.store.Write(ctx, func(tx *storage.Tx) error { return tx.HurryOutbox(l.name) }))
		}
	}
}

// open fails for a token that its platform refuses, but not for a platform that is down.
func (f *frontEnds) open(ctx context.Context, l *line, settings *configs.Settings) error {
	l.madeFrom, l.adapter = l.part(settings), nil
	platform, err := l.dial(settings)
	if err != nil || platform == nil {
		l.state.Store(nil)
		return err
	}
	f.platforms.Connect(platform) // sending need not wait for the answer
	ctx, cancel := context.WithTimeout(ctx, identifyTimeout)
	defer cancel()
	name, err := platform.Identify(ctx)
	switch {
	case errors.Is(err, telegram.ErrBadToken) || errors.Is(err, slack.ErrBadToken):
		f.platforms.Disconnect(l.name)
		return err
	case err != nil:
		f.log.Warn("a platform does not answer; check its API URL if this lasts", "platform", l.name, "error", err)
	default:
		f.log.Info("connected", "platform", l.name, "as", name)
	}
	l.adapter = platform
	l.state.Store(&web.PlatformState{Bot: name})
	return nil
}

func (f *frontEnds) giveUp(l *line, err error) {
	f.log.Error("a platform refuses its settings", "platform", l.name, "error", err)
	l.state.Store(&web.PlatformState{Fault: f.settings.Scrub(err.Error())})
}

// listen needs the queue to have started.
func (f *frontEnds) listen(ctx context.Context) {
	for _, l := range f.lines {
		if l.adapter != nil {
			f.listenOn(ctx, l)
		}
	}
}

// listenOn has one node at a time poll Telegram, or keep its webhook set.
// Slack shares its events among all who are connected.
func (f *frontEnds) listenOn(ctx context.Context, l *line) {
	ctx, cancel := context.WithCancel(ctx)
	platform, done := l.adapter, make(chan struct{})
	l.hangUp = func() { cancel(); <-done }
	listen := func(ctx context.Context) error { return platform.Listen(ctx, f.bot.Host(platform)) }
	f.routines.Go(func() {
		defer close(done)
		var err error
		if _, polls := platform.(*telegram.Adapter); polls {
			err = f.store.Queue.Alone(ctx, l.name, listen)
		} else {
			err = listen(ctx)
		}
		if err != nil && ctx.Err() == nil {
			f.giveUp(l, err)
		}
	})
}

// stateOf says how a platform stands on this node. It is the zero value for one that is not set up.
func (f *frontEnds) stateOf(platform string) web.PlatformState {
	for _, l := range f.lines {
		if state := l.state.Load(); l.name == platform && state != nil {
			return *state
		}
	}
	return web.PlatformState{}
}

// swappable serves a platform's requests through whichever adapter is connected now.
type swappable struct{ atomic.Pointer[http.Handler] }

func (s *swappable) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if handler := s.Load(); handler != nil {
		(*handler).ServeHTTP(w, r)
		return
	}
	http.NotFound(w, r)
}

func telegramMenu() (menu []telegram.Command) {
	for _, command := range bot.Commands() {
		if !command.AdminsOnly {
			menu = append(menu, telegram.Command{Name: command.Name, Description: strings.TrimSuffix(command.Purpose+": "+command.Arguments, ": ")})
		}
	}
	return menu
}
