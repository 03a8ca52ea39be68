package scheduler

import (
	"context"
	"strings"

	"errand/configs"
	"errand/storage"
)

// Administer makes a change that takes an admin, and has no receipt.
func (s *Service) Administer(ctx context.Context, caller Caller, change func(*storage.Tx) error) error {
	defer s.poke()
	return Administer(ctx, s.Store, caller, change)
}

// Administer is Service.Administer for the services that a Service is itself made of.
func Administer(ctx context.Context, store *storage.Store, caller Caller, change func(*storage.Tx) error) error {
	if !caller.Admin() {
		return ErrAdminsOnly
	}
	return store.Write(ctx, func(tx *storage.Tx) error {
		if err := stillHasRole(tx, caller); err != nil {
			return err
		}
		return change(tx)
	})
}

// Invite makes a member of whoever has a chat account, whether or not they have written to the bot.
func (s *Service) Invite(ctx context.Context, caller Caller, typed, name string) (Notice, error) {
	if !caller.Admin() {
		return Notice{}, ErrAdminsOnly
	}
	account, err := configs.ParseAccount(typed)
	if err != nil || platformOf(account) == WebPlatform {
		return Notice{}, Refuse("account", "Write the platform and the user's id, as in telegram:123456789 or slack:U012AB3CD.")
	}
	person, err := s.Meet(ctx, Acquaintance{Account: account, Name: strings.TrimSpace(name)})
	if err != nil {
		return Notice{}, err
	}
	if person.Role.AtLeast(storage.Member) {
		return Notice{}, Refuse("account", "That account is let in already.")
	}
	return s.SetRole(ctx, caller, person.ID, person.Role, storage.Member)
}

func (s *Service) commitQuietly(ctx context.Context, caller Caller, change func(*storage.Tx) error) error {
	caller.Place, caller.Key = nil, ""
	_, err := s.commit(ctx, caller, func(tx *storage.Tx) (Notice, error) { return Notice{}, change(tx) })
	return err
}
