package scheduler

import (
	"cmp"
	"errors"
	"time"

	"errand/configs"
	"errand/scheduler/schedule"
	"errand/storage"
)

// defaultRepeat is the time between the repeats of a reminder that waits for Done.
const defaultRepeat = 15 * time.Minute

// reading is how a spec's words are turned into instants.
type reading struct {
	now        time.Time
	zone       string // used if the spec names none
	bareIsOnce bool
	allowPast  bool
	limits     configs.Limits
	// old is the stored spec of a job that is being edited. What has not changed is not read again.
	old storage.Spec
}

func readTiming(spec *storage.Spec, r reading) (err error) {
	options := schedule.Options{Now: r.now, BareIsOnce: r.bareIsOnce, AllowPast: r.allowPast}
	if name := cmp.Or(spec.Timezone, r.zone); name != "" {
		if options.Zone, err = schedule.ParseZone(name); err != nil {
			return Refuse("timezone", "%s", err)
		}
	}
	if err := readSchedule(spec, &options, r.old); err != nil {
		return err
	}
	if options.Zone != nil {
		spec.Timezone = options.Zone.String()
	}

	hours, err := schedule.ParseHours(spec.Hours)
	if err != nil {
		return Refuse("hours", "%s", err)
	}
	if spec.Hours = hours.String(); spec.Hours != "" && options.Zone == nil {
		return ErrNeedsZone
	}
	if spec.Until != "" && spec.Until != r.old.Until {
		until, err := schedule.ParseUntil(spec.Until, options, true)
		if err != nil {
			return timeRefusal("until", err)
		}
		spec.Until = until.In(cmp.Or(options.Zone, time.UTC)).Format(time.RFC3339Nano)
	}
	if spec.RepeatEvery != "" {
		spec.RepeatUntilDone = true
		_, err = repeatPause(*spec)
	}
	return err
}

// readSchedule also takes the zone from the schedule's words, if they name one.
func readSchedule(spec *storage.Spec, options *schedule.Options, old storage.Spec) error {
	if spec.Schedule == "" {
		return Refuse("schedule", "A job needs a schedule, such as \"daily 09:00\" or \"in 20 minutes\".")
	}
	if spec.Schedule == old.Schedule {
		// A one-time job that is only given another zone keeps its clock time.
		at, err := time.Parse(time.RFC3339, old.Schedule)
		if err != nil || old.Timezone == "" || options.Zone == nil || options.Zone.String() == old.Timezone {
			return nil //nolint:nilerr // any other schedule stays as it is stored
		}
		spec.Schedule = at.In(zoneOrUTC(old.Timezone)).Format("2006-01-02T15:04:05")
	}
	parsed, err := schedule.Parse(spec.Schedule, *options)
	if err != nil {
		return timeRefusal("schedule", err)
	}
	spec.Schedule, options.Zone = parsed.String(), parsed.Zone()
	return nil
}

func timeRefusal(field string, err error) error {
	if errors.Is(err, schedule.ErrNeedsZone) {
		return ErrNeedsZone
	}
	return Refuse(field, "%s", err)
}

// repeatPause is the time between the repeats of a reminder that waits for Done.
func repeatPause(spec storage.Spec) (time.Duration, error) {
	if spec.RepeatEvery == "" {
		return defaultRepeat, nil
	}
	every, err := schedule.Parse(spec.RepeatEvery, schedule.Options{Now: time.Unix(0, 0), Zone: time.UTC})
	if err != nil || every.Kind() != schedule.Interval {
		return 0, Refuse("repeatEvery", "Say how often it repeats as an interval, such as \"10m\" or \"1h\".")
	}
	return every.ShortestGap(), nil
}
