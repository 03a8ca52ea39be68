package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"errand/agent/llm/llmtest"
	"errand/bot/mail/mailtest"
)

func TestUnreadFailureIsEmailedOnceTheServerIsBack(t *testing.T) {
	w, smtp := newWorld(t), mailtest.New(t)
	w.env["ERRAND_SMTP_URL"], w.env["ERRAND_SMTP_PASSWORD"], w.env["ERRAND_MAIL_FROM"] = smtp.URL, mailtest.Password, "errand@example.com"
	w.env["ERRAND_PUBLIC_URL"] = "http://errand.example"
	w.start()
	page := w.member.visit().get("/email").press("Send a code", "address", "nobody")
	assert.Contains(t, page.read(".error"), "not one email address")
	page = page.press("Send a code", "address", "member@example.com")
	code := strings.Split(smtp.Next(t).Body, "\n")[2]
	assert.Contains(t, page.press("Confirm", "code", "123456").read(".error"), "That code is wrong")
	assert.Contains(t, page.press("Confirm", "code", code).read("main"), "member@example.com Confirmed")

	w.importJobs(`{"name": "Digest", "schedule": "daily 09:00", "prompt": "Work"}`)
	w.modelAlways(llmtest.Answer{Status: 402})
	smtp.SetDown(true)
	w.one(w.advance(time.Hour+5*time.Minute), "Digest")
	w.until("a failed try", func() bool { return strings.Contains(w.log.String(), "mail could not be sent") })
	smtp.SetDown(false)
	w.advance(time.Minute)

	mail := smtp.Next(t)
	assert.Equal(t, []string{"member@example.com"}, mail.To)
	assert.Contains(t, mail.Subject, "“Digest” could not run")
	assert.Contains(t, mail.Body, "http://errand.example/inbox\n")
	assert.NotContains(t, w.log.String(), mailtest.Password)

	w.until("the mail to be recorded", func() bool {
		due, err := w.service.store.Read(t.Context()).DueMailboxes(w.now())
		return err == nil && len(due) == 0
	})
	w.restart()
	assert.NoError(t, w.service.mailer.SendDue(t.Context()))
	assert.Zero(t, smtp.Unread())
}
