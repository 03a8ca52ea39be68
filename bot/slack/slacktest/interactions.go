package slacktest

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

type named struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
}

// interaction holds the fields of a button press and of a submission.
type interaction struct {
	Type        string         `json:"type"`
	User        named          `json:"user"`
	Channel     named          `json:"channel,omitzero"`
	Trigger     string         `json:"trigger_id"`
	ResponseURL string         `json:"response_url,omitempty"`
	Container   container      `json:"container,omitzero"`
	Message     *messageStamps `json:"message,omitempty"`
	Actions     []action       `json:"actions,omitempty"`
	View        filledView     `json:"view,omitzero"`
}

type container struct {
	Type      string `json:"type"`
	TS        string `json:"message_ts,omitempty"`
	Thread    string `json:"thread_ts,omitempty"`
	Ephemeral bool   `json:"is_ephemeral,omitempty"`
}

type action struct {
	Type    string `json:"type"`
	BlockID string `json:"block_id"`
	ID      string `json:"action_id"`
	Value   string `json:"value"`
}

type filledView struct {
	ID       string        `json:"id"`
	Callback string        `json:"callback_id"`
	Metadata string        `json:"private_metadata"`
	Blocks   []filledBlock `json:"blocks"`
	State    struct {
		Values map[string]map[string]entry `json:"values"`
	} `json:"state"`
}

type filledBlock struct {
	Type string `json:"type"`
	ID   string `json:"block_id"`
}

// conversation describes a chat as commands and presses do.
func (s *Server) conversation(chat string) named {
	if channel := s.channel(chat); channel != nil {
		return named{channel.ID, channel.Name}
	}
	return named{wireID(chat), "directmessage"}
}

// Command has a user type "/errand text". As channel, the user's own id means their chat with
// the bot, and an id such as D9 a chat between two people.
func (s *Server) Command(t testing.TB, user, channel, text string) {
	t.Helper()
	s.mu.Lock()
	in := s.conversation(channel)
	fields := map[string]string{
		"command": "/errand", "text": s.asSent(text), "team_id": Team, "is_enterprise_install": "false",
		"user_id": user, "user_name": s.handle(user), "channel_id": in.ID, "channel_name": in.Name,
		"trigger_id": s.newTrigger(user), "response_url": s.newTicket(user, channel, ""),
	}
	s.unlock()
	_, err := s.deliver(t.Context(), envelope{Type: slashCommand, Payload: encode(fields)})
	require.NoError(t, err)
}

func (s *Server) handle(user string) string {
	if known := s.users[user]; known != nil {
		return known.wire().Name
	}
	return ""
}

// Press has a user press a message's button.
func (s *Server) Press(t testing.TB, user string, on Message, label string) {
	t.Helper()
	require.Contains(t, []string{"", user}, on.OnlyFor, "the user cannot see the message")
	s.mu.Lock()
	press := interaction{
		Channel:     s.conversation(on.Channel),
		ResponseURL: s.newTicket(user, on.Channel, on.TS),
		Container:   container{Type: "message", TS: on.TS, Thread: on.Thread, Ephemeral: on.OnlyFor != ""},
	}
	s.unlock()
	if on.OnlyFor == "" {
		press.Message = &messageStamps{TS: on.TS, Thread: on.Thread}
	}
	s.press(t, user, press, on, label)
}

// PressOnHome has a user press the first button with a label on their home tab.
func (s *Server) PressOnHome(t testing.TB, user, label string) {
	t.Helper()
	s.press(t, user, interaction{Container: container{Type: "view"}}, s.Home(user), label)
}

func (s *Server) press(t testing.TB, user string, press interaction, on Message, label string) {
	t.Helper()
	require.Contains(t, on.Buttons, label)
	button := on.buttons[slices.Index(on.Buttons, label)]
	press.Type = "block_actions"
	press.Actions = []action{{Type: "button", BlockID: "buttons", ID: button.ActionID, Value: button.Value}}
	s.interact(t, user, press)
}

func (s *Server) interact(t testing.TB, user string, i interaction) (reply []byte) {
	t.Helper()
	s.mu.Lock()
	i.User, i.Trigger = named{user, s.handle(user)}, s.newTrigger(user)
	s.unlock()
	reply, err := s.deliver(t.Context(), envelope{Type: interactive, Payload: encode(i)})
	require.NoError(t, err)
	return reply
}

// Submit has a user change fields of their open modal, by name, and submit it. A choice is given by its
// label or value, a switch as "true" or "", and a channel by its id. It returns the errors shown
// under the fields; without any the modal closes, and with some it keeps what was entered.
func (s *Server) Submit(t testing.TB, user string, values map[string]string) (errors map[string]string) {
	t.Helper()
	modal := s.Modal(user)
	require.NotEmpty(t, modal.id, "the user has no modal open")
	modal.Fields = slices.Clone(modal.Fields)
	field := func(name string) *Field {
		i := slices.IndexFunc(modal.Fields, func(f Field) bool { return f.Name == name })
		require.NotEqual(t, -1, i, "the modal has no field %q", name)
		return &modal.Fields[i]
	}
	for name, value := range values {
		field(name).Value = value
	}

	filled := filledView{ID: modal.id, Callback: modal.view.Callback, Metadata: modal.view.Metadata}
	filled.State.Values = map[string]map[string]entry{}
	for _, block := range modal.view.Blocks {
		filled.Blocks = append(filled.Blocks, filledBlock{block.Type, block.BlockID})
		if block.Type == "input" {
			entered, err := enter(block, field(block.BlockID).Value)
			require.NoError(t, err)
			filled.State.Values[block.BlockID] = map[string]entry{block.Element.ActionID: entered}
		}
	}

	var response struct {
		Action string            `json:"response_action"`
		Errors map[string]string `json:"errors"`
	}
	if reply := s.interact(t, user, interaction{Type: "view_submission", View: filled}); len(reply) > 0 {
		require.NoError(t, json.Unmarshal(reply, &response))
	}
	for name := range response.Errors {
		field(name) // Slack can show an error only under a field
	}
	s.mu.Lock()
	defer s.unlock()
	if response.Action != "errors" {
		delete(s.modals, user)
		return nil
	}
	s.modals[user] = modal
	return response.Errors
}
