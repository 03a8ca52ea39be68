// Package mail emails people the notices that wait unread in their inbox.
package mail

import (
	"context"
	"errors"
	"log/slog"
	"time"

	gomail "github.com/wneessen/go-mail"

	"errand/configs"
	"errand/storage"
	"errand/storage/queue"
)

const (
	lookInterval = time.Second
	longestPause = 5 * time.Minute // between tries while the server is down

	// How long a mail waits that the server put off, and one that it refused.
	putOffPause  = 5 * time.Minute
	refusedPause = 6 * time.Hour
)

// Mailer sends the inbox's mail, and keeps people's addresses.
type Mailer struct {
	Store    *storage.Store
	Settings *configs.Live
	Logger   *slog.Logger
}

// Run sends what falls due until ctx ends. It leaves the database alone while no server is set up.
func (m *Mailer) Run(ctx context.Context) {
	var last struct {
		settings configs.Mail // other settings are worth a try at once
		pause    time.Duration
		retryAt  time.Time
	}
	for queue.Sleep(ctx, queue.UntilPoll(lookInterval)) {
		settings := m.Settings.Get().Mail
		if settings.SMTPURL == "" || settings == last.settings && m.Store.Now().Before(last.retryAt) {
			continue
		}
		if err := m.SendDue(ctx); err == nil {
			last.pause = 0
		} else if ctx.Err() == nil {
			last.pause = min(2*max(last.pause, lookInterval), longestPause)
			last.settings, last.retryAt = settings, m.Store.Now().Add(last.pause)
			m.Logger.Warn("mail could not be sent, and will be tried again", "error", err)
		}
	}
}

// SendDue sends one mail to each person whose notices have waited long enough, on one node at a time.
func (m *Mailer) SendDue(ctx context.Context) error {
	settings := m.Settings.Get()
	since := m.Store.Now().Add(-settings.Mail.MailDelay)
	if due, err := m.Store.Read(ctx).DueMailboxes(since); err != nil || len(due) == 0 {
		return err
	}
	return m.Store.Queue.Alone(ctx, "mail", func(ctx context.Context) error {
		due, err := m.Store.Read(ctx).DueMailboxes(since) // another node may have had its turn meanwhile
		if err != nil || len(due) == 0 {
			return err
		}
		client, err := connect(ctx, settings.Mail)
		if err != nil {
			return err
		}
		defer client.Close()
		for _, box := range due {
			if err := errors.Join(m.sendTo(ctx, client, settings, box, since), ctx.Err()); err != nil {
				return err
			}
		}
		return nil
	})
}

// sendTo fails only for what would stop the other people's mail too.
func (m *Mailer) sendTo(ctx context.Context, client *gomail.Client, settings *configs.Settings, box storage.Mailbox, since time.Time) error {
	notices, ids, err := waiting(m.Store.Read(ctx), box.PersonID, since)
	if err == nil && len(notices) > 0 {
		err = m.send(client, settings.Mail.From, digest(box.Address, notices, settings.BaseURL()))
	}
	if err == nil {
		return m.Store.Persist(ctx, func(tx *storage.Tx) error { return tx.MarkMailed(box, ids) })
	}
	refusal := refusalIn(err)
	if refusal == nil {
		return err
	}
	pause := refusedPause
	if refusal.IsTemp() {
		pause = putOffPause
	}
	return m.Store.Write(ctx, func(tx *storage.Tx) error { return tx.NoteMailFailure(box, explain(refusal), new(tx.Now.Add(pause))) })
}
