package web

import (
	"net/http"
	"slices"

	"errand/bot/doctor"
	"errand/configs"
	"errand/scheduler/settings"
)

// SettingsPages are the settings, and the guide that leads through the first of them.
type SettingsPages struct {
	Keeper   *settings.Keeper
	Doctor   doctor.Doctor
	Platform func(name string) PlatformState
}

// Section is the settings, a page for each group.
func (p *SettingsPages) Section() Section {
	return Section{
		Nav:    Nav{Label: "Settings", Path: "/settings", Icon: "settings", Who: Admins},
		Banner: p.troubleBanner,
		Routes: []Route{
			{Pattern: "GET /settings", Who: Admins, Handle: func(r *Request) error { return r.Redirect("/settings/model", "") }},
			{Pattern: "GET /settings/{group}", Who: Admins, Handle: p.settings},
			{Pattern: "POST /settings/{group}", Who: Admins, Handle: p.settings},
		},
	}
}

type settingsPage struct {
	Groups []configs.Group
	Panel  *panel
}

func (p *SettingsPages) settings(r *Request) error {
	groups := configs.Groups()
	at := slices.IndexFunc(groups, func(group configs.Group) bool { return group.Key == r.PathValue("group") })
	if at < 0 {
		return errNoPage
	}
	panel, err := p.panelOf(r, groups[at])
	if err != nil {
		return err
	}
	return p.serve(r, panel, "settings", settingsPage{groups, panel})
}

// serve shows a page with a panel, or takes its form.
func (p *SettingsPages) serve(r *Request, panel *panel, page string, data any) (err error) {
	if r.Method != http.MethodPost {
		return r.Render(page, data)
	}
	values := panel.read(r)
	if r.PostFormValue("test") != "" {
		err = p.test(r, panel, values)
	} else if err = p.save(r, panel, values); err == nil {
		return r.Redirect(panel.AfterSave, panel.Title+": saved, and in force.")
	}
	switch faults := configs.FaultsOf(err); {
	case faults != nil:
		panel.refuse(faults)
		return r.RenderRefused(page, data)
	case err != nil:
		return err
	}
	return r.Render(page, data)
}

// test tries what was typed, and saves nothing.
func (p *SettingsPages) test(r *Request, panel *panel, values configs.Values) error {
	trial, err := p.Keeper.Try(r.Context(), r.Caller, values)
	if err == nil {
		panel.Findings = p.Doctor.Check(r.Context(), panel.Key, trial)
	}
	return err
}

func (p *SettingsPages) save(r *Request, panel *panel, values configs.Values) error {
	// A token that can never work must not replace one that does, which nobody could look up here.
	if slices.Contains(chatPlatforms(), panel.Key) {
		if err := p.test(r, panel, values); err != nil {
			return err
		}
		findings := panel.Findings
		panel.Findings = nil
		if at := slices.IndexFunc(findings, func(f doctor.Finding) bool { return f.Refused != "" }); at >= 0 {
			return configs.Faults{{Variable: findings[at].Refused, Reason: findings[at].Text}}
		}
	}
	seen := panel.Seen
	panel.Seen = panel.version // if the form comes back, it shows what others changed
	return p.Keeper.Save(r.Context(), r.Caller, settings.Edit{Values: values, Seen: seen})
}
