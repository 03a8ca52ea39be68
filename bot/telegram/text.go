package telegram

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"
	"github.com/tidwall/gjson"
)

// textOf returns what a message says, wherever Telegram put it.
func textOf(m *models.Message, raw gjson.Result) string {
	return strings.TrimSpace(withLinks(m.Text, m.Entities) + withLinks(m.Caption, m.CaptionEntities) +
		richBlocks(raw.Get("rich_message.blocks")))
}

// hasAttachment tells a person's message without text from a service message.
func hasAttachment(message gjson.Result) bool {
	return slices.ContainsFunc([]string{
		"animation", "audio", "checklist", "contact", "dice", "document", "game", "live_photo", "location", "paid_media",
		"photo", "poll", "rich_message", "sticker", "story", "venue", "video", "video_note", "voice",
	}, func(field string) bool { return message.Get(field).Exists() })
}

// withLinks writes the target of each labelled link after its label. Entities count UTF-16 units.
func withLinks(text string, entities []models.MessageEntity) string {
	units := utf16.Encode([]rune(text))
	var out strings.Builder
	done := 0
	for _, entity := range entities {
		end := entity.Offset + entity.Length
		if entity.Type != models.MessageEntityTypeTextLink || entity.Offset < done || end < entity.Offset || end > len(units) {
			continue
		}
		out.WriteString(string(utf16.Decode(units[done:entity.Offset])))
		out.WriteString(spellLink(string(utf16.Decode(units[entity.Offset:end])), entity.URL))
		done = end
	}
	return out.String() + string(utf16.Decode(units[done:]))
}

func spellLink(label, target string) string {
	if target == "" || target == label {
		return label
	}
	return label + " (" + target + ")"
}

var mention = regexp.MustCompile(`(^|[^\pL\pN_/@])@(\w+)[,:]?`)

// withoutMention removes every "@username" from text, and reports whether there was one.
func withoutMention(text, username string) (string, bool) {
	var out strings.Builder
	done := 0
	for _, at := range mention.FindAllStringSubmatchIndex(text, -1) {
		if strings.EqualFold(text[at[4]:at[5]], username) {
			out.WriteString(text[done:at[3]])
			done = len(text) - len(strings.TrimLeft(text[at[1]:], " "))
		}
	}
	return strings.TrimSpace(out.String() + text[done:]), done > 0
}

// richBlocks reads a rich message, a line for each block. It goes by field names, so that
// it also reads kinds of block that the library has no type for.
func richBlocks(blocks gjson.Result) string {
	var lines []string
	for _, block := range blocks.Array() {
		lines = append(lines,
			richText(block.Get("summary")),
			richText(block),
			strings.TrimSpace(block.Get("label").String()+" "+richBlocks(block.Get("blocks"))),
			richBlocks(block.Get("items")),
		)
		for _, row := range block.Get("cells").Array() {
			var cells []string
			for _, cell := range row.Array() {
				cells = append(cells, richText(cell))
			}
			lines = append(lines, strings.Join(cells, " | "))
		}
		lines = append(lines, richText(block.Get("caption")), richText(block.Get("credit")))
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// richText reads a string, a list of rich texts, or an object that wraps one.
func richText(text gjson.Result) string {
	switch {
	case text.IsArray():
		var all strings.Builder
		for _, item := range text.Array() {
			all.WriteString(richText(item))
		}
		return all.String()
	case text.IsObject():
		label := richText(text.Get("text")) + text.Get("alternative_text").String() + text.Get("expression").String()
		return spellLink(label, text.Get("url").String())
	}
	return text.Str
}
