package main

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/bot/mail/mailtest"
	"errand/storage"
)

func TestJobRunsOnAProviderThatAnAdminAdded(t *testing.T) {
	w, second := newWorld(t).start(), llmtest.New(t)
	admin := w.owner.visit()
	page := admin.get("/providers").follow("Add a provider").press("Save", "name", "Local", "url", second.URL, "key", "made-up-local-key")
	form := page.follow("Add a model")
	assert.Contains(t, form.press("Save", "name", "small", "input", "cheap").read(".error"), "not a price")
	page = form.press("Save", "name", "small", "context", "8k", "input", "$0.40", "output", "1000,5 €")
	assert.Contains(t, page.read("#provider-local td"), "local/small 8,000 0.4 0.4 1000.5")
	assert.NotContains(t, page.source+page.follow("Edit").source+admin.get("/providers/provider?provider=local").source, "made-up-local-key")

	second.Script(llmtest.Answer{Status: http.StatusUnauthorized})
	assert.Contains(t, page.press("Test").read("#test"), "refused the API key")

	w.restart()
	w.importJobs(`{"name": "Digest", "schedule": "daily 09:00", "prompt": "Work", "model": "local/small"}`)
	second.Script(reports("From the second."))
	w.one(w.advance(time.Hour), "From the second.")
	assert.Zero(t, w.modelCalls())
	assert.Equal(t, "Bearer made-up-local-key", second.Requests()[1].Header.Get("Authorization"))
	assert.Positive(t, w.budgetOf(w.member).Spent.Cost)

	admin = w.owner.visit()
	assert.Contains(t, admin.get("/providers/provider?provider=local").press("Save", "url", w.model.URL).read(".error"), "enter the key again")
	admin.get("/providers").press("Remove")
	w.one(w.advance(day), "The provider local was removed")
	assert.Zero(t, w.modelCalls())
}

func TestLostAnswerIsHeldUntilAnAdminReleasesIt(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"name": "Secret plan", "schedule": "daily 09:00", "prompt": "Work"}`)
	w.model.Script(llmtest.Answer{HangUp: true}, reports("Done."))
	w.one(w.advance(time.Hour), "Done.")

	own := w.member.visit().get("/usage")
	assert.Contains(t, own.read("#holds tbody"), "Secret plan")
	assert.Contains(t, own.read("#budgets"), "on hold")
	assert.Empty(t, own.all("#holds button"))
	assert.Empty(t, w.other.visit().get("/usage").all("#holds"))

	page := w.owner.visit().get("/usage")
	assert.NotContains(t, page.source, "Secret plan")
	assert.Equal(t, http.StatusForbidden, own.by.post(page.Find("#holds form").AttrOr("action", "")).status)
	assert.Empty(t, page.press("Release").all("#holds"))
	assert.Zero(t, w.budgetOf(w.member).Held)
	assert.Contains(t, page.press("Release").read("#flash"), "has been released")
}

func TestUsageShowsEachWhatTheyMaySee(t *testing.T) {
	w := newWorld(t).start()
	w.owner.visit().get("/providers").follow("Enter prices").press("Save", "input", "0", "output", "1000")
	w.modelAlways(llmtest.Answer{Calls: findsNothing().Calls, Thinks: 993})
	w.importJobs(`{"name": "Secret plan", "schedule": "every 1h", "prompt": "Look", "watch": "`+w.site.serve("/plan", "<p>No news.</p>")+`"}`,
		`{"owner": "telegram:300", "name": "<b>Open</b> plan", "schedule": "every 2h", "prompt": "Look", "quiet": true, "visibility": "admins"}`)
	w.advance(4 * time.Hour)
	figures := func(page webPage) []string { return page.all("#sums dt + dd")[1:] } // cost, calls, calls avoided

	member := w.member.visit()
	for _, path := range []string{"/usage", "/usage?person=3&by=cost"} {
		own := member.get(path)
		assert.Equal(t, []string{"1.00", "1", "3"}, figures(own))
		assert.Equal(t, []string{"Secret plan"}, own.all("#by-job .name"))
		assert.NotContains(t, own.read("main"), "instance")
	}
	everyone := w.owner.visit().get("/usage?by=cost")
	assert.Equal(t, []string{"3.00", "3", "3"}, figures(everyone))
	assert.Equal(t, []string{"<b>Open</b> plan", "Private job " + w.job("Secret plan").ID}, everyone.all("#by-job .name"))
	assert.Equal(t, []string{"2.00", "2", "0"}, figures(everyone.follow(everyone.all("#by-person .name")[0])))
	assert.Contains(t, everyone.read(".chart title"), "Mon 1 Mar")
	assert.Contains(t, everyone.follow("‹").read("main"), "No model was asked in February 2027")
	assert.Equal(t, http.StatusNotFound, member.get("/usage?month=soon").status)
}

func TestMoneyAndMailPagesWorkInABrowser(t *testing.T) {
	w, smtp := newWorld(t), mailtest.New(t)
	w.env["ERRAND_SMTP_URL"], w.env["ERRAND_SMTP_PASSWORD"], w.env["ERRAND_MAIL_FROM"] = smtp.URL, mailtest.Password, "errand@example.com"
	w.env["ERRAND_PERSON_DAY_TOKENS"], w.env["ERRAND_INSTANCE_DAY_MONEY"] = "40000", "2"
	b := w.start().owner.browse()
	for _, path := range []string{"usage", "providers", "email"} {
		b.open("/" + path).inspect("empty-" + path)
	}
	b.fill("address", "owner@example.com").press("Send a code").inspect("email-code")
	b.fill("code", strings.Split(smtp.Next(t).Body, "\n")[2]).press("Confirm").shows("main", "Confirmed").inspect("email")

	b.open("/providers").press("Enter prices").inspect("providers-model")
	b.fill("input", "2.50").fill("cached", "0.25").fill("output", "10").press("Save").press("Add a provider").inspect("providers-provider")
	b.fill("name", "local").fill("url", w.model.URL).fill("key", "made-up-local-key").press("Save").press("Add a model")
	b.fill("name", "qwen3:8b").press("Save").press("Test").shows("#test", "did not call a tool").inspect("providers")

	w.model.Answer(func(llmtest.Request) llmtest.Answer {
		return llmtest.Answer{Calls: findsNothing().Calls, Cached: 100, Thinks: 90 * (1 + w.now().Day()*7%10)}
	})
	w.owner.has(storage.Spec{Name: "Morning review", Schedule: "daily at 07:00 and 12:00", Prompt: "Look", Quiet: true})
	w.owner.has(storage.Spec{Name: strings.Repeat("W", 80), Schedule: "daily 09:00", Prompt: "Look", Watch: w.site.serve("/plan", "<p>No news.</p>")})
	w.member.has(storage.Spec{Schedule: "weekdays 09:00", Prompt: "Look", Quiet: true})
	w.advance(12 * day)
	w.model.Script(llmtest.Answer{HangUp: true}, llmtest.Say("Hello."))
	require.Len(t, w.owner.say("Hello"), 1)
	b.open("/usage").click("As a table").inspect("usage")
	b.press("Cost").inspect("usage-cost")
	b.press("Release").shows("#flash", "The hold is released")
}
