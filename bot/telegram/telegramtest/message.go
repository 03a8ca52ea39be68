package telegramtest

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Message is a message that the bot sent, with its edits applied.
type Message struct {
	ID, Chat, Thread int64
	Text             string // as the reader sees it
	HTML             string // as it was sent; empty for plain text
	Buttons          []Button
	Tappable         []string // the @mentions and /commands that Telegram would find in it
	Previews         bool     // whether links may be previewed
	Upload           *Upload  // nil unless it is a file
}

// Button is one button under a message.
type Button struct {
	Label, Data string
	Row         int // from zero
}

// readMessage reads the content of a send or an edit.
func readMessage(r *http.Request) (Message, *Fault) {
	raw := r.FormValue("text")
	content := parsed{text: raw, open: raw}
	var m Message
	switch r.FormValue("parse_mode") {
	case "":
	case "HTML":
		var err error
		if content, err = parseHTML(raw); err != nil {
			return m, badRequest("can't parse entities: " + err.Error())
		}
		m.HTML = raw
	default:
		return m, badRequest("unsupported parse_mode")
	}
	switch m.Text = content.text; {
	case !utf8.ValidString(raw):
		return m, badRequest("text must be encoded in UTF-8")
	case len(raw) > 32768:
		return m, badRequest("text is too long")
	case strings.TrimSpace(m.Text) == "":
		return m, badRequest("message text is empty")
	case units(m.Text) > 4096:
		return m, badRequest("message is too long")
	case content.entities > 100: // Telegram would drop the rest without a word
		return m, badRequest("ENTITIES_TOO_LONG")
	}
	for _, at := range tappableIn(m.Text) {
		if name := m.Text[at[0]:at[1]]; name == content.open[at[0]:at[1]] {
			m.Tappable = append(m.Tappable, name)
		}
	}

	var preview struct {
		Disabled bool `json:"is_disabled"`
	}
	_ = json.Unmarshal([]byte(r.FormValue("link_preview_options")), &preview)
	m.Previews = !preview.Disabled

	var refused *Fault
	m.Buttons, refused = readButtons(r.FormValue("reply_markup"))
	return m, refused
}

func readButtons(markup string) ([]Button, *Fault) {
	if markup == "" {
		return nil, nil
	}
	var keyboard struct {
		Rows [][]struct {
			Text string `json:"text"`
			Data string `json:"callback_data"`
		} `json:"inline_keyboard"`
	}
	if json.Unmarshal([]byte(markup), &keyboard) != nil || keyboard.Rows == nil {
		return nil, badRequest("can't parse reply keyboard markup JSON object")
	}
	var buttons []Button
	for i, row := range keyboard.Rows {
		for _, button := range row {
			if button.Text == "" || button.Data == "" || len(button.Data) > 64 {
				return nil, badRequest("BUTTON_DATA_INVALID")
			}
			buttons = append(buttons, Button{Label: button.Text, Data: button.Data, Row: i})
		}
	}
	if len(buttons) > 100 {
		return nil, badRequest("reply markup is too long")
	}
	return buttons, nil
}

// tappable matches a URL, a mention or a command; the last two are its groups.
var tappable = regexp.MustCompile(`(?i:https?)://[\pL\d-]+\.[^\s<>"]+|(?:^|[^\pL\pN_])(@\w{4,})|(?:^|[^\pL\pN_/<>])(/\w+(?:@\w+)?)`)

// tappableIn returns where the mentions and commands of text begin and end.
func tappableIn(text string) (found [][2]int) {
	for _, at := range tappable.FindAllStringSubmatchIndex(text, -1) {
		if at[2] >= 0 {
			found = append(found, [2]int{at[2], at[3]})
		} else if at[4] >= 0 && !strings.HasPrefix(text[at[5]:], "/") {
			found = append(found, [2]int{at[4], at[5]})
		}
	}
	return found
}

func units(text string) int { return len(utf16.Encode([]rune(text))) }
