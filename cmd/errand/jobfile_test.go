package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/storage"
)

func TestExportImportsBackToTheSameJobs(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(groupJob,
		`{"schedule": "every 90 minutes", "hours": "5-21", "times": 5, "message": "Drink <water> & 💧\nagain", "repeatEvery": "20m", "catchUp": false}`,
		`{"schedule": "every 2 weeks on tuesday at 10:00", "timezone": "Europe/Prague", "until": "1 june", "prompt": "Work", "quiet": true, "stopWhen": "done", "model": "small", "plain": true}`,
		`{"schedule": "every 3 days at 08:00", "owner": "slack:U7", "watch": "`+w.site.URL+`/p", "select": ".price", "visibility": "admins"}`,
		`{"schedule": "0 9 L * *", "owner": "telegram:100", "check": "true", "scope": "instance", "state": "proposed"}`,
		`{"name": "Away", "schedule": "daily 07:00", "message": "x"}`, `{"schedule": "on webhook", "prompt": "x", "state": "stopped"}`,
		`{"schedule": "in 3 days", "message": "x"}`, `{"schedule": "in 10m", "message": "Gone by then"}`)
	w.member.say("/pause Away until friday")
	w.owner.say("/pause Team news")
	w.advance(100 * time.Minute)
	exported := w.mustErrand("export")
	assert.NotContains(t, exported, "Gone by then")
	assert.Equal(t, "0 added, 0 updated, 8 already there.", w.mustErrand("import", w.file(exported)))

	w.stop()
	w.useEmptyDatabase()
	w.jump(time.Minute)
	assert.Equal(t, "8 added, 0 updated, 0 already there.", w.mustErrand("import", w.file(exported)))
	assert.Equal(t, exported, w.mustErrand("export"))
	w.none(w.start().unread())
	assert.Zero(t, w.site.visitsTo("/p"))
}

func TestImportingTwiceAddsNothing(t *testing.T) {
	w := newWorld(t)
	file := w.file(`{"jobs": [{"schedule": "in 1h", "message": "Twin"}, {"schedule": "in 1h", "message": "Twin"}, {"schedule": "daily 09:30", "message": "Tea"}]}`)
	arguments := []string{"import", "--owner", "telegram:555", "--timezone", "Asia/Tokyo", file}
	assert.Contains(t, w.mustErrand(append(arguments, "--dry-run")...), "3 added")
	assert.Empty(t, w.jobs())

	assert.Contains(t, w.mustErrand(arguments...), "3 added")
	assert.Equal(t, "Asia/Tokyo", w.job("Tea").Timezone)
	assert.Len(t, w.start().advance(time.Hour).to("telegram:555"), 2)
	assert.Contains(t, w.mustErrand(arguments...), "0 added")
	w.one(w.user("telegram:555").say("/jobs"), "Tea")
}

func TestEditedExportUpdatesItsJobs(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"id": "tea", "schedule": "every 1h", "message": "Tea"}`)
	w.importJobs(`{"id": "tea", "schedule": "every 1h", "message": "Coffee", "nextRun": "2027-03-01T08:20:00Z"}`)

	w.one(w.advance(20*time.Minute), "Coffee")
	assert.Equal(t, w.instant("2027-03-01T09:20:00Z"), w.job("Coffee").NextRun)
	_, err := w.errand("import", w.file(`{"jobs": [{"id": "tea", "owner": "telegram:300", "schedule": "1h", "message": "Mine"}]}`))
	require.ErrorContains(t, err, "someone else's")
}

func TestBadFileImportsNothing(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_TIMEZONE"] = ""
	for job, reason := range map[string]string{
		`{"name": "Bad", "schedule": "whenever", "message": "x"}`: `job 2 ("Bad"), field schedule`,
		`{"schedule": "2020-01-01T09:00:00Z", "message": "x"}`:    "field schedule",
		`{"schedule": "daily 09:00", "message": "x"}`:             "--timezone",
		`{"schedule": "1h"}`: "field prompt",
		`{"schedule": "1h", "message": "x", "owner": "irc:me"}`:                    "field owner",
		`{"schedule": "1h", "message": "x", "state": "asleep"}`:                    "field state",
		`{"schedule": "1h", "message": "x", "notifyChannelId": "telegram:300"}`:    "field notifyChannelId",
		`{"schedule": "1h", "message": "x", "id": "first"}`:                        "field id",
		`{"schedule": "1h", "check": "true"}`:                                      "admin",
		`{"schedule": "1h", "mesage": "x"}`:                                        "mesage", //nolint:misspell // the fault in question
		`{"schedule": "on report of nothing", "message": "x"}`:                     "nothing",
		`{"schedule": "1h", "message": "x", "times": 2, "timesRun": 2, "id": "b"}`: "never run",
	} {
		_, err := w.errand("import", "--owner", w.member.account, w.file(`{"jobs": [{"id": "first", "schedule": "1h", "message": "Fine"}, `+job+`]}`))
		assert.ErrorContains(t, err, reason, job)
	}
	assert.Empty(t, w.jobs())
}

func TestImportedProposalCanBeActivated(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"name": "Tea", "schedule": "every 1h", "message": "Tea", "state": "proposed"}`)

	w.member.press(w.one(w.member.say("/job Tea"), "Proposed"), "Activate")
	assert.Equal(t, storage.Active, w.job("Tea").State)
}

func TestNext(t *testing.T) {
	w := newWorld(t)
	assert.JSONEq(t, `{"description": "every weekday at 09:00", "times": ["2027-03-02T09:00:00+01:00", "2027-03-03T09:00:00+01:00"]}`,
		w.mustErrand("next", "--timezone", "Europe/Prague", "--count", "2", "--json", "weekdays 09:00"))
	assert.Contains(t, w.mustErrand("next", "--from", "2030-01-01T00:00:00Z", "in", "2", "days"), "Thu 3 Jan 2030")
	_, err := w.errand("next", "0 9 30 2 *")
	assert.ErrorContains(t, err, "never")
}
