package scheduler

import (
	"crypto/rand"
	"slices"
	"strings"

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
