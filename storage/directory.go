package storage

import (
	"cmp"
	"math"
	"strings"
	"unicode/utf8"
)

// PeopleQuery picks people. Its zero fields leave nobody out.
type PeopleQuery struct {
	Search string // part of a name or an account
	Role   Role   // Admin includes the owner
	Before int64
	Limit  int
}

// ListedPerson is a person with their chat accounts and the number of their listed jobs.
type ListedPerson struct {
	Person
	Accounts string // with spaces between
	Jobs     int
}

// Title is what to call a person who may have no name.
func (p ListedPerson) Title() string { return cmp.Or(p.Name, p.Accounts, "The "+string(p.Role)) }

// FindPeople returns people, newest first.
func (tx *Tx) FindPeople(q PeopleQuery) ([]ListedPerson, error) {
	page := tx.db.Table("people").Where("id < ?", cmp.Or(q.Before, math.MaxInt64)).Order("id DESC").Limit(q.Limit)
	if q.Role == Admin {
		page = page.Where("role IN ?", []Role{Owner, Admin})
	} else if q.Role != "" {
		page = page.Where("role = ?", q.Role)
	}
	if q.Search != "" {
		// SQLite folds only ASCII, so the search is also tried with a capital, as a name starts.
		_, first := utf8.DecodeRuneInString(q.Search)
		typed, capitalised := containing(q.Search), containing(strings.ToUpper(q.Search[:first])+q.Search[first:])
		page = page.Where(`lower(name) LIKE lower(?) ESCAPE '\' OR lower(name) LIKE lower(?) ESCAPE '\'
			OR id IN (SELECT person_id FROM accounts WHERE lower(id) LIKE lower(?) ESCAPE '\')`, typed, capitalised, typed)
	}
	return all[ListedPerson](tx.db.Table("(?) AS p", page).Order("id DESC").Select(`p.*,
		coalesce((SELECT string_agg(id, ' ') FROM accounts WHERE person_id = p.id AND id NOT LIKE 'web:%'), '') AS accounts,
		(SELECT count(*) FROM jobs WHERE owner_id = p.id AND ` + listed + `) AS jobs`))
}

// containing is the LIKE pattern, with a backslash as its escape, for text that holds part.
func containing(part string) string {
	return "%" + strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(part) + "%"
}

// CountPeople counts people by role.
func (tx *Tx) CountPeople() (map[Role]int, error) {
	return countBy[Role](tx.db.Table("people"), "role")
}

// NamedAuditEntry is an entry with the name of whoever made the change, or else one of their accounts.
type NamedAuditEntry struct {
	AuditEntry
	Who string
}

// AuditLog returns the entries below an id, or with zero the latest, newest first.
func (tx *Tx) AuditLog(before int64, limit int) ([]NamedAuditEntry, error) {
	return all[NamedAuditEntry](tx.db.Table("audit").Joins("LEFT JOIN people ON people.id = audit.person_id").
		Select(`audit.*, coalesce(nullif(people.name, ''), (SELECT min(id) FROM accounts WHERE person_id = people.id AND id NOT LIKE 'web:%'), 'The ' || people.role, '') AS who`).
		Where("audit.id < ?", cmp.Or(before, math.MaxInt64)).Order("audit.id DESC").Limit(limit))
}
