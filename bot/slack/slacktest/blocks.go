package slacktest

import (
	"cmp"
	"encoding/json"
	"html"
	"regexp"
	"strings"
	"unicode/utf16"
)

// element is any object of Block Kit: a block, an element, an option or a text.
type element struct {
	Type     string    `json:"type"`
	BlockID  string    `json:"block_id"`
	ActionID string    `json:"action_id"`
	Text     words     `json:"text"`
	Value    string    `json:"value"`
	URL      string    `json:"url"`
	Range    string    `json:"range"`
	UserID   string    `json:"user_id"`
	Elements []element `json:"elements"`
	Style    struct {
		Bold, Italic, Strike, Code bool
	} `json:"style"`

	Label               words     `json:"label"`
	Hint                *words    `json:"hint"`
	Optional            bool      `json:"optional"`
	Element             *element  `json:"element"`
	Options             []element `json:"options"`
	OptionGroups        []element `json:"option_groups"`
	InitialValue        string    `json:"initial_value"`
	InitialConversation string    `json:"initial_conversation"`
	InitialOption       *element  `json:"initial_option"`
	InitialOptions      []element `json:"initial_options"`
}

// words is a text, which Slack writes either as a string or as an object with a type.
type words struct{ Type, Text string }

func (w *words) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &w.Text)
	}
	type object words
	return json.Unmarshal(data, (*object)(w))
}

// plain reports whether w is a plain_text object that is neither empty nor over limit.
func (w words) plain(limit int) bool { return w.Type == "plain_text" && within(length(w.Text), limit) }

func within(n, limit int) bool { return 0 < n && n <= limit }

// length counts characters in the strictest way that Slack might.
func length(text string) int { return len(utf16.Encode([]rune(text))) }

var pingCode = regexp.MustCompile(`<([!@][^>|]+)[^>]*>`)

func pings(mrkdwn string) (found []string) {
	for _, match := range pingCode.FindAllStringSubmatch(mrkdwn, -1) {
		found = append(found, match[1])
	}
	return found
}

// reader gathers what blocks show, and whether they keep Slack's rules.
type reader struct {
	Message
	lines   []string
	invalid bool
}

func (r *reader) need(ok bool) { r.invalid = r.invalid || !ok }

func readBlocks(blocks []element, limit int) (shown Message, valid bool) {
	var r reader
	r.need(len(blocks) <= limit)
	ids := map[string]bool{}
	for _, block := range blocks {
		r.need(length(block.BlockID) <= 255 && !ids[block.BlockID])
		ids[block.BlockID] = block.BlockID != ""
		r.block(block)
	}
	r.Text = strings.Join(r.lines, "\n")
	return r.Message, !r.invalid
}

func (r *reader) block(block element) {
	switch block.Type {
	case "divider":
	case "header":
		r.need(block.Text.plain(150))
		r.text(block.Text)
	case "section":
		r.text(block.Text)
	case "context":
		r.need(within(len(block.Elements), 10))
		for _, item := range block.Elements {
			r.text(words{item.Type, item.Text.Text})
		}
	case "rich_text":
		r.need(len(block.Elements) > 0)
		for _, section := range block.Elements {
			r.richText(section)
		}
	case "actions":
		r.actions(block.Elements)
	case "input":
		r.need(validInput(block))
	default:
		r.invalid = true
	}
}

func (r *reader) text(w words) {
	r.need(within(length(w.Text), 3000) && (w.Type == "plain_text" || w.Type == "mrkdwn"))
	if w.Type == "mrkdwn" {
		r.Pings = append(r.Pings, pings(w.Text)...)
		w.Text = html.UnescapeString(w.Text)
	}
	r.lines = append(r.lines, w.Text)
}

func (r *reader) richText(section element) {
	r.need(len(section.Elements) > 0)
	var line strings.Builder
	for _, run := range section.Elements {
		text := cmp.Or(run.Text.Text, run.URL)
		line.WriteString(text)
		switch run.Type {
		case "text":
			r.need(text != "")
		case "link":
			r.need(within(length(run.URL), 3000))
			r.Styled = append(r.Styled, Styled{run.URL, text})
		case "broadcast":
			r.Pings = append(r.Pings, "!"+run.Range)
		case "user":
			r.Pings = append(r.Pings, "@"+run.UserID)
		default:
			r.invalid = true
		}
		names := []string{"bold", "italic", "strike", "code"}
		for i, on := range []bool{run.Style.Bold, run.Style.Italic, run.Style.Strike, run.Style.Code} {
			if on {
				r.Styled = append(r.Styled, Styled{names[i], text})
			}
		}
	}
	switch section.Type {
	case "rich_text_section":
	case "rich_text_preformatted", "rich_text_quote":
		r.Styled = append(r.Styled, Styled{strings.TrimPrefix(section.Type, "rich_text_"), line.String()})
	default:
		r.invalid = true
	}
	// Each section starts a line, so Slack shows no break for a newline that ends one.
	r.lines = append(r.lines, strings.TrimSuffix(line.String(), "\n"))
}

func (r *reader) actions(buttons []element) {
	r.need(within(len(buttons), 25))
	ids := map[string]bool{}
	for _, button := range buttons {
		r.need(button.Type == "button" && button.Text.plain(75) && length(button.Value) <= 2000)
		r.need(length(button.ActionID) <= 255 && !ids[button.ActionID])
		ids[button.ActionID] = button.ActionID != ""
		r.Buttons = append(r.Buttons, button.Text.Text)
		r.buttons = append(r.buttons, button)
	}
}
