package scheduler

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"errand/storage"
)

func TestMay(t *testing.T) {
	const maker, someoneElse = 1, 2
	private, instance := storage.Spec{}, storage.Spec{Scope: storage.Instance}
	toAdmins, toEveryone := storage.Spec{Visibility: storage.ToAdmins}, storage.Spec{Visibility: storage.ToEveryone}
	all := []Right{See, Read, Manage, Edit}
	for name, c := range map[string]struct {
		id     int64
		role   storage.Role
		job    storage.Spec
		rights []Right
	}{
		"a member's own job":               {maker, storage.Member, private, all},
		"a removed person's own job":       {maker, storage.Banned, private, nil},
		"a member, a private job":          {someoneElse, storage.Member, private, nil},
		"a member, a job for admins":       {someoneElse, storage.Member, toAdmins, nil},
		"a member, a job for everyone":     {someoneElse, storage.Member, toEveryone, []Right{See, Read}},
		"a member, an instance job":        {someoneElse, storage.Member, instance, []Right{See, Read}},
		"a former admin's instance job":    {maker, storage.Member, instance, []Right{See, Read}},
		"an admin, a private job":          {someoneElse, storage.Admin, private, []Right{See, Manage}},
		"the owner, a private job":         {someoneElse, storage.Owner, private, []Right{See, Manage}},
		"an admin, a job for admins":       {someoneElse, storage.Admin, toAdmins, []Right{See, Read, Manage}},
		"an admin, a job for everyone":     {someoneElse, storage.Admin, toEveryone, []Right{See, Read, Manage}},
		"an admin, an instance job":        {someoneElse, storage.Admin, instance, all},
		"a stranger, a job for everyone":   {someoneElse, storage.Stranger, toEveryone, nil},
		"a stranger, an instance job":      {someoneElse, storage.Stranger, instance, nil},
		"no role at all, a job of theirs":  {maker, "", private, nil},
		"a removed admin, an instance job": {maker, storage.Banned, instance, nil},
	} {
		var rights []Right
		for _, right := range all {
			if May(storage.Person{ID: c.id, Role: c.role}, storage.Job{OwnerID: maker, Spec: c.job}, right) {
				rights = append(rights, right)
			}
		}
		assert.Equal(t, c.rights, rights, name)
	}
}
