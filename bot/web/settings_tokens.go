package web

import "errand/storage"

// TokensSection is where each person makes and revokes their own API tokens.
func TokensSection() Section {
	return Section{
		Nav: Nav{Label: "API tokens", Path: "/tokens", Icon: "lock"},
		Routes: []Route{
			{Pattern: "GET /tokens", Handle: func(r *Request) error { return newTokensPage().show(r, r.Render) }},
			{Pattern: "POST /tokens", Handle: makeToken},
			{Pattern: "POST /tokens/{hash}/revoke", Handle: revokeToken},
		},
	}
}

type tokensPage struct {
	Form
	Tokens  []storage.NamedToken
	Secret  string // of the one just made
	BaseURL string
}

func newTokensPage() *tokensPage {
	return &tokensPage{Fields: []*Field{{Name: "name", Label: "Name", Placeholder: "What will use it", Required: true}}}
}

func (p *tokensPage) show(r *Request, render func(string, any) error) (err error) {
	if p.Tokens, err = r.Tx.APITokensOf(r.Caller.Person.ID); err != nil {
		return err
	}
	p.BaseURL = r.Settings.Get().BaseURL()
	return render("tokens", p)
}

func makeToken(r *Request) error {
	page := newTokensPage()
	secret, err := r.Jobs.NewAPIToken(r.Context(), r.Caller, r.PostFormValue("name"))
	if page.Refuse(err) {
		page.Fill(r)
		return page.show(r, r.RenderRefused)
	} else if err != nil {
		return err
	}
	page.Secret = secret
	return page.show(r, r.Render)
}

func revokeToken(r *Request) error {
	if err := r.Jobs.RevokeAPIToken(r.Context(), r.Caller, r.PathValue("hash")); err != nil {
		return err
	}
	return r.Redirect("/tokens", "The token no longer works.")
}
