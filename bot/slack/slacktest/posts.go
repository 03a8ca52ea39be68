package slacktest

import (
	"encoding/json"
	"html"
	"slices"
	"strings"
)

const (
	maxPostText    = 40000
	maxUpdateText  = 4000
	maxTicketUses  = 5
	maxBlocks      = 50
	maxViewBlocks  = 100
	maxMessageText = 12000 // over all of a message's blocks
)

// ticket is a response URL.
type ticket struct {
	user, chat string
	message    string // the ts of the message whose button was pressed
	uses       int
}

func (s *Server) newTicket(user, chat, message string) (url string) {
	id := s.newID("ticket")
	s.tickets[id] = &ticket{user: user, chat: chat, message: message}
	return s.url + "/respond/" + id
}

// content reads what a call would show, or gives the error for it.
func content(c call) (m Message, code string) {
	var blocks []element
	if len(c.Blocks) > 0 && json.Unmarshal(c.Blocks, &blocks) != nil {
		return m, "invalid_blocks_format"
	}
	m, valid := readBlocks(blocks, maxBlocks)
	switch {
	case !valid:
		return m, "invalid_blocks"
	case length(m.Text) > maxMessageText:
		return m, "msg_blocks_too_long"
	case len(blocks) == 0 && strings.TrimSpace(c.Text) == "":
		return m, "no_text"
	case len(blocks) == 0:
		text := []rune(c.Text)
		m.Text = html.UnescapeString(string(text[:min(len(text), maxPostText)]))
	}
	m.Pings = append(m.Pings, pings(c.Text)...)
	m.Unfurls = c.UnfurlLinks == nil || *c.UnfurlLinks || c.UnfurlMedia == nil || *c.UnfurlMedia
	return m, ""
}

// add stores a call's message in a chat, and gives the error if that is refused.
func (s *Server) add(c call, chat, onlyFor string) (m Message, code string) {
	if m, code = content(c); code != "" {
		return m, code
	}
	m.Channel, m.OnlyFor, m.TS = chat, onlyFor, s.newStamp()
	if present, known := s.stamps[place{chat, c.Thread}]; present {
		m.Thread = c.Thread
	} else if c.Thread != "" && !known {
		return m, "cannot_reply_to_message"
	}
	if onlyFor == "" {
		s.stamps[place{chat, m.TS}] = true
	}
	s.messages = append(s.messages, m)
	return m, ""
}

func (s *Server) post(c call) answer {
	chat := chatID(c.Channel)
	if code := s.closed(chat); code != "" {
		return refuse(code)
	}
	m, code := s.add(c, chat, "")
	if code != "" {
		return refuse(code)
	}
	return answer{Channel: wireID(chat), TS: m.TS, Message: &messageStamps{TS: m.TS, Thread: m.Thread}}
}

func (s *Server) postEphemeral(c call) answer {
	chat := chatID(c.Channel)
	if code := s.closed(chat); code != "" {
		return refuse(code)
	}
	if s.unreachable(c.User) != "" {
		return refuse("user_not_in_channel")
	}
	m, code := s.add(c, chat, c.User)
	if code != "" {
		return refuse(code)
	}
	return answer{MessageTS: m.TS}
}

func (s *Server) update(c call) answer {
	chat := chatID(c.Channel)
	if c.Channel != wireID(chat) { // only posting takes a user's id
		return refuse("channel_not_found")
	}
	if code := s.closed(chat); code != "" {
		return refuse(code)
	}
	if length(c.Text) > maxUpdateText {
		return refuse("msg_too_long")
	}
	if !s.stamps[place{chat, c.TS}] {
		return refuse("message_not_found")
	}
	if code := s.replace(c.TS, c); code != "" {
		return refuse(code)
	}
	return answer{Channel: c.Channel, TS: c.TS}
}

func (s *Server) replace(ts string, c call) (code string) {
	i := slices.IndexFunc(s.messages, func(m Message) bool { return m.TS == ts })
	if i < 0 {
		return "cant_update_message"
	}
	m, code := content(c)
	if code == "" {
		old := s.messages[i]
		m.Channel, m.Thread, m.TS, m.OnlyFor, m.Unfurls = old.Channel, old.Thread, old.TS, old.OnlyFor, old.Unfurls
		s.messages[i] = m
	}
	return code
}

func (s *Server) respond(id string, c call) answer {
	t := s.tickets[id]
	if t == nil {
		return refuse("expired_url")
	}
	if t.uses++; t.uses > maxTicketUses {
		return refuse("used_url")
	}
	// The answer to a press takes its message's place unless it says otherwise.
	if t.message != "" && (c.Replace == nil || *c.Replace) {
		return answer{Error: s.replace(t.message, c)}
	}
	onlyFor := t.user
	if c.ResponseType == "in_channel" {
		onlyFor = ""
	}
	_, code := s.add(c, t.chat, onlyFor)
	return answer{Error: code}
}
