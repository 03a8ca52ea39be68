package web

import (
	"net/http"
	"slices"
	"strings"

	"errand/scheduler"
	"errand/storage"
)

// AssistantsSection lets people make the assistants that their jobs run on, and admins publish them.
func AssistantsSection() Section {
	return Section{Nav: Nav{Label: "Assistants", Path: "/assistants", Icon: "spark"}, Routes: []Route{
		{Pattern: "GET /assistants", Handle: listAssistants},
		{Pattern: "POST /assistants", Handle: addAssistant},
		{Pattern: "GET /assistants/{name}", Handle: changeAssistant},
		{Pattern: "POST /assistants/{name}", Handle: changeAssistant},
	}}
}

type assistantView struct {
	storage.Assistant
	Editable bool
	Stored   bool // the default assistant is not until an admin saves it
}

func (a assistantView) Default() bool   { return a.Name == scheduler.DefaultAssistant }
func (a assistantView) Summary() string { return scheduler.Shorten(a.Instructions, 90) }
func (a assistantView) Label() string {
	return strings.ToUpper(string(a.State[:1])) + string(a.State[1:])
}

// visibleAssistants starts with the default one.
func visibleAssistants(r *Request) ([]assistantView, error) {
	stored, err := r.Jobs.Assistants(r.Context(), r.Caller)
	views := []assistantView{{Name: scheduler.DefaultAssistant, State: storage.Published, Editable: r.Caller.Admin()}}
	for _, assistant := range stored {
		if view := (assistantView{assistant, scheduler.MayEditAssistant(r.Caller.Person, assistant), true}); view.Default() {
			views[0] = view
		} else {
			views = append(views, view)
		}
	}
	return views, err
}

func listAssistants(r *Request) error {
	if r.FormValue("add") != "" {
		return addAssistant(r)
	}
	views, err := visibleAssistants(r)
	if err != nil {
		return err
	}
	return r.Render("assistants", views)
}

func addAssistant(r *Request) error {
	return editAssistant(r, assistantView{State: storage.Private, Editable: true})
}

func changeAssistant(r *Request) error {
	views, err := visibleAssistants(r)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(views, func(view assistantView) bool { return view.Name == r.PathValue("name") })
	if at < 0 {
		return storage.ErrNotFound
	}
	return editAssistant(r, views[at])
}

type assistantEditor struct {
	assistantView
	Form    *Form
	Offered []string // the connections that can be ticked
}

func (e assistantEditor) Uses(connection string) bool {
	return slices.Contains(e.Connections, connection)
}

func editAssistant(r *Request, view assistantView) error {
	if r.Method == http.MethodPost && !view.Editable {
		return scheduler.ErrAdminsOnly
	}
	usable, err := r.Tx.ConnectionsFor(r.Caller.Person)
	if err != nil {
		return err
	}
	page := assistantEditor{assistantView: view, Form: assistantForm(view, r.Caller.Admin())}
	for _, connection := range usable {
		page.Offered = append(page.Offered, connection.Name)
	}
	if r.Method != http.MethodPost {
		return r.Render("assistant", page)
	}
	page.Form.Fill(r)
	page.Connections = r.PostForm["connections"]
	changed := view.Assistant
	changed.Name, changed.State = page.Form.Field("name").Value, storage.AssistantState(page.Form.Field("state").Value)
	changed.Instructions, changed.Model, changed.Connections = r.PostFormValue("instructions"), r.PostFormValue("model"), page.Connections
	receipt, err := r.Jobs.SaveAssistant(r.Context(), r.Caller, changed, !view.Stored)
	if page.Form.Refuse(err) {
		return r.RenderRefused("assistant", page)
	} else if err != nil {
		return err
	}
	message := "Saved " + receipt.Text + "."
	if receipt.Count > 0 {
		message += " That paused " + scheduler.Plural(receipt.Count, "job") + " that ran on it."
	}
	return r.Redirect("/assistants", message)
}

func assistantForm(a assistantView, admin bool) *Form {
	state := &Field{Name: "state", Label: "Who can run jobs on it", Kind: SelectField, Value: string(a.State), Locked: a.Default(), Choices: []Choice{
		{string(storage.Draft), "Draft: nobody yet"}, {string(storage.Private), "Private: only you"}}}
	if admin {
		state.Choices = append(state.Choices, Choice{string(storage.Published), "Published: everyone"})
	}
	if a.Stored && !a.Default() {
		state.Choices, state.Hint = append(state.Choices, Choice{string(storage.Archived), "Archived: nobody any more"}), "Jobs that can no longer run on it are paused, and their owners told."
	}
	return &Form{Fields: []*Field{
		{Name: "name", Label: "Name", Value: a.Name, Required: true, Locked: a.Name != "", Placeholder: "reviewer", Group: "main"},
		{Name: "instructions", Label: "Instructions", Kind: TextField, Value: a.Instructions, Hint: "Each run reads them before its job's own prompt.", Group: "main"},
		{Name: "model", Label: "Model", Value: a.Model, Placeholder: "The default model", Hint: "As provider/model, or a model of the default provider. A job's own model comes first.", Group: "main"},
		state,
	}}
}
