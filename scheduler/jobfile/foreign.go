package jobfile

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"errand/scheduler"
	"errand/storage"
)

// foreignJob is a job of another assistant, decoded. Its fields for bookkeeping are not read.
type foreignJob interface {
	translate(*translation) error
}

// translation is an entry that is being made from another assistant's job.
type translation struct{ scheduler.ImportEntry }

func decodeForeign[J foreignJob](text string) (scheduler.ImportEntry, error) {
	var job J
	t := translation{scheduler.ImportEntry{Foreign: true}}
	err := json.Unmarshal([]byte(text), &job)
	if err == nil {
		err = job.translate(&t)
	}
	return t.ImportEntry, err
}

func wrong(field, reason string) error { return &scheduler.Refusal{Field: field, Reason: reason} }

func missing(field string) error { return wrong(field, "It is missing.") }

func (t *translation) note(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

func (t *translation) begin(name string, enabled *bool) {
	if t.Name = scheduler.Shorten(name, scheduler.MaxName); t.Name != name {
		t.note("Its name was shortened.")
	}
	if enabled != nil && !*enabled {
		t.State = storage.Paused
	}
}

func (t *translation) every(milliseconds float64, field string) error {
	if milliseconds <= 0 {
		return missing(field)
	}
	seconds := math.Round(milliseconds / 1000)
	if seconds*1000 != milliseconds {
		t.note("Its interval was rounded to whole seconds.")
	}
	t.Schedule = fmt.Sprintf("every %.0fs", seconds)
	return nil
}

// once takes a date and time in ISO 8601, with or without an offset.
func (t *translation) once(at, field string) error {
	if t.Schedule = at; at == "" {
		return missing(field)
	}
	if local, err := time.Parse("2006-01-02T15:04:05", at); err == nil {
		t.Schedule = local.Format("2006-01-02T15:04:05") // less any fraction of a second
	}
	return nil
}

func (t *translation) cron(expression string) error {
	if t.Schedule = expression; expression == "" {
		return missing("schedule.expr")
	}
	return nil
}

func (t *translation) otherSchedule(kind string) error {
	if kind == "" {
		return missing("schedule.kind")
	}
	t.LeftOut = fmt.Sprintf("Errand has no schedule of the kind %.40q.", kind)
	return nil
}

// dropModel leaves the choice to Errand, whose providers have other names.
func (t *translation) dropModel(model string) {
	if model != "" {
		t.note("It will use the default model, not %.80q.", model)
	}
}

func (t *translation) reportsNowhere() {
	t.Pause("Its results were sent to no chat, and here they would go to its owner.")
}

// reportTo takes a chat in any of the spellings "-100:topic:7", "-100/7", "channel:C9" and "user:U1".
// The import pauses a job whose chat is neither its owner's nor a group.
func (t *translation) reportTo(platform, chat, thread string) {
	platform, chat = strings.ToLower(strings.TrimSpace(platform)), strings.TrimSpace(chat)
	if named, rest, _ := strings.Cut(chat, ":"); named == "telegram" || named == "slack" {
		platform, chat = named, rest
	}
	if platform == "cli" || chat == "" && (platform == "" || platform == "last") {
		return
	}
	if chat == "" {
		t.note("It reported to its usual chat on %.40q, and will report to its owner.", platform)
		return
	}
	for _, kind := range []string{"channel:", "group:", "user:"} {
		chat = strings.TrimPrefix(chat, kind)
	}
	if id, within, found := strings.Cut(strings.NewReplacer(":topic:", ":", "/", ":").Replace(chat), ":"); found {
		chat, thread = id, within
	}
	if platform == "slack" {
		chat = strings.ToUpper(chat)
	}
	t.Room, t.Thread = scheduler.Address(platform, chat), thread
}

// chatID is an id that a file may hold as text or as a number.
type chatID string

func (id *chatID) UnmarshalJSON(value []byte) error {
	var number json.Number
	if json.Unmarshal(value, &number) == nil {
		*id = chatID(number)
		return nil
	}
	return json.Unmarshal(value, (*string)(id))
}
