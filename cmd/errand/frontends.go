package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"errand/bot"
	"errand/bot/chat"
	"errand/bot/slack"
	"errand/bot/telegram"
	"errand/scheduler"
	"errand/storage"
)

const (
	// identifyTimeout is how long the start waits to learn whether a token is good.
	identifyTimeout = 3 * time.Second
	claimCodeLife   = 24 * time.Hour
)

// frontEnds connects the chat platforms that the settings name.
type frontEnds struct {
	*service
	connected    []chat.Platform
	slackHandler atomic.Pointer[http.Handler]
}

// connect stops the start for a token that its platform refuses, but not for a platform that is down.
func (f *frontEnds) connect(ctx context.Context) error {
	settings := f.settings.Get()
	if settings.Telegram.Token != "" {
		config := telegram.Config{Token: settings.Telegram.Token, APIURL: settings.Telegram.APIURL, SendRate: settings.Telegram.SendRate, Commands: telegramMenu(), Logger: f.log}
		if f.unpaced {
			config.SendRate, config.ChatRate = 1e6, 1e6
		}
		adapter, err := telegram.New(config)
		if err == nil {
			err = f.adopt(ctx, adapter, adapter.Identify, telegram.ErrBadToken)
		}
		if err != nil {
			return fmt.Errorf("TELEGRAM_BOT_TOKEN: %w", err)
		}
	}
	if s := settings.Slack; s.BotToken != "" {
		config := slack.Config{BotToken: s.BotToken, AppToken: s.AppToken, SigningSecret: s.SigningSecret, APIURL: s.APIURL, Logger: f.log}
		if f.unpaced {
			config.ChannelRate = -1
		}
		adapter, err := slack.New(config)
		if err == nil {
			err = f.adopt(ctx, adapter, adapter.Identify, slack.ErrBadToken)
		}
		if err != nil {
			return fmt.Errorf("SLACK_BOT_TOKEN: %w", err)
		}
		f.slackHandler.Store(new(adapter.Handler(f.bot.Host(adapter))))
	}
	return nil
}

func (f *frontEnds) adopt(ctx context.Context, platform chat.Platform, identify func(context.Context) (string, error), badToken error) error {
	ctx, cancel := context.WithTimeout(ctx, identifyTimeout)
	defer cancel()
	switch name, err := identify(ctx); {
	case errors.Is(err, badToken):
		return err
	case err != nil:
		f.log.Warn("a platform does not answer; check its API URL if this lasts", "platform", platform.Name(), "error", err)
	default:
		f.log.Info("connected", "platform", platform.Name(), "as", name)
	}
	f.platforms.Connect(platform)
	f.connected = append(f.connected, platform)
	return nil
}

// listen has one node at a time poll Telegram. Slack shares its events among all who are connected.
func (f *frontEnds) listen(ctx context.Context) {
	for _, platform := range f.connected {
		listen := func(ctx context.Context) error { return platform.Listen(ctx, f.bot.Host(platform)) }
		f.routines.Go(func() {
			var err error
			if _, polls := platform.(*telegram.Adapter); polls {
				err = f.store.Queue.Alone(ctx, platform.Name(), listen)
			} else {
				err = listen(ctx)
			}
			if err != nil && ctx.Err() == nil {
				f.log.Error("no longer listening", "platform", platform.Name(), "error", err)
			}
		})
	}
}

// ServeHTTP serves Slack's HTTP mode.
func (f *frontEnds) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if handler := f.slackHandler.Load(); handler != nil {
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

// offerClaim prints a one-time code while no chat account is the owner's.
func (s *service) offerClaim(ctx context.Context, owner storage.Person) error {
	accounts, err := s.store.Read(ctx).Accounts(owner.ID)
	if err != nil || len(scheduler.ChatAccounts(accounts)) > 0 {
		return err
	}
	if len(s.fronts.connected) == 0 {
		_, err := fmt.Fprintln(s.stdout, "No chat platform is set up. Set TELEGRAM_BOT_TOKEN or SLACK_BOT_TOKEN, and start Errand again.")
		return err
	}
	var code string
	err = s.store.Write(ctx, func(tx *storage.Tx) (err error) {
		code, err = scheduler.NewLinkCode(tx, owner.ID, claimCodeLife)
		return err
	})
	for _, platform := range s.fronts.connected {
		if err == nil {
			_, err = fmt.Fprintf(s.stdout, "To become this bot's owner, send it this in %s: %s %s\n", scheduler.PlatformName(platform.Name()), platform.Spell("claim"), code)
		}
	}
	return err
}
