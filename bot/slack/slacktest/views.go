package slacktest

import (
	"fmt"
	"slices"
)

const maxInputText = 3000

type view struct {
	Type     string    `json:"type"`
	Title    words     `json:"title"`
	Submit   words     `json:"submit"`
	Callback string    `json:"callback_id"`
	Metadata string    `json:"private_metadata"`
	Blocks   []element `json:"blocks"`
}

// trigger is the right to open one modal for a user.
type trigger struct {
	user string
	used bool
}

func (s *Server) newTrigger(user string) string {
	id := s.newID("trigger")
	s.triggers[id] = &trigger{user: user}
	return id
}

func (s *Server) publishHome(c call) answer {
	home, valid := readBlocks(c.View.Blocks, maxViewBlocks)
	if !valid || c.View.Type != "home" || s.users[c.UserID] == nil {
		return refuse("invalid_arguments")
	}
	if len(encode(home.Text)) > 250_000 {
		return refuse("view_too_large")
	}
	home.Channel = c.UserID
	s.homes[c.UserID] = home
	return answer{}
}

func (s *Server) openModal(c call) answer {
	v, t := c.View, s.triggers[c.Trigger]
	_, valid := readBlocks(v.Blocks, maxViewBlocks)
	switch {
	case !valid, v.Type != "modal", !v.Title.plain(24), !v.Submit.plain(24), length(v.Callback) > 255, length(v.Metadata) > 3000:
		return refuse("invalid_arguments")
	case t == nil:
		return refuse("invalid_trigger_id")
	case t.used:
		return refuse("exchanged_trigger_id")
	}
	t.used = true
	modal := Modal{Title: v.Title.Text, Submit: v.Submit.Text, id: s.newID("V"), view: v}
	for _, block := range v.Blocks {
		if block.Type == "input" {
			modal.Fields = append(modal.Fields, field(block))
		}
	}
	s.modals[t.user] = modal
	return answer{}
}

func validInput(block element) bool {
	input := block.Element
	if input == nil || !block.Label.plain(2000) || block.Hint != nil && !block.Hint.plain(2000) {
		return false
	}
	switch input.Type {
	case "plain_text_input":
		return length(input.InitialValue) <= maxInputText
	case "conversations_select":
		return true
	case "checkboxes":
		return validOptions(input.Options, 10)
	case "static_select":
		if chosen := input.InitialOption; chosen != nil && !slices.ContainsFunc(input.options(), func(option element) bool {
			return option.Value == chosen.Value && option.Text == chosen.Text
		}) {
			return false
		}
		if len(input.OptionGroups) == 0 {
			return validOptions(input.Options, 100)
		}
		return len(input.OptionGroups) <= 100 && !slices.ContainsFunc(input.OptionGroups, func(group element) bool {
			return !group.Label.plain(75) || !validOptions(group.Options, 100)
		})
	}
	return false
}

func validOptions(options []element, limit int) bool {
	return within(len(options), limit) && !slices.ContainsFunc(options, func(option element) bool {
		return !option.Text.plain(75) || !within(length(option.Value), 150)
	})
}

func (e *element) options() []element {
	all := slices.Clone(e.Options)
	for _, group := range e.OptionGroups {
		all = append(all, group.Options...)
	}
	return all
}

func field(block element) Field {
	input := block.Element
	f := Field{Name: block.BlockID, Label: block.Label.Text, Optional: block.Optional, Value: input.InitialValue + input.InitialConversation}
	if input.InitialOption != nil {
		f.Value = input.InitialOption.Text.Text
	}
	if len(input.InitialOptions) > 0 {
		f.Value = "true"
	}
	for _, option := range input.options() {
		f.Choices = append(f.Choices, option.Text.Text)
	}
	return f
}

// entry is the state of one input in a submission.
type entry struct {
	Type         string   `json:"type"`
	Value        *string  `json:"value"`
	Conversation *string  `json:"selected_conversation"`
	Option       *picked  `json:"selected_option"`
	Options      []picked `json:"selected_options"`
}

type picked struct {
	Value string `json:"value"`
}

// enter fills in an input, or says why Slack's own client would not let a person do that.
func enter(block element, value string) (entry, error) {
	input := block.Element
	e := entry{Type: input.Type}
	switch {
	case value == "" && !block.Optional:
		return e, fmt.Errorf("%s is required", block.BlockID)
	case length(value) > maxInputText:
		return e, fmt.Errorf("%s takes %d characters", block.BlockID, maxInputText)
	case value == "":
	case input.Type == "plain_text_input":
		e.Value = &value
	case input.Type == "conversations_select":
		e.Conversation = &value
	case input.Type == "checkboxes":
		e.Options = []picked{{input.Options[0].Value}}
	default:
		options := input.options()
		i := slices.IndexFunc(options, func(option element) bool { return option.Text.Text == value || option.Value == value })
		if i < 0 {
			return e, fmt.Errorf("%s has no choice %q", block.BlockID, value)
		}
		e.Option = &picked{options[i].Value}
	}
	return e, nil
}
