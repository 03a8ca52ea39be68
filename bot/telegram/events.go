package telegram

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-telegram/bot/models"
	"github.com/tidwall/gjson"

	"errand/bot/chat"
)

// The users that Telegram names as the sender when there is none to name.
const (
	anonymousAdmin = 1087968824
	channelPoster  = 136817688
	linkedChannel  = 777000
)

var commandPrefix = regexp.MustCompile(`^/(\w{1,64})(?:@(\w+))?[.,:!?]?(?:[\s\p{Zs}]+|$)`)

// translate turns an update into an event without its key. It has no kind if it is not for the bot.
func translate(self *models.User, raw []byte) (chat.Event, error) {
	var update models.Update
	if err := json.Unmarshal(raw, &update); err != nil {
		return chat.Event{}, err
	}
	switch {
	case update.Message != nil:
		return fromMessage(self, update.Message, gjson.GetBytes(raw, "message")), nil
	case update.CallbackQuery != nil:
		return fromPress(update.CallbackQuery), nil
	case update.MyChatMember != nil:
		return fromMembership(update.MyChatMember), nil
	}
	return chat.Event{}, nil
}

func fromMessage(self *models.User, m *models.Message, raw gjson.Result) chat.Event {
	if m.MigrateToChatID != 0 {
		return moved(m.Chat.ID, m.MigrateToChatID, m.Chat.Title)
	}
	if m.MigrateFromChatID != 0 {
		return moved(m.MigrateFromChatID, m.Chat.ID, m.Chat.Title)
	}
	sender := m.From
	if m.SenderChat != nil || !isNamed(sender) {
		sender = nil
	} else if sender.IsBot {
		return chat.Event{}
	}

	event := newEvent(m.Chat, sender)
	event.Place.Thread = topicOf(m)
	// In a topic, a message that answers nothing arrives as a reply to the topic's creation.
	if to := m.ReplyToMessage; to != nil && to.ForumTopicCreated == nil && to.From != nil && to.From.ID == self.ID {
		event.Message = strconv.Itoa(to.ID)
	}
	addressed := !event.Shared || event.Message != ""

	event.Text, event.Files = textOf(m, raw), filesOf(m)
	if event.Text == "" && !hasAttachment(raw) {
		return chat.Event{} // a service message
	}
	// Someone else wrote a forwarded message, so it neither calls the bot nor commands it.
	if event.Forwarded = m.ForwardOrigin != nil || m.IsAutomaticForward; !event.Forwarded {
		var mentioned bool
		event.Text, mentioned = withoutMention(event.Text, self.Username)
		addressed = addressed || mentioned
		if command := commandPrefix.FindStringSubmatch(event.Text); command != nil {
			if command[2] != "" && !strings.EqualFold(command[2], self.Username) {
				return chat.Event{}
			}
			event.Kind, event.Command, event.Text = chat.Commanded, strings.ToLower(command[1]), event.Text[len(command[0]):]
			return event
		}
	}

	switch {
	case addressed && event.Text == "" && event.Files == nil:
		event.Kind = chat.Unreadable
	case addressed:
		event.Kind = chat.Said
	case event.Place.Thread != "" && event.Text != "":
		event.Kind, event.Overheard = chat.Said, true
	}
	return event
}

func fromPress(press *models.CallbackQuery) chat.Event {
	on := models.Message{Chat: models.Chat{ID: press.From.ID, Type: models.ChatTypePrivate}}
	if stub := press.Message.InaccessibleMessage; stub != nil {
		on = models.Message{ID: stub.MessageID, Chat: stub.Chat}
	} else if press.Message.Message != nil {
		on = *press.Message.Message
	}
	event := newEvent(on.Chat, &press.From)
	event.Kind, event.Action, event.Ticket = chat.Pressed, press.Data, press.ID
	event.Place.Thread = topicOf(&on)
	if on.ID != 0 {
		event.Message = strconv.Itoa(on.ID)
	}
	return event
}

// fromMembership reports joining and leaving rooms. It leaves out promotions, and being blocked
// in a private chat, which the next send finds out.
func fromMembership(change *models.ChatMemberUpdated) chat.Event {
	event := newEvent(change.Chat, &change.From)
	switch was, is := isMember(change.OldChatMember), isMember(change.NewChatMember); {
	case !event.Shared || was == is:
	case is:
		event.Kind = chat.RoomJoined
	default:
		event.Kind = chat.RoomLeft
	}
	return event
}

func moved(from, to int64, title string) chat.Event {
	return chat.Event{Kind: chat.RoomMoved, Place: chat.Place{Chat: idText(from)}, MovedTo: idText(to), Shared: true, RoomName: title}
}

func newEvent(in models.Chat, by *models.User) chat.Event {
	event := chat.Event{Place: chat.Place{Chat: idText(in.ID)}, Shared: in.Type != models.ChatTypePrivate, RoomName: in.Title}
	if isNamed(by) {
		event.User, event.UserName = idText(by.ID), strings.TrimSpace(by.FirstName+" "+by.LastName)
	}
	return event
}

// isNamed reports whether user is somebody in particular, and not a stand-in.
func isNamed(user *models.User) bool {
	return user != nil && user.ID != 0 && user.ID != anonymousAdmin && user.ID != channelPoster && user.ID != linkedChannel
}

func isMember(member models.ChatMember) bool {
	return member.Owner != nil || member.Administrator != nil || member.Member != nil ||
		member.Restricted != nil && member.Restricted.IsMember
}

// topicOf is empty in the General topic, and in a chain of replies, which has a thread id too.
func topicOf(m *models.Message) string {
	if !m.IsTopicMessage || m.MessageThreadID == 0 {
		return ""
	}
	return strconv.Itoa(m.MessageThreadID)
}

func idText(id int64) string { return strconv.FormatInt(id, 10) }
