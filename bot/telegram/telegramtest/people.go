package telegramtest

import (
	"strconv"
	"strings"
	"testing"
)

// Say has a user write to the bot in their private chat.
func (s *Server) Say(user int64, text string) { s.SayIn(user, user, 0, text) }

// SayIn has a user write in a chat, and in one of its topics unless thread is zero.
func (s *Server) SayIn(user, chat, thread int64, text string) {
	defer s.change()()
	message := s.written(user, chat, thread, text)
	if thread != 0 && chat < 0 {
		creation := s.wireMessage(thread, chat, thread)
		creation["from"], creation["forum_topic_created"] = wireUser(BotID), object{"name": s.topics[thread].name}
		message["reply_to_message"] = creation
	}
	s.push("message", message)
}

// Reply has a user answer one of the bot's messages.
func (s *Server) Reply(user int64, to Message, text string) {
	defer s.change()()
	message := s.written(user, to.Chat, to.Thread, text)
	message["reply_to_message"] = s.wireSent(to)
	if to.Thread == 0 && to.Chat < 0 {
		message["message_thread_id"] = to.ID // a chain of replies, which is no topic
	}
	s.push("message", message)
}

// Press has a user press a button that on had when the test saw it: the one with that label,
// or else the first whose label contains it. The test fails if there is none.
func (s *Server) Press(t testing.TB, user int64, on Message, label string) {
	t.Helper()
	var found *Button
	for _, button := range on.Buttons {
		if button.Label == label || found == nil && strings.Contains(button.Label, label) {
			found = &button
		}
	}
	if found == nil {
		t.Fatalf("no button %q among %v", label, on.Buttons)
		return
	}
	defer s.change()()
	id := strconv.FormatInt(s.newID(), 10)
	s.presses[id] = true
	s.push("callback_query", object{"id": id, "from": wireUser(user), "message": s.wireSent(on), "chat_instance": "1", "data": found.Data})
}

func (s *Server) written(user, chat, thread int64, text string) object {
	delete(s.blocked, chat)
	message := s.wireMessage(s.newID(), chat, thread)
	message["from"], message["text"] = wireUser(user), text
	var entities []object
	for _, at := range tappableIn(text) {
		kind := "mention"
		if text[at[0]] == '/' {
			kind = "bot_command"
		}
		entities = append(entities, object{"type": kind, "offset": units(text[:at[0]]), "length": at[1] - at[0]})
	}
	if entities != nil {
		message["entities"] = entities
	}
	return message
}

func (s *Server) wireSent(m Message) object {
	wire := s.wireMessage(m.ID, m.Chat, m.Thread)
	wire["from"], wire["text"] = wireUser(BotID), m.Text
	return wire
}
