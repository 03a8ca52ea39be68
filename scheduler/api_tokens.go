package scheduler

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"errand/storage"
)

const (
	// mostAPITokens binds everyone but the owner, whose scripts may call errand token at each run.
	mostAPITokens = 20
	// tokenUseGrain is how exactly a token's last use is known, so that reading costs few writes.
	tokenUseGrain = time.Hour
)

// ErrUnknownToken answers alike for a wrong token, a revoked one and one whose holder has left.
var ErrUnknownToken = &Refusal{Reason: "Send an API token as Authorization: Bearer TOKEN. The web page makes one, and so does errand token."}

// NewAPIToken returns a token that acts as the caller. Only its hash is stored.
func (s *Service) NewAPIToken(ctx context.Context, caller Caller, name string) (secret string, err error) {
	name = strings.Join(strings.Fields(strings.Map(dropControls, name)), " ")
	if name == "" || utf8.RuneCountInString(name) > MaxName {
		return "", Refuse("name", "Give the token a name of at most %d characters, such as what will use it.", MaxName)
	}
	err = s.commitQuietly(ctx, caller, func(tx *storage.Tx) error {
		held, err := tx.APITokensOf(caller.Person.ID)
		if err != nil {
			return err
		}
		if len(held) >= mostAPITokens && caller.Person.Role != storage.Owner {
			return Refuse("", "A person can have %d API tokens. Revoke one first.", mostAPITokens)
		}
		if secret, err = tx.IssueAPIToken(caller.Person.ID, name); err != nil {
			return err
		}
		return errors.Join(GiveWebAccount(tx, caller.Person), tx.Audit(storage.AuditEntry{PersonID: caller.Person.ID, Action: "API token made"}))
	})
	return secret, err
}

// RevokeAPIToken ends one of the caller's tokens, given by its hash.
func (s *Service) RevokeAPIToken(ctx context.Context, caller Caller, hash string) error {
	return s.commitQuietly(ctx, caller, func(tx *storage.Tx) error {
		held, err := tx.APITokensOf(caller.Person.ID)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(held, func(token storage.NamedToken) bool { return token.Hash == hash }) {
			return Refuse("", "You have no such token.")
		}
		return errors.Join(tx.RevokeToken(hash), tx.Audit(storage.AuditEntry{PersonID: caller.Person.ID, Action: "API token revoked"}))
	})
}

// TokenCaller returns the person behind an API token, with the role that they have now.
func (s *Service) TokenCaller(ctx context.Context, secret string) (Caller, error) {
	tx := s.Store.Read(ctx)
	var person storage.Person
	token, err := tx.APIToken(secret)
	if err == nil {
		person, err = tx.Person(token.PersonID)
	}
	if errors.Is(err, storage.ErrNotFound) || err == nil && !person.Role.AtLeast(storage.Member) {
		err = ErrUnknownToken
	}
	if err != nil {
		return Caller{}, err
	}
	if token.UsedAt == nil || tx.Now.Sub(*token.UsedAt) >= tokenUseGrain {
		// A full disk must not shut out the monitoring that would tell of it.
		if err := s.Store.Write(ctx, func(tx *storage.Tx) error { return tx.NoteTokenUse(token.Hash) }); err != nil {
			s.Logger.Warn("the use of an API token was not stored", "error", err)
		}
	}
	return WebCaller(tx, person)
}

// ReplaceWebhookToken gives a job that the caller may edit a new token. The one before stops working.
func (s *Service) ReplaceWebhookToken(ctx context.Context, caller Caller, reference string) (secret string, err error) {
	err = s.commitQuietly(ctx, caller, func(tx *storage.Tx) error {
		job, err := lockJob(tx, caller, reference, Edit)
		if err == nil {
			secret, err = NewWebhookToken(tx, job, caller.Person.ID)
		}
		return err
	})
	return secret, err
}
