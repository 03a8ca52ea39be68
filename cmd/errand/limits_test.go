package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"errand/configs"
)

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
