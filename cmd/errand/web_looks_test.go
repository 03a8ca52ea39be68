package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/scheduler"
	"errand/storage"
)

// busyWeek gives the owner jobs of every kind and state, with some days of history. It returns pages worth a look.
func (w *world) busyWeek() map[string]string {
	w.model.Answer(func(request llmtest.Request) llmtest.Answer {
		switch {
		case request.Offers("NothingNew") && w.now().Hour() != 14:
			return findsNothing()
		case request.Offers("Report"):
			return reports(fmt.Sprintf("**Three things need a look** on %s:\n\n1. The [release notes](https://example.com/notes) are ready for review.\n"+
				"2. `deploy-7` took *twice* as long as usual.\n3. Two invoices are overdue.\n\n| Supplier | Amount |\n| --- | --- |\n| Paper | 120 |\n| Coffee | 45 |", w.now().Format("Monday")))
		}
		return llmtest.Say("The slow deploy was **deploy-7**, which waited on a full disk.")
	})
	prices, status := w.site.serve("/prices", "<main>The desk lamp costs 49.</main>"), w.site.serve("/status", "<main>All systems work.</main>")
	add := func(spec storage.Spec) string { w.jump(time.Second); return w.owner.has(spec) }
	w.member.has(storage.Spec{Schedule: "weekly fri 16:00", Message: "Hand in the time sheet"})
	w.member.visit().post("/me", "name", "Member", "timezone", "UTC")
	paused := add(storage.Spec{Name: "Water the plants", Schedule: "every 3 days at 08:30", Message: "Water the plants"})
	hook := add(storage.Spec{Name: "Explain failed builds", Schedule: "on webhook", Prompt: "Say why this build failed."})
	add(storage.Spec{Name: "Supplier's status page", Schedule: "every 8h", Watch: status})
	add(storage.Spec{Name: "Team stand-up", Schedule: "weekdays 09:45", Message: "Stand-up in 15 minutes", Scope: storage.Instance})
	watch := add(storage.Spec{Name: "Desk lamp price", Schedule: "every 5h", Watch: prices})
	add(storage.Spec{Name: "New security advisories", Schedule: "daily at 08:00 and 14:00", Prompt: "Look for new advisories.", Quiet: true})
	review := add(storage.Spec{Name: "Morning review", Schedule: "daily 09:00", Prompt: "Summarise what needs my attention today.\nKeep it short."})
	w.advance(2 * day)
	w.site.serve("/prices", "<main>The desk lamp costs 39.</main>")
	changed := w.owner.runs(watch)
	w.advance(day + 9*time.Hour)
	w.site.fail("/status", http.StatusNotFound)
	w.advance(17 * time.Hour)
	w.model.Script(fetches(prices))
	run := w.owner.runs(review)

	v := w.owner.visit()
	v.post("/me", "name", "Owner", "timezone", "UTC")
	v.post("/jobs/"+paused+"/pause", "resumeAt", "15 march")
	v.get("/jobs/"+review+"/edit").press("Save", "schedule", "weekdays 09:00")
	proposed, err := w.service.jobs.Add(w.t.Context(), w.owner.caller(), scheduler.Draft{Propose: true,
		Name: "Weekly summary", Schedule: "weekly sun 20:00", Prompt: "Sum up the week."})
	require.NoError(w.t, err)
	chat := "/conversations/" + w.owner.webAccount()
	for _, said := range [][2]string{{"/conversations/job:" + review, "Which deploy was slow?"}, {chat, "/jobs"}, {chat, "remind me in 20 minutes to call the supplier"}} {
		v.post(said[0], "text", said[1])
		w.advance(time.Minute)
	}
	w.advance(20 * time.Minute)
	return map[string]string{"job": "/jobs/" + review, "job-edit": "/jobs/" + watch + "/edit", "job-hook": "/jobs/" + hook, "job-proposed": "/jobs/" + proposed.Job.ID,
		"job-pause": "/jobs/" + review + "/pause", "job-remove": "/jobs/" + review + "/remove", "run": fmt.Sprint("/runs/", run), "run-change": fmt.Sprint("/runs/", changed),
		"conversation": "/conversations/job:" + review, "conversation-quiet": "/conversations/job:" + watch, "chat": chat}
}

func TestWebPagesFitEveryScreen(t *testing.T) {
	w := newWorld(t).start()
	b := w.browser()
	b.open("/").inspect("signed-out")
	b.open(w.owner.signInPath()).inspect("sign-in")
	b.press("Sign in")
	lists := strings.Fields("jobs calendar runs conversations inbox")
	for _, path := range append(lists, "jobs/new", "conversations/new", "me", "nowhere") {
		b.open("/" + path).inspect("empty-" + strings.ReplaceAll(path, "/", "-"))
	}
	for name, path := range w.busyWeek() {
		b.open(path).inspect(name)
	}
	for _, path := range lists {
		b.open("/" + path).inspect(path)
	}
	long := w.owner.has(storage.Spec{Name: strings.Repeat("W", scheduler.MaxName), Schedule: "every 5m", Message: strings.Repeat("W", 500)})
	for _, path := range append(lists, fmt.Sprint("runs/", w.owner.runs(long)), "jobs/"+long, "jobs/"+long+"/edit", "conversations/job:"+long) {
		b.open("/" + path).inspect("long-" + strings.NewReplacer("/", "-", ":", "-", long, "job").Replace(path))
	}
}
