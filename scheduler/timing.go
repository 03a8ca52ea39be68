package scheduler

import (
	"time"

	"errand/scheduler/schedule"
	"errand/storage"
)

// timing is a job's schedule together with its hours and its end.
type timing struct {
	schedule.Schedule
	hours schedule.Hours
	until time.Time // zero if it has none
	times int
	zone  *time.Location
}

// zoneOrUTC returns a stored zone. A job whose schedule needs none may have none.
func zoneOrUTC(name string) *time.Location {
	if zone, err := schedule.ParseZone(name); err == nil {
		return zone
	}
	return time.UTC
}

// timingOf reads a stored job, whose spec was checked when it was saved.
func timingOf(job storage.Job) (t timing, err error) {
	t.zone, t.times = zoneOrUTC(job.Spec.Timezone), job.Spec.Times
	if t.Schedule, err = schedule.Restore(job.Spec.Schedule, t.zone, job.Anchor); err != nil {
		return t, err
	}
	if job.Spec.Hours != "" {
		if t.hours, err = schedule.ParseHours(job.Spec.Hours); err != nil {
			return t, err
		}
		if t.Schedule, err = t.Within(t.hours); err != nil {
			return t, err
		}
	}
	if job.Spec.Until != "" {
		t.until, err = time.Parse(time.RFC3339, job.Spec.Until)
	}
	return t, err
}

func (t timing) triggered() bool { return t.Kind() == schedule.Webhook || t.Kind() == schedule.Event }

func (t timing) over(at time.Time) bool { return !t.until.IsZero() && at.After(t.until) }

func (t timing) usedUp(job storage.Job) bool { return t.times > 0 && job.Fired >= t.times }

// first returns the time at which a job that starts or resumes now would run. A wake-up whose time
// has passed still has that time, since it always fires.
func (t timing) first(now time.Time) (time.Time, bool) {
	if t.Kind() == schedule.Once {
		now = time.Time{}
	}
	next, ok := t.Next(now)
	return next.UTC(), ok && !t.over(next)
}

// plan sets an active job's next time. It reports false if the job has none left.
func (t timing) plan(job *storage.Job, now time.Time) bool {
	job.NextRunAt, job.WakeAt, job.ResumeAt = nil, nil, nil
	if t.usedUp(*job) || t.over(now) {
		return false
	}
	if t.triggered() {
		if !t.until.IsZero() {
			job.WakeAt = new(t.until.UTC().Add(time.Millisecond))
		}
		return true
	}
	next, ok := t.first(now)
	if ok {
		t.wakeFor(job, now, next)
	}
	return ok
}

// wakeFor has the clock come back at next, or sooner to account for a time that a clock change skips.
func (t timing) wakeFor(job *storage.Job, now, next time.Time) {
	job.NextRunAt, job.WakeAt = &next, &next
	if skips := t.Skipped(now, next); len(skips) > 0 {
		job.WakeAt = new(skips[0].At.UTC())
	}
}

// upcoming returns the times at which a job will run or, for a proposal, would.
func (t timing) upcoming(job storage.Job, now time.Time, limit int) (times []time.Time) {
	var next time.Time
	var ok bool
	switch {
	case job.NextRunAt != nil:
		next, ok = *job.NextRunAt, true
	case job.ResumeAt != nil:
		next, ok = t.first(job.ResumeAt.Add(-time.Millisecond))
	case job.State == storage.Proposed:
		next, ok = t.first(now)
	}
	if t.times > 0 {
		limit = min(limit, t.times-job.Fired)
	}
	for ; ok && len(times) < limit && !t.over(next); next, ok = t.Next(next) {
		times = append(times, next.UTC())
	}
	return times
}

func (t timing) describe() string {
	words := t.Describe()
	if t.hours.String() != "" {
		words += ", " + t.hours.Describe()
	}
	if t.times > 0 {
		words += ", " + Plural(t.times, "time")
	}
	if !t.until.IsZero() {
		words += ", until " + t.until.In(t.zone).Format("Mon 2 Jan 2006 at 15:04")
	}
	return words
}
