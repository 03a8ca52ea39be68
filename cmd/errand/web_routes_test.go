package main

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/scheduler"
	"errand/scheduler/files"
	"errand/storage"
)

// reception is what becomes of a request.
type reception string

const (
	signedOut  reception = "asked to sign in"
	notFound   reception = "not found"
	notAllowed reception = "not allowed"
	served     reception = "served"
	// letThrough is any answer to someone who may use the route, where another test judges what it does.
	letThrough reception = "let through"
)

// receptions are those of nobody, another member, the job's owner and an admin.
type receptions [4]reception

func routeTable() map[receptions][]string {
	// A row is a pattern and, if it has wildcards or needs a form, the path to try with its fields in the query.
	return map[receptions][]string{
		{served, served, served, served}: {
			"GET /static/{file} /static/errand.css", "GET /signin/{token} <link>", "POST /signin/{token} <link>", "GET /calendar/feed/{token} <feed>",
		},
		{signedOut, served, served, served}: {
			"GET /{$} /", "POST /signout", "GET /jobs", "GET /jobs /jobs?q=confid", "GET /jobs /jobs?show=review", "GET /jobs/new",
			"POST /jobs/new /jobs/new?kind=reminder&message=Hello&schedule=daily+9:00", "POST /jobs/preview", "GET /calendar", "GET /calendar /calendar?whose=all",
			"GET /runs", "GET /conversations", "GET /conversations/new", "GET /inbox", "POST /inbox/read", "POST /inbox/{id}/press /inbox/1/press?action=x",
			"GET /me", "POST /me /me?timezone=UTC", "POST /me/move", "POST /me/link", "POST /me/feed", "POST /me/feed/stop",
			"GET /tokens", "GET /usage", "GET /email", "GET /files", "GET /assistants", "GET /bridges",
		},
		// Admins see and manage a private job.
		{signedOut, notFound, served, served}: {
			"GET /jobs/{id} /jobs/<job>", "GET /jobs/{id}/pause /jobs/<job>/pause", "POST /jobs/{id}/pause /jobs/<job>/pause", "POST /jobs/{id}/resume /jobs/<job>/resume",
			"GET /jobs/{id}/remove /jobs/<job>/remove", "POST /jobs/{id}/remove /jobs/<job>/remove", "POST /jobs/{id}/restore /jobs/<removed>/restore",
			"GET /runs /runs?job=<job>", "GET /runs/{id} /runs/<run>", "POST /runs/{id}/cancel /runs/<open-run>/cancel", "POST /proposals/{id}/discard /proposals/<proposal>/discard",
		},
		// Only its owner reads, edits and runs it.
		{signedOut, notFound, served, notAllowed}: {
			"GET /jobs/new /jobs/new?from=<job>", "GET /jobs/{id}/edit /jobs/<job>/edit", "POST /jobs/preview /jobs/preview?job=<job>",
			"POST /jobs/{id}/edit /jobs/<job>/edit?revision=1&kind=reminder&message=New&schedule=daily+9:00", "POST /jobs/{id}/run /jobs/<job>/run",
			"POST /jobs/{id}/revert /jobs/<edited>/revert?revision=2", "POST /jobs/{id}/token /jobs/<hook>/token", "POST /runs/{id}/resend /runs/<run>/resend",
			"POST /proposals/{id}/activate /proposals/<proposal>/activate", "POST /actions/{id} /actions/<question>?answer=Yes",
			"GET /conversations/{id} /conversations/job:<job>", "POST /conversations/{id} /conversations/job:<job>?text=/help",
			"POST /conversations/{id}/press /conversations/job:<job>/press?action=x",
		},
		{signedOut, notFound, served, notFound}: {
			"GET /runs/{id}/files/{file} <attachment>", "GET /conversations/{id} /conversations/telegram:200", "POST /conversations/{id} /conversations/telegram:200?text=/help",
		},
		{signedOut, letThrough, letThrough, letThrough}: {
			"POST /tokens", "POST /tokens/{hash}/revoke /tokens/x/revoke", "POST /email", "POST /email/confirm", "POST /email/stop",
			"GET /files/download", "POST /files", "POST /files/delete", "POST /assistants", "GET /assistants/{name} /assistants/x", "POST /assistants/{name} /assistants/x",
			"POST /bridges", "POST /bridges/{name}/revoke /bridges/x/revoke",
		},
		{signedOut, notAllowed, notAllowed, served}: {
			"POST /jobs/{id}/take /jobs/<stopped>/take", "GET /people", "GET /audit", "GET /providers", "GET /connections",
			"GET /settings", "GET /settings/{group} /settings/model", "GET /setup", "GET /setup/{step} /setup/model",
		},
		{signedOut, notAllowed, notAllowed, letThrough}: {
			"POST /people", "POST /people/{id}/role /people/0/role", "POST /settings/{group} /settings/x", "POST /setup/{step} /setup/x",
			"POST /usage/holds/{id}/release /usage/holds/0/release", "POST /providers/test", "GET /providers/provider", "POST /providers/provider",
			"POST /providers/provider/remove", "GET /providers/model", "POST /providers/model", "POST /providers/model/remove",
			"POST /connections", "GET /connections/{name} /connections/x", "GET /connections/{name}/edit /connections/x/edit",
			"POST /connections/{name}/edit /connections/x/edit", "POST /connections/{name}/test /connections/x/test", "POST /connections/{name}/marks /connections/x/marks",
			"POST /connections/{name}/grants /connections/x/grants", "POST /connections/{name}/remove /connections/x/remove",
		},
	}
}

// fixture makes afresh what a placeholder in the table stands for. All its text is confidential.
func (w *world) fixture(placeholder string) string {
	w.settle() // or work that an earlier row started could take the answers that are scripted here
	ctx, jobs, owner := w.t.Context(), w.service.jobs, w.member.caller()
	spec := storage.Spec{Name: "Confidential name", Schedule: "daily 03:00", Message: "Confidential text"}
	must := func(receipt scheduler.Notice, err error) scheduler.Notice {
		require.NoError(w.t, err)
		return receipt
	}
	switch placeholder {
	case "<link>":
		return w.other.signInPath()
	case "<feed>":
		address := w.owner.visit().post("/me/feed").read(".copy code")
		_, token, _ := strings.Cut(address, "/calendar/")
		return "/calendar/" + token
	case "<hook>":
		spec.Schedule = "on webhook"
	case "<proposal>":
		return fmt.Sprint(must(jobs.Add(ctx, owner, scheduler.Draft{Spec: spec, Propose: true})).ProposalID)
	case "<open-run>", "<question>":
		w.model.Script(calls("AskOwner", `{"question": "Confidential question?"}`))
		spec.Message, spec.Prompt, spec.Mode = "", "Confidential prompt", storage.Propose
		proposal := must(jobs.Add(ctx, owner, scheduler.Draft{Spec: spec}))
		run := w.member.runs(must(jobs.Decide(ctx, owner, proposal.ProposalID, true)).Job.ID)
		actions, err := w.service.store.Read(ctx).ActionsOf(run)
		require.NoError(w.t, err)
		require.Len(w.t, actions, 1)
		return fmt.Sprint(map[string]int64{"<open-run>": run, "<question>": actions[0].ID}[placeholder])
	case "<attachment>":
		_, err := w.service.files.Put(ctx, owner.Person.ID, "figures.txt", strings.NewReader("Confidential figures"), files.PutOptions{})
		require.NoError(w.t, err)
		w.model.Script(calls("Report", `{"text": "Attached.", "files": ["figures.txt"]}`))
		id := w.member.has(storage.Spec{Name: spec.Name, Schedule: spec.Schedule, Prompt: "Confidential prompt"})
		w.member.runs(id)
		return w.member.visit().get("/conversations/job:"+id).labelled("a", "figures.txt").AttrOr("href", "")
	case "<stopped>":
		must(jobs.SetRole(ctx, w.owner.caller(), w.user("telegram:400").caller().Person.ID, "", storage.Admin))
		id := w.user("telegram:400").has(storage.Spec{Schedule: spec.Schedule, Message: "Passed on"})
		must(jobs.SetRole(ctx, w.owner.caller(), w.user("telegram:400").caller().Person.ID, "", storage.Banned))
		return id
	}
	id := w.member.has(spec)
	switch placeholder {
	case "<run>":
		return fmt.Sprint(w.member.runs(id))
	case "<removed>":
		must(jobs.Remove(ctx, owner, id))
	case "<edited>":
		must(jobs.Update(ctx, owner, id, scheduler.Update{Edit: func(spec *storage.Spec) { spec.Hours = "1-5" }}))
	}
	return id
}

func receptionOf(page webPage) reception {
	switch refusal := page.read("#flash.bad"); {
	case page.status == http.StatusUnauthorized && page.read("#flash") == "":
		return signedOut
	case page.status == http.StatusNotFound:
		return notFound
	case page.status == http.StatusForbidden || strings.HasPrefix(refusal, "Only that job's owner"):
		return notAllowed
	case page.status == http.StatusOK && refusal == "" || page.read("#flash") == "You are signed out.":
		return served
	default:
		return reception(fmt.Sprint(page.status, " ", refusal))
	}
}

func TestWebEveryRouteAsEveryKindOfPerson(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_MEMBERS"] += ",telegram:400"
	w.env["ERRAND_MAX_JOBS"], w.env["ERRAND_MAX_ACTIVE_JOBS"], w.env["ERRAND_MAX_TURNS"] = "500", "500", "500"
	w.start().modelAlways(reports("Confidential report"))
	w.fixture("<run>")
	w.fixture("<proposal>")
	const jobsOwner = 2
	people := []user{{}, w.other, w.member, w.owner}
	visitors, tried := []*visitor{w.anonymous(), w.other.visit(), w.member.visit(), w.owner.visit()}, map[string]bool{}
	for expected, rows := range routeTable() {
		for _, row := range rows {
			words := strings.Fields(row)
			tried[words[0]+" "+words[1]] = true
			var path string
			for who, want := range expected {
				if who == 0 || expected[who-1] == served && words[0] == http.MethodPost { // it may be used up
					path = regexp.MustCompile(`<.*>`).ReplaceAllStringFunc(words[len(words)-1], w.fixture)
				}
				v := visitors[who]
				if strings.HasPrefix(words[1], "/sign") { // it changes whose session this is
					if v = w.anonymous(); who > 0 {
						v = people[who].visit()
					}
				}
				_, query, _ := strings.Cut(path, "?")
				form, err := url.ParseQuery(query)
				require.NoError(t, err)
				page := v.send(words[0], path, "", form)
				if got := receptionOf(page); want == letThrough {
					assert.True(t, got != signedOut && got != notAllowed && page.status < 500, "%s, person %d: %s", row, who, got)
				} else {
					assert.Equal(t, want, got, "%s, person %d", row, who)
				}
				if who != jobsOwner {
					assert.False(t, strings.Contains(page.source, "Confidential"), "%s shows person %d what is private", row, who)
				}
			}
		}
	}
	for _, route := range w.service.site.Routes() {
		assert.True(t, tried[route.Pattern], "routeTable has no row for %s", route.Pattern)
	}
}

func TestWebRefusesEveryPostFromAnotherSite(t *testing.T) {
	w := newWorld(t).start()
	id := w.owner.has(storage.Spec{Name: "Rent", Schedule: "daily 09:00", Message: "Pay"})
	v := w.owner.visit()
	for _, header := range []http.Header{{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"https://elsewhere.example"}}, {"Origin": {"null"}}} {
		v.header = header
		for _, route := range w.service.site.Routes() {
			if path, posted := strings.CutPrefix(route.Pattern, "POST "); posted {
				page := v.post(regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, id))
				assert.Equal(t, http.StatusForbidden, page.status, route.Pattern)
				assert.Contains(t, page.read("main"), "another site", route.Pattern)
			}
		}
	}
	v.header = http.Header{"Origin": {w.url("")}}
	assert.Contains(t, v.post("/jobs/"+id+"/pause").read("#flash"), "Paused")
}
