package scheduler

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"errand/storage"
)

// LinkCodeLife is how long a code for linking an account works.
const LinkCodeLife = 15 * time.Minute

var errWrongCode = &Refusal{Reason: "That code is wrong, used or too old."}

// Enrol makes the people whom the settings name. It returns the owner.
func (s *Service) Enrol(ctx context.Context) (owner storage.Person, err error) {
	err = s.Store.Write(ctx, func(tx *storage.Tx) error {
		owner, err = s.enrol(tx)
		return err
	})
	return owner, err
}

func (s *Service) enrol(tx *storage.Tx) (storage.Person, error) {
	settings := s.Settings.Get()
	owner, err := enrolOwner(tx, settings.Owner)
	for _, account := range settings.Members {
		if err == nil {
			_, err = admit(tx, account)
		}
	}
	return owner, err
}

// admit returns the person with an account, who is a member from now on unless an admin removed them.
func admit(tx *storage.Tx, account string) (storage.Person, error) {
	person, err := tx.PersonWith(account)
	switch {
	case errors.Is(err, storage.ErrNotFound):
		person.Role = storage.Member
		err = tx.AddPerson(&person, account)
	case err == nil && person.Role == storage.Stranger:
		person.Role = storage.Member
		err = tx.SavePerson(&person)
	}
	return person, err
}

// enrolOwner gives the owner the named accounts. If none is the owner's, and they are a member's or take
// the place of the owner's on a platform, ownership has passed to someone else, and the former owner is a member.
func enrolOwner(tx *storage.Tx, named []string) (storage.Person, error) {
	owner, err := tx.EnsureOwner()
	if err != nil || len(named) == 0 {
		return owner, err
	}
	if owner, err = tx.LockPerson(owner.ID); err != nil {
		return owner, err
	}
	had, err := tx.Accounts(owner.ID)
	if err != nil {
		return owner, err
	}
	kept := slices.ContainsFunc(had, func(account string) bool { return slices.Contains(named, account) })
	namesMember := false
	for _, account := range named {
		other, err := tx.PersonWith(account)
		if err != nil && !errors.Is(err, storage.ErrNotFound) {
			return owner, err
		}
		namesMember = namesMember || len(ChatAccounts(had)) > 0 && other.Role.AtLeast(storage.Member)
	}
	replaced := slices.DeleteFunc(had, func(account string) bool {
		return slices.Contains(named, account) || platformOf(preferred(named, platformOf(account))) != platformOf(account)
	})
	if !kept && (len(replaced) > 0 || namesMember) {
		owner.Role = storage.Member
		if err := tx.SavePerson(&owner); err != nil {
			return owner, err
		}
		successor, err := enrolOwner(tx, named)
		return successor, errors.Join(err, handOverInstanceJobs(tx, owner))
	}
	for _, account := range named {
		if err := join(tx, &owner, account); err != nil {
			return owner, err
		}
	}
	for _, account := range replaced {
		if err := tx.ReplaceAccount(account, preferred(named, platformOf(account))); err != nil {
			return owner, err
		}
	}
	return owner, nil
}

// join gives a person an account, with all that its earlier holder had.
func join(tx *storage.Tx, person *storage.Person, account string) error {
	other, err := tx.PersonWith(account)
	switch {
	case errors.Is(err, storage.ErrNotFound):
		return tx.GiveAccount(person.ID, account)
	case err != nil || other.ID == person.ID:
		return err
	}
	person.Name, person.Timezone = cmp.Or(person.Name, other.Name), cmp.Or(person.Timezone, other.Timezone)
	person.ProfileZone, person.Outage = cmp.Or(person.ProfileZone, other.ProfileZone), max(person.Outage, other.Outage)
	person.OutageCauses, person.OutageToldAt = person.OutageCauses+other.OutageCauses, cmp.Or(person.OutageToldAt, other.OutageToldAt)
	return errors.Join(tx.SavePerson(person), tx.MergePeople(other.ID, person.ID))
}

// NewLinkCode returns a one-time code with which another account becomes this person's.
func NewLinkCode(tx *storage.Tx, personID int64, life time.Duration) (string, error) {
	return tx.IssueToken(storage.Token{Purpose: storage.LinkCode, PersonID: personID, ExpiresAt: new(tx.Now.Add(life))})
}

// Link makes the caller's account one of those of the person who was given the code. It is also
// how the owner claims the bot. It never raises that person's rights, so nobody gains by
// talking an admin into entering a code. The receipt has that person, their role and their number of chat accounts.
func (s *Service) Link(ctx context.Context, caller Caller, code string) (Notice, error) {
	caller.Place = nil
	return s.commit(ctx, caller, func(tx *storage.Tx) (Notice, error) {
		person, err := link(tx, caller, code)
		if err != nil {
			return Notice{}, err
		}
		accounts, err := tx.Accounts(person.ID)
		return Notice{Kind: RoleSet, PersonID: person.ID, Text: string(person.Role), Count: len(ChatAccounts(accounts))}, err
	})
}

func link(tx *storage.Tx, caller Caller, code string) (storage.Person, error) {
	token, err := tx.RedeemToken(storage.LinkCode, code)
	if errors.Is(err, storage.ErrNotFound) {
		err = errWrongCode
	}
	if err != nil {
		return storage.Person{}, err
	}
	person, err := tx.LockPerson(token.PersonID)
	if err != nil {
		return person, err
	}
	theirs, err := tx.Accounts(person.ID)
	if err != nil {
		return person, err
	}
	mine, err := tx.Accounts(caller.Person.ID)
	switch {
	case err != nil:
		return person, err
	case person.ID == caller.Person.ID:
		return person, Refuse("", "Enter the code from your other account.")
	case caller.Person.Role == storage.Banned:
		return person, errWrongCode
	case !person.Role.AtLeast(caller.Person.Role):
		return person, Refuse("", "This account has more rights than the one that got the code. Get a code here, and enter it there.")
	case slices.ContainsFunc(mine, func(account string) bool {
		return platformOf(account) != WebPlatform && slices.ContainsFunc(theirs, func(other string) bool { return platformOf(other) == platformOf(account) })
	}):
		return person, Refuse("", "A person can have one account on each platform.")
	}
	return person, errors.Join(join(tx, &person, caller.Account), tx.RevokeTokensOf(person.ID, storage.LinkCode), auditPerson(tx, person.ID, "account linked", person))
}
