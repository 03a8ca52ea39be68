package main

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/storage"
)

const jobNames = ".jobs .name"

func TestWebFormHasEveryPartOfASpec(t *testing.T) {
	w := newWorld(t).start()
	w.connectTracker()
	_, err := w.service.bridges.Invite(t.Context(), w.owner.caller(), "laptop")
	require.NoError(t, err)
	_, err = w.service.jobs.SaveAssistant(t.Context(), w.owner.caller(), storage.Assistant{Name: "scout", State: storage.Published, Instructions: "Be brief."}, true)
	require.NoError(t, err)
	form := w.owner.visit().get("/jobs/new")
	for part := range reflect.TypeFor[storage.Spec]().Fields() {
		name, _, _ := strings.Cut(part.Tag.Get("json"), ",")
		assert.NotZero(t, form.Find("[name="+name+"]").Length(), "bot/web's specFields has no row for %s", name)
	}

	proposal := form.press("Create job", "name", "Tidy", "prompt", "Tidy up", "schedule", "daily 9:00", "assistant", "scout", "connections", "tracker", "mode", "operate",
		"grants", "tracker/open_draft repository=acme/site\r\ntracker/merge", "criteria", "A draft is open", "hours", "8-18", "until", "31 march", "times", "5",
		"catchUp", "", "plain", "true", "quiet", "true", "visibility", "admins", "stopWhen", "All is tidy")
	saved := proposal.press("Activate")
	assert.Equal(t, []string{"tracker/merge", "tracker/open_draft repository=acme/site"}, w.job("Tidy").Grants)
	assert.Equal(t, "Nothing was changed.", saved.follow("Edit").press("Save").read("#flash"), "every field comes back as it is stored")
}

func TestWebBuilderMakesEachKindOfSchedule(t *testing.T) {
	w := newWorld(t).start()
	v := w.member.visit()
	for words, typed := range map[string][]string{
		"every 45 minutes":                  {"builder", "interval", "every", "45", "unit", "m"},
		"every 2 days":                      {"builder", "interval", "every", "2", "unit", "d"},
		"every day at 07:30":                {"builder", "daily", "at", "07:30"},
		"every Tuesday and Friday at 18:00": {"builder", "weekly", "days", "tue", "days", "fri", "at", "18:00"},
		"every weekday at 09:15":            {"builder", "cron", "cron", "15 9 * * 1-5"},
		"once, on Tue 2 Mar 2027 at 09:00":  {"schedule", " Tomorrow at 9AM "},
	} {
		job := v.get("/jobs/new").press("Create job", append(typed, "kind", "reminder", "message", "Stretch", "prompt", "left over from another kind")...)
		assert.Equal(t, "Reminder · "+words, job.read(".head p"))
	}
}

func TestWebRefusedFormKeepsWhatWasTyped(t *testing.T) {
	w := newWorld(t).start()
	form := w.member.visit().get("/jobs/new")
	for field, typed := range map[string][]string{
		"schedule":        {"schedule", "30 february at 9"},
		"name":            {"name", strings.Repeat("n", 81)},
		"timezone":        {"timezone", "Mars/Olympus"},
		"times":           {"times", "many"},
		"message":         {"kind", "reminder"},
		"criteria":        {"criteria", strings.Repeat("c", 1001)},
		"notifyChannelId": {"notifyChannelId", "other", "otherRoom", "nowhere:1"},
	} {
		if typed[0] != "schedule" {
			typed = append(typed, "schedule", "daily 09:00")
		}
		refused := form.press("Create job", append(typed, "prompt", "\nLine one\nline </textarea> two")...)
		assert.Equal(t, http.StatusUnprocessableEntity, refused.status, field)
		assert.NotEmpty(t, refused.read("[data-field="+field+"] .error"), field)
		assert.Zero(t, refused.Find("details:not([open]) .error").Length())
		assert.Equal(t, typed[1], refused.value(typed[0]))
		assert.Equal(t, "\r\nLine one\r\nline </textarea> two", refused.value("prompt"))
	}
	assert.Empty(t, w.jobs())
}

func TestWebFormSentTwiceMakesOneJob(t *testing.T) {
	w := newWorld(t).start()
	form := w.member.visit().get("/jobs/new")
	for _, prompt := range []string{"First", "First", "Second"} {
		form.press("Create job", "prompt", prompt, "schedule", "daily 09:00")
	}
	assert.Len(t, w.jobs(), 2)
}

func TestWebTwoEditorsLoseNothing(t *testing.T) {
	w := newWorld(t).start()
	w.owner.say("/role 200 admin")
	path := "/jobs/" + w.owner.has(storage.Spec{Name: "Digest", Schedule: "daily 09:00", Prompt: "Old", Scope: storage.Instance}) + "/edit"
	first, second := w.owner.visit().get(path), w.member.visit().get(path)
	first.press("Save", "schedule", "daily 10:00", "name", "Theirs")

	conflict := second.press("Save", "prompt", "New", "name", "Mine")
	assert.Contains(t, conflict.read("[role=alert]"), "changed meanwhile")
	assert.Contains(t, conflict.read("[data-field=name] .error"), "“Theirs”")
	assert.Equal(t, "Old", w.job("Theirs").Prompt)

	conflict.press("Save")
	assert.Equal(t, []string{"New", "every day at 10:00"}, []string{w.job("Mine").Prompt, w.job("Mine").Schedule})
}

func TestWebListSearchesFiltersAndPages(t *testing.T) {
	w := newWorld(t).start()
	jobs := []string{`{"name": "Žluťoučký 100%", "schedule": "daily 09:00", "prompt": "Look"}`}
	for i := range 59 {
		jobs = append(jobs, fmt.Sprintf(`{"name": "Job %d", "schedule": "daily 09:00", "message": "Hi", "state": %q, "visibility": "admins"}`, i, []string{"active", "paused"}[i%2]))
	}
	w.importJobs(jobs...)
	for _, v := range []*visitor{w.member.visit(), w.owner.visit()} {
		page := v.get("/jobs")
		assert.Equal(t, []string{"All 60", "Active 31", "Paused 29", "Ended", "Removed"}, page.all(".tabs a"))
		seen := map[string]bool{}
		for _, page := range []webPage{page, page.follow("Older"), page.follow("Older").follow("Older")} {
			for _, name := range page.all(jobNames) {
				assert.False(t, seen[name], name)
				seen[name] = true
			}
		}
		assert.Len(t, seen, 60)
		assert.Equal(t, []string{"All 11", "Active 5", "Paused 6", "Ended", "Removed"}, v.get("/jobs?q=JOB++1").all(".tabs a"))
		assert.Len(t, v.get("/jobs?q=job+1&show=paused").all(jobNames), 6)
		assert.Len(t, v.get("/jobs?kind=task").all(jobNames), 1)
	}
	for _, search := range []string{"žLUŤ", "%25", w.job("Žluťoučký 100%").ID} {
		assert.Equal(t, []string{"Žluťoučký 100%"}, w.member.visit().get("/jobs?q="+search).all(jobNames))
	}
}

func TestWebShowsOthersOnlyWhatVisibilityAllows(t *testing.T) {
	w := newWorld(t).start()
	for _, visibility := range []storage.Visibility{"private", storage.ToAdmins, storage.ToEveryone} {
		w.member.runs(w.member.has(storage.Spec{Name: "name-" + string(visibility), Schedule: "daily 09:00", Message: "text-" + string(visibility), Visibility: visibility}))
	}
	for viewer, readable := range map[user]string{w.member: "private admins everyone", w.owner: "admins everyone", w.other: "everyone"} {
		v := viewer.visit()
		for _, visibility := range []string{"private", "admins", "everyone"} {
			id, may := w.job("name-"+visibility).ID, strings.Contains(readable, visibility)
			for _, path := range []string{"/jobs", "/jobs?q=name-" + visibility, "/jobs/" + id, "/runs", "/runs?show=reported", "/calendar?whose=all", "/conversations/job:" + id} {
				assert.Equal(t, may, strings.Contains(v.get(path).read("main"), "-"+visibility), "%s reads the %s job on %s", viewer.account, visibility, path)
			}
			assert.Equal(t, may, len(v.get("/jobs?q=name-"+visibility).all(jobNames)) > 0, "a search tells nothing of a hidden name")
		}
		feed := v.get(strings.TrimPrefix(v.post("/me/feed").read(".copy code"), w.service.settings.Get().BaseURL())).source
		assert.Contains(t, feed, "name-everyone")
		assert.Equal(t, viewer == w.member, strings.Contains(feed, "name-private"))
	}
}

func TestWebSharingAJobSharesNoEarlierWording(t *testing.T) {
	w := newWorld(t).start()
	w.modelAlways(findsNothing())
	id := w.member.has(storage.Spec{Name: "Digest", Schedule: "daily 09:00", Prompt: "My first draft", Quiet: true})
	run := w.member.runs(id)
	assert.Contains(t, w.member.visit().get("/jobs/"+id+"/edit").press("Save", "prompt", "Fit to share", "visibility", "everyone").source, "My first draft")
	v := w.other.visit()
	assert.Contains(t, v.get("/jobs/"+id).source, "Fit to share")
	assert.NotContains(t, v.get("/jobs/"+id).source+v.get(fmt.Sprint("/runs/", run)).source, "My first draft")
}

func TestWebTakingAJobOnPassesNoResults(t *testing.T) {
	w := newWorld(t).start()
	w.modelAlways(reports("The former owner's figures"))
	id := w.member.has(storage.Spec{Name: "Figures", Schedule: "daily 09:00", Prompt: "Add up"})
	run := w.member.runs(id)
	w.owner.say("/role 200 removed")
	v := w.owner.visit()
	list := v.get("/jobs").follow("Needs an owner 1")
	assert.Equal(t, "Stopped, needs an owner", list.read(".jobs .badge"))
	assert.Contains(t, list.press("Take it on").read("#flash"), "Taken on: Figures")
	for _, path := range []string{"/jobs/" + id, "/runs", fmt.Sprint("/runs/", run), "/conversations/job:" + id} {
		page := v.get(path)
		assert.Contains(t, page.read("main"), "Figures", path)
		assert.NotContains(t, page.source, "former owner's", path)
		assert.NotContains(t, page.source, "owner&#39;s figures", path)
	}
}

func TestWebTextStaysText(t *testing.T) {
	const markup = `<i id=planted>"'&`
	w := newWorld(t).start()
	w.model.Script(fetches(w.site.serve("/page", markup, "text/plain")))
	w.modelAlways(reports(markup + "\n\n<script>x</script> ![picture](https://example.com/p.png) [run](javascript:x) [site](https://example.com/?a=1&b=2)"))
	v := w.member.visit()
	v.post("/me", "name", markup, "timezone", "UTC")
	job := v.get("/jobs/new").press("Create job", "name", markup, "prompt", markup, "schedule", "daily 09:00")
	id := w.jobs()[0].ID
	run := fmt.Sprint("/runs/", w.member.runs(id))
	v.post("/conversations/job:"+id, "text", markup)
	w.advance(time.Second)
	assert.Contains(t, job.read("#flash"), markup)
	for _, path := range []string{"/jobs", job.path, job.path + "/edit", job.path + "/remove", "/calendar", "/runs", run, "/conversations", "/conversations/job:" + id} {
		page := v.get(path)
		assert.Contains(t, page.read("main"), markup, path)
		assert.Zero(t, page.Find("#planted, main script, main img, [style], [href^=javascript]").Length(), path)
		assert.Contains(t, page.header.Get("Content-Security-Policy"), "default-src 'self';")
	}
	assert.Equal(t, "https://example.com/?a=1&b=2", v.get(run).labelled("#report a", "site").AttrOr("href", ""))
}
