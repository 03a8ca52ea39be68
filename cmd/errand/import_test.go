package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/scheduler"
)

const sampleJobFiles = "../../scheduler/jobfile/testdata"

func importOf(path string, more ...string) []string {
	return append([]string{"import", "--owner", "telegram:100", "--timezone", "Europe/Prague", path}, more...)
}

func importOfSample(name string, more ...string) []string {
	return importOf(filepath.Join(sampleJobFiles, name+".json"), more...)
}

// outline is what matters of an imported job, on one line.
func outline(job scheduler.FileJob) string {
	line := fmt.Sprintln(job.Name+":", job.State, job.Kind(), job.Schedule, job.Timezone, job.Hours, job.Room, job.Thread)
	if job.Times > 0 {
		line += fmt.Sprintf(" %d of %d", job.Fired, job.Times)
	}
	if !job.NextRun.IsZero() {
		line += job.NextRun.UTC().Format(" next Jan 2 15:04")
	}
	return strings.Join(strings.Fields(line), " ")
}

func TestOtherAssistantsJobsMoveIn(t *testing.T) {
	for sample, want := range map[string]struct{ jobs, said []string }{
		"picoclaw": {
			jobs: []string{
				"Dentist: active reminder 2027-03-02T09:00:00Z Europe/Prague next Mar 2 09:00",
				"Tides: active task every 1h Europe/Prague telegram:-100500 7 next Mar 1 08:20",
				"Disk: paused watch 0 6 * * * Europe/Prague",
				"Someone else's: paused reminder 0 20 * * * Europe/Prague",
			},
			said: []string{`"Disk".*paused.*shell command`, `"Last winter"\): left out.*has passed`, `"Seconds"\): left out.*five`, `"Someone else's".*telegram:555`, "4 added.*2 left out"},
		},
		"nanobot": {
			jobs: []string{
				"Stand-up: active task 30 9 * * 1-5 Asia/Tokyo telegram:-100600 12 next Mar 2 00:30",
				"Plants: paused reminder every 3d Europe/Prague",
			},
			said: []string{`"dream"\): left out.*system_event`, `"Plants".*whatsapp`, "2 added.*1 left out"},
		},
		"openclaw": {
			jobs: []string{
				"Inbox: active task every 30m America/New_York 9-16 slack:C9 next Mar 1 14:05",
				"Passport: active reminder 2027-06-01T07:30:00Z Europe/Prague next Jun 1 07:30",
				"Builds: paused task 0 * * * * UTC telegram:-100700 42",
				"Ledger: paused task 0 2 * * * Europe/Prague",
			},
			said: []string{`"Inbox".*vendor/large`, `"Builds".*script`, `"Ledger".*webhook`, `"Sync"\): left out.*command`, `build"\): left out.*on-exit`, "4 added.*2 left out"},
		},
		"hermes": {
			jobs: []string{
				"Prices: active watch every 2h Europe/Prague 4 of 10 next Mar 1 08:45",
				"Flight: active task 2027-04-02T04:15:00Z Europe/Prague slack:C9 next Apr 2 04:15",
				"Papers: paused task 0 8 * * 1 Europe/Prague telegram:-100800 5",
				"Notes: paused task 0 3 * * * Europe/Prague",
			},
			said: []string{`"Flight".*not also to "telegram"`, `"Papers".*arxiv`, `"Notes".*no chat`, `"Watchdog"\): left out.*watchdog.sh`, `"Course"\): left out`, "4 added.*2 left out"},
		},
	} {
		t.Run(sample, func(t *testing.T) {
			w := newWorld(t)
			tried := w.mustErrand(importOfSample(sample, "--dry-run")...)
			assert.Equal(t, len(want.jobs), strings.Count(tried, "): add, "), tried)
			assert.Empty(t, w.jobs())

			said := w.mustErrand(importOfSample(sample)...)
			for _, pattern := range want.said {
				assert.Regexp(t, pattern, said)
				assert.Regexp(t, pattern, tried)
			}
			var jobs []string
			for _, job := range w.jobs() {
				jobs = append(jobs, outline(job))
			}
			assert.ElementsMatch(t, want.jobs, jobs)

			w.jump(400 * day)
			assert.Contains(t, w.mustErrand(importOfSample(sample)...), fmt.Sprintf("0 added, 0 updated, %d already there", len(want.jobs)))
		})
	}
}

func TestOtherAssistantsFileNeedsAnOwnerAndAZone(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_TIMEZONE"] = ""
	file := filepath.Join(sampleJobFiles, "picoclaw.json")
	for reason, arguments := range map[string][]string{
		"--owner telegram:":                  {"import", file},
		"pass --timezone":                    {"import", "--owner", "telegram:100", file},
		"\"Atlantis\" is not a known time z": {"import", "--owner", "telegram:100", "--timezone", "Atlantis", file},
	} {
		_, err := w.errand(arguments...)
		require.ErrorContains(t, err, reason)
	}
	assert.Empty(t, w.jobs())
}

func TestMovedReminderIsSentOnTime(t *testing.T) {
	w := newWorld(t).start()
	w.mustErrand(importOf(w.file(`{"jobs": [{"name": "Tea", "schedule": {"kind": "every", "everyMs": 3600000}, "state": {"nextRunAtMs": 1803802800000},
		"payload": {"message": "Put the kettle on", "deliver": true, "channel": "telegram", "to": "100"}}]}`))...)
	w.none(w.advance(19 * time.Minute))
	w.one(w.advance(time.Minute).to(w.owner.account), "Put the kettle on")
}

func TestLargeFileIsAllOrNothing(t *testing.T) {
	w := newWorld(t)
	jobs := `{"jobs": [{"schedule": "on report of last", "message": "x"}, ` + strings.Repeat(`{"schedule": "1h", "message": "Twin"}, `, 600)
	_, err := w.errand(importOf(w.file(jobs + `{"id": "last", "schedule": "1h", "message": 5}]}`))...)
	require.ErrorContains(t, err, "job 602, field message")
	assert.Empty(t, w.jobs())

	assert.Contains(t, w.mustErrand(importOf(w.file(jobs+`{"id": "last", "schedule": "1h", "message": "x"}]}`))...), "602 added")
	assert.Empty(t, w.log.String(), "progress is only for a terminal")
}

// FuzzImport holds that a file is refused whole, or that its jobs export to a file which changes nothing.
func FuzzImport(f *testing.F) {
	samples, err := filepath.Glob(filepath.Join(sampleJobFiles, "*.json"))
	require.NoError(f, err)
	for _, sample := range samples {
		text, err := os.ReadFile(sample)
		require.NoError(f, err)
		f.Add(string(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		w := newWorld(t)
		file := w.file(text)
		said, err := w.errand(importOf(file)...)
		if err != nil {
			require.Regexp(t, `^nothing was imported: (job \d+|line \d+|a job file has|the file has version)`, err.Error())
			require.Empty(t, w.jobs())
			return
		}
		require.Contains(t, "\n"+said, fmt.Sprintf("\n%d added", len(w.jobs())))
		require.Contains(t, "\n"+w.mustErrand(importOf(file)...), "\n0 added")
		require.Regexp(t, `^0 added, 0 updated, \d+ already there.$`, w.mustErrand("import", w.file(w.mustErrand("export"))))
	})
}
