package main

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPassingFaultOfOneSourceAmongSeveralIsRetried(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(quietJob)
	good, busy := fetches(w.site.serve("/good", "<p>Old</p>")), fetches(w.site.fail("/busy", http.StatusServiceUnavailable))
	w.none(w.nextHour(good, busy, findsNothing()))

	w.site.serve("/busy", "<p>New</p>")
	w.model.Script(good, busy, reports("A story."))
	assert.NotContains(t, w.one(w.advance(time.Minute), "A story.").Text, "Could not read")
}

func TestSearchThatWorksHidesNoOtherThatFailed(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_SEARXNG_URL"] = w.site.URL
	w.site.handle("/search", func(out http.ResponseWriter, r *http.Request) {
		if r.FormValue("q") == "toaster" {
			out.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(out, `{"results": []}`)
	})
	w.start().importJobs(quietJob)
	w.one(w.nextHour(calls("WebSearch", `{"query": "kettle"}`), calls("WebSearch", `{"query": "toaster"}`), findsNothing()), "failed", "limiter")
}

func TestCallThatWorksHidesNoOtherThatGotNoAnswer(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_RUN_ATTEMPTS"] = "1"
	w.start().connectTracker()
	require.NoError(t, w.service.connections.Mark(t.Context(), w.owner.caller(), "tracker", []string{"flood"}))
	w.member.add(`{"name": "Review", "schedule": "every 1h", "prompt": "Look", "quiet": true, "connections": ["tracker"]}`)
	w.one(w.nextHour(calls("tracker_flood", `{"megabytes": 9}`), calls("tracker_flood", `{"bytes": 10}`), findsNothing()), "failed", "tracker/flood")
}
