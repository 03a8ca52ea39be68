package web

import (
	"errors"
	"net/http"
	"strings"

	"errand/bot"
	"errand/scheduler"
	"errand/storage"
)

// inWords is the builder's mode in which the schedule is typed.
const inWords = "words"

func builderFields() []*Field {
	return []*Field{
		{Name: "builder", Label: "How to set it", Kind: RadioField, Value: inWords,
			Choices: []Choice{{inWords, "In words"}, {"interval", "Interval"}, {"daily", "Daily"}, {"weekly", "Weekly"}, {"cron", "Cron"}}},
		{Name: "every", Label: "Every", Kind: "number", Value: "1"},
		{Name: "unit", Label: "Unit", Kind: SelectField, Value: "h", Choices: []Choice{{"m", "minutes"}, {"h", "hours"}, {"d", "days"}}},
		{Name: "at", Label: "At", Kind: "time", Value: "09:00"},
		{Name: "days", Label: "On", Kind: ChecksField, Value: "mon",
			Choices: []Choice{{"mon", "Mon"}, {"tue", "Tue"}, {"wed", "Wed"}, {"thu", "Thu"}, {"fri", "Fri"}, {"sat", "Sat"}, {"sun", "Sun"}}},
		{Name: "cron", Label: "Cron expression", Placeholder: "0 9 * * 1-5", Hint: "Five fields: minute, hour, day of month, month, day of week."},
	}
}

// builtSchedule words what the builder holds. The one grammar then reads it like anything typed.
func builtSchedule(form *Form) string {
	value := func(name string) string { return strings.TrimSpace(form.Field(name).Value) }
	switch value("builder") {
	case "interval":
		return "every " + value("every") + value("unit")
	case "daily":
		return "daily at " + value("at")
	case "weekly":
		if value("days") == "" {
			return ""
		}
		return "every " + strings.Join(form.Field("days").Values(), ", ") + " at " + value("at")
	case "cron":
		return value("cron")
	}
	return form.Field("schedule").Value
}

// preview is a schedule in words with its next times, or why it cannot be read.
type preview struct {
	scheduler.Summary
	Problem string
}

func (r *Request) preview(form *jobForm) (shown preview, err error) {
	timing := func(spec storage.Spec) [5]any {
		return [5]any{spec.Schedule, spec.Timezone, spec.Hours, spec.Until, spec.Times}
	}
	spec := form.Job.Spec
	form.apply(&spec)
	switch job := form.Job; {
	case strings.TrimSpace(spec.Schedule) == "":
	case job.ID != "" && timing(spec) == timing(job.Spec): // its rhythm stands, where a new job's would count from now
		shown.Summary, err = scheduler.Summarise(r.Tx, job, r.Caller.Person)
	default:
		// Only the timing is judged, so that it shows before the rest is filled in.
		shown.Summary, err = r.Jobs.Preview(r.Context(), r.Caller, scheduler.Draft{BareIsOnce: job.Once,
			Message: "preview", Schedule: spec.Schedule, Timezone: spec.Timezone, Hours: spec.Hours, Until: spec.Until, Times: spec.Times})
	}
	if refusal, ok := errors.AsType[*scheduler.Refusal](err); ok {
		return preview{Problem: bot.Sentence(refusal.Reason)}, nil
	}
	return shown, err
}

// previewSchedule answers the open form with the preview alone.
func previewSchedule(r *Request) error {
	form, err := r.openJobForm(r.PostFormValue("job"))
	if err != nil {
		return err
	}
	form.fill(r)
	shown, err := r.preview(form)
	if err != nil {
		return err
	}
	return r.execute(http.StatusOK, "job_form", "preview", shown)
}
