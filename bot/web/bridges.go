package web

import (
	"errand/scheduler/bridge"
	"errand/storage"
)

// BridgesSection lets people enrol and revoke their own machines. Admins see everyone's.
func BridgesSection(hub *bridge.Hub) Section {
	p := bridgePages{hub}
	return Section{Nav: Nav{Label: "Bridges", Path: "/bridges", Icon: "machine"}, Routes: []Route{
		{Pattern: "GET /bridges", Handle: func(r *Request) error { return p.show(r, r.Render, newBridgesPage()) }},
		{Pattern: "POST /bridges", Handle: p.invite},
		{Pattern: "POST /bridges/{name}/revoke", Handle: p.revoke},
	}}
}

type bridgePages struct{ hub *bridge.Hub }

type bridgesPage struct {
	Bridges    []bridgeRow
	Form       *Form
	Invitation bridge.Invitation
}

type bridgeRow struct {
	storage.Bridge
	Owner storage.Person
}

func newBridgesPage() bridgesPage {
	return bridgesPage{Form: &Form{Fields: []*Field{{Name: "name", Label: "Name", Required: true, Placeholder: "work-laptop",
		Hint: "Give the name of a bridge of yours to move it to another machine."}}}}
}

func (p bridgePages) show(r *Request, render func(string, any) error, page bridgesPage) error {
	bridges, err := p.hub.List(r.Context(), r.Caller)
	if err != nil {
		return err
	}
	for _, b := range bridges {
		owner, err := r.Tx.Person(b.OwnerID)
		if err != nil {
			return err
		}
		page.Bridges = append(page.Bridges, bridgeRow{b, owner})
	}
	return render("bridges", page)
}

func (p bridgePages) invite(r *Request) (err error) {
	page := newBridgesPage()
	page.Invitation, err = p.hub.Invite(r.Context(), r.Caller, r.PostFormValue("name"))
	if page.Form.Refuse(err) {
		page.Form.Fill(r)
		return p.show(r, r.RenderRefused, page)
	} else if err != nil {
		return err
	}
	return p.show(r, r.Render, page)
}

func (p bridgePages) revoke(r *Request) error {
	if err := p.hub.Revoke(r.Context(), r.Caller, r.PathValue("name")); err != nil {
		return err
	}
	return r.Redirect("/bridges", "Revoked "+r.PathValue("name")+".")
}
