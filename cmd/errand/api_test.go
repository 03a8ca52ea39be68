package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// apiClient calls the API with one token.
type apiClient struct {
	w     *world
	token string
}

func (u user) apiClient() apiClient {
	token, err := u.w.service.jobs.NewAPIToken(u.w.t.Context(), u.caller(), "test")
	require.NoError(u.w.t, err)
	return apiClient{u.w, token}
}

// send takes a method and a path on the service, with a space between.
func (c apiClient) send(request, body string) (status int, answer string) {
	c.w.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(c.w.t.Context(), method, c.w.url(path), strings.NewReader(body))
	require.NoError(c.w.t, err)
	r.Header.Set("Authorization", "Bearer "+c.token)
	response, err := http.DefaultClient.Do(r)
	require.NoError(c.w.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(c.w.t, err)
	return response.StatusCode, string(text)
}

// call takes a path under /api/v1, and requires a status.
func (c apiClient) call(status int, request string, body ...string) gjson.Result {
	c.w.t.Helper()
	got, answer := c.send(strings.Replace(request, " ", " /api/v1", 1), strings.Join(body, ""))
	require.Equal(c.w.t, status, got, "%s: %s", request, answer)
	return gjson.Parse(answer)
}

func (c apiClient) create(fields string) (path string) {
	c.w.t.Helper()
	return "/jobs/" + c.call(201, "POST /jobs", "{"+fields+"}").Get("id").Str
}

const payroll = `"name": "Payroll", "schedule": "daily 09:00", "message": "Pay the ferryman"`

func TestAPILeadsAJobThroughItsLife(t *testing.T) {
	w := newWorld(t).start()
	api := w.member.apiClient()
	made := api.call(201, "POST /jobs", "\ufeff{"+payroll+`, "timezone": "europe/prague", "until": "2027-12-24"}`)
	assert.JSONEq(t, `["telegram:200", "active", "reminder", 1, "Europe/Prague", "2027-03-02T09:00:00+01:00"]`, made.Get("[owner,state,kind,revision,timezone,nextRun]").Raw)
	job := "/jobs/" + made.Get("id").Str

	changed := api.call(200, "PATCH "+job, `{"revision": 1, "schedule": "daily 10:00", "until": null}`)
	assert.JSONEq(t, `[2, "Pay the ferryman", "2027-03-01T10:00:00+01:00"]`, changed.Get("[revision,message,nextRun,until]").Raw)
	assert.Equal(t, "revision", api.call(409, "PATCH "+job, `{"revision": 1, "name": "Stale"}`).Get("field").Str)
	assert.Equal(t, "revision", api.call(400, "PATCH "+job, `{"name": "Blind"}`).Get("field").Str)
	assert.EqualValues(t, 2, api.call(200, "PATCH "+job, `{"revision": 2, "name": "Payroll"}`).Get("revision").Int(), "a repeat changes nothing")

	assert.Equal(t, "paused", api.call(200, "POST "+job+"/pause").Get("state").Str)
	assert.Equal(t, "active", api.call(200, "POST /jobs/payroll/resume").Get("state").Str)
	w.one(w.advance(time.Hour).to(w.member.account), "Pay the ferryman")
	assert.Equal(t, "2027-03-05T09:00:00+01:00", api.call(200, "PATCH "+job, `{"resumeAt": "friday 09:00"}`).Get("resumeAt").Str)

	run := "/runs/" + api.call(202, "POST "+job+"/run").Get("id").Raw
	w.one(w.settled(), "Pay the ferryman")
	assert.JSONEq(t, `["manual", "reported", "Pay the ferryman", "delivered"]`, api.call(200, "GET "+run).Get("[cause,state,report,delivery.state]").Raw)
	api.call(200, "POST "+run+"/send-again")
	w.one(w.settled(), "Pay the ferryman")
	api.call(409, "POST "+run+"/cancel")

	api.call(204, "DELETE "+job)
	assert.JSONEq(t, `{"jobs": []}`, api.call(200, "GET /jobs").Raw)
	assert.Len(t, api.call(200, "GET /runs?job="+made.Get("id").Str).Get("runs").Array(), 2)
	api.call(409, "POST "+job+"/run")
	assert.Equal(t, "paused", api.call(200, "POST "+job+"/restore").Get("state").Str)
}

func TestAPIShowsEachPersonOnlyTheirPart(t *testing.T) {
	w := newWorld(t).start()
	mine, other, admin := w.member.apiClient(), w.other.apiClient(), w.owner.apiClient()
	job := mine.create(payroll)
	run := "/runs/" + mine.call(202, "POST "+job+"/run").Get("id").Raw
	w.settle()

	edit := `{"revision": 1, "name": "Mine now"}`
	for _, try := range []struct {
		request string
		admin   int
	}{
		{"GET " + job, 200}, {"PATCH " + job, 403}, {"POST " + job + "/run", 403}, {"POST " + job + "/webhook-token", 403},
		{"GET " + run, 200}, {"GET " + run + "/actions", 403}, {"POST " + run + "/send-again", 403}, {"POST " + run + "/cancel", 409},
		{"GET /runs?job=" + strings.TrimPrefix(job, "/jobs/"), 200},
		{"POST " + job + "/pause", 200}, {"POST " + job + "/resume", 200}, {"DELETE " + job, 204}, {"POST " + job + "/restore", 200},
	} {
		apiClient{w, "wrong"}.call(401, try.request, edit)
		other.call(404, try.request, edit)
		assert.NotRegexp(t, "Payroll|ferryman", admin.call(try.admin, try.request, edit).Raw, try.request)
	}
	assert.Equal(t, other.call(404, "GET /jobs/nosuch").Raw, other.call(404, "GET "+job).Raw)
	for _, list := range []string{"jobs", "runs"} {
		assert.Empty(t, other.call(200, "GET /"+list).Get(list).Array())
		seen := admin.call(200, "GET /"+list)
		assert.True(t, seen.Get(list+".0.hidden").Bool())
		assert.NotRegexp(t, "Payroll|ferryman", seen.Raw)
	}
	assert.Empty(t, admin.call(200, "GET /jobs?q=payroll").Get("jobs").Array(), "a search does not give a private name away")

	mine.call(200, "PATCH "+job, `{"revision": 1, "visibility": "everyone"}`)
	assert.Equal(t, "Pay the ferryman", other.call(200, "GET "+run).Get("report").Str)
	other.call(403, "POST "+job+"/pause")

	w.owner.say("/role " + w.member.account + " removed")
	mine.call(401, "GET /jobs")
}

func TestAPINamesWhatIsWrong(t *testing.T) {
	w := newWorld(t).start()
	api := w.member.apiClient()
	for _, wrong := range []struct {
		status               int
		request, body, field string
	}{
		{400, "POST /jobs", ``, ""},
		{400, "POST /jobs", `[]`, ""},
		{400, "POST /jobs", `null`, ""},
		{400, "POST /jobs", `{` + payroll + `} and more`, ""},
		{400, "POST /jobs", "{\"message\": \"caf\xe9\"}", ""},
		{400, "POST /jobs", `{` + payroll + `, "shedule": "daily"}`, "shedule"},
		{400, "POST /jobs", `{` + payroll + `, "owner": "telegram:300"}`, "owner"},
		{400, "POST /jobs", `{` + payroll + `, "times": "three"}`, "times"},
		{400, "POST /jobs", `{` + payroll + `, "connections": "tracker"}`, "connections"},
		{422, "POST /jobs", `{"schedule": "30 february", "message": "x"}`, "schedule"},
		{422, "POST /jobs", `{"schedule": "every 1m", "prompt": "x"}`, "schedule"},
		{422, "POST /jobs", `{"schedule": "daily 9", "message": "` + strings.Repeat("x", 4001) + `"}`, "message"},
		{413, "POST /jobs", `{"message": "` + strings.Repeat("x", 300<<10) + `"}`, ""},
		{400, "GET /jobs?limit=201", "", "limit"},
		{400, "GET /jobs?state=asleep", "", "state"},
		{400, "GET /jobs?after=x", "", "after"},
		{400, "GET /runs?after=-1", "", "after"},
		{404, "GET /jobs/%00%ff", "", "id"},
		{404, "GET /runs/99999999999999999999", "", "id"},
		{404, "POST /proposals/x/activate", "", "id"},
		{404, "POST /actions/7/approve", "", "id"},
		{404, "GET /nothing", "", ""},
		{405, "PUT /jobs", "", ""},
	} {
		answer := api.call(wrong.status, wrong.request, wrong.body)
		assert.NotEmpty(t, answer.Get("error").Str, wrong.request)
		assert.Equal(t, wrong.field, answer.Get("field").Str, answer.Raw)
	}
	assert.Empty(t, w.jobs())
	api.call(200, "GET /jobs?q=%00%25")
	_, description := apiClient{w: w}.send("GET /api/v1/openapi.yaml", "")
	assert.Contains(t, description, "openapi: 3.1", "the description needs no token")
}

func TestAPIPagesReachEveryEntryOnce(t *testing.T) {
	w := newWorld(t).start()
	api := w.owner.apiClient()
	for i := range 7 {
		api.create(fmt.Sprintf(`"name": "Job %d", "schedule": "daily 09:00", "message": "x"`, i))
		w.jump(time.Duration(i%2) * time.Second)
	}
	w.advance(time.Hour)
	for _, list := range []string{"jobs", "runs"} {
		seen := map[string]int{}
		for after, pages := "", 0; pages == 0 || after != ""; pages++ {
			page := api.call(200, "GET /"+list+"?limit=3&after="+after)
			for _, id := range page.Get(list + ".#.id").Array() {
				seen[id.String()]++
				assert.Equal(t, 1, seen[id.String()])
			}
			after = page.Get("next").Str
		}
		assert.Len(t, seen, 7, list)
	}
	assert.Equal(t, `["Job 4"]`, api.call(200, "GET /jobs?q=JOB+4&state=active&kind=reminder&whose=mine").Get("jobs.#.name").Raw)
}

func TestAPIProposalsWaitForTheRightPerson(t *testing.T) {
	w := newWorld(t)
	w.telegram.AddGroup(-500, "Team", false)
	member, admin := w.start().member.apiClient(), w.owner.apiClient()
	made := member.call(201, "POST /jobs", `{`+payroll+`, "notifyChannelId": "telegram:-500"}`)
	assert.Equal(t, "proposed", made.Get("state").Str)
	proposal := "/proposals/" + made.Get("proposal").Raw

	assert.JSONEq(t, `[false, "saved"]`, member.call(200, "GET /proposals").Get("proposals.0.[mayActivate,wouldBe]").Raw)
	assert.JSONEq(t, `[true, "Pay the ferryman"]`, admin.call(200, "GET /proposals").Get("proposals.0.[mayActivate,job.message]").Raw)
	assert.Empty(t, w.other.apiClient().call(200, "GET /proposals").Get("proposals").Array())
	member.call(403, "POST "+proposal+"/activate")
	assert.Equal(t, "active", admin.call(200, "POST "+proposal+"/activate").Get("state").Str)
	admin.call(409, "POST "+proposal+"/activate")
	w.one(w.advance(time.Hour).to("telegram:-500"), "Pay the ferryman")

	job := member.create(`"schedule": "daily 12:00", "message": "Lunch"`)
	waiting := member.call(202, "PATCH "+job, `{"revision": 1, "notifyChannelId": "telegram:-500"}`)
	assert.False(t, waiting.Get("notifyChannelId").Exists())
	assert.Equal(t, "active", member.call(200, "POST /proposals/"+waiting.Get("proposal").Raw+"/discard").Get("state").Str)
	assert.Empty(t, admin.call(200, "GET /proposals").Get("proposals").Array())
}

func TestAPIWebhookTokenStartsARunThatCanBeCancelled(t *testing.T) {
	w := newWorld(t).start()
	api := w.member.apiClient()
	job := api.create(`"schedule": "on webhook", "prompt": "Sum it up"`)
	first, second := api.call(201, "POST "+job+"/webhook-token"), api.call(201, "POST "+job+"/webhook-token")
	hook := "POST " + strings.Replace(job, "jobs", "hooks", 1)
	answer, release := held(reports("Too late."))
	defer release()
	w.model.Script(answer)

	status, _ := apiClient{w, first.Get("token").Str}.send(hook, "{}")
	assert.Equal(t, 401, status)
	status, _ = apiClient{w, second.Get("token").Str}.send(hook, "build 7 failed")
	assert.Equal(t, 202, status)
	apiClient{w, second.Get("token").Str}.call(401, "GET /jobs")

	w.model.Await(t, 1)
	run := "/runs/" + api.call(200, "GET /runs?outcome=open").Get("runs.0.id").Raw
	assert.JSONEq(t, `["cancelled", "build 7 failed"]`, api.call(200, "POST "+run+"/cancel").Get("[state,data]").Raw)
	api.call(409, "POST "+api.create(payroll)+"/webhook-token")
}

func TestAPIDecidesAWaitingRunsCalls(t *testing.T) {
	w := newWorld(t).start()
	tracker := w.connectTracker()
	w.addWriter(`"mode": "propose"`)
	w.model.Script(opensDraft("acme/site"), merges(), reports("Opened a draft."))
	w.advance(time.Hour)
	api := w.member.apiClient()
	run := "/runs/" + api.call(200, "GET /runs").Get(`runs.#(state=="waiting").id`).Raw
	asked := func() string {
		return "POST /actions/" + api.call(200, "GET "+run+"/actions").Get(`actions.#(state=="asked").id`).Raw
	}

	w.other.apiClient().call(404, asked()+"/approve")
	api.call(409, asked()+"/answer", `{"answer": "yes"}`)
	api.call(400, asked()+"/settle", `{}`)
	api.call(409, asked()+"/settle", `{"happened": true}`)
	api.call(204, asked()+"/approve")
	w.settle()
	api.call(204, asked()+"/deny")
	w.settle()

	assert.Len(t, tracker.Calls("open_draft"), 1)
	assert.Empty(t, tracker.Calls("merge"))
	assert.JSONEq(t, `["reported", "tracker_open_draft"]`, api.call(200, "GET "+run).Get("[state,trace.0.tool]").Raw)
}

func TestAPITokenCommandWorksBeforeAnyStartAndWithNoChatAccount(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_OWNER"] = ""
	api := apiClient{w, w.mustErrand("token")}
	w.start()
	job := api.create(payroll)
	w.advance(time.Hour)
	assert.Equal(t, "reported", api.call(200, "GET "+job).Get("lastState").Str)
	assert.Equal(t, "delivered", api.call(200, "GET /runs").Get("runs.0.delivery.state").Str)
}

func TestAPIMetricsCountEachRunOnce(t *testing.T) {
	w := newWorld(t).start()
	admin := w.owner.apiClient()
	for token, want := range map[string]int{"": 401, w.member.apiClient().token: 403} {
		status, _ := apiClient{w, token}.send("GET /metrics", "")
		assert.Equal(t, want, status)
	}
	admin.create(`"schedule": "every 1h", "prompt": "Look", "quiet": true`)
	admin.create(payroll + `, "enabled": false`)
	w.model.Script(reports("News."), findsNothing())
	w.advance(time.Hour + time.Minute)
	_, first := admin.send("GET /metrics", "")
	assert.Contains(t, first, `errand_runs_total{outcome="quiet"} 0`)

	w.jump(time.Hour) // a minute past the next time
	w.advance(time.Minute)
	_, metrics := admin.send("GET /metrics", "")
	lines := strings.Split(strings.TrimSpace(metrics), "\n")
	assert.Subset(t, lines, []string{
		`errand_jobs{state="active"} 1`, `errand_jobs{state="paused"} 1`, `errand_runs_total{outcome="reported"} 1`, `errand_runs_total{outcome="quiet"} 1`,
		`errand_run_lateness_seconds_bucket{le="30"} 1`, `errand_run_lateness_seconds_bucket{le="120"} 2`, `errand_run_lateness_seconds_sum 60`,
		`errand_run_lateness_seconds_count 2`, `errand_outbox_pending{lane="send_report"} 0`, `errand_model_requests_total 2`,
	})
	assert.Regexp(t, `errand_tokens_total\{kind="input"\} [1-9]`, metrics)
	for _, line := range lines {
		assert.Regexp(t, `^(# HELP \w+ .+|# TYPE \w+ (counter|gauge|histogram)|\w+(\{\w+="[^"]+"\})? [\d.e+-]+)$`, line)
	}
}
