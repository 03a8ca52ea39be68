package slack

import (
	"context"
	"crypto/rand"
	"regexp"
	"strings"

	"github.com/slack-go/slack"

	"errand/bot/chat"
)

const (
	channelPrefix  = "errand"
	maxChannelName = 80
	suffixLength   = 5
)

var (
	channelID   = regexp.MustCompile(`^[CG][A-Z\d]+$`)
	channelWord = regexp.MustCompile(`[\pL\pN][\pL\pM\pN]*`)
)

// Room finds a channel by its id or as "#name", and refuses one in which the bot cannot post.
func (a *Adapter) Room(ctx context.Context, room string) (chat.Room, error) {
	if _, err := a.self(ctx); err != nil { // a refusal names the bot
		return chat.Room{}, err
	}
	if room = strings.TrimSpace(room); !channelID.MatchString(room) {
		return a.roomNamed(ctx, strings.TrimPrefix(room, "#"))
	}
	var channel *slack.Channel
	err := a.call(ctx, func(ctx context.Context) (err error) {
		channel, err = a.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: room})
		if err == nil && channel.ID == "" {
			return errEmptyAnswer
		}
		return err
	})
	switch {
	case err != nil:
		return chat.Room{}, err
	case channel.IsArchived:
		return chat.Room{}, archived("#" + channel.Name)
	case !channel.IsMember:
		return chat.Room{}, a.notInvited("#" + channel.Name)
	}
	return chat.Room{ID: channel.ID, Name: channel.Name}, nil
}

// roomNamed looks only through the channels that the bot is in, which are far fewer than the workspace's.
func (a *Adapter) roomNamed(ctx context.Context, name string) (chat.Room, error) {
	query := slack.GetConversationsForUserParameters{Types: []string{"public_channel", "private_channel"}, Limit: 200}
	for {
		var channels []slack.Channel
		if err := a.call(ctx, func(ctx context.Context) (err error) {
			channels, query.Cursor, err = a.api.GetConversationsForUserContext(ctx, &query)
			return err
		}); err != nil {
			return chat.Room{}, err
		}
		for _, channel := range channels {
			if !strings.EqualFold(channel.Name, name) {
				continue
			}
			if channel.IsArchived {
				return chat.Room{}, archived("#" + channel.Name)
			}
			return chat.Room{ID: channel.ID, Name: channel.Name}, nil
		}
		if query.Cursor == "" {
			return chat.Room{}, a.notInvited("a channel called #" + name)
		}
	}
}

// MakeRoom makes a private channel named after a job, and invites user to it.
func (a *Adapter) MakeRoom(ctx context.Context, name, user string) (chat.Room, error) {
	room, err := a.createChannel(ctx, name)
	if err != nil {
		return room, err
	}
	err = a.call(ctx, func(ctx context.Context) error {
		_, err := a.api.InviteUsersToConversationContext(ctx, room.ID, user)
		return err
	})
	if err != nil {
		// Nobody could ever see the channel, so it is not left behind.
		if err := a.api.ArchiveConversationContext(ctx, room.ID); err != nil {
			a.log.Warn("cannot archive an unused Slack channel", "channel", room.ID, "error", a.describe(err))
		}
		return chat.Room{}, err
	}
	return room, nil
}

// createChannel tries the job's name, that name with a random ending, and the ending alone.
func (a *Adapter) createChannel(ctx context.Context, job string) (room chat.Room, err error) {
	words := append([]string{channelPrefix}, channelWord.FindAllString(strings.ToLower(job), -1)...)
	name, _ := cutUnits(strings.Join(words, "-"), maxChannelName-1-suffixLength)
	name = strings.TrimSuffix(name, "-")
	suffix := "-" + strings.ToLower(rand.Text()[:suffixLength])
	for _, candidate := range []string{name, name + suffix, channelPrefix + suffix} {
		err = a.call(ctx, func(ctx context.Context) error {
			channel, err := a.api.CreateConversationContext(ctx, slack.CreateConversationParams{ChannelName: candidate, IsPrivate: true})
			if err == nil {
				room = chat.Room{ID: channel.ID, Name: channel.Name}
			}
			return err
		})
		if code := errorCode(err); code != "name_taken" && !strings.HasPrefix(code, "invalid_name") {
			break
		}
	}
	return room, err
}
