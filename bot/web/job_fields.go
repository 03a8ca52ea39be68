package web

import (
	"slices"
	"strconv"
	"strings"

	"errand/storage"
)

// specField ties a field of the job form to a part of a spec.
type specField struct {
	Field
	binding
}

// binding reads and writes a part of a spec as a field's value.
type binding struct {
	get func() string
	set func(string)
}

// The groups of the form, from top to bottom.
const (
	whatGroup   = "what"
	timingGroup = "timing"
	whereGroup  = "where"
	limitsGroup = "limits"
	moreGroup   = "more"
)

// specFields is the one table of what the form edits. A job's page, its revisions and the form's
// conflicts are all drawn from it. A part of the spec that is not here is left as it is.
func specFields(spec *storage.Spec) []specField {
	return []specField{
		{Field{Name: "message", Label: "Message", Kind: TextField, Group: whatGroup, For: "reminder", Hint: "Sent as written, with Done and Snooze buttons. No model is asked."}, text(&spec.Message)},
		{Field{Name: "watch", Label: "Address to watch", Group: whatGroup, For: "watch", Placeholder: "https://example.com/news", Hint: "A page, a feed or JSON. Looking costs nothing until it changes."}, text(&spec.Watch)},
		{Field{Name: "select", Label: "Part to watch", Group: whatGroup, For: "watch", Hint: "Optional. A CSS selector for a page, or jq for JSON."}, text(&spec.Select)},
		{Field{Name: "check", Label: "Check command", Group: whatGroup, For: "watch", Hint: "In place of an address: a shell command on the server. If it prints nothing, the job stays quiet."}, text(&spec.Check)},
		{Field{Name: "bridge", Label: "Run the check on", Kind: SelectField, Group: whatGroup, For: "watch", Choices: []Choice{{"", "The server"}},
			Hint: "On a bridge, the check is the name of one that it offers."}, text(&spec.Bridge)},
		{Field{Name: "prompt", Label: "Prompt", Kind: TextField, Group: whatGroup, For: "task watch", Hint: "What the model should do. A watch needs none, and then reports each change as it is."}, text(&spec.Prompt)},
		{Field{Name: "quiet", Label: "Report only when something is new", Kind: SwitchField, Group: whatGroup, For: "task"}, flag(&spec.Quiet)},
		{Field{Name: "repeatUntilDone", Label: "Repeat until someone presses Done", Kind: SwitchField, Group: whatGroup, For: "reminder"}, flag(&spec.RepeatUntilDone)},
		{Field{Name: "repeatEvery", Label: "Time between repeats", Group: whatGroup, For: "reminder", Placeholder: "15m"}, text(&spec.RepeatEvery)},
		{Field{Name: "name", Label: "Name", Group: whatGroup, Hint: "Left empty, it is taken from the text above."}, text(&spec.Name)},

		{Field{Name: "schedule", Label: "Schedule", Placeholder: "weekdays 09:00", Hint: "Such as “every 2h”, “first tuesday of the month at 10”, “tomorrow at 9am” or “on webhook”."}, text(&spec.Schedule)},
		{Field{Name: "timezone", Label: "Time zone", Group: timingGroup, Placeholder: "Europe/Prague"}, text(&spec.Timezone)},
		{Field{Name: "hours", Label: "Only in these hours", Group: timingGroup, Placeholder: "Any hour", Hint: "Such as 9-17, or 22-5 overnight."}, text(&spec.Hours)},
		{Field{Name: "until", Label: "End date", Group: limitsGroup, Placeholder: "Never", Hint: "Such as “31 march”."}, text(&spec.Until)},
		{Field{Name: "times", Label: "End after this many runs", Kind: "number", Group: limitsGroup, Placeholder: "No limit"}, count(&spec.Times)},

		{Field{Name: "notifyChannelId", Label: "Reports to", Kind: SelectField, Group: whereGroup, Hint: "A shared place takes an admin's approval."}, text(&spec.Room)},
		{Field{Name: "visibility", Label: "Who can read it", Kind: SelectField, Group: whereGroup, Hint: "Admins always see its owner, schedule, state and cost.",
			Choices: []Choice{{"", "Only its owner"}, {string(storage.ToAdmins), "Admins"}, {string(storage.ToEveryone), "Everyone"}}}, text(&spec.Visibility)},

		{Field{Name: "assistant", Label: "Assistant", Kind: SelectField, Group: moreGroup, For: "task watch", Choices: []Choice{{"", "The default"}}}, text(&spec.Assistant)},
		{Field{Name: "connections", Label: "Connections", Kind: ChecksField, Group: moreGroup, For: "task watch"}, lines(&spec.Connections)},
		{Field{Name: "mode", Label: "Mode", Kind: SelectField, Group: moreGroup, For: "task watch", Choices: []Choice{{"", "Observe: it only reads"},
			{string(storage.Propose), "Propose: it may ask to write"}, {string(storage.Operate), "Operate: it may use its grants unasked"}}}, text(&spec.Mode)},
		{Field{Name: "grants", Label: "Grants", Kind: TextField, Group: moreGroup, For: "task watch", Placeholder: "tracker/open_draft repository=acme/site",
			Hint: "For the mode operate. A write tool on each line, with any arguments that are pinned."}, lines(&spec.Grants)},
		{Field{Name: "criteria", Label: "Success criteria", Group: moreGroup, For: "task watch", Hint: "A second model call judges each run by them."}, text(&spec.Criteria)},
		{Field{Name: "stopWhen", Label: "End when", Group: moreGroup, For: "task watch", Placeholder: "The parcel has been delivered", Hint: "A condition that the model judges at each run."}, text(&spec.StopWhen)},
		{Field{Name: "model", Label: "Model", Group: moreGroup, For: "task watch", Placeholder: "The default", Hint: "A model of the default provider, or provider/model."}, text(&spec.Model)},
		{Field{Name: "scope", Label: "Whose job it is", Kind: SelectField, Group: moreGroup,
			Choices: []Choice{{"", "Personal"}, {string(storage.Instance), "The whole team's, run by the admins"}}}, text(&spec.Scope)},
		{Field{Name: "conversationSessionId", Label: "Filed under", Kind: SelectField, Group: moreGroup, Choices: []Choice{{"", "Nothing; it stands alone"}},
			Hint: "Only where it is listed in Conversations."}, text(&spec.Conversation)},
		{Field{Name: "thread", Label: "Topic or thread", Group: moreGroup, Hint: "The id of a fixed one to report in. Left empty, the job gets its own."}, text(&spec.Thread)},
		{Field{Name: "catchUp", Label: "Catch up a time missed during downtime", Kind: SwitchField, Group: moreGroup}, flagOnByDefault(&spec.CatchUp)},
		{Field{Name: "plain", Label: "Leave the job's name off its reports", Kind: SwitchField, Group: moreGroup, For: "task watch"}, flag(&spec.Plain)},
		{Field{Name: "inbox", Label: "Keep its reports in the inbox too", Kind: SwitchField, Group: moreGroup}, flag(&spec.Inbox)},
	}
}

func text[T ~string](part *T) binding {
	return binding{func() string { return string(*part) }, func(value string) { *part = T(value) }}
}

func lines(part *[]string) binding {
	return binding{func() string { return strings.Join(*part, "\n") }, func(value string) { *part = Field{Value: value}.Values() }}
}

func switched(on bool) string { return strings.TrimPrefix(strconv.FormatBool(on), "false") }

func flag(part *bool) binding {
	return binding{func() string { return switched(*part) }, func(value string) { *part = value != "" }}
}

func flagOnByDefault(part **bool) binding {
	return binding{func() string { return switched(*part == nil || **part) }, func(value string) { *part = new(value != "") }}
}

// count stores what is no number as a negative one, which the scheduler refuses.
func count(part *int) binding {
	return binding{func() string { return strings.TrimPrefix(strconv.Itoa(*part), "0") }, func(value string) {
		var err error
		if *part, err = strconv.Atoi("0" + strings.TrimSpace(value)); err != nil {
			*part = -1
		}
	}}
}

// words says a field's value for reading.
func (f specField) words() string {
	value := f.get()
	if at := slices.IndexFunc(f.Choices, func(choice Choice) bool { return choice.Value == value }); at >= 0 {
		return f.Choices[at].Label
	}
	if f.Kind == SwitchField {
		return map[bool]string{true: "Yes", false: "No"}[value != ""]
	}
	return value
}

type fact struct{ Label, Value string }

// factsOf lists what is set in a spec, less its name, timing and destination, which pages word themselves.
func factsOf(spec storage.Spec) (facts []fact) {
	unset := specFields(&storage.Spec{})
	for i, field := range specFields(&spec) {
		listed := field.Group == whatGroup && field.Name != "name" || field.Group == moreGroup || field.Name == "visibility"
		if listed && field.get() != unset[i].get() {
			facts = append(facts, fact{field.Label, field.words()})
		}
	}
	return facts
}

type change struct{ Label, Before, After string }

// changes lists how two specs differ.
func changes(before, after storage.Spec) (found []change) {
	old := specFields(&before)
	for i, field := range specFields(&after) {
		if field.get() != old[i].get() {
			found = append(found, change{field.Label, old[i].words(), field.words()})
		}
	}
	return found
}
