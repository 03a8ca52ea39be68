package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"github.com/tidwall/gjson"

	"errand/bot/chat"
	"errand/storage/queue"
)

const (
	pollWait       = 25 * time.Second // how long Telegram holds a poll that has nothing to return
	allowedUpdates = `["message","callback_query","my_chat_member"]`
	shortestPause  = 50 * time.Millisecond
	longestPause   = 3 * time.Second
)

// Listen polls for updates, or keeps the webhook set, until ctx ends, and then returns nil.
// Its only errors are ErrBadToken and ErrBadWebhook.
// The library's own poller is no use here, as it confirms updates before they are stored.
func (a *Adapter) Listen(ctx context.Context, host chat.Host) error {
	ctx, stop := context.WithCancel(ctx)
	var chores sync.WaitGroup
	defer chores.Wait()
	defer stop()

	var err error
	if a.self.Load() == nil {
		err = a.persist(ctx, "identify the bot", func() error { return a.identify(ctx) })
	}
	if err == nil && len(a.commands) > 0 {
		chores.Go(func() { _ = a.persist(ctx, "set the command menu", func() error { return a.setMenu(ctx) }) })
	}
	if err == nil {
		chores.Go(func() { a.followSelf(ctx) })
	}
	if err == nil && a.webhookURL != "" {
		err = a.keepWebhook(ctx)
	}
	p := poller{Adapter: a, host: host}
	for err == nil {
		err = a.persist(ctx, "receive updates", func() error { return p.poll(ctx) })
	}
	if lasting(err) {
		return err
	}
	return nil
}

// lasting reports whether waiting cannot mend an error.
func lasting(err error) bool { return errors.Is(err, ErrBadToken) || errors.Is(err, ErrBadWebhook) }

// followSelf notices changes made in BotFather, such as Threaded Mode, of which no update tells.
func (a *Adapter) followSelf(ctx context.Context) {
	for queue.Sleep(ctx, a.selfAge) {
		_ = a.identify(ctx) // the poller reports an outage
	}
}

// persist repeats step until it succeeds, its error is lasting or ctx ends.
// It logs each cause once, however long the outage.
func (a *Adapter) persist(ctx context.Context, task string, step func() error) error {
	logged := ""
	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		err := step()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err == nil {
			if logged != "" {
				a.log.Info("Telegram works again", "task", task)
			}
			return nil
		}
		if err = a.listenError(err); lasting(err) {
			return err
		}
		if err.Error() != logged {
			logged = err.Error()
			a.log.Warn("Telegram failed; retrying", "task", task, "error", err)
		}
		if !queue.Sleep(ctx, max(pause, sorted(err).RetryAfter)) {
			return ctx.Err()
		}
	}
}

// setMenu gives up on a menu that Telegram will never take, as commands work without one.
func (a *Adapter) setMenu(ctx context.Context) error {
	var menu bot.SetMyCommandsParams
	for _, command := range a.commands {
		menu.Commands = append(menu.Commands, models.BotCommand{Command: command.Name, Description: command.Description})
	}
	_, err := a.api.SetMyCommands(ctx, &menu)
	if refusalIn(err).Code == http.StatusBadRequest {
		a.log.Error("Telegram refused the command menu", "error", a.failure(err))
		return nil
	}
	return err
}

type poller struct {
	*Adapter
	host chat.Host
	// offset confirms the batch that was stored last. It is zero once that is done, since after
	// a quiet week ids start again at random, and an old offset could then skip new updates.
	offset int64
}

// poll fetches one batch and has it stored. Until that succeeds, Telegram sends the batch again.
func (p *poller) poll(ctx context.Context) error {
	updates, err := p.fetch(ctx)
	if refusalIn(err).says("webhook is active") {
		p.log.Warn("removing the bot's webhook, in order to poll")
		if _, err = p.api.DeleteWebhook(ctx, &bot.DeleteWebhookParams{}); err == nil {
			updates, err = p.fetch(ctx)
		}
	}
	if err != nil {
		return err
	}
	p.offset = 0
	if err := p.accept(ctx, p.host, updates...); err != nil {
		return err
	}
	for _, raw := range updates {
		p.offset = max(p.offset, updateID(raw)+1)
	}
	return nil
}

func updateID(raw json.RawMessage) int64 { return gjson.GetBytes(raw, "update_id").Int() }

// accept has updates stored, under the same keys whichever way they came. The bot must know itself.
func (a *Adapter) accept(ctx context.Context, host chat.Host, updates ...json.RawMessage) error {
	var events []chat.Event
	for _, raw := range updates {
		event, err := translate(a.self.Load(), raw)
		if err != nil {
			a.log.Warn("skipping a Telegram update that cannot be decoded", "update", updateID(raw))
		} else if event.Kind != "" {
			event.Key = fmt.Sprintf("%d:%d", a.api.ID(), updateID(raw))
			events = append(events, event)
		}
	}
	if len(events) == 0 {
		return nil
	}
	if err := host.Accept(ctx, events...); err != nil {
		return &chat.Failure{Kind: chat.Unavailable, Reason: "storing updates: " + err.Error()}
	}
	return nil
}

func (p *poller) fetch(ctx context.Context) ([]json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, p.pollDeadline)
	defer cancel()
	form := url.Values{
		"offset":          {strconv.FormatInt(p.offset, 10)},
		"timeout":         {strconv.Itoa(int(pollWait.Seconds()))},
		"allowed_updates": {allowedUpdates},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.baseURL+"/getUpdates", strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := exchange(p.client.polls, request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	var answer struct {
		refusal
		OK     bool              `json:"ok"`
		Result []json.RawMessage `json:"result"`
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, err
	}
	if !answer.OK {
		return nil, answer.refusal
	}
	return answer.Result, nil
}
