package mail

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gomail "github.com/wneessen/go-mail"

	"errand/bot/mail/mailtest"
	"errand/configs"
	"errand/scheduler"
	"errand/storage"
	"errand/storage/storagetest"
)

const delay = 5 * time.Minute

type fixture struct {
	*Mailer
	t        *testing.T
	smtp     *mailtest.Server
	database storage.Options
	clock    atomic.Int64
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t, smtp: mailtest.New(t), database: storagetest.Options(t)}
	f.clock.Store(time.Date(2027, 3, 1, 8, 0, 0, 0, time.UTC).UnixMilli())
	f.database.Now = func() time.Time { return time.UnixMilli(f.clock.Load()) }
	f.Mailer = f.node()
	return f
}

func (f *fixture) node() *Mailer {
	store := storagetest.Open(f.t, f.database)
	store.Queue.Handle(storage.TurnLane, 1, nil)
	require.NoError(f.t, store.Queue.Start(f.t.Context()))
	f.t.Cleanup(func() { assert.NoError(f.t, store.Queue.Stop(f.t.Context())) })
	return &Mailer{Store: store, Logger: slog.New(slog.DiscardHandler), Settings: configs.NewLive(&configs.Settings{PublicURL: "https://errand.example",
		Mail: configs.Mail{SMTPURL: f.smtp.URL, SMTPPassword: mailtest.Password, From: "Errand <errand@example.com>", MailDelay: delay}})}
}

func (f *fixture) write(change func(*storage.Tx) error) {
	f.t.Helper()
	require.NoError(f.t, f.Store.Write(f.t.Context(), change))
}

// member adds a person, whose address is confirmed unless it is empty.
func (f *fixture) member(address string) int64 {
	person := storage.Person{Role: storage.Member}
	f.write(func(tx *storage.Tx) error { return tx.SavePerson(&person) })
	if address != "" {
		require.NoError(f.t, f.Confirm(f.t.Context(), person.ID, f.codeFor(person.ID, address)))
	}
	return person.ID
}

func (f *fixture) codeFor(personID int64, address string) string {
	require.NoError(f.t, f.AskToConfirm(f.t.Context(), personID, address))
	return strings.Split(f.smtp.Next(f.t).Body, "\n")[2]
}

func failing(name string) scheduler.Notice {
	return scheduler.Notice{Kind: scheduler.JobFailing, Job: scheduler.Summary{ID: "abc", Spec: storage.Spec{Name: name}}, Reason: "The site is down."}
}

func (f *fixture) notify(personID int64, notices ...scheduler.Notice) {
	for _, notice := range notices {
		body, err := json.Marshal(notice)
		require.NoError(f.t, err)
		f.write(func(tx *storage.Tx) error { return tx.AddToInbox(personID, string(body)) })
	}
}

// after lets time pass, and returns the mail that is then sent.
func (f *fixture) after(d time.Duration) (mails []mailtest.Mail) {
	f.t.Helper()
	f.clock.Add(d.Milliseconds())
	require.NoError(f.t, f.SendDue(f.t.Context()))
	for f.smtp.Unread() > 0 {
		mails = append(mails, f.smtp.Next(f.t))
	}
	return mails
}

func TestUnreadNoticeIsMailedOnceAfterTheDelay(t *testing.T) {
	f := newFixture(t)
	id := f.member("one@example.com")
	f.notify(id, failing("Prices"))
	assert.Empty(t, f.after(delay-time.Second))

	mails := f.after(time.Second)
	require.Len(t, mails, 1)
	assert.Equal(t, []string{"one@example.com"}, mails[0].To)
	assert.Contains(t, mails[0].Subject, "Prices")
	assert.Contains(t, mails[0].Body, "The site is down.")
	assert.Contains(t, mails[0].Body, "https://errand.example/inbox\n")
	assert.Contains(t, mails[0].Header.Get("Content-Type"), "text/plain")
	assert.Empty(t, f.after(time.Hour))

	unread, err := f.Store.Read(t.Context()).UnreadInbox(id, 10)
	require.NoError(t, err)
	assert.Len(t, unread, 1)
}

func TestManyNoticesShareOneMail(t *testing.T) {
	f := newFixture(t)
	id := f.member("one@example.com")
	for i := range 23 {
		f.notify(id, failing(fmt.Sprint("Job ", i)))
	}
	mails := f.after(delay)
	require.Len(t, mails, 1)
	assert.Equal(t, "Errand: 23 notices wait in your inbox", mails[0].Subject)
	assert.Contains(t, mails[0].Body, "Job 22")
	assert.Contains(t, mails[0].Body, "And 3 more.")
	assert.Empty(t, f.after(delay))
}

func TestWhatNoLongerWaitsIsNotMailed(t *testing.T) {
	f := newFixture(t)
	reader, decider, removed, stopped := f.member("a@example.com"), f.member("b@example.com"), f.member("c@example.com"), f.member("d@example.com")
	for _, id := range []int64{reader, removed, stopped} {
		f.notify(id, failing("Prices"))
	}
	proposal := storage.Proposal{JobID: "abc"}
	f.write(func(tx *storage.Tx) error { return tx.AddJobs(&storage.Job{ID: "abc", OwnerID: decider}) })
	f.write(func(tx *storage.Tx) error { return tx.AddProposal(&proposal) })
	f.notify(decider, scheduler.Notice{Kind: scheduler.ReviewNeeded, ProposalID: proposal.ID})

	f.write(func(tx *storage.Tx) error { return tx.MarkRead(reader, 1) })
	f.write(func(tx *storage.Tx) error { return tx.CloseProposal("abc", storage.Activated) })
	f.write(func(tx *storage.Tx) error { return tx.SavePerson(&storage.Person{ID: removed, Role: storage.Banned}) })
	require.NoError(t, f.Stop(t.Context(), stopped))
	assert.Empty(t, f.after(delay))
}

func TestMailWaitsForTheServer(t *testing.T) {
	f := newFixture(t)
	f.notify(f.member("one@example.com"), failing("Prices"))
	f.smtp.SetDown(true)
	f.clock.Add(delay.Milliseconds())
	require.Error(t, f.SendDue(t.Context()))
	f.smtp.SetDown(false)
	assert.Len(t, f.after(0), 1)
}

func TestRefusedAddressHoldsUpNobodyElse(t *testing.T) {
	f := newFixture(t)
	full := f.member("full@example.com")
	f.notify(full, failing("Prices"))
	f.notify(f.member("fine@example.com"), failing("Prices"))
	f.smtp.Refuse("full@example.com", 452)
	require.Len(t, f.after(delay), 1)
	box, err := f.Store.Read(t.Context()).Mailbox(full)
	require.NoError(t, err)
	assert.Contains(t, box.Failure, "452")

	f.smtp.Refuse("full@example.com", 0)
	assert.Empty(t, f.after(putOffPause-time.Second))
	assert.Len(t, f.after(time.Second), 1)
}

func TestTwoNodesSendOneMail(t *testing.T) {
	storagetest.NeedsPostgres(t)
	f := newFixture(t)
	f.notify(f.member("one@example.com"), failing("Prices"))
	f.clock.Add(delay.Milliseconds())
	var both sync.WaitGroup
	for _, node := range []*Mailer{f.Mailer, f.node()} {
		both.Go(func() { assert.NoError(t, node.SendDue(t.Context())) })
	}
	both.Wait()
	assert.Equal(t, 1, f.smtp.Unread())
}

func TestTextStaysText(t *testing.T) {
	f := newFixture(t)
	f.notify(f.member("one@example.com"), failing("Žluť =?utf-8?q?x?=\r\nBcc: other@example.com\r\n.\r\n"))
	mails := f.after(delay)
	require.Len(t, mails, 1)
	assert.Equal(t, []string{"one@example.com"}, mails[0].To)
	assert.Empty(t, mails[0].Header.Get("Bcc"))
	assert.Contains(t, mails[0].Subject, "Žluť =?utf-8?q?x?= Bcc: other@example.com")
	assert.Contains(t, mails[0].Body, "/inbox")
}

func TestAddressNeedsItsOwnFreshCode(t *testing.T) {
	f := newFixture(t)
	ctx, id, other := t.Context(), f.member(""), f.member("")
	for _, typed := range []string{"", "nobody", "a@example.com, b@example.com", "a@example.com\r\nBcc: b@example.com", strings.Repeat("a", 300) + "@example.com"} {
		assert.ErrorContains(t, f.AskToConfirm(ctx, id, typed), "not one email address")
	}
	old := f.codeFor(id, "old@example.com")
	assert.ErrorContains(t, f.AskToConfirm(ctx, id, "new@example.com"), "in a minute")
	f.notify(id, failing("Prices"))
	assert.Empty(t, f.after(delay), "nothing goes to an address before it is confirmed")

	code := f.codeFor(id, " Me <new@example.com> ")
	f.codeFor(other, "other@example.com")
	assert.ErrorContains(t, f.Confirm(ctx, id, old), "wrong")
	assert.ErrorContains(t, f.Confirm(ctx, other, code), "wrong")
	require.NoError(t, f.Confirm(ctx, id, " "+strings.ToLower(code)+"\n"))
	mails := f.after(0)
	require.Len(t, mails, 1)
	assert.Equal(t, []string{"new@example.com"}, mails[0].To)

	f.clock.Add(codeGap.Milliseconds())
	late := f.codeFor(id, "late@example.com")
	f.clock.Add(codeLife.Milliseconds())
	assert.ErrorContains(t, f.Confirm(ctx, id, late), "more than an hour old")
	f.smtp.Refuse("typo@example.com", 550)
	assert.ErrorContains(t, f.AskToConfirm(ctx, id, "typo@example.com"), "did not take that address")
}

func TestCheckSignsInAndSendsNothing(t *testing.T) {
	server := mailtest.New(t)
	require.NoError(t, Check(t.Context(), configs.Mail{SMTPURL: server.URL, SMTPPassword: mailtest.Password}))
	err := Check(t.Context(), configs.Mail{SMTPURL: server.URL, SMTPPassword: "mistyped-password"})
	require.ErrorContains(t, err, "535")
	assert.NotContains(t, err.Error(), "mistyped-password")
	assert.Error(t, Check(t.Context(), configs.Mail{SMTPURL: strings.Replace(server.URL, "smtp:", "smtps:", 1), SMTPPassword: mailtest.Password}))
	assert.Zero(t, server.Unread())
}

func TestPasswordNeedsTLSExceptOnLoopback(t *testing.T) {
	for address, want := range map[string]gomail.TLSPolicy{
		"smtp://me@mail.example.com": gomail.TLSMandatory, "smtp://me@192.0.2.1:25": gomail.TLSMandatory, "smtp://me@localhost.example.com": gomail.TLSMandatory,
		"smtp://mail.example.com": gomail.TLSOpportunistic, "smtps://me@localhost": gomail.TLSMandatory,
		"smtp://me@localhost": gomail.NoTLS, "smtp://me@127.0.0.1:25": gomail.NoTLS, "smtp://me@[::1]:25": gomail.NoTLS,
	} {
		server, err := url.Parse(address)
		require.NoError(t, err)
		assert.Equal(t, want, policyFor(server), address)
	}
}
