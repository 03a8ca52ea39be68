package main

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/scheduler"
	"errand/storage"
)

func TestWebFromFirstStartToAReportWithNoChatPlatform(t *testing.T) {
	w := newWorld(t)
	for variable := range strings.FieldsSeq("ERRAND_OWNER ERRAND_MEMBERS ERRAND_TIMEZONE TELEGRAM_BOT_TOKEN") {
		delete(w.env, variable)
	}
	b := w.start().browser().open(regexp.MustCompile(`/signin/\w+`).FindString(w.stdout.String())).press("Sign in")

	b.press("Jobs").shows("main", "No jobs yet").press("Make a job")
	assert.NotEmpty(t, b.eval(`document.forms[0].timezone.value`), "the browser's zone is offered")
	b.fill("timezone", "Europe/Prague").fill("prompt", "Summarise the night").fill("name", "Morning review")
	b.fill("schedule", "30 february at 9").shows("#preview", "February")
	b.fill("schedule", "weekdays 10:00").shows("#preview", "Every weekday at 10:00 Mon 1 Mar 2027, 10:00 Tue 2 Mar 2027, 10:00")
	b.click("Weekly").click("Thu").shows("#preview", "Every Monday and Thursday at 09:00 Thu 4 Mar 2027, 09:00")
	b.click("In words").press("Create job").shows("#flash", "Saved: Morning review").press("Conversation")

	w.model.Script(reports("All was **calm**."), llmtest.Say("Nothing at all."))
	w.advance(time.Hour + time.Minute)
	b.shows("#lines", "Morning review · Mar 1 All was calm.")
	b.fill("text", "Anything for me?").navigate(chromedp.KeyEvent(kb.Enter)).shows("#lines", "Nothing at all.")
	b.press("Run 1").shows(".timeline", "Delivered")

	w.jump(time.Minute)
	b.open("/conversations").press("New chat").fill("text", "/remind in 5m Call back").press("Send").shows("#lines", "Saved: Call back")
	w.advance(5 * time.Minute)
	b.shows("#lines", "Snooze 10 min").press("Done").shows("#lines", "Marked done")
	assert.Empty(t, w.telegram.Messages())
}

func TestWebJobButtons(t *testing.T) {
	w := newWorld(t).start()
	id := w.member.has(storage.Spec{Name: "Builds", Schedule: "on webhook", Prompt: "Explain"})
	b := w.member.browse()
	b.press("Pause").shows(".jobs", "Paused").press("Resume").shows(".jobs", "Active").press("Builds")
	b.press("Pause until…").fill("resumeAt", "soonish").press("Pause").shows(".error", "soonish")
	b.fill("resumeAt", "friday 17:00").press("Pause").shows("h1", "Paused until 5 Mar, 17:00").press("Resume")

	b.press("Edit").fill("prompt", "Explain briefly").press("Save").shows(".changes", "Explain Explain briefly").press("Undo this edit")
	assert.Equal(t, "Explain", w.job("Builds").Prompt)

	token := b.press("Make a token").text(".copy code")
	hook := w.anonymous()
	hook.header.Set("Authorization", "Bearer "+token)
	answer, release := held(reports("Never sent"))
	defer release()
	w.model.Script(answer)
	require.Equal(t, http.StatusAccepted, hook.post("/hooks/"+id, "build", "7").status)
	assert.NotContains(t, b.press("Done").shows("h1", "Running now").text("body"), token)
	b.press("History").press("Today, 08:00").shows("#data", "build=7").press("Cancel run").shows("h1", "Cancelled")

	w.modelAlways(reports("It was the disk."))
	b.press("Builds").press("Run now").shows("#recent", "It was the disk.")
	b.press("Clone").click("Reminder").fill("message", "Look at the builds").click("Daily").press("Create job").shows("h1", "Copy of Builds")
	b.press("Calendar").shows(".today", "09:00 Copy of Builds").press("Subscribe").press("Make an address").shows(".copy", "/calendar/feed/")

	b.open("/jobs/"+id).press("Remove").press("Keep it").press("Remove").press("Remove").shows("#flash", "Removed")
	assert.Len(t, w.jobs(), 1)
	b.press("Undo").shows("#flash", "Restored: Builds")
	assert.Len(t, w.jobs(), 2)

	b.open("/me").click("Dark").press("Save")
	assert.Equal(t, "dark", b.eval(`getComputedStyle(document.documentElement).colorScheme`))
	b.do(chromedp.EmulateViewport(375, 740)).click("Menu").press("Inbox").shows("main", "Nothing needs you")
	b.open("/me").press("Sign out").shows("main", "errand login")
}

func TestWebOpenPageKeepsFocusScrollAndTypedText(t *testing.T) {
	w := newWorld(t).start()
	var last string
	for name := range strings.FieldsSeq("Alpha Bravo Charlie Delta Echo Foxtrot Golf Hotel India Juliett Kilo Lima Mike November") {
		w.jump(time.Second)
		last = w.member.has(storage.Spec{Name: name + " check", Schedule: "daily 09:00", Message: "Look"})
	}
	b := w.member.browse()
	assert.Equal(t, "q", b.do(chromedp.KeyEvent("/")).eval(`document.activeElement.name`))
	b.fill("q", "kilo").shows(".tabs", "All 1 ")
	assert.Equal(t, "?q=kilo", b.eval(`location.search`))
	b.fill("q", "check").shows(".tabs", "All 14")

	b.eval(`(document.querySelector(%s).focus(), scrollTo(0, 100), window.marker = 1)`, "#job-"+last+" [formaction$=pause]")
	proposal, err := w.service.jobs.Add(t.Context(), w.member.caller(), scheduler.Draft{Propose: true, Name: "New check", Schedule: "daily 10:00", Message: "Look"})
	require.NoError(t, err)
	b.shows(".tabs", "To review 1").shows("#menu", "Inbox 1")
	assert.Equal(t, "Pause: November check,check,1,true", b.eval(`[document.activeElement.ariaLabel, document.forms[0].q.value, window.marker, scrollY >= 100]`))
	b.navigate(chromedp.KeyEvent(kb.Enter)).shows("#flash", "Paused: “November check”")

	b.open("/inbox").press("Activate").shows("#lines", "Saved: New check").fill("text", "Half a thou")
	assert.NotContains(t, b.text("#menu"), "Inbox 1")
	w.jump(time.Second)
	w.member.visit().post("/conversations/"+w.member.webAccount(), "text", "/pause "+proposal.Job.ID)
	b.shows("#lines", "Paused: “New check”")
	assert.Equal(t, "Half a thou", b.eval(`document.activeElement.value`))

	w.owner.say("/role 200 removed")
	b.shows("main", "errand login")
}

// An import shares nothing with the service but the database, like another node.
func TestWebOpenPageHearsOfAChangeMadeElsewhere(t *testing.T) {
	w := newWorld(t).start()
	b := w.member.browse().shows("main", "No jobs yet")
	w.importJobs(`{"name": "From elsewhere", "schedule": "daily 09:00", "message": "Hello"}`)
	b.shows("main", "From elsewhere")
}
