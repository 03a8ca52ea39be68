package web

import (
	"errors"
	"slices"
	"strconv"

	"errand/agent/connections"
	"errand/scheduler"
	"errand/storage"
)

// ConnectionsSection lets admins add MCP servers, mark their tools, and grant them to others.
func ConnectionsSection(service *connections.Service) Section {
	p := connectionPages{service}
	return Section{Nav: Nav{Label: "Connections", Path: "/connections", Icon: "plug", Who: Admins}, Routes: []Route{
		{Pattern: "GET /connections", Who: Admins, Handle: p.list},
		{Pattern: "POST /connections", Who: Admins, Handle: p.add},
		{Pattern: "GET /connections/{name}", Who: Admins, Handle: p.with(showConnection)},
		{Pattern: "GET /connections/{name}/edit", Who: Admins, Handle: p.with(p.edit)},
		{Pattern: "POST /connections/{name}/edit", Who: Admins, Handle: p.with(p.edit)},
		{Pattern: "POST /connections/{name}/test", Who: Admins, Handle: p.with(p.test)},
		{Pattern: "POST /connections/{name}/marks", Who: Admins, Handle: p.with(p.mark)},
		{Pattern: "POST /connections/{name}/grants", Who: Admins, Handle: p.with(p.grant)},
		{Pattern: "POST /connections/{name}/remove", Who: Admins, Handle: p.with(p.remove)},
	}}
}

type connectionPages struct{ service *connections.Service }

// with hands a handler the connection that the path names.
func (p connectionPages) with(handle func(*Request, storage.Connection) error) func(*Request) error {
	return func(r *Request) error {
		c, err := r.Tx.Connection(r.PathValue("name"))
		if err != nil {
			return err
		}
		return handle(r, c)
	}
}

type connectionView struct {
	storage.Connection
	Reads    int
	Grantees []int64
	Trouble  string // with its bridge
}

func (v connectionView) Writes() int           { return len(v.Tools) - v.Reads }
func (v connectionView) Granted(id int64) bool { return slices.Contains(v.Grantees, id) }

func viewConnection(tx *storage.Tx, c storage.Connection) (v connectionView, err error) {
	v.Connection = c
	for _, tool := range c.Tools {
		if tool.Read {
			v.Reads++
		}
	}
	if v.Grantees, err = tx.Grantees(c.ID); err != nil || c.Bridge == "" {
		return v, err
	}
	switch bridge, err := tx.Bridge(c.Bridge); {
	case err != nil && !errors.Is(err, storage.ErrNotFound):
		return v, err
	case bridge.ID != c.BridgeID:
		v.Trouble = "Bridge revoked"
	case !bridge.Online(tx.Now):
		v.Trouble = "Bridge offline"
	}
	return v, nil
}

func (p connectionPages) list(r *Request) error {
	if r.FormValue("add") != "" {
		return p.add(r)
	}
	all, err := r.Tx.ConnectionsFor(r.Caller.Person)
	if err != nil {
		return err
	}
	views := make([]connectionView, len(all))
	for i, c := range all {
		if views[i], err = viewConnection(r.Tx, c); err != nil {
			return err
		}
	}
	return r.Render("connections", views)
}

func showConnection(r *Request, c storage.Connection) error {
	view, err := viewConnection(r.Tx, c)
	if err != nil {
		return err
	}
	people, err := r.Tx.PeopleIn(storage.Member, storage.Admin)
	if err != nil {
		return err
	}
	// An admin needs no grant, but one from before their promotion stays in view.
	people = slices.DeleteFunc(people, func(person storage.Person) bool { return person.Role == storage.Admin && !view.Granted(person.ID) })
	return r.Render("connection", struct {
		connectionView
		People []storage.Person
	}{view, people})
}

func (p connectionPages) test(r *Request, c storage.Connection) error {
	changes, err := p.service.Refresh(r.Context(), r.Caller, c.Name)
	if err != nil {
		return err
	}
	return r.Redirect("/connections/"+c.Name, "The server answers. "+describeToolChanges(changes))
}

func describeToolChanges(changes connections.Changes) string {
	switch {
	case len(changes.New)+len(changes.Changed) > 0:
		return "New and changed tools are writes until you mark them. " + changes.String()
	case len(changes.Gone) > 0:
		return changes.String()
	}
	return "Its tools are the same."
}

func (p connectionPages) mark(r *Request, c storage.Connection) error {
	if r.PostFormValue("listed") != strconv.FormatInt(c.ListedAt.UnixMilli(), 10) {
		return &scheduler.Refusal{Reason: "The tools were listed again meanwhile. Read them, then mark them again."}
	}
	if err := p.service.Mark(r.Context(), r.Caller, c.Name, r.PostForm["read"]); err != nil {
		return err
	}
	return r.Redirect("/connections/"+c.Name, "The marks are saved.")
}

func (p connectionPages) grant(r *Request, c storage.Connection) error {
	var people []int64
	for _, id := range r.PostForm["person"] {
		people = append(people, number(id))
	}
	if err := p.service.Grant(r.Context(), r.Caller, c.Name, r.PostFormValue("everyone") != "", people); err != nil {
		return err
	}
	return r.Redirect("/connections/"+c.Name, "The grants are saved.")
}

func (p connectionPages) remove(r *Request, c storage.Connection) error {
	if err := p.service.Remove(r.Context(), r.Caller, c.Name); err != nil {
		return err
	}
	return r.Redirect("/connections", "Removed "+c.Name+".")
}
