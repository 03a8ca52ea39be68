package telegram

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"errand/bot/chat"
)

const longestTopicName = 128

var publicName = regexp.MustCompile(`^(?:@|(?:https?://)?t\.me/)?([A-Za-z]\w*)/?$`)

// Room checks that the bot can post in a group or channel, given by id, @name or t.me link.
func (a *Adapter) Room(ctx context.Context, room string) (chat.Room, error) {
	id := strings.TrimSpace(room)
	if name := publicName.FindStringSubmatch(id); name != nil {
		id = "@" + name[1]
	}
	info, err := a.api.GetChat(ctx, &bot.GetChatParams{ChatID: id})
	var member *models.ChatMember
	if err == nil && info.Type != models.ChatTypePrivate {
		member, err = a.api.GetChatMember(ctx, &bot.GetChatMemberParams{ChatID: info.ID, UserID: a.api.ID()})
	}

	switch refused := refusalIn(err); {
	case refused.Parameters.MigrateTo != 0 && idText(refused.Parameters.MigrateTo) != id:
		return a.Room(ctx, idText(refused.Parameters.MigrateTo))
	case err != nil && sorted(err).Kind != chat.Gone && sorted(err).Kind != chat.Rejected:
		return chat.Room{}, a.failure(err)
	case err != nil || member == nil || !canPost(*member, info):
		return chat.Room{}, &chat.Failure{Kind: chat.Gone, Reason: id + " is not a group or channel where the bot can post; " + howToInvite}
	}
	return chat.Room{ID: idText(info.ID), Name: info.Title}, nil
}

func canPost(member models.ChatMember, in *models.ChatFullInfo) bool {
	switch {
	case in.Type == models.ChatTypeChannel:
		return member.Administrator != nil && member.Administrator.CanPostMessages
	case member.Restricted != nil:
		return member.Restricted.IsMember && member.Restricted.CanSendMessages
	case member.Member != nil:
		return in.Permissions == nil || in.Permissions.CanSendMessages
	}
	return isMember(member)
}

// MakeTopic makes a topic. It returns no id and no error where topics are off or the bot may not make one.
func (a *Adapter) MakeTopic(ctx context.Context, chatID, name string) (thread string, err error) {
	if self := a.freshSelf(ctx); self != nil && !self.HasTopicsEnabled && !isRoom(chatID) {
		return "", nil
	}
	topic, err := a.api.CreateForumTopic(ctx, &bot.CreateForumTopicParams{ChatID: chatID, Name: topicName(name)})
	switch refused := refusalIn(err); {
	case err == nil:
		return strconv.Itoa(topic.MessageThreadID), nil
	case refused.noTopics() || refused.says("chat_admin_required", "forum_create_forbidden"):
		return "", nil
	}
	return "", a.failure(err)
}

// RenameTopic renames a topic that the bot made.
func (a *Adapter) RenameTopic(ctx context.Context, topic chat.Place, name string) error {
	thread, err := threadID(topic)
	if err != nil {
		return err
	}
	err = a.inTurn(ctx, topic.Chat, chat.Reporting, func() error {
		_, err := a.api.EditForumTopic(ctx, &bot.EditForumTopicParams{ChatID: topic.Chat, MessageThreadID: thread, Name: topicName(name)})
		return err
	})
	if refusalIn(err).says("topic_not_modified") {
		return nil
	}
	return a.failure(err)
}

func topicName(name string) string {
	return cmp.Or(shorten(strings.Join(strings.Fields(name), " "), longestTopicName), "…")
}
