package scheduler

import (
	"time"

	"errand/scheduler/schedule"
	"errand/storage"
)

// define checks a spec as it was typed and stores it in job, in its one spelling.
func define(job *storage.Job, spec storage.Spec, r reading) error {
	if err := cleanText(&spec); err != nil {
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

// adopt gives a job a checked spec. A new schedule counts from now.
func adopt(job *storage.Job, spec storage.Spec, now time.Time) error {
	if spec.Schedule != job.Spec.Schedule {
		job.Anchor = now
	}
	if spec.Times != job.Spec.Times {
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
