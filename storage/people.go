package storage

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

// Role is what a person may do.
type Role string

// The roles. A stranger has written to the bot and has not been let in, or was removed.
const (
	Owner    Role = "owner"
	Admin    Role = "admin"
	Member   Role = "member"
	Stranger Role = "stranger"
	Banned   Role = "removed"
)

// AtLeast reports whether r has the rights of other.
func (r Role) AtLeast(other Role) bool {
	order := []Role{Member, Admin, Owner}
	return slices.Index(order, r) >= slices.Index(order, other)
}

// Outage is how much a person has been told of a fault that is not their jobs' own.
type Outage int

// The stages of an outage.
const (
	NoOutage Outage = iota
	ToldOfOutage
	ToldOfPause
)

// Person is one human, with any number of accounts.
type Person struct {
	ID          int64
	Name        string
	Role        Role
	Timezone    string // the one they chose
	ProfileZone string // the one in their platform's profile
	Vouched     bool   // a member on their platform's word, not an admin's
	Knocked     bool   // a stranger who has had their one answer
	CreatedAt   time.Time

	Outage       Outage
	OutageCauses string // digests of those that they were told of since the last recovery
	OutageToldAt *time.Time
}

// Zone is the name of the person's time zone, if they have one.
func (p Person) Zone() string { return cmp.Or(p.Timezone, p.ProfileZone) }

// Account is a person's identity on a platform, such as "telegram:100". It is also the address of their direct chat.
type Account struct {
	ID        string
	PersonID  int64
	CreatedAt time.Time
}

// Person returns a person by id.
func (tx *Tx) Person(id int64) (Person, error) { return one[Person](tx.db.Where("id = ?", id)) }

// LockPerson also keeps others from changing the person, or counting their jobs, until the transaction ends.
func (tx *Tx) LockPerson(id int64) (Person, error) {
	return one[Person](tx.locking().Where("id = ?", id))
}

// PersonWith returns the person who has an account.
func (tx *Tx) PersonWith(account string) (Person, error) {
	return one[Person](tx.db.Where("id = (SELECT person_id FROM accounts WHERE id = ?)", account))
}

// PeopleIn returns those who have one of the roles, oldest first.
func (tx *Tx) PeopleIn(roles ...Role) ([]Person, error) {
	return all[Person](tx.db.Where("role IN ?", roles).Order("id"))
}

// EnsureOwner returns the instance's owner, who is made on first use.
func (tx *Tx) EnsureOwner() (Person, error) {
	owner, err := one[Person](tx.db.Where("role = ?", Owner))
	if !errors.Is(err, ErrNotFound) {
		return owner, err
	}
	if _, err := tx.insertNew(&Person{Role: Owner}); err != nil {
		return owner, err
	}
	return one[Person](tx.db.Where("role = ?", Owner))
}

// SavePerson stores a new or changed person.
func (tx *Tx) SavePerson(person *Person) error {
	storable(&person.Name)
	return tx.db.Save(person).Error
}

// NameIfNameless gives a person their first name heard.
func (tx *Tx) NameIfNameless(id int64, name string) error {
	storable(&name)
	return tx.db.Exec("UPDATE people SET name = ? WHERE id = ? AND name = ''", name, id).Error
}

// AddPerson stores a new person with their first account.
func (tx *Tx) AddPerson(person *Person, account string) error {
	if err := tx.SavePerson(person); err != nil {
		return err
	}
	return tx.db.Create(&Account{ID: account, PersonID: person.ID}).Error
}

// GiveAccount makes an account a person's, whoever had it before.
func (tx *Tx) GiveAccount(personID int64, account string) error {
	return tx.upsert(&Account{ID: account, PersonID: personID})
}

// ReplaceAccount forgets an account, and has the jobs that reported to it report to another.
func (tx *Tx) ReplaceAccount(old, replacement string) error {
	if err := tx.db.Model(&Job{}).Where("home = ?", old).UpdateColumn("home", replacement).Error; err != nil {
		return err
	}
	return tx.db.Delete(&Account{ID: old}).Error
}

// Accounts returns a person's accounts, oldest first.
func (tx *Tx) Accounts(personID int64) ([]string, error) {
	return all[string](tx.db.Model(&Account{}).Select("id").Where("person_id = ?", personID).Order("created_at, id"))
}

// personColumns are the places that refer to a person. A table that gains one must be listed here.
var personColumns = []struct{ table, column string }{
	{"accounts", "person_id"}, {"jobs", "owner_id"}, {"runs", "owner_id"}, {"revisions", "author_id"},
	{"proposals", "proposer_id"}, {"turns", "person_id"}, {"outbox", "person_id"}, {"inbox", "person_id"},
	{"audit", "person_id"}, {"connection_grants", "person_id"}, {"bridges", "owner_id"},
	{"assistants", "owner_id"}, {"actions", "decided_by"},
}

// MergePeople gives all that one person has to another, and deletes the first with their personal tokens.
func (tx *Tx) MergePeople(from, into int64) error {
	for _, ref := range personColumns {
		if err := tx.db.Table(ref.table).Where(ref.column+" = ?", from).Update(ref.column, into).Error; err != nil {
			return err
		}
	}
	if err := errors.Join(tx.MergeFiles(from, into), tx.MergeSpending(from, into), tx.MergeMailboxes(from, into), tx.RevokeTokensOf(from)); err != nil {
		return err
	}
	return tx.db.Delete(&Person{ID: from}).Error
}

// MemberAccountsOn returns the accounts on a platform of everyone who is let in.
func (tx *Tx) MemberAccountsOn(platform string) ([]string, error) {
	return all[string](tx.db.Model(&Account{}).Select("id").Where("id LIKE ?", platform+":%").
		Where("person_id IN (SELECT id FROM people WHERE role IN ?)", []Role{Owner, Admin, Member}).Order("id"))
}

// PeopleWaitingForWork returns the instance's owner, and everyone with a job or a run that is due.
func (tx *Tx) PeopleWaitingForWork() ([]Person, error) {
	return all[Person](tx.db.Where(`role = ? OR role IN ? AND id IN (SELECT owner_id FROM jobs WHERE wake_at <= ?
		UNION SELECT owner_id FROM runs WHERE finished_at IS NULL AND state <> 'waiting' AND not_before <= ?)`,
		Owner, []Role{Admin, Member}, tx.Now, tx.Now).Order("id"))
}
