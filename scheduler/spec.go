package scheduler

import (
	"time"

	"errand/scheduler/schedule"
	"errand/storage"
)

// define checks a spec as it was typed and stores it in job, in its one spelling.
func define(job *storage.Job, spec storage.Spec, r reading) error {
	if err := cleanText(&spec, r); err != nil {
		return err
	}
	if err := checkContent(&spec); err != nil {
		return err
	}
	if err := checkMode(&spec); err != nil {
		return err
	}
	if err := checkAudience(&spec); err != nil {
		return err
	}
	if err := readTiming(&spec, r); err != nil {
		return err
	}
	return adopt(job, spec, r.now)
}

// adopt gives a job a checked spec. A new schedule counts from now, and so does a first count of times.
func adopt(job *storage.Job, spec storage.Spec, now time.Time) error {
	if spec.Schedule != job.Spec.Schedule {
		job.Anchor = now
	}
	if job.Spec.Times == 0 && spec.Times > 0 {
		job.Fired = 0
	}
	job.Spec = spec
	t, err := timingOf(*job)
	if err != nil {
		return Refuse("hours", "%s", err)
	}
	job.Once, job.Listens = t.Kind() == schedule.Once, ""
	if t.Kind() == schedule.Event {
		job.Listens = eventName(t.Trigger())
	}
	switch {
	case job.Once && spec.Times > 1:
		return Refuse("times", "A one-time job cannot run %d times. Give it a repeating schedule, such as \"every 1h\".", spec.Times)
	case job.Once:
		job.Spec.Times = 0
	}
	return nil
}

// adoptChange is adopt for an edit. An undo keeps the count of runs, and goes back to the schedule's old beat.
func adoptChange(job *storage.Job, change storage.Change, now time.Time) error {
	if change.Anchor == nil {
		return adopt(job, *change.Spec, now)
	}
	fired := job.Fired
	err := adopt(job, *change.Spec, *change.Anchor)
	job.Fired = fired
	return err
}
