package scheduler

import (
	"cmp"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"errand/configs"
	"errand/scheduler/fetch"
	"errand/scheduler/watch"
	"errand/storage"
)

// Limits on text, in characters. Settings give those on a job's name, prompt and message.
const (
	MaxName = 80
	MaxText = 4000
	maxWord = 200 // ids, model names and the like
)

// textField is one of a spec's texts, with its limit.
type textField struct {
	name  string
	text  *string
	limit int
}

func textFields(spec *storage.Spec, limits configs.Limits) []textField {
	return []textField{
		{"name", &spec.Name, limits.NameLength}, {"prompt", &spec.Prompt, limits.TextLength}, {"message", &spec.Message, limits.TextLength},
		{"check", &spec.Check, MaxText}, {"stopWhen", &spec.StopWhen, 500}, {"watch", &spec.Watch, 2000}, {"select", &spec.Select, 1000},
		{"schedule", &spec.Schedule, maxWord}, {"timezone", &spec.Timezone, maxWord}, {"hours", &spec.Hours, maxWord},
		{"until", &spec.Until, maxWord}, {"repeatEvery", &spec.RepeatEvery, maxWord}, {"model", &spec.Model, maxWord},
		{"criteria", &spec.Criteria, 1000}, {"assistant", &spec.Assistant, maxWord}, {"bridge", &spec.Bridge, maxWord},
		{"notifyChannelId", &spec.Room, maxWord}, {"thread", &spec.Thread, maxWord}, {"conversationSessionId", &spec.Conversation, maxWord},
	}
}

// cleanText lets a text that was stored under a higher limit stay.
func cleanText(spec *storage.Spec, r reading) error {
	spec.Name = strings.Join(strings.Fields(spec.Name), " ")
	stored := textFields(&r.old, r.limits)
	for i, field := range textFields(spec, r.limits) {
		*field.text = strings.TrimSpace(strings.Map(dropControls, *field.text))
		if length := utf8.RuneCountInString(*field.text); length > field.limit && *field.text != *stored[i].text {
			return Refuse(field.name, "The %s has %d characters, and the limit is %d.", field.name, length, field.limit)
		}
	}
	return nil
}

func dropControls(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' {
		return -1
	}
	return r
}

func checkContent(spec *storage.Spec) (err error) {
	looks := spec.Watch != "" || spec.Check != ""
	switch {
	case spec.Message != "" && spec.Prompt != "":
		return Refuse("message", "Give either a message, which is sent as written, or a prompt, which the model carries out; not both.")
	case spec.Message != "" && looks:
		return Refuse("message", "A watch reports what changed, so it takes a prompt or nothing, not a message.")
	case spec.Watch != "" && spec.Check != "":
		return Refuse("check", "Give either an address to watch or a check command; not both.")
	case spec.Message == "" && spec.Prompt == "" && !looks:
		return Refuse("prompt", "A job needs a message to send, a prompt to carry out, or an address to watch.")
	case spec.Select != "" && spec.Watch == "":
		return Refuse("select", "A selector needs an address to watch.")
	case spec.StopWhen != "" && spec.Prompt == "":
		return Refuse("stopWhen", "Only a job with a prompt can judge when to stop.")
	case (spec.RepeatUntilDone || spec.RepeatEvery != "") && spec.Message == "":
		return Refuse("repeatUntilDone", "Only a reminder with a message can repeat until it is done.")
	case spec.Times < 0:
		return Refuse("times", "The number of times must be 1 or more.")
	}
	spec.Quiet = spec.Quiet && spec.Kind() == storage.Task
	if spec.CatchUp != nil && *spec.CatchUp {
		spec.CatchUp = nil
	}
	if spec.Watch != "" {
		if spec.Watch, err = fetch.CleanURL(spec.Watch); err != nil {
			return Refuse("watch", "%s", err)
		}
	}
	if spec.Select != "" {
		if err := watch.CheckSelect(spec.Select); err != nil {
			return Refuse("select", "%s", err)
		}
	}
	spec.Name = cmp.Or(spec.Name, nameFor(*spec))
	return nil
}

// nameFor names a job after the start of its text, or after the site that it watches.
func nameFor(spec storage.Spec) string {
	const length = 40
	text := cmp.Or(spec.Message, spec.Prompt, spec.Check)
	if address, err := url.Parse(spec.Watch); err == nil && address.Host != "" {
		text = strings.TrimPrefix(address.Host, "www.") + strings.TrimSuffix(address.Path, "/")
	}
	return Shorten(strings.Join(strings.Fields(text), " "), length)
}

func checkAudience(spec *storage.Spec) error {
	switch scope := storage.Scope(strings.ToLower(strings.TrimSpace(string(spec.Scope)))); scope {
	case "", "personal":
		spec.Scope = ""
	case storage.Instance:
		spec.Scope = scope
	default:
		return Refuse("scope", "The scope is personal or instance.")
	}
	switch visibility := storage.Visibility(strings.ToLower(strings.TrimSpace(string(spec.Visibility)))); visibility {
	case "", "private":
		spec.Visibility = ""
	case storage.ToAdmins, storage.ToEveryone:
		spec.Visibility = visibility
	default:
		return Refuse("visibility", "The visibility is private, admins or everyone.")
	}
	return nil
}
