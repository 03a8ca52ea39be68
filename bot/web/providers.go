package web

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"errand/agent/models"
	"errand/bot/doctor"
	"errand/scheduler"
	"errand/storage"
)

// ProvidersSection lets admins add providers, and enter the context sizes and prices of models.
func ProvidersSection(m *models.Models) Section {
	p := providerPages{m}
	return Section{Nav: Nav{Label: "Providers", Path: "/providers", Icon: "spark", Who: Admins}, Routes: []Route{
		{Pattern: "GET /providers", Who: Admins, Handle: func(r *Request) error { return p.list(r, nil) }},
		{Pattern: "POST /providers/test", Who: Admins, Handle: p.test},
		{Pattern: "GET /providers/provider", Who: Admins, Handle: p.editProvider},
		{Pattern: "POST /providers/provider", Who: Admins, Handle: p.editProvider},
		{Pattern: "POST /providers/provider/remove", Who: Admins, Handle: removeProvider},
		{Pattern: "GET /providers/model", Who: Admins, Handle: editListedModel},
		{Pattern: "POST /providers/model", Who: Admins, Handle: editListedModel},
		{Pattern: "POST /providers/model/remove", Who: Admins, Handle: removeListedModel},
	}}
}

type providerPages struct{ models *models.Models }

// changeModels makes an admin's change after which jobs that were held may be able to run.
func (r *Request) changeModels(next, message string, change func(*storage.Tx) error) error {
	if err := r.Jobs.Administer(r.Context(), r.Caller, change); err != nil {
		return err
	}
	if err := r.Jobs.ProbeNow(r.Context()); err != nil {
		return err
	}
	return r.Redirect(next, message)
}

type providerCard struct {
	Name, URL string // the default provider has no name
	HasKey    bool
	Models    []modelRow
}

type modelRow struct {
	storage.ListedModel
	Listed, Default bool
}

func (m modelRow) FullName() string       { return models.FullName(m.Provider, m.Name) }
func (m modelRow) Price(p float64) string { return formatPrice(p) }

func formatPrice(price float64) string { return strconv.FormatFloat(price, 'f', -1, 64) }

func (p providerPages) list(r *Request, findings []doctor.Finding) error {
	added, err := r.Tx.Providers()
	if err != nil {
		return err
	}
	listed, err := r.Tx.ListedModels()
	if err != nil {
		return err
	}
	settings := r.Settings.Get().Model
	cards := []providerCard{{HasKey: settings.APIKey != ""}}
	if settings.Name != "" {
		cards[0].Models = []modelRow{{Name: settings.Name, ContextSize: settings.ContextSize, Default: true}}
	}
	for _, provider := range added {
		cards = append(cards, providerCard{Name: provider.Name, URL: provider.URL, HasKey: provider.Key != ""})
	}
	for _, model := range listed {
		at := slices.IndexFunc(cards, func(card providerCard) bool { return card.Name == model.Provider })
		switch {
		case model.Provider == "" && model.Name == settings.Name:
			model.ContextSize = settings.ContextSize
			cards[0].Models[0] = modelRow{model, true, true}
		case at >= 0:
			model.ContextSize = cmp.Or(model.ContextSize, usualContext(r, model.Provider))
			cards[at].Models = append(cards[at].Models, modelRow{ListedModel: model, Listed: true})
		}
	}
	return r.Render("providers", struct {
		Providers []providerCard
		Findings  []doctor.Finding
	}{cards, findings})
}

func usualContext(r *Request, provider string) int {
	if provider == "" {
		return r.Settings.Get().Model.ContextSize
	}
	return models.UnlistedContext
}

func (p providerPages) test(r *Request) error {
	provider := r.FormValue("provider")
	name := models.FullName(provider, r.FormValue("model"))
	model, err := p.models.ForTurn(r.Context(), models.Payer{}, name)
	if failure, ok := errors.AsType[*scheduler.Failure](err); ok {
		return &scheduler.Refusal{Reason: failure.Reason + " " + failure.Remedy}
	} else if err != nil {
		return err
	}
	findings := doctor.TryModel(r.Context(), name, model)
	for i, finding := range findings {
		if name != r.Settings.Get().Model.Name && (strings.Contains(finding.Remedy, "ERRAND_") || strings.Contains(finding.Remedy, "OPENAI_")) {
			// Those variables are the default model's.
			findings[i].Remedy = "Check the provider's URL, key and API, and the model's name and context size."
		}
	}
	return p.list(r, findings)
}

// editPage is a form for a provider or a model.
type editPage struct {
	Title, Intro string
	Form         *Form
}

func (p providerPages) editProvider(r *Request) (err error) {
	var stored storage.Provider
	page := editPage{Title: "Add a provider", Intro: "Any server with OpenAI's API will do, local or hosted."}
	if name := r.URL.Query().Get("provider"); name != "" {
		if stored, err = r.Tx.Provider(name); err != nil {
			return err
		}
		page.Title = "Provider " + name
	}
	page.Form = providerForm(stored)
	if r.Method != http.MethodPost {
		return r.Render("providers_edit", page)
	}
	page.Form.Fill(r)
	draft := models.ProviderDraft{New: stored.Name == "", Name: page.Form.Field("name").Value, URL: r.PostFormValue("url"), API: r.PostFormValue("api"),
		Reasoning: r.PostFormValue("reasoning"), Key: r.PostFormValue("key"), DropKey: r.PostFormValue("no-key") != ""}
	err = r.changeModels("/providers", "The provider is saved.", func(tx *storage.Tx) error { return p.models.SaveProvider(tx, r.Caller.Person.ID, draft) })
	if page.Form.Refuse(err) {
		return r.RenderRefused("providers_edit", page)
	}
	return err
}

func providerForm(stored storage.Provider) *Form {
	form := &Form{Fields: []*Field{
		{Name: "name", Label: "Name", Value: stored.Name, Required: true, Locked: stored.Name != "", Placeholder: "local", Hint: "A job names its model as name/model."},
		{Name: "url", Label: "URL", Value: stored.URL, Required: true, Placeholder: "http://localhost:11434/v1"},
		{Name: "key", Label: "API key", Kind: SecretField, Hint: "It is stored encrypted and never shown. A local server may need none."},
		{Name: "api", Label: "API", Kind: SelectField, Value: stored.API, Choices: []Choice{{"", "Automatic"}, {"chat", "Chat completions"}, {"responses", "Responses"}},
			Hint: "Automatic is Responses at OpenAI, and chat completions anywhere else."},
		{Name: "reasoning", Label: "Reasoning effort", Value: stored.Reasoning, Choices: []Choice{{Value: "none"}, {Value: "low"}, {Value: "medium"}, {Value: "high"}},
			Hint: "Leave it empty for the model's own."},
	}}
	if stored.Key != "" {
		form.Field("key").Hint = "A key is stored. Leave this empty to keep it, unless you change the URL."
		form.Fields = slices.Insert(form.Fields, 3, &Field{Name: "no-key", Label: "Send no key", Kind: SwitchField})
	}
	return form
}

func removeProvider(r *Request) error {
	return r.changeModels("/providers", "The provider is removed.", func(tx *storage.Tx) error {
		return models.RemoveProvider(tx, r.Caller.Person.ID, r.FormValue("provider"))
	})
}
