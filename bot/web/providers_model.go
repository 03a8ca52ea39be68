package web

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"errand/agent/models"
	"errand/scheduler"
	"errand/storage"
)

func editListedModel(r *Request) error {
	provider, name := r.URL.Query().Get("provider"), r.URL.Query().Get("model")
	stored, err := r.Tx.ListedModel(provider, name)
	if err != nil {
		return err
	}
	page := editPage{Title: "Add a model to " + cmp.Or(provider, "the default provider"), Form: listedModelForm(r, provider, name, stored),
		Intro: "Prices are for a million tokens. Use one currency for all models and budgets. They apply from now on."}
	if name != "" {
		page.Title = "Model " + models.FullName(provider, name)
	}
	if r.Method != http.MethodPost {
		return r.Render("providers_edit", page)
	}
	page.Form.Fill(r)
	model, err := listedModelIn(page.Form, provider)
	if err == nil {
		err = r.changeModels("/providers", "The model is saved.", func(tx *storage.Tx) error { return models.ListModel(tx, r.Caller.Person.ID, model) })
	}
	if page.Form.Refuse(err) {
		return r.RenderRefused("providers_edit", page)
	}
	return err
}

func listedModelForm(r *Request, provider, name string, stored storage.ListedModel) *Form {
	price := func(field, label, hint string, value float64) *Field {
		if stored.Name == "" {
			return &Field{Name: field, Label: label, Hint: hint}
		}
		return &Field{Name: field, Label: label, Hint: hint, Value: formatPrice(value)}
	}
	context := &Field{Name: "context", Label: "Context size", Placeholder: strconv.Itoa(usualContext(r, provider)), Hint: "In tokens. No request will exceed it."}
	if provider == "" && name != "" && name == r.Settings.Get().Model.Name {
		context.Locked, context.Hint = true, "The default model's is in the settings."
	} else if stored.ContextSize > 0 {
		context.Value = strconv.Itoa(stored.ContextSize)
	}
	return &Form{Fields: []*Field{
		{Name: "name", Label: "Name", Value: name, Required: true, Locked: name != "", Hint: "As the provider writes it."},
		context,
		price("input", "Price of input", "", stored.InputPrice),
		price("cached", "Price of cached input", "Leave it empty if it costs the same as other input.", stored.CachedPrice),
		price("output", "Price of output", "", stored.OutputPrice),
	}}
}

// As people copy them from a price list: "128,000" or "128k", and "$0.40" or "0,40 €".
var (
	typedSize  = regexp.MustCompile(`^(\d{1,9} ?[kKmM]?|\d{1,3}([,. ]\d{3}){1,2})$`)
	typedPrice = regexp.MustCompile(`^\p{Sc}? ?(\d+|\d*[.,]\d+) ?\p{Sc}?$`)
)

func listedModelIn(form *Form, provider string) (storage.ListedModel, error) {
	typed := func(field string) string { return strings.Join(strings.Fields(form.Field(field).Value), " ") }
	model := storage.ListedModel{Provider: provider, Name: form.Field("name").Value}
	size := typedSize.FindStringSubmatch(cmp.Or(typed("context"), "0"))
	if size == nil {
		return model, &scheduler.Refusal{Field: "context", Reason: "That is not a number of tokens, such as 128000."}
	}
	model.ContextSize, _ = strconv.Atoi(strings.NewReplacer(",", "", ".", "", " ", "", "k", "000", "m", "000000").Replace(strings.ToLower(size[0]))) // it matched
	for _, price := range []struct {
		field, text string
		value       *float64
	}{
		{"input", typed("input"), &model.InputPrice},
		{"cached", cmp.Or(typed("cached"), typed("input")), &model.CachedPrice},
		{"output", typed("output"), &model.OutputPrice},
	} {
		number := typedPrice.FindStringSubmatch(cmp.Or(price.text, "0"))
		if number == nil {
			return model, &scheduler.Refusal{Field: price.field, Reason: "That is not a price, such as 0.40."}
		}
		*price.value, _ = strconv.ParseFloat(strings.Replace(number[1], ",", ".", 1), 64) // one that overflows is refused as too high
	}
	return model, nil
}

func removeListedModel(r *Request) error {
	return r.changeModels("/providers", "Its context size and prices are forgotten.", func(tx *storage.Tx) error {
		return models.UnlistModel(tx, r.Caller.Person.ID, r.FormValue("provider"), r.FormValue("model"))
	})
}
