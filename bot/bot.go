// Package bot turns what people do on any front end into calls of the scheduler or the agent, and
// words, draws and sends what those have to say. It knows no platform.
package bot

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"

	"errand/agent/models"
	"errand/agent/tools"
	"errand/bot/chat"
	"errand/configs"
	"errand/scheduler"
	"errand/scheduler/bridge"
	"errand/scheduler/settings"
	"errand/storage"
)

// How many lanes of each kind a node drains at once. They mostly wait: on a model, or on a rate limit.
const (
	turnSlots = 256
	sendSlots = 64
)

// Options are what a Bot is made of.
type Options struct {
	Store     *storage.Store
	Settings  *configs.Live
	Jobs      *scheduler.Service
	Models    *models.Models
	Reach     tools.Reach
	Bridges   *bridge.Hub
	Keeper    *settings.Keeper
	Platforms *Platforms
	Logger    *slog.Logger
}

// Bot answers turns and sends the outbox.
type Bot struct {
	Options
	// AgentOnly sends even simple reminders to the model, so that an evaluation can score it alone.
	AgentOnly bool

	stumbles sync.Map // by turn id, how often this node has failed to answer it
}

// New has the store's queue answer turns and send messages once it is started.
func New(options Options) *Bot {
	b := &Bot{Options: options}
	b.Store.Queue.Handle(storage.TurnLane, turnSlots, b.answerTurns)
	b.Store.Queue.Handle(storage.AnswerLane, sendSlots, b.sender(chat.Answering))
	b.Store.Queue.Handle(storage.ReminderLane, sendSlots, b.sender(chat.Reminding))
	b.Store.Queue.Handle(storage.ReportLane, sendSlots, b.sender(chat.Reporting))
	b.Store.Queue.Handle(scheduler.TopicLane, topicSlots, b.renameTopic)
	return b
}

// Host returns the bot as one platform's adapter sees it.
func (b *Bot) Host(platform chat.Platform) chat.Host { return host{b, platform} }

type host struct {
	*Bot
	platform chat.Platform
}

// incoming is an event as it is stored.
type incoming struct {
	Platform string `json:"platform"`
	chat.Event
}

func (in incoming) account() string { return scheduler.Address(in.Platform, in.User) }
func (in incoming) chat() string    { return scheduler.Address(in.Platform, in.Place.Chat) }

// lane keeps one person's messages in one chat in order. Presses do not wait behind a slow answer.
func (in incoming) lane() string {
	if in.Kind == chat.Pressed || in.Kind == chat.HomeOpened {
		return in.account() + " buttons"
	}
	return in.account() + " " + in.Place.Chat
}

// Accept implements chat.Host. It drops what a person sends past their limit on turns.
func (h host) Accept(ctx context.Context, events ...chat.Event) error {
	var arrivals []arrival
	for _, event := range events {
		tx, a := h.Store.Read(ctx), arrival{in: incoming{h.platform.Name(), event}}
		if wanted, err := concernsUs(tx, a.in); err != nil {
			return err
		} else if !wanted {
			continue
		}
		if flooding, err := h.flooding(tx, &a); err != nil {
			return err
		} else if flooding {
			continue
		}
		body, err := json.Marshal(a.in)
		if err != nil {
			return err
		}
		a.turn = storage.Turn{Key: a.in.Platform + " " + event.Key, Lane: a.in.lane(), Event: string(body)}
		arrivals = append(arrivals, a)
	}
	if len(arrivals) == 0 {
		return nil
	}
	return h.Store.Dispatch(ctx, func(tx *storage.Tx) error {
		for _, a := range arrivals {
			if err := h.admit(tx, a); err != nil {
				return err
			}
		}
		return nil
	})
}

// concernsUs keeps out of the database a room's own talk, and news of people whom the bot never met.
func concernsUs(tx *storage.Tx, in incoming) (bool, error) {
	switch {
	case in.Overheard:
		jobID, err := tx.JobOfThread(in.chat(), in.Place.Thread)
		return jobID != "", err
	case in.Kind == chat.ProfileChanged:
		_, err := tx.PersonWith(in.account())
		if errors.Is(err, storage.ErrNotFound) {
			return false, nil
		}
		return err == nil, err
	}
	return true, nil
}
