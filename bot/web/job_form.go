package web

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"errand/scheduler"
	"errand/storage"
)

// jobForm makes, clones or edits a job.
type jobForm struct {
	Form
	Job      storage.Job // with no id if it is new; its spec is what the form starts from
	Revision int         // the one that the person is looking at
	Preview  preview
	Conflict *conflict
}

// conflict is what someone else changed while the form was open.
type conflict struct {
	Author  string
	Changes []change
}

// openJobForm fills the form from the job that the path names, the one to clone, or nothing.
func (r *Request) openJobForm(id string) (form *jobForm, err error) {
	form = &jobForm{}
	if id != "" {
		form.Job, err = r.jobWithID(id, scheduler.Edit)
	} else {
		form.Job, err = r.newJob()
	}
	form.Revision = form.Job.Revision
	form.Fields = append(builderFields(),
		&Field{Name: "kind", Label: "Kind", Kind: RadioField, Value: string(form.Job.Kind),
			Choices: []Choice{{string(storage.Reminder), "Reminder"}, {string(storage.Task), "Task"}, {string(storage.Watch), "Watch"}}},
		&Field{Name: "otherRoom", Label: "Its address", Placeholder: "slack:C012AB3CD or telegram:-100123"},
		&Field{Name: "paused", Label: "Create it paused", Kind: SwitchField})
	for _, field := range specFields(&form.Job.Spec) {
		field.Value = field.get()
		form.Fields = append(form.Fields, &field.Field)
	}
	return form, err
}

func (r *Request) newJob() (job storage.Job, err error) {
	job.Kind, job.Spec.Timezone = storage.Task, r.Jobs.ZoneOf(r.Caller.Person)
	if r.Settings.Get().Model.Name == "" {
		job.Kind = storage.Reminder
	}
	if from := r.FormValue("from"); from != "" {
		source, err := r.jobWithID(from, scheduler.Read)
		if err != nil {
			return job, err
		}
		job.Kind, job.Spec = source.Kind, source.Spec
		job.Spec.Name = scheduler.Shorten("Copy of "+source.Name, scheduler.MaxName)
		if !scheduler.May(r.Caller.Person, source, scheduler.Edit) {
			job.Spec.Room, job.Spec.Thread, job.Spec.Conversation, job.Spec.Scope, job.Spec.Visibility = "", "", "", "", ""
		}
	}
	accounts, err := r.Tx.Accounts(r.Caller.Person.ID)
	job.Home = cmp.Or(append(scheduler.ChatAccounts(accounts), r.Caller.Account)...)
	return job, err
}

// fill takes what was posted, and turns the builder's fields into a schedule in words.
func (f *jobForm) fill(r *Request) {
	f.Fill(r)
	f.Revision = int(int32(r.Number("revision")))
	f.Field("schedule").Value = builtSchedule(&f.Form)
}

// apply writes the form into a spec. What belongs to another kind of job is cleared.
func (f *jobForm) apply(spec *storage.Spec) {
	for _, part := range specFields(spec) {
		switch field := f.Field(part.Name); {
		case field.For != "" && !slices.Contains(strings.Fields(field.For), f.Field("kind").Value):
			part.set("")
		case field.Name == "notifyChannelId" && field.Value == otherRoom:
			part.set(f.Field("otherRoom").Value)
		default:
			part.set(field.Value)
		}
	}
	if !spec.RepeatUntilDone {
		spec.RepeatEvery = "" // its field is hidden then
	}
}

func showJobForm(r *Request) error {
	form, err := r.openJobForm(r.PathValue("id"))
	if err == nil {
		err = r.complete(form)
	}
	if err != nil {
		return err
	}
	return r.Render("job_form", form)
}

// complete adds what only drawing the form needs.
func (r *Request) complete(form *jobForm) (err error) {
	if form.Preview, err = r.preview(form); err != nil {
		return err
	}
	return r.offerChoices(form)
}

func saveJobForm(r *Request) error {
	form, err := r.openJobForm(r.PathValue("id"))
	if err != nil {
		return err
	}
	form.fill(r)
	receipt, err := r.save(form)
	switch {
	case err == nil:
		return r.Redirect(jobPath(receipt.Job.ID), said(receipt))
	case errors.Is(err, scheduler.ErrNothingChanged):
		return r.Redirect(jobPath(form.Job.ID), "Nothing was changed.")
	case errors.Is(err, scheduler.ErrConflict):
		err = r.merge(form)
	case form.Refuse(err):
		err = nil
		form.showError()
	}
	if err == nil {
		err = r.complete(form)
	}
	if err != nil {
		return err
	}
	return r.RenderRefused("job_form", form)
}

func (r *Request) save(form *jobForm) (scheduler.Notice, error) {
	if form.Job.ID != "" {
		return r.Jobs.Update(r.Context(), r.Caller, form.Job.ID, scheduler.Update{Edit: form.apply, Revision: max(form.Revision, 1)})
	}
	caller, draft := r.Caller, scheduler.Draft{Spec: form.Job.Spec, Paused: form.Field("paused").Value != ""}
	caller.Key = "web form " + r.submission()
	form.apply(&draft.Spec)
	return r.Jobs.Add(r.Context(), caller, draft)
}

// showError moves an error from a field that is hidden to one that is not.
func (f *jobForm) showError() {
	switch kind, prompt := storage.Kind(f.Field("kind").Value), f.Field("prompt"); {
	case prompt.Error != "" && kind == storage.Reminder:
		prompt.Error, f.Field("message").Error = "", "A reminder needs a message."
	case prompt.Error != "" && kind == storage.Watch && strings.TrimSpace(prompt.Value) == "":
		prompt.Error, f.Field("watch").Error = "", "A watch needs an address."
	case f.Field("schedule").Error != "":
		f.Field("builder").Value = inWords
	}
}

// merge brings someone else's edit into the fields that this person left alone, and keeps all that
// they typed. Saving again then overwrites nothing unseen.
func (r *Request) merge(form *jobForm) error {
	job, err := r.jobWithID(form.Job.ID, scheduler.Edit)
	if err != nil {
		return err
	}
	latest, err := r.Tx.Revision(job.ID, job.Revision)
	if err != nil {
		return err
	}
	seen, err := r.Tx.Revision(job.ID, form.Revision)
	if errors.Is(err, storage.ErrNotFound) || err == nil && !r.mayReadRevision(job, seen) {
		seen = latest
	} else if err != nil {
		return err
	}
	was := specFields(&seen.Spec)
	for i, theirs := range specFields(&job.Spec) {
		switch mine := form.Field(theirs.Name); {
		case theirs.get() == was[i].get() || theirs.get() == mine.Value:
		case mine.Value == was[i].get():
			mine.Value = theirs.get()
		default:
			mine.Error = fmt.Sprintf("They changed this too, to “%s”. Saving keeps yours.", scheduler.Shorten(theirs.words(), 200))
		}
	}
	if kind := form.Field("kind"); kind.Value == string(seen.Spec.Kind()) {
		kind.Value = string(job.Kind)
	}
	form.Field("builder").Value = inWords
	form.Job, form.Revision, form.Conflict = job, job.Revision, &conflict{Changes: changes(seen.Spec, job.Spec)}
	form.Conflict.Author, err = r.nameOf(latest.AuthorID)
	return err
}

// HasMore reports whether the folded part of the form has something set, or something wrong.
func (f *jobForm) HasMore() bool {
	return slices.ContainsFunc(specFields(&storage.Spec{}), func(unset specField) bool {
		field := f.Field(unset.Name)
		return unset.Group == moreGroup && field != nil && (field.Value != unset.get() || field.Error != "")
	})
}
