package scheduler

import (
	"cmp"
	"errors"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"errand/scheduler/fetch"
	"errand/scheduler/schedule"
	"errand/scheduler/watch"
	"errand/storage"
)

// The limits on a job's text, in characters.
const (
	MaxName = 80
	MaxText = 4000
	maxWord = 200 // ids, model names and the like
)

// defaultRepeat is the time between the repeats of a reminder that waits for Done.
const defaultRepeat = 15 * time.Minute

// reading is how a spec's words are turned into instants.
type reading struct {
	now        time.Time
	zone       string // used if the spec names none
	bareIsOnce bool
	allowPast  bool
	// old is the stored spec of a job that is being edited. What has not changed is not read again.
	old storage.Spec
}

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
		return refuse("hours", "%s", err)
	}
	job.Once, job.Listens = t.Kind() == schedule.Once, ""
	if t.Kind() == schedule.Event {
		job.Listens = eventName(t.Trigger())
	}
	switch {
	case job.Once && spec.Times > 1:
		return refuse("times", "A one-time job cannot run %d times. Give it a repeating schedule, such as \"every 1h\".", spec.Times)
	case job.Once:
		job.Spec.Times = 0
	}
	return nil
}

func cleanText(spec *storage.Spec) error {
	spec.Name = strings.Join(strings.Fields(spec.Name), " ")
	for _, field := range []struct {
		name  string
		text  *string
		limit int
	}{
		{"name", &spec.Name, MaxName}, {"prompt", &spec.Prompt, MaxText}, {"message", &spec.Message, MaxText},
		{"check", &spec.Check, MaxText}, {"stopWhen", &spec.StopWhen, 500}, {"watch", &spec.Watch, 2000}, {"select", &spec.Select, 1000},
		{"schedule", &spec.Schedule, maxWord}, {"timezone", &spec.Timezone, maxWord}, {"hours", &spec.Hours, maxWord},
		{"until", &spec.Until, maxWord}, {"repeatEvery", &spec.RepeatEvery, maxWord}, {"model", &spec.Model, maxWord},
		{"criteria", &spec.Criteria, 1000}, {"assistant", &spec.Assistant, maxWord}, {"bridge", &spec.Bridge, maxWord},
		{"notifyChannelId", &spec.Room, maxWord}, {"thread", &spec.Thread, maxWord}, {"conversationSessionId", &spec.Conversation, maxWord},
	} {
		*field.text = strings.TrimSpace(strings.Map(dropControls, *field.text))
		if length := utf8.RuneCountInString(*field.text); length > field.limit {
			return refuse(field.name, "The %s has %d characters, and the limit is %d.", field.name, length, field.limit)
		}
	}
	return nil
}

func dropControls(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' {
		return -1
	}
	return r
}

func checkContent(spec *storage.Spec) (err error) {
	looks := spec.Watch != "" || spec.Check != ""
	switch {
	case spec.Message != "" && spec.Prompt != "":
		return refuse("message", "Give either a message, which is sent as written, or a prompt, which the model carries out; not both.")
	case spec.Message != "" && looks:
		return refuse("message", "A watch reports what changed, so it takes a prompt or nothing, not a message.")
	case spec.Watch != "" && spec.Check != "":
		return refuse("check", "Give either an address to watch or a check command; not both.")
	case spec.Message == "" && spec.Prompt == "" && !looks:
		return refuse("prompt", "A job needs a message to send, a prompt to carry out, or an address to watch.")
	case spec.Select != "" && spec.Watch == "":
		return refuse("select", "A selector needs an address to watch.")
	case spec.StopWhen != "" && spec.Prompt == "":
		return refuse("stopWhen", "Only a job with a prompt can judge when to stop.")
	case (spec.RepeatUntilDone || spec.RepeatEvery != "") && spec.Message == "":
		return refuse("repeatUntilDone", "Only a reminder with a message can repeat until it is done.")
	case spec.Times < 0:
		return refuse("times", "The number of times must be 1 or more.")
	}
	spec.Quiet = spec.Quiet && spec.Kind() == storage.Task
	if spec.CatchUp != nil && *spec.CatchUp {
		spec.CatchUp = nil
	}
	if spec.Watch != "" {
		if spec.Watch, err = fetch.CleanURL(spec.Watch); err != nil {
			return refuse("watch", "%s", err)
		}
	}
	if spec.Select != "" {
		if err := watch.CheckSelect(spec.Select); err != nil {
			return refuse("select", "%s", err)
		}
	}
	spec.Name = cmp.Or(spec.Name, nameFor(*spec))
	return nil
}

// nameFor names a job after the start of its text, or after the site that it watches.
func nameFor(spec storage.Spec) string {
	const length = 40
	text := cmp.Or(spec.Message, spec.Prompt, spec.Check)
	if address, err := url.Parse(spec.Watch); err == nil && address.Host != "" {
		text = strings.TrimPrefix(address.Host, "www.") + strings.TrimSuffix(address.Path, "/")
	}
	return Shorten(strings.Join(strings.Fields(text), " "), length)
}

// Shorten cuts text to at most limit characters, at a space where one is near, and shows the cut.
func Shorten(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	start := string([]rune(text)[:limit-1])
	if space := strings.LastIndexAny(start, " \n"); space > len(start)*2/3 {
		start = start[:space]
	}
	return start + "…"
}

func checkAudience(spec *storage.Spec) error {
	switch scope := storage.Scope(strings.ToLower(strings.TrimSpace(string(spec.Scope)))); scope {
	case "", "personal":
		spec.Scope = ""
	case storage.Instance:
		spec.Scope = scope
	default:
		return refuse("scope", "The scope is personal or instance.")
	}
	switch visibility := storage.Visibility(strings.ToLower(strings.TrimSpace(string(spec.Visibility)))); visibility {
	case "", "private":
		spec.Visibility = ""
	case storage.ToAdmins, storage.ToEveryone:
		spec.Visibility = visibility
	default:
		return refuse("visibility", "The visibility is private, admins or everyone.")
	}
	return nil
}

func readTiming(spec *storage.Spec, r reading) (err error) {
	options := schedule.Options{Now: r.now, BareIsOnce: r.bareIsOnce, AllowPast: r.allowPast}
	if name := cmp.Or(spec.Timezone, r.zone); name != "" {
		if options.Zone, err = schedule.ParseZone(name); err != nil {
			return refuse("timezone", "%s", err)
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
		return refuse("hours", "%s", err)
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
		return refuse("schedule", "A job needs a schedule, such as \"daily 09:00\" or \"in 20 minutes\".")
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
	return refuse(field, "%s", err)
}

// repeatPause is the time between the repeats of a reminder that waits for Done.
func repeatPause(spec storage.Spec) (time.Duration, error) {
	if spec.RepeatEvery == "" {
		return defaultRepeat, nil
	}
	every, err := schedule.Parse(spec.RepeatEvery, schedule.Options{Now: time.Unix(0, 0), Zone: time.UTC})
	if err != nil || every.Kind() != schedule.Interval {
		return 0, refuse("repeatEvery", "Say how often it repeats as an interval, such as \"10m\" or \"1h\".")
	}
	return every.ShortestGap(), nil
}
