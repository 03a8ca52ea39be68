package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/configs"
	"errand/storage"
)

const largestFile = 20 << 20 // by default

func TestAdminSetsTheLimitsOfWebhooks(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"id": "hook", "schedule": "on webhook", "message": "Ring"}`)
	token := w.mustErrand("token", "--job", "hook")
	w.saveSettings(configs.Values{"ERRAND_MAX_WEBHOOK_KB": "100", "ERRAND_MAX_WEBHOOK_CALLS": "1"})

	assert.Equal(t, http.StatusAccepted, w.callHook(token, "", strings.Repeat("x", 100<<10)))
	caller := w.anonymous()
	caller.header.Set("Authorization", "Bearer "+token)
	assert.Contains(t, caller.post("/hooks/hook", "x", strings.Repeat("x", 100<<10)).source, "is 100 KB.")
	tooOften := caller.post("/hooks/hook")
	assert.Equal(t, http.StatusTooManyRequests, tooOften.status)
	assert.Contains(t, tooOften.source, "The limit is 1 a minute for a job.")
	w.one(w.settled(), "Ring")
}

func TestAdminSetsTheTimeForACheck(t *testing.T) {
	w := newWorld(t).start()
	w.saveSettings(configs.Values{"ERRAND_CHECK_TIMEOUT": "1s"})
	w.importJobs(`{"name": "Slow", "owner": "telegram:100", "schedule": "every 1h", "check": "sleep 20"}`)
	w.one(w.nextHour(), "Slow", "time limit of 1s")
}

func TestAdminSetsTheSizeOfPagesAndFiles(t *testing.T) {
	w := newWorld(t).start()
	text := strings.Repeat("A line of text.\n", 1<<16+1)
	watch := "/watch " + w.site.serve("/long", text, "text/plain") + " every 1h"
	w.one(w.member.say(watch), "Saved")

	w.saveSettings(configs.Values{"ERRAND_MAX_PAGE_MB": "1", "ERRAND_MAX_STORAGE_MB": "1"})
	w.one(w.other.say(watch), "the limit of 1 MB")
	assert.Contains(t, w.member.visit().upload("", "long.txt", text), "at most 1 MB in 2000 files")
}

func TestAdminSetsTheSizeOfOneFileAndOfAChecksOutput(t *testing.T) {
	w := newWorld(t).start()
	w.saveSettings(configs.Values{"ERRAND_MAX_FILE_MB": "21", "ERRAND_MAX_CHECK_KB": "1"})
	page := w.member.visit().upload("", "fits.txt", strings.Repeat("x", 21<<20), "over.txt", strings.Repeat("x", 21<<20+1))
	assert.Contains(t, page, "Kept fits.txt")
	assert.Contains(t, page, "at most 21 MB")

	w.importJobs(`{"name": "Wordy", "owner": "telegram:100", "schedule": "every 1h", "check": "seq 1000"}`)
	w.one(w.nextHour(), "Wordy", "limit of 1 KB")
}

func TestAdminSetsTheLengthOfTextsAndStoredOnesStay(t *testing.T) {
	w := newWorld(t).start()
	name, message := strings.Repeat("N", 120), strings.Repeat("Long. ", 1000)+"End."
	job := fmt.Sprintf(`{"name": %q, "schedule": "daily 09:00", "message": %q}`, name, message)
	w.one(w.member.ask("Do it", calls("CronAdd", "%s", job)), "Nothing was saved", "the limit is 80")

	w.saveSettings(configs.Values{"ERRAND_MAX_NAME_LENGTH": "120", "ERRAND_MAX_TEXT_LENGTH": "8,000"})
	w.member.ask("Do it", calls("CronAdd", "%s", job))
	require.Len(t, w.jobs(), 1)
	w.saveSettings(configs.Values{"ERRAND_MAX_NAME_LENGTH": "80", "ERRAND_MAX_TEXT_LENGTH": "100"})
	id := w.jobs()[0].ID
	w.member.ask("Change it", calls("CronUpdate", `{"id": %q, "schedule": "daily 10:00"}`, id))
	assert.Equal(t, storage.Spec{Name: name, Schedule: "every day at 10:00", Message: message, Timezone: "UTC"}, w.jobs()[0].Spec)
	w.one(w.member.ask("Change it", calls("CronUpdate", `{"id": %q, "message": %q}`, id, message[6:])), "Nothing was saved", "the limit is 100")

	export := filepath.Join(t.TempDir(), "jobs.json")
	require.NoError(t, os.WriteFile(export, []byte(w.mustErrand("export")), 0o600))
	assert.Contains(t, w.mustErrand("import", export), "1 already there")
}
