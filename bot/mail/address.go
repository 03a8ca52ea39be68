package mail

import (
	"context"
	"errors"
	"fmt"
	netmail "net/mail"
	"strings"
	"time"

	"errand/scheduler"
	"errand/storage"
)

const (
	longestAddress = 254
	codeLife       = time.Hour
	// codeGap keeps the form from being used to flood someone's mail.
	codeGap = time.Minute
)

// AskToConfirm mails a code to an address. The person's notices go there once Confirm has had that code.
func (m *Mailer) AskToConfirm(ctx context.Context, personID int64, typed string) error {
	settings := m.Settings.Get()
	if settings.Mail.SMTPURL == "" {
		return &scheduler.Refusal{Reason: "An admin has to set up a mail server first."}
	}
	parsed, err := netmail.ParseAddress(strings.TrimPrefix(strings.TrimSpace(typed), "mailto:"))
	if err != nil || len(parsed.Address) > longestAddress || strings.ContainsAny(parsed.Address, " \t\"<>,;\\") {
		return &scheduler.Refusal{Field: "address", Reason: "That is not one email address, such as name@example.com."}
	}
	var code string
	err = m.change(ctx, personID, func(tx *storage.Tx, box *storage.Mailbox) (err error) {
		if box.AskedAt != nil && tx.Now.Before(box.AskedAt.Add(codeGap)) {
			return &scheduler.Refusal{Field: "address", Reason: "A code was asked for a moment ago. Try again in a minute."}
		}
		box.Unconfirmed, box.AskedAt = parsed.Address, &tx.Now
		if err := tx.RevokeTokensOf(personID, storage.MailCode); err != nil {
			return err
		}
		code, err = tx.IssueToken(storage.Token{Purpose: storage.MailCode, PersonID: personID, ExpiresAt: new(tx.Now.Add(codeLife))})
		return err
	})
	if err != nil {
		return err
	}
	client, err := connect(ctx, settings.Mail)
	if err == nil {
		defer client.Close()
		err = m.send(client, settings.Mail.From, letter{to: parsed.Address, subject: "Errand: confirm your address",
			body: fmt.Sprintf("Your code is:\n\n%s\n\nEnter it within an hour at %s/email\nIf you did not ask for it, ignore this mail.\n", code, settings.BaseURL())})
	}
	if err == nil {
		return nil
	}
	m.Logger.Warn("a confirmation code could not be mailed", "error", err)
	reason := "The mail server cannot be used just now. An admin can test it in the settings."
	if refusal := refusalIn(err); refusal != nil {
		reason = explain(refusal)
	}
	forget := func(_ *storage.Tx, box *storage.Mailbox) error { box.Unconfirmed = ""; return nil }
	return errors.Join(m.change(ctx, personID, forget), &scheduler.Refusal{Field: "address", Reason: "The code was not sent. " + reason})
}

// Confirm makes the address to which a code was sent the person's.
func (m *Mailer) Confirm(ctx context.Context, personID int64, code string) error {
	return m.change(ctx, personID, func(tx *storage.Tx, box *storage.Mailbox) error {
		token, err := tx.RedeemToken(storage.MailCode, code)
		if errors.Is(err, storage.ErrNotFound) || err == nil && (token.PersonID != personID || box.Unconfirmed == "") {
			return &scheduler.Refusal{Field: "code", Reason: "That code is wrong, or more than an hour old."}
		}
		*box = storage.Mailbox{PersonID: personID, Address: box.Unconfirmed, AskedAt: box.AskedAt}
		return err
	})
}

// Stop forgets a person's address.
func (m *Mailer) Stop(ctx context.Context, personID int64) error {
	return m.change(ctx, personID, func(_ *storage.Tx, box *storage.Mailbox) error {
		*box = storage.Mailbox{PersonID: personID, AskedAt: box.AskedAt}
		return nil
	})
}

func (m *Mailer) change(ctx context.Context, personID int64, edit func(*storage.Tx, *storage.Mailbox) error) error {
	return m.Store.Write(ctx, func(tx *storage.Tx) error {
		if _, err := tx.LockPerson(personID); err != nil {
			return err
		}
		box, err := tx.Mailbox(personID)
		if err != nil {
			return err
		}
		if err := edit(tx, &box); err != nil {
			return err
		}
		return tx.SaveMailbox(box)
	})
}
