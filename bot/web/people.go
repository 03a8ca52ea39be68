package web

import (
	"cmp"
	"strings"

	"errand/scheduler"
	"errand/storage"
)

const peoplePerPage = 50

// PeopleSection is where admins let people in, give them roles and remove them.
func PeopleSection() Section {
	return Section{
		Nav: Nav{Label: "People", Path: "/people", Icon: "people", Who: Admins},
		Routes: []Route{
			{Pattern: "GET /people", Who: Admins, Handle: func(r *Request) error { return newPeoplePage().show(r, r.Render) }},
			{Pattern: "POST /people", Who: Admins, Handle: invitePerson},
			{Pattern: "POST /people/{id}/role", Who: Admins, Handle: setPersonRole},
		},
	}
}

type peoplePage struct {
	Form
	Search string
	Role   storage.Role
	Tabs   []roleTab
	People []storage.ListedPerson
	Paging Paging
}

type roleTab struct {
	Role  storage.Role // empty for all
	Label string
	Count int
}

func newPeoplePage() *peoplePage {
	return &peoplePage{Fields: []*Field{
		{Name: "account", Label: "Account", Placeholder: "telegram:123456789", Hint: "A Telegram user id, or a Slack member id as in slack:U012AB3CD.", Required: true},
		{Name: "name", Label: "Name", Hint: "Optional. Otherwise it comes from their profile."},
	}}
}

func (p *peoplePage) show(r *Request, render func(string, any) error) error {
	p.Search, p.Role = scheduler.Shorten(strings.TrimSpace(r.FormValue("q")), scheduler.MaxName), storage.Role(r.FormValue("role"))
	counts, err := r.Tx.CountPeople()
	if err != nil {
		return err
	}
	p.Tabs = []roleTab{{Label: "All"}, {Role: storage.Admin, Label: "Admins"}, {Role: storage.Member, Label: "Members"},
		{Role: storage.Stranger, Label: "Not let in"}, {Role: storage.Banned, Label: "Removed"}}
	counts[storage.Admin] += counts[storage.Owner]
	for i := 1; i < len(p.Tabs); i++ {
		p.Tabs[i].Count = counts[p.Tabs[i].Role]
		p.Tabs[0].Count += p.Tabs[i].Count
	}
	people, err := r.Tx.FindPeople(storage.PeopleQuery{Search: p.Search, Role: p.Role, Before: r.Number("before"), Limit: peoplePerPage + 1})
	if err != nil {
		return err
	}
	p.People, p.Paging = Newest(r, people, peoplePerPage, func(person storage.ListedPerson) int64 { return person.ID })
	return render("people", p)
}

func invitePerson(r *Request) error {
	page := newPeoplePage()
	page.Fill(r)
	receipt, err := r.Jobs.Invite(r.Context(), r.Caller, r.PostFormValue("account"), r.PostFormValue("name"))
	if page.Refuse(err) {
		return page.show(r, r.RenderRefused)
	} else if err != nil {
		return err
	}
	return r.Redirect("/people", receipt.PersonName+" is now a member.")
}

func setPersonRole(r *Request) error {
	role := storage.Role(r.PostFormValue("role"))
	receipt, err := r.Jobs.SetRole(r.Context(), r.Caller, r.ID("id"), storage.Role(r.PostFormValue("from")), role)
	if err != nil {
		return err
	}
	outcomes := map[storage.Role]string{storage.Admin: " is now an admin.", storage.Banned: " was removed. Their jobs have stopped, and need an owner."}
	return r.Back(receipt.PersonName + cmp.Or(outcomes[role], " is now a member."))
}
