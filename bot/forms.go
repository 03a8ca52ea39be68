package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"errand/bot/chat"
	"errand/scheduler"
	"errand/storage"
)

// member returns the caller behind a form, whose receipts go to their direct chat.
func (h host) member(ctx context.Context, user string) (scheduler.Caller, error) {
	person, err := h.meet(ctx, h.platform, user, "")
	if err == nil && !person.Role.AtLeast(storage.Member) {
		err = &scheduler.Refusal{Reason: "This is a private bot."}
	}
	account := scheduler.Address(h.platform.Name(), user)
	return scheduler.Caller{Person: person, Account: account, Place: &scheduler.Place{Chat: account, Conversation: account}}, err
}

// OpenForm implements chat.Host.
func (h host) OpenForm(ctx context.Context, user, action string) (chat.Form, string, error) {
	caller, err := h.member(ctx, user)
	form := chat.Form{ID: newAction, Title: "New job", Submit: "Create"}
	spec := storage.Spec{Timezone: h.Jobs.ZoneOf(caller.Person)}
	if reference, editing := strings.CutPrefix(action, editAction+":"); editing && err == nil {
		var job storage.Job
		job, err = h.Jobs.Job(ctx, caller, reference, scheduler.Edit)
		form, spec = chat.Form{ID: fmt.Sprint(job.ID, ":", job.Revision), Title: "Edit job", Submit: "Save"}, job.Spec
	}
	if refusal, ok := errors.AsType[*scheduler.Refusal](err); ok {
		return chat.Form{}, refusal.Reason, nil
	}
	for _, field := range h.formFields(&spec, caller) {
		field.input.Value, field.input.Optional = field.get(), field.input.Name != "schedule"
		form.Inputs = append(form.Inputs, field.input)
	}
	return form, "", err
}

// SubmitForm implements chat.Host.
func (h host) SubmitForm(ctx context.Context, submission chat.Submission) (chat.InputErrors, error) {
	caller, err := h.member(ctx, submission.User)
	caller.Key = "form " + h.platform.Name() + " " + submission.Key
	fill := func(spec *storage.Spec) {
		for _, field := range h.formFields(spec, caller) {
			if value := submission.Values[field.input.Name]; value != field.get() {
				field.set(value)
			}
		}
	}
	if jobID, revision, editing := strings.Cut(submission.Form, ":"); err == nil && editing {
		number, _ := strconv.Atoi(revision)
		_, err = h.Jobs.Update(ctx, caller, jobID, scheduler.Update{Edit: fill, Revision: max(number, 1)})
	} else if err == nil {
		var draft scheduler.Draft
		fill(&draft.Spec)
		_, err = h.Jobs.Add(ctx, caller, draft)
	}
	refusal, refused := errors.AsType[*scheduler.Refusal](err)
	switch {
	case refusal == scheduler.ErrNothingChanged:
		return nil, nil
	case refused && slices.ContainsFunc(h.formFields(&storage.Spec{}, caller), func(f formField) bool { return f.input.Name == refusal.Field }):
		return chat.InputErrors{refusal.Field: Sentence(refusal.Reason)}, nil
	case refused:
		return chat.InputErrors{"schedule": Sentence(refusal.Reason)}, nil
	case err != nil:
		return nil, err
	}
	return nil, h.Accept(ctx, chat.Event{Key: caller.Key, Kind: chat.HomeOpened, User: submission.User, Place: chat.Place{Chat: submission.User}})
}

// formField ties an input to a part of a spec.
type formField struct {
	input chat.Input
	get   func() string
	set   func(string)
}

func textField[T ~string](field *T, input chat.Input) formField {
	return formField{input, func() string { return string(*field) }, func(value string) { *field = T(value) }}
}

func switchField(field *bool, name, label string) formField {
	return formField{chat.Input{Name: name, Kind: chat.SwitchInput, Label: label},
		func() string { return strings.TrimPrefix(strconv.FormatBool(*field), "false") }, func(value string) { *field = value != "" }}
}

// choiceField's first choice stands for the field's zero value.
func choiceField[T ~string](field *T, name, label string, choices ...chat.Choice) formField {
	choice := textField(field, chat.Input{Name: name, Kind: chat.ChoiceInput, Label: label, Choices: choices})
	choice.get = func() string { return cmp.Or(string(*field), choices[0].Value) }
	return choice
}

// formFields lists the job form's inputs. A room on another platform is not shown, and so stays as it is.
func (h host) formFields(spec *storage.Spec, caller scheduler.Caller) []formField {
	line := func(name, label, hint string) chat.Input {
		return chat.Input{Name: name, Kind: chat.LineInput, Label: label, Hint: hint}
	}
	room := textField(&spec.Room, chat.Input{Name: "notifyChannelId", Kind: chat.RoomInput, Label: "Report to a channel", Hint: "Leave it empty to get the reports yourself. A channel takes an admin's approval."})
	room.get = func() string {
		if platform, id := scheduler.SplitAddress(spec.Room); platform == h.platform.Name() {
			return id
		}
		return ""
	}
	fields := []formField{
		textField(&spec.Name, line("name", "Name", "")),
		textField(&spec.Schedule, line("schedule", "When", "weekdays 09:00 · every 2h · tomorrow at 9am · 0 9 * * 1")),
		textField(&spec.Timezone, line("timezone", "Time zone", "")),
		textField(&spec.Prompt, chat.Input{Name: "prompt", Kind: chat.TextInput, Label: "Task", Hint: "What the model should do, or look for in a watched page."}),
		textField(&spec.Message, chat.Input{Name: "message", Kind: chat.TextInput, Label: "Or a reminder", Hint: "Sent as written, with no model."}),
		textField(&spec.Watch, line("watch", "Address to watch", "A page, feed or JSON. Looking costs nothing until it changes.")),
		textField(&spec.Select, line("select", "Part to watch", "A CSS selector, or jq for JSON.")),
		switchField(&spec.Quiet, "quiet", "Report only when something is new"),
		switchField(&spec.RepeatUntilDone, "repeatUntilDone", "Repeat the reminder until it is done"),
		textField(&spec.Hours, line("hours", "Only in these hours", "9-17")),
		textField(&spec.Until, line("until", "End date", "31 march")),
		room,
		choiceField(&spec.Visibility, "visibility", "Who can read it",
			chat.Choice{Label: "Only me", Value: "private"}, chat.Choice{Label: "Admins", Value: "admins"}, chat.Choice{Label: "Everyone", Value: "everyone"}),
	}
	if caller.Admin() {
		fields = append(fields, choiceField(&spec.Scope, "scope", "Whose job it is",
			chat.Choice{Label: "Mine", Value: "personal"}, chat.Choice{Label: "The whole team's", Value: "instance"}))
	}
	return fields
}
