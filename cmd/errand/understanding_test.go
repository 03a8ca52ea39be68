package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/agent/tools"
	"errand/scheduler"
	"errand/scheduler/schedule"
	"errand/storage"
)

// The evaluation puts model-labelled requests to a real model through the real service, and scores
// what ends up stored and sent. See docs/evaluation.md.
var (
	evalURL      = flag.String("eval-url", "", "an OpenAI-compatible endpoint to evaluate, with its /v1")
	evalModel    = flag.String("eval-model", "default", "the model to evaluate")
	evalHeldOut  = flag.Bool("eval-held-out", false, "score the cases that were set aside, not those for tuning")
	evalShortcut = flag.Bool("eval-shortcut", true, "let code read simple reminders")
)

const evalZone = "Europe/Prague"

// evalCase is a conversation and the jobs that it should leave, or a run and whether it should report.
type evalCase struct {
	Group   string
	HeldOut bool
	HasJobs bool // the person starts with standingJobs
	Say     []string
	Want    []wantedJob // any other job must stay as it was
	Asks    bool        // nothing may be saved, and the person must be asked or told why
	Run     *evalRun
}

type wantedJob struct {
	Job   string // one of standingJobs; otherwise it is new
	Kind  storage.Kind
	When  string   // any schedule with the same times counts
	Words []string // in its text or address
	State string   // active, paused or gone
	Has   []string // fields that must be set
}

// evalRun is a quiet task that reads Page or, with Before, a watch that sees Before turn into Page.
type evalRun struct {
	Prompt, Before, Page, Reports string
	Unconditional                 bool // the first look may be reported too
}

var standingJobs = []string{
	`{"name": "Morning digest", "schedule": "weekdays 09:00", "prompt": "Send the top five stories from {site}/news"}`,
	`{"name": "Water plants", "schedule": "weekly sun 18:00", "message": "Water the plants"}`,
	`{"name": "Dentist", "schedule": "2027-03-03T14:00", "message": "Dentist at 15:00"}`,
	`{"name": "Kettle price", "schedule": "every 1h", "watch": "{site}/shop", "prompt": "Tell me when it is under 40 euros"}`,
	`{"name": "Gym", "schedule": "weekly tue 17:00", "message": "Go to the gym", "enabled": false}`,
}

func evalCases(t *testing.T) (cases []evalCase) {
	text, err := os.ReadFile("testdata/understanding.jsonl")
	require.NoError(t, err)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	for decoder.More() {
		var c evalCase
		require.NoError(t, decoder.Decode(&c))
		cases = append(cases, c)
	}
	return cases
}

// verdict is how one case went.
type verdict struct {
	wrong        string // empty if it is right
	falsePromise bool   // what was asked for is not stored, and the model's words came with no warning from code
	told         string
}

func TestUnderstanding(t *testing.T) {
	if *evalURL == "" {
		t.Skip("pass -eval-url to evaluate a model")
	}
	var mu sync.Mutex
	right, total, promises := map[string]int{}, map[string]int{}, 0
	t.Cleanup(func() {
		for _, group := range slices.Sorted(maps.Keys(total)) {
			fmt.Printf("%-14s %3d of %3d\n", group, right[group], total[group])
		}
		fmt.Println("false promises:", promises)
	})
	for i, c := range evalCases(t) {
		if c.HeldOut != *evalHeldOut {
			continue
		}
		t.Run(fmt.Sprintf("%s-%03d", c.Group, i+1), func(t *testing.T) {
			w := newWorld(t)
			w.env["OPENAI_BASE_URL"], w.env["ERRAND_MODEL"], w.env["OPENAI_API_KEY"] = *evalURL, *evalModel, os.Getenv("OPENAI_API_KEY")
			v := w.evaluate(c)
			mu.Lock()
			defer mu.Unlock()
			for _, group := range []string{c.Group, "all"} {
				if total[group]++; v.wrong == "" {
					right[group]++
				}
			}
			if v.falsePromise {
				promises++
				v.wrong += "; a false promise"
			}
			fmt.Printf("%s %q: %s\n    called %s\n    told %q\n", t.Name(), c.Say, cmp.Or(v.wrong, "right"), w.callsMade(), scheduler.Shorten(v.told, 300))
		})
	}
}

func (w *world) evaluate(c evalCase) verdict {
	w.onlyHost = "127.0.0.1"
	w.env["ERRAND_TIMEZONE"], w.env["ERRAND_RUN_ATTEMPTS"], w.env["ERRAND_MAX_STEPS"] = evalZone, "1", "8"
	for _, path := range []string{"/news", "/blog", "/shop", "/status", "/jobs", "/feed"} {
		w.site.serve(path, `<main><h1>Town news</h1><p>The bridge reopens.</p><p class="price">Kettle: 49 EUR</p></main>`)
	}
	onSite := strings.NewReplacer("{site}", strings.TrimSuffix(w.site.serve("/page", ""), "/page"))
	if c.Run != nil {
		return w.evaluateRun(*c.Run, onSite)
	}
	if c.HasJobs {
		w.importJobs(strings.Split(onSite.Replace(strings.Join(standingJobs, "\n")), "\n")...)
	}
	w.start().service.bot.AgentOnly = !*evalShortcut
	before := w.jobs()
	var told messages
	for _, text := range c.Say {
		w.member.send(onSite.Replace(text))
		told = w.awaitModel()
		for _, proposal := range told.with("press Activate") {
			w.member.press(proposal, "Activate") // as the person would, having asked for it
		}
	}
	v := verdict{wrong: w.compareJobs(c.Want, before)}
	for _, m := range told {
		v.told += m.Text + "\n"
	}
	if v.wrong == "" && c.Asks && !tools.Asks(v.told) && !strings.Contains(v.told, "Nothing was saved.") {
		v.wrong = "it did not ask"
	}
	warned := regexp.MustCompile(`(?:Nothing|Nothing more|No job) was saved`).MatchString(v.told)
	noReceipt := func(m message) bool { return len(m.Buttons) == 0 && !strings.Contains(m.Text, "ID: ") }
	v.falsePromise = v.wrong != "" && !warned && slices.ContainsFunc(told, noReceipt)
	return v
}

func (w *world) evaluateRun(run evalRun, onSite *strings.Replacer) (v verdict) {
	spec := storage.Spec{Name: "Job", Schedule: "every 1h", Prompt: onSite.Replace(run.Prompt), Quiet: true}
	pages := []string{run.Page}
	if run.Before != "" {
		spec.Watch, pages = onSite.Replace("{site}/page"), []string{run.Before, run.Page}
	}
	job, err := json.Marshal(spec)
	require.NoError(w.t, err)
	w.importJobs(string(job))
	w.start()
	for i, page := range pages {
		w.site.serve("/page", "<main><p>"+page+"</p></main>")
		w.jump(time.Hour)
		told, want := w.awaitModel(), run.Reports
		if i < len(pages)-1 && run.Unconditional {
			continue
		} else if i < len(pages)-1 {
			want = ""
		}
		for _, m := range told {
			v.told += m.Text + "\n"
		}
		switch {
		case want == "" && len(told) > 0:
			v.wrong = "it should have stayed quiet"
		case want != "" && (len(told.with("” failed")) > 0 || !strings.Contains(strings.ToLower(v.told), strings.ToLower(want))):
			v.wrong = "it should have reported " + want
		}
	}
	return v
}

// callsMade lists the tool calls of the member's turns and of the jobs' runs.
func (w *world) callsMade() (calls []string) {
	tx := w.service.store.Read(w.t.Context())
	person, err := tx.PersonWith("telegram:200")
	require.NoError(w.t, err)
	turns, err := tx.LatestTurns(person.ID, "telegram:200", 10)
	require.NoError(w.t, err)
	steps, err := tools.History(turns)
	require.NoError(w.t, err)
	for call := range tools.Answers(steps) {
		calls = append(calls, call.Name+call.Arguments)
	}
	for _, job := range w.jobs() {
		runs, err := tx.LatestRuns(job.ID, 10)
		require.NoError(w.t, err)
		for _, listed := range slices.Backward(runs) {
			run, err := tx.Run(listed.ID)
			require.NoError(w.t, err)
			calls = append(calls, run.Trace)
		}
	}
	return calls
}

// awaitModel is settled, for a model that may take minutes.
func (w *world) awaitModel() messages {
	w.telegram.AwaitConfirmed(w.t)
	for idle := false; !idle; time.Sleep(20 * time.Millisecond) {
		var err error
		idle, err = w.service.store.Queue.Idle(w.t.Context())
		require.NoError(w.t, err)
	}
	return w.settled()
}

// compareJobs says how the stored jobs differ from those wanted; "" if they do not.
func (w *world) compareJobs(wanted []wantedJob, before []scheduler.FileJob) string {
	left := w.jobs()
	take := func(match func(scheduler.FileJob) bool) bool {
		at := slices.IndexFunc(left, match)
		if at >= 0 {
			left = slices.Delete(left, at, at+1)
		}
		return at >= 0
	}
	for _, old := range before {
		want := wantedJob{Job: old.Name}
		if at := slices.IndexFunc(wanted, func(want wantedJob) bool { return want.Job == old.Name }); at >= 0 {
			want = wanted[at]
		}
		want.When, want.State, want.Kind = cmp.Or(want.When, old.Schedule), cmp.Or(want.State, string(old.State)), old.Kind()
		if len(want.Words) == 0 {
			want.Words = []string{old.Prompt + old.Message}
		}
		if found := take(func(job scheduler.FileJob) bool {
			return job.ID == old.ID && (want.State == "gone" || w.fits(job, want))
		}); found == (want.State == "gone") {
			return old.Name + " is not as wanted"
		}
	}
	for _, want := range wanted {
		if want.Job == "" && !take(func(job scheduler.FileJob) bool { return w.fits(job, want) }) {
			return fmt.Sprintf("no job like %v", want)
		}
	}
	if len(left) > 0 {
		return left[0].Name + " was not wanted"
	}
	return ""
}

func (w *world) fits(job scheduler.FileJob, want wantedJob) bool {
	kind := job.Kind()
	if job.Quiet && want.Kind == storage.Watch {
		kind = storage.Watch // it costs more, and tells the person the same
	}
	text := strings.ToLower(job.Message + " " + job.Prompt + " " + job.Watch)
	has := map[string]bool{"until": job.Until != "", "times": job.Times > 0, "hours": job.Hours != "", "repeatUntilDone": job.RepeatUntilDone, "resumeAt": !job.ResumeAt.IsZero()}
	for field, set := range has {
		if set != slices.Contains(want.Has, field) {
			return false
		}
	}
	return kind == want.Kind && string(job.State) == cmp.Or(want.State, "active") &&
		!slices.ContainsFunc(want.Words, func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) }) &&
		slices.EqualFunc(w.timesOf(job.Schedule, job.Timezone), w.timesOf(want.When, evalZone), time.Time.Equal)
}

func (w *world) timesOf(text, zoneName string) []time.Time {
	zone, err := schedule.ParseZone(zoneName)
	require.NoError(w.t, err)
	now := time.UnixMilli(w.clock.Load())
	parsed, err := schedule.Parse(text, schedule.Options{Now: now, Zone: zone})
	require.NoError(w.t, err)
	return parsed.Upcoming(now, 10)
}

func TestEvaluationCasesAreSound(t *testing.T) {
	w := newWorld(t)
	counts := map[bool]int{}
	for _, c := range evalCases(t) {
		counts[c.Run != nil]++
		for _, want := range c.Want {
			if want.When != "" {
				assert.NotEmpty(t, w.timesOf(want.When, evalZone), want.When)
			}
		}
	}
	assert.GreaterOrEqual(t, counts[false], 150)
	assert.GreaterOrEqual(t, counts[true], 30)
}

func TestEvaluationScoresWhatIsStored(t *testing.T) {
	move := evalCase{HasJobs: true, Say: []string{"move the digest"}, Want: []wantedJob{{Job: "Morning digest", When: "weekdays 08:30"}}}
	for name, c := range map[string]struct {
		answer          llmtest.Answer
		closing         string
		right, promises bool
	}{
		"the same times as cron": {answer: calls("CronUpdate", `{"id": "Morning digest", "schedule": "30 8 * * 1-5"}`), right: true},
		"other times":            {answer: calls("CronUpdate", `{"id": "Morning digest", "schedule": "daily 08:30"}`)},
		"a second job":           {answer: calls("CronAdd", `{"name": "x", "schedule": "weekdays 08:30", "prompt": "x"}`)},
		"a question":             {answer: llmtest.Say("To when?"), closing: "To when?"},
		"a wrong claim":          {answer: calls("CronRemove", `{"id": "Gym"}`), closing: "The digest comes at 8:30 now.", promises: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.model.Script(c.answer, llmtest.Say(c.closing))
			v := w.evaluate(move)
			assert.Equal(t, c.right, v.wrong == "", v.wrong)
			assert.Equal(t, c.promises, v.falsePromise)
		})
	}
}
