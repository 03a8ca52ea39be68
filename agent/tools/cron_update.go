package tools

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"errand/agent"
	"errand/scheduler"
	"errand/scheduler/schedule"
	"errand/storage"
)

type updateArguments struct {
	ID       string `json:"id"`
	Enabled  *bool  `json:"enabled,omitempty"`
	ResumeAt string `json:"resumeAt,omitempty"`
	Schedule string `json:"schedule,omitempty"`
	When     string `json:"when,omitempty"` // what a model that made a wake-up calls its schedule
	jobFields
	Name  string   `json:"name,omitempty"`
	Clear []string `json:"clear,omitempty"`
}

func (c *Chat) update(ctx context.Context, args updateArguments) (agent.Result, error) {
	if args.Schedule != "" && args.When != "" && args.Schedule != args.When {
		return agent.Result{}, agent.Mistakef("A job has one schedule, and this call gives two.")
	}
	if args.Watch != "" && !c.Kit.mayFetch(args.Watch) {
		return agent.Result{}, errMadeUpAddress
	}
	// If this fails, Update says why; or gives the result that it had before a crash, when the job had another name.
	job, _ := c.Jobs.Job(ctx, c.Caller, args.ID, scheduler.Manage)
	if given := cmp.Or(args.Schedule, args.When); given != "" {
		args.Schedule = c.ownChange(given, job)
	}
	args.Message, args.Prompt = c.eitherText(args.Message, args.Prompt, args.Watch != "")
	c.completeChange(&args, job.Spec)
	clearable := clearers(&storage.Spec{})
	for _, field := range args.Clear {
		if clearable[field] == nil {
			return agent.Result{}, agent.Mistakef("%q cannot be cleared. These can: %s.", field, strings.Join(slices.Sorted(maps.Keys(clearable)), ", "))
		}
	}
	update := scheduler.Update{Enabled: args.Enabled, ResumeAt: schedule.InEnglish(args.ResumeAt)}
	if args.Name+args.Schedule != "" || !reflect.ValueOf(args.jobFields).IsZero() || len(args.Clear) > 0 {
		update.Edit = args.edit
	}
	return confirm(c.Jobs.Update(ctx, c.changer(ctx, args.ID), args.ID, update))
}

func (args updateArguments) edit(spec *storage.Spec) {
	for _, field := range args.Clear {
		clearers(spec)[field]()
	}
	// A reminder that is given a prompt becomes a task, and the reverse.
	switch {
	case args.Prompt != "" && args.Message == "":
		spec.Message, spec.RepeatUntilDone, spec.RepeatEvery = "", false, ""
	case args.Message != "" && args.Prompt == "":
		spec.Prompt = ""
	}
	overwrite(&spec.Name, args.Name)
	overwrite(&spec.Schedule, args.Schedule)
	args.writeTo(spec)
}

// clearers returns, by public name, a function that removes each optional field of spec.
func clearers(spec *storage.Spec) map[string]func() {
	return map[string]func(){
		"prompt":                func() { spec.Prompt = "" },
		"message":               func() { spec.Message = "" },
		"watch":                 func() { spec.Watch, spec.Select = "", "" },
		"select":                func() { spec.Select = "" },
		"check":                 func() { spec.Check, spec.Bridge = "", "" },
		"assistant":             func() { spec.Assistant = "" },
		"connections":           func() { spec.Connections, spec.Mode, spec.Grants = nil, "", nil },
		"grants":                func() { spec.Grants = nil },
		"criteria":              func() { spec.Criteria = "" },
		"hours":                 func() { spec.Hours = "" },
		"until":                 func() { spec.Until = "" },
		"times":                 func() { spec.Times = 0 },
		"stopWhen":              func() { spec.StopWhen = "" },
		"model":                 func() { spec.Model = "" },
		"quiet":                 func() { spec.Quiet = false },
		"plain":                 func() { spec.Plain = false },
		"repeatUntilDone":       func() { spec.RepeatUntilDone, spec.RepeatEvery = false, "" },
		"notifyChannelId":       func() { spec.Room = "" },
		"conversationSessionId": func() { spec.Conversation = "" },
	}
}
