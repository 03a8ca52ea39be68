package tools

import "errand/storage"

// jobFields are the arguments that CronAdd and CronUpdate share. The commonest come first, since
// some servers make a model write them in this order, and it stops when it has said enough.
type jobFields struct {
	Message         string   `json:"message,omitempty"`
	Prompt          string   `json:"prompt,omitempty"`
	Watch           string   `json:"watch,omitempty"`
	Timezone        string   `json:"timezone,omitempty"`
	Quiet           *bool    `json:"quiet,omitempty"`
	Select          string   `json:"select,omitempty"`
	Hours           string   `json:"hours,omitempty"`
	Until           string   `json:"until,omitempty"`
	Times           int      `json:"times,omitempty"`
	StopWhen        string   `json:"stopWhen,omitempty"`
	Model           string   `json:"model,omitempty"`
	Plain           *bool    `json:"plain,omitempty"`
	RepeatUntilDone *bool    `json:"repeatUntilDone,omitempty"`
	Inbox           *bool    `json:"inbox,omitempty"`
	RepeatEvery     string   `json:"repeatEvery,omitempty"`
	CatchUp         *bool    `json:"catchUp,omitempty"`
	Visibility      string   `json:"visibility,omitempty"`
	Conversation    string   `json:"conversationSessionId,omitempty"`
	Scope           string   `json:"scope,omitempty"`
	Room            string   `json:"notifyChannelId,omitempty"`
	Bridge          string   `json:"bridge,omitempty"`
	Assistant       string   `json:"assistant,omitempty"`
	Connections     []string `json:"connections,omitempty"`
	Mode            string   `json:"mode,omitempty"`
	Grants          []string `json:"grants,omitempty"`
	Criteria        string   `json:"criteria,omitempty"`
	Check           string   `json:"check,omitempty"`
}

// writeTo overwrites the fields of spec that were given.
func (f jobFields) writeTo(spec *storage.Spec) {
	overwrite(&spec.Prompt, f.Prompt)
	overwrite(&spec.Message, f.Message)
	overwrite(&spec.Timezone, f.Timezone)
	overwrite(&spec.Watch, f.Watch)
	overwrite(&spec.Select, f.Select)
	overwrite(&spec.Hours, f.Hours)
	overwrite(&spec.Until, f.Until)
	overwrite(&spec.Times, f.Times)
	overwrite(&spec.StopWhen, f.StopWhen)
	overwrite(&spec.Model, f.Model)
	overwrite(&spec.RepeatEvery, f.RepeatEvery)
	overwrite(&spec.CatchUp, f.CatchUp)
	overwrite(&spec.Visibility, storage.Visibility(f.Visibility))
	overwrite(&spec.Conversation, f.Conversation)
	overwrite(&spec.Scope, storage.Scope(f.Scope))
	overwrite(&spec.Room, f.Room)
	overwrite(&spec.Check, f.Check)
	overwrite(&spec.Bridge, f.Bridge)
	overwrite(&spec.Assistant, f.Assistant)
	overwrite(&spec.Mode, storage.Mode(f.Mode))
	overwrite(&spec.Criteria, f.Criteria)
	for field, given := range map[*[]string][]string{&spec.Connections: f.Connections, &spec.Grants: f.Grants} {
		if len(given) > 0 {
			*field = given
		}
	}
	for field, given := range map[*bool]*bool{&spec.Quiet: f.Quiet, &spec.Plain: f.Plain, &spec.Inbox: f.Inbox, &spec.RepeatUntilDone: f.RepeatUntilDone} {
		if given != nil {
			*field = *given
		}
	}
	if f.RepeatUntilDone != nil && !*f.RepeatUntilDone {
		spec.RepeatEvery = ""
	}
}

func overwrite[T comparable](field *T, given T) {
	if given != *new(T) {
		*field = given
	}
}
