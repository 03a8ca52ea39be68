package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"errand/bot/chat"
)

const slackbot = "USLACKBOT"

// slackEvent holds what is needed of every kind of event.
type slackEvent struct {
	Type    string       `json:"type"`
	Subtype string       `json:"subtype"`
	User    reference    `json:"user"`
	Channel reference    `json:"channel"`
	BotID   string       `json:"bot_id"`
	Text    string       `json:"text"`
	TS      string       `json:"ts"`
	Thread  string       `json:"thread_ts"`
	Edited  *struct{}    `json:"edited"`
	Files   []sharedFile `json:"files"`
	Tab     string       `json:"tab"`
	Inviter string       `json:"inviter"`
	OldID   string       `json:"old_channel_id"`
	NewID   string       `json:"new_channel_id"`
}

// reference is a user or a channel, which Slack gives either as an id or as an object.
type reference struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

func (r *reference) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &r.ID)
	}
	type object reference
	return json.Unmarshal(data, (*object)(r))
}

type challenge struct {
	Challenge string `json:"challenge"`
}

func (in inbound) event(ctx context.Context, payload []byte) (reply any, err error) {
	var outer struct {
		challenge
		Type  string     `json:"type"`
		ID    string     `json:"event_id"`
		Event slackEvent `json:"event"`
	}
	if err := decode(payload, &outer); err != nil {
		return nil, err
	}
	switch outer.Type {
	case "url_verification":
		return outer.challenge, nil
	case "app_rate_limited":
		in.log.Warn("Slack is dropping events because the workspace makes too many")
		return nil, nil
	}
	event, err := in.translate(ctx, outer.Event)
	if err != nil || event.Kind == "" {
		return nil, err
	}
	event.Key = cmp.Or(event.Key, "event:"+outer.ID)
	return nil, in.host.Accept(ctx, event)
}

// translate returns an event with no kind for what does not concern the bot.
func (in inbound) translate(ctx context.Context, e slackEvent) (chat.Event, error) {
	switch e.Type {
	case "message", "app_mention":
		return in.message(ctx, e)
	case "app_home_opened":
		if e.Tab == "home" {
			return chat.Event{Kind: chat.HomeOpened, User: e.User.ID, Place: chat.Place{Chat: e.User.ID}}, nil
		}
	case "user_change":
		in.profiles.forget(e.User.ID)
		return chat.Event{Kind: chat.ProfileChanged, User: e.User.ID, Place: chat.Place{Chat: e.User.ID}}, nil
	case "member_joined_channel":
		return in.joined(ctx, e)
	case "channel_left", "group_left", "channel_archive", "group_archive", "channel_deleted", "group_deleted":
		return chat.Event{Kind: chat.RoomLeft, Place: chat.Place{Chat: e.Channel.ID}, Shared: true}, nil
	case "channel_id_changed":
		return chat.Event{Kind: chat.RoomMoved, Place: chat.Place{Chat: e.OldID}, Shared: true, MovedTo: e.NewID}, nil
	case "app_uninstalled", "tokens_revoked":
		in.log.Error("the Slack app was uninstalled or its token revoked; messages wait until it is reinstalled and SLACK_BOT_TOKEN is set", "event", e.Type)
	}
	return chat.Event{}, nil
}

func (in inbound) joined(ctx context.Context, e slackEvent) (chat.Event, error) {
	self, err := in.self(ctx)
	if err != nil || e.User.ID != self.UserID {
		return chat.Event{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, lookupWindow)
	defer cancel()
	room, _ := in.Room(ctx, e.Channel.ID) // the event is worth having without the name
	return chat.Event{Kind: chat.RoomJoined, User: e.Inviter, Place: chat.Place{Chat: e.Channel.ID}, Shared: true, RoomName: room.Name}, nil
}

// message uses only fields that message and app_mention share, since one mention arrives as both.
func (in inbound) message(ctx context.Context, e slackEvent) (chat.Event, error) {
	written := e.Subtype == "" || e.Subtype == "file_share" || e.Subtype == "thread_broadcast"
	if !written || e.Edited != nil || e.BotID != "" || e.User.ID == "" || e.User.ID == slackbot {
		return chat.Event{}, nil
	}
	self, err := in.self(ctx)
	if err != nil || e.User.ID == self.UserID {
		return chat.Event{}, err
	}

	text, mentioned := withoutMention(e.Text, self.UserID)
	event := chat.Event{
		Key:     fmt.Sprintf("message:%s:%s:%s", self.TeamID, e.Channel.ID, e.TS),
		Kind:    chat.Said,
		User:    e.User.ID,
		Place:   chat.Place{Chat: e.Channel.ID, Thread: cmp.Or(e.Thread, e.TS)},
		Shared:  true,
		Text:    asTyped(text),
		Files:   filesOf(e.Files),
		Message: e.Thread,
	}
	switch {
	case isDirectChannel(e.Channel.ID):
		in.directChannels.Store(e.User.ID, e.Channel.ID)
		event.Place, event.Shared = chat.Place{Chat: e.User.ID, Thread: e.Thread}, false
	case mentioned:
	case e.Thread != "" && event.Text != "":
		event.Overheard = true
	default:
		return chat.Event{}, nil
	}
	switch {
	case event.Text != "" || event.Files != nil:
	case mentioned:
		event.Kind, event.Command = chat.Commanded, "help"
	default:
		event.Kind = chat.Unreadable
	}
	return event, nil
}
