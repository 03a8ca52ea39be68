package scheduler

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"errand/storage"
)

// WebCaller is a person who asks through the web page or the API. Their account there is empty
// until GiveWebAccount has made one.
func WebCaller(tx *storage.Tx, person storage.Person) (Caller, error) {
	caller := Caller{Person: person}
	accounts, err := tx.Accounts(person.ID)
	if at := slices.IndexFunc(accounts, func(account string) bool { return platformOf(account) == WebPlatform }); at >= 0 {
		caller.Account = accounts[at]
	}
	return caller, err
}

// GiveWebAccount gives a person a chat on the web page, unless they have one, so that their jobs
// have somewhere to report with no chat platform at all.
func GiveWebAccount(tx *storage.Tx, person storage.Person) error {
	caller, err := WebCaller(tx, person)
	if err != nil || caller.Account != "" {
		return err
	}
	return tx.GiveAccount(person.ID, Address(WebPlatform, strings.ToLower(rand.Text()[:12])))
}

// Rename sets the caller's name, which someone who uses only the web page gets from no platform.
func (s *Service) Rename(ctx context.Context, caller Caller, name string) error {
	name = strings.Join(strings.Fields(strings.Map(dropControls, name)), " ")
	if length := utf8.RuneCountInString(name); length > MaxName {
		return Refuse("name", "The name has %d characters, and the limit is %d.", length, MaxName)
	}
	_, err := s.commit(ctx, caller, func(tx *storage.Tx) (Notice, error) {
		person, err := tx.Person(caller.Person.ID)
		if err != nil || person.Name == name {
			return Notice{}, err
		}
		person.Name = name
		return Notice{}, errors.Join(tx.SavePerson(&person), auditPerson(tx, person.ID, "person renamed", person))
	})
	return err
}
