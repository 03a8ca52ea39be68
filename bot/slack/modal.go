package slack

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/slack-go/slack"

	"errand/bot/chat"
)

const (
	maxTitle      = 24
	maxInputLabel = 2000
	maxInputText  = 3000
	maxOptions    = 100
	maxFieldError = 500 // keeps an acknowledgement well under Socket Mode's 20 KiB

	inputAction = "value"
	// continued is appended to a block's id to make that of the box in which its text goes on.
	continued = "+"
	// blankOption stands for the empty value, which Slack does not let an option have.
	blankOption = "(blank)"
)

func drawModal(form chat.Form) slack.ModalViewRequest {
	modal := slack.ModalViewRequest{
		Type:            slack.VTModal,
		Title:           label(form.Title, maxTitle),
		Submit:          label(cmp.Or(form.Submit, "Save"), maxTitle),
		PrivateMetadata: form.ID,
	}
	for _, input := range form.Inputs {
		modal.Blocks.BlockSet = append(modal.Blocks.BlockSet, drawInput(input)...)
	}
	return modal
}

func drawInput(input chat.Input) []slack.Block {
	block := &slack.InputBlock{Type: slack.MBTInput, BlockID: input.Name, Label: label(input.Label, maxInputLabel), Optional: input.Optional}
	if input.Hint != "" {
		block.Hint = label(input.Hint, maxInputLabel)
	}
	blocks := []slack.Block{block}
	switch input.Kind {
	case chat.ChoiceInput:
		block.Element = drawChoices(input)
	case chat.SwitchInput:
		on := option(chat.Choice{Label: "Yes", Value: "true"})
		box := slack.NewCheckboxGroupsBlockElement(inputAction, on)
		if input.Value != "" {
			box.InitialOptions = box.Options
		}
		block.Element, block.Optional = box, true // a required box would have to be ticked
	case chat.RoomInput:
		block.Element = &slack.SelectBlockElement{
			Type: slack.OptTypeConversations, ActionID: inputAction, InitialConversation: input.Value,
			Filter: &slack.SelectBlockElementFilter{Include: []string{"public", "private"}},
		}
	default:
		value, rest := fillBox(input.Value)
		block.Element = &slack.PlainTextInputBlockElement{
			Type: slack.METPlainTextInput, ActionID: inputAction, InitialValue: value, Multiline: input.Kind == chat.TextInput,
		}
		if rest != "" {
			blocks = append(blocks, drawInput(chat.Input{
				Name: input.Name + continued, Kind: input.Kind, Label: input.Label + " (continued)", Value: rest, Optional: true,
				Hint: "This is joined to the end of the box above, with no space between.",
			})...)
		}
	}
	return blocks
}

// fillBox cuts off what one box cannot hold. It cuts inside a word, so that the text
// joins up again even if Slack trims the boxes.
func fillBox(text string) (held, rest string) {
	held, rest = cutUnits(text, maxInputText)
	if rest == "" {
		return held, ""
	}
	runes := []rune(text)
	for i := len([]rune(held)); i > 0; i-- {
		if !unicode.IsSpace(runes[i-1]) && !unicode.IsSpace(runes[i]) {
			return string(runes[:i]), string(runes[i:])
		}
	}
	return held, rest
}

func drawChoices(input chat.Input) *slack.SelectBlockElement {
	menu := slack.NewOptionsSelectBlockElement(slack.OptTypeStatic, nil, inputAction)
	for _, choice := range input.Choices {
		menu.Options = append(menu.Options, option(choice))
		if choice.Value == input.Value {
			menu.InitialOption = option(choice)
		}
	}
	if menu.InitialOption == nil && input.Value != "" { // an edit must be able to keep what is stored
		menu.InitialOption = option(chat.Choice{Label: input.Value, Value: input.Value})
		menu.Options = append(menu.Options, menu.InitialOption)
	}
	if len(menu.Options) > maxOptions {
		for group := range slices.Chunk(menu.Options, maxOptions) {
			heading := label("From "+group[0].Text.Text, maxLabel)
			menu.OptionGroups = append(menu.OptionGroups, slack.NewOptionGroupBlockElement(heading, group...))
		}
		menu.Options = nil
	}
	return menu
}

func option(choice chat.Choice) *slack.OptionBlockObject {
	return slack.NewOptionBlockObject(cmp.Or(choice.Value, blankOption), label(choice.Label, maxLabel), nil)
}

// filledModal is a modal as it comes back.
type filledModal struct {
	ID     string `json:"id"`
	Form   string `json:"private_metadata"`
	Blocks []struct {
		ID string `json:"block_id"`
	} `json:"blocks"`
	State struct {
		Values map[string]map[string]entry `json:"values"` // by block and action
	} `json:"state"`
}

// entry is what was entered in one input. Which field is set depends on its kind.
type entry struct {
	Text    string     `json:"value"`
	Room    string     `json:"selected_conversation"`
	Choice  selected   `json:"selected_option"`
	Checked []selected `json:"selected_options"`
}

type selected struct {
	Value string `json:"value"`
}

func (e entry) value() string {
	switch {
	case len(e.Checked) > 0:
		return e.Checked[0].Value
	case e.Choice.Value == blankOption:
		return ""
	}
	return cmp.Or(e.Text, e.Room, e.Choice.Value)
}

func (m filledModal) values() map[string]string {
	values := map[string]string{}
	for _, block := range m.Blocks {
		values[strings.TrimRight(block.ID, continued)] += m.State.Values[block.ID][inputAction].value()
	}
	return values
}

// placeErrors puts each error under its input, or under the first if the modal has no such input,
// since Slack shows errors nowhere else.
func (m filledModal) placeErrors(wrong chat.InputErrors) map[string]string {
	placed := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(wrong)) {
		block := name
		if _, shown := m.State.Values[name]; !shown && len(m.Blocks) > 0 {
			block = m.Blocks[0].ID
		}
		placed[block] = clip(strings.TrimSpace(placed[block]+" "+wrong[name]), maxFieldError)
	}
	return placed
}
