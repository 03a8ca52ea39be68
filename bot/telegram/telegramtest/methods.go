package telegramtest

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

var commandName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)

// call serves every method but getUpdates.
func (s *Server) call(method string, r *http.Request) (result any, refused *Fault) {
	defer s.change()()
	chat := number(r, "chat_id")
	switch method {
	case "getMe":
		me := wireUser(BotID)
		me["has_topics_enabled"] = s.threadedMode
		result = me
	case "deleteWebhook":
		if r.FormValue("drop_pending_updates") == "true" {
			s.pending = nil
		}
		s.webhook, result = nil, true
	case "setWebhook":
		result, refused = true, s.setWebhook(r)
	case "getWebhookInfo":
		result = s.webhookInfo()
	case "setMyCommands":
		result, refused = true, s.setMenu(r)
	case "getChat":
		result, refused = s.getChat(r.FormValue("chat_id"), chat)
	case "getChatMember":
		result, refused = object{"status": "member", "user": wireUser(number(r, "user_id"))}, s.reach(chat)
	case "createForumTopic":
		result, refused = s.createTopic(chat, r.FormValue("name"))
	case "editForumTopic":
		result, refused = true, s.renameTopic(chat, number(r, "message_thread_id"), r.FormValue("name"))
	case "sendMessage":
		result, refused = s.sendMessage(chat, r)
	case "sendPhoto":
		result, refused = s.takeUpload(chat, "photo", r)
	case "sendDocument":
		result, refused = s.takeUpload(chat, "document", r)
	case "getFile":
		result, refused = s.getFile(r.FormValue("file_id"))
	case "editMessageText":
		result, refused = s.editMessage(chat, r)
	case "sendChatAction":
		_, refused = s.land(chat, number(r, "message_thread_id"))
		result = true
	case "answerCallbackQuery":
		result, refused = true, s.answerPress(r.FormValue("callback_query_id"), r.FormValue("text"))
	default:
		refused = refuse(http.StatusNotFound, "method not found")
	}
	if refused != nil {
		s.rejected = append(s.rejected, method+": "+refused.Description)
	}
	return result, refused
}

func (s *Server) setMenu(r *http.Request) *Fault {
	var commands []struct{ Command, Description string }
	if json.Unmarshal([]byte(r.FormValue("commands")), &commands) != nil {
		return badRequest("can't parse commands JSON object")
	}
	var menu []string
	for _, c := range commands {
		if !commandName.MatchString(c.Command) || c.Description == "" || units(c.Description) > 256 {
			return badRequest("BOT_COMMAND_INVALID")
		}
		menu = append(menu, c.Command)
	}
	s.menu = menu
	return nil
}

// getChat takes a group's title for its public name.
func (s *Server) getChat(name string, chat int64) (any, *Fault) {
	for id, g := range s.groups {
		if g.movedTo == 0 && strings.EqualFold(name, "@"+g.title) {
			chat = id
		}
	}
	return s.wireChat(chat), s.reach(chat)
}

func (s *Server) createTopic(chat int64, name string) (any, *Fault) {
	switch refused := s.reach(chat); {
	case refused != nil:
		return nil, refused
	case !s.hasTopics(chat):
		return nil, badRequest("the chat is not a forum")
	case strings.TrimSpace(name) == "" || units(name) > 128:
		return nil, badRequest("TOPIC_TITLE_INVALID")
	}
	id := s.addTopic(chat, name)
	creation := s.wireMessage(id, chat, id)
	creation["from"], creation["forum_topic_created"] = wireUser(BotID), object{"name": name}
	s.push("message", creation)
	return object{"message_thread_id": id, "name": name}, nil
}

func (s *Server) renameTopic(chat, id int64, name string) *Fault {
	switch refused := s.reach(chat); {
	case refused != nil:
		return refused
	case s.topics[id].chat != chat:
		return badRequest("TOPIC_ID_INVALID")
	case s.topics[id].name == name:
		return badRequest("TOPIC_NOT_MODIFIED")
	}
	s.topics[id] = topic{chat: chat, name: name}
	edit := s.wireMessage(s.newID(), chat, id)
	edit["from"], edit["forum_topic_edited"] = wireUser(BotID), object{"name": name}
	s.push("message", edit)
	return nil
}

func (s *Server) sendMessage(chat int64, r *http.Request) (any, *Fault) {
	thread, refused := s.land(chat, number(r, "message_thread_id"))
	if refused != nil {
		return nil, refused
	}
	m, refused := readMessage(r)
	if refused != nil {
		return nil, refused
	}
	m.ID, m.Chat, m.Thread = s.newID(), chat, thread
	s.messages = append(s.messages, m)
	return s.wireSent(m), nil
}

func (s *Server) editMessage(chat int64, r *http.Request) (any, *Fault) {
	if refused := s.reach(chat); refused != nil {
		return nil, refused
	}
	i := slices.IndexFunc(s.messages, func(m Message) bool { return m.Chat == chat && m.ID == number(r, "message_id") })
	if i < 0 {
		return nil, badRequest("message to edit not found")
	}
	m, refused := readMessage(r)
	if refused != nil {
		return nil, refused
	}
	old := s.messages[i]
	if m.Text == old.Text && m.HTML == old.HTML && slices.Equal(m.Buttons, old.Buttons) {
		return nil, badRequest("message is not modified: the new content and reply markup are the same as the current ones")
	}
	m.ID, m.Chat, m.Thread = old.ID, old.Chat, old.Thread
	s.messages[i] = m
	return s.wireSent(m), nil
}

func (s *Server) answerPress(id, text string) *Fault {
	if !s.presses[id] {
		return badRequest("query is too old and response timeout expired or query ID is invalid")
	}
	if units(text) > 200 {
		return badRequest("MESSAGE_TOO_LONG")
	}
	delete(s.presses, id)
	s.pressAnswers = append(s.pressAnswers, text)
	return nil
}
