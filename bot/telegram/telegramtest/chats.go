package telegramtest

import (
	"fmt"
	"net/http"
	"time"
)

type group struct {
	title   string
	forum   bool
	kicked  bool
	movedTo int64
}

type topic struct {
	chat int64
	name string
}

// EnableTopics turns on the bot's Threaded Mode, which allows topics in private chats.
// A bot learns of it only when it next calls getMe.
func (s *Server) EnableTopics() {
	defer s.change()()
	s.threadedMode = true
}

// AddGroup makes a group with the bot in it, and sends no update. Its id must be negative.
// The bot receives all of its messages, and may make topics if it is a forum.
func (s *Server) AddGroup(id int64, title string, forum bool) {
	defer s.change()()
	s.groups[id] = &group{title: title, forum: forum}
}

// AddTopic makes a topic as a person would, and returns its id.
func (s *Server) AddTopic(chat int64, name string) int64 {
	defer s.change()()
	return s.addTopic(chat, name)
}

// DeleteTopic deletes a topic. As on Telegram, the bot is not told.
func (s *Server) DeleteTopic(id int64) {
	defer s.change()()
	delete(s.topics, id)
}

// Block has a user block the bot, until they write to it again.
func (s *Server) Block(user int64) {
	defer s.change()()
	s.blocked[user] = true
	s.pushMembership(user, user, "member", "kicked")
}

// Invite has a user add the bot to a group made with AddGroup, and tells the bot.
func (s *Server) Invite(user, chat int64) {
	defer s.change()()
	s.groups[chat].kicked = false
	s.pushMembership(user, chat, "left", "member")
}

// Kick has an anonymous admin remove the bot from a group.
func (s *Server) Kick(chat int64) {
	const anonymousAdmin = 1087968824
	defer s.change()()
	s.groups[chat].kicked = true
	s.pushMembership(anonymousAdmin, chat, "member", "kicked")
}

// Migrate gives a group a new id, and announces that under both ids.
func (s *Server) Migrate(from, to int64) {
	defer s.change()()
	s.groups[to] = new(*s.groups[from])
	s.groups[from].movedTo = to
	old, fresh := s.wireMessage(s.newID(), from, 0), s.wireMessage(s.newID(), to, 0)
	old["migrate_to_chat_id"], fresh["migrate_from_chat_id"] = to, from
	s.push("message", old)
	s.push("message", fresh)
}

func (s *Server) addTopic(chat int64, name string) int64 {
	id := s.newID()
	s.topics[id] = topic{chat: chat, name: name}
	return id
}

func (s *Server) pushMembership(user, chat int64, was, is string) {
	s.push("my_chat_member", object{
		"chat": s.wireChat(chat), "from": wireUser(user), "date": time.Now().Unix(),
		"old_chat_member": object{"status": was, "user": wireUser(BotID)},
		"new_chat_member": object{"status": is, "user": wireUser(BotID)},
	})
}

// reach says why the bot cannot use a chat, if it cannot. Every user has started the bot.
func (s *Server) reach(chat int64) *Fault {
	g := s.groups[chat]
	switch {
	case s.blocked[chat]:
		return refuse(http.StatusForbidden, "bot was blocked by the user")
	case chat > 0:
		return nil
	case g == nil:
		return badRequest("chat not found")
	case g.movedTo != 0:
		moved := badRequest("group chat was upgraded to a supergroup chat")
		moved.migrateTo = g.movedTo
		return moved
	case g.kicked:
		return refuse(http.StatusForbidden, "bot was kicked from the supergroup chat")
	}
	return nil
}

func (s *Server) hasTopics(chat int64) bool {
	if g := s.groups[chat]; g != nil {
		return g.forum
	}
	return s.threadedMode
}

// land returns the topic in which something sent to a chat and thread ends up.
func (s *Server) land(chat, thread int64) (int64, *Fault) {
	if refused := s.reach(chat); refused != nil {
		return 0, refused
	}
	if thread == 0 || chat < 0 && !s.hasTopics(chat) {
		return 0, nil
	}
	if s.topics[thread].chat != chat {
		return 0, badRequest("message thread not found")
	}
	return thread, nil
}

func (s *Server) wireChat(id int64) object {
	if id > 0 {
		return object{"id": id, "type": "private", "first_name": wireUser(id)["first_name"]}
	}
	wire := object{"id": id, "type": "supergroup"}
	if g := s.groups[id]; g != nil {
		wire["title"], wire["is_forum"] = g.title, g.forum
	}
	return wire
}

func (s *Server) wireMessage(id, chat, thread int64) object {
	wire := object{"message_id": id, "date": time.Now().Unix(), "chat": s.wireChat(chat)}
	if thread != 0 {
		wire["message_thread_id"], wire["is_topic_message"] = thread, true
	}
	return wire
}

func wireUser(id int64) object {
	if id == BotID {
		return object{"id": id, "is_bot": true, "first_name": "Errand", "username": Username}
	}
	return object{"id": id, "is_bot": false, "first_name": fmt.Sprint("User ", id)}
}
