package slacktest

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// channelsPerPage is small, as Slack's pages may be whatever limit was asked for.
const channelsPerPage = 2

type wireUser struct {
	ID         string `json:"id"`
	Team       string `json:"team_id"`
	Name       string `json:"name"`
	RealName   string `json:"real_name"`
	Timezone   string `json:"tz,omitempty"`
	Deleted    bool   `json:"deleted"`
	Bot        bool   `json:"is_bot"`
	Restricted bool   `json:"is_restricted"`
	Profile    struct {
		Fields [0]int `json:"fields"` // Slack sends an empty array where it otherwise sends an object
	} `json:"profile"`
}

func (a *account) wire() wireUser {
	user := wireUser{ID: a.ID, Team: Team, Name: strings.ToLower(a.ID), RealName: a.Name, Timezone: a.Timezone,
		Deleted: a.deactivated, Bot: a.ID == BotUser, Restricted: a.Guest}
	if a.Outsider {
		user.Team = "TOUTSIDE"
	}
	return user
}

type wireChannel struct {
	ID       string `json:"id"`
	Name     string `json:"name,omitempty"`
	Member   bool   `json:"is_member,omitempty"`
	Private  bool   `json:"is_private,omitempty"`
	Archived bool   `json:"is_archived,omitempty"`
}

func (c *Channel) wire() wireChannel {
	return wireChannel{ID: c.ID, Name: c.Name, Member: c.BotIsMember, Private: c.Private, Archived: c.Archived}
}

func (s *Server) userInfo(c call) answer {
	user := s.users[c.User]
	if user == nil {
		return refuse("user_not_found")
	}
	return answer{User: user.wire()}
}

// unreachable gives the error for a user whom the bot cannot reach, or "".
func (s *Server) unreachable(id string) string {
	switch user := s.users[id]; {
	case user == nil:
		return "user_not_found"
	case user.deactivated:
		return "user_disabled"
	}
	return ""
}

// closed gives the error for a chat in which the bot cannot post, or "".
func (s *Server) closed(chat string) string {
	switch channel := s.channel(chat); {
	case s.unreachable(chat) == "":
		return ""
	case channel == nil:
		return "channel_not_found"
	case channel.Archived:
		return "is_archived"
	case !channel.BotIsMember:
		return "not_in_channel"
	}
	return ""
}

func (s *Server) openDirectChat(c call) answer {
	if code := s.unreachable(c.Users); code != "" {
		return refuse(code)
	}
	return answer{Channel: wireChannel{ID: wireID(c.Users)}}
}

func (s *Server) channelInfo(c call) answer {
	channel := s.channel(c.Channel)
	if channel == nil {
		return refuse("channel_not_found")
	}
	return answer{Channel: channel.wire()}
}

func (s *Server) listChannels(c call) (page answer) {
	first, _ := strconv.Atoi(c.Cursor)
	for i := first; i < len(s.channels); i++ {
		if len(page.Channels) == channelsPerPage {
			page.Metadata.Cursor = strconv.Itoa(i)
			break
		}
		if s.channels[i].BotIsMember {
			page.Channels = append(page.Channels, s.channels[i].wire())
		}
	}
	return page
}

func (s *Server) createChannel(c call) answer {
	special := func(r rune) bool {
		return unicode.IsUpper(r) || !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && r != '-' && r != '_'
	}
	switch {
	case c.Name == "":
		return refuse("invalid_name_required")
	case length(c.Name) > 80:
		return refuse("invalid_name_maxlength")
	case strings.ContainsFunc(c.Name, special):
		return refuse("invalid_name_specials")
	case slices.ContainsFunc(s.channels, func(other *Channel) bool { return other.Name == c.Name }):
		return refuse("name_taken")
	}
	channel := &Channel{ID: s.newID("C"), Name: c.Name, BotIsMember: true, Private: c.Private}
	s.channels = append(s.channels, channel)
	return answer{Channel: channel.wire()}
}

func (s *Server) invite(c call) answer {
	for _, code := range []string{s.closed(c.Channel), s.unreachable(c.Users)} {
		if code != "" {
			return refuse(code)
		}
	}
	channel := s.channel(c.Channel)
	channel.Invited = append(channel.Invited, c.Users)
	return answer{Channel: channel.wire()}
}

func (s *Server) archiveChannel(c call) answer {
	if code := s.closed(c.Channel); code != "" {
		return refuse(code)
	}
	s.channel(c.Channel).Archived = true
	return answer{}
}
