package web

import (
	"errors"
	"net/url"
	"slices"
	"strconv"
	"time"

	"errand/scheduler"
	"errand/storage"
)

func accountSection() Section {
	return Section{Routes: []Route{
		{Pattern: "GET /me", Handle: showAccount},
		{Pattern: "POST /me", Handle: saveAccount},
		{Pattern: "POST /me/move", Handle: moveJobs},
		{Pattern: "POST /me/link", Handle: newLinkCode},
		{Pattern: "POST /me/feed", Handle: newFeed},
		{Pattern: "POST /me/feed/stop", Handle: stopFeed},
	}}
}

type accountPage struct {
	Form
	Accounts []string
	HasFeed  bool
	// Former is the zone that the person has just left, and Unmoved their jobs still on its clock.
	Former  string
	Unmoved int
}

func (r *Request) account() (page *accountPage, err error) {
	page = &accountPage{Former: r.FormValue("former"), Unmoved: int(r.Number("jobs")), Fields: []*Field{
		{Name: "name", Label: "Name", Value: r.Caller.Person.Name},
		{Name: "timezone", Label: "Time zone", Value: r.Jobs.ZoneOf(r.Caller.Person), Placeholder: "Europe/Prague",
			Hint: "Times are shown in it, and new jobs follow its clock. Changing it moves no job unasked."},
		{Name: "theme", Label: "Theme in this browser", Kind: RadioField, Value: r.cookie(themeCookie), Choices: []Choice{{"", "As the system"}, {"light", "Light"}, {"dark", "Dark"}}},
	}}
	accounts, err := r.Tx.Accounts(r.Caller.Person.ID)
	if err != nil {
		return nil, err
	}
	page.Accounts = scheduler.ChatAccounts(accounts)
	page.HasFeed, err = r.Tx.HasToken(r.Caller.Person.ID, storage.CalendarToken)
	return page, err
}

func showAccount(r *Request) error {
	page, err := r.account()
	if err != nil {
		return err
	}
	return r.Render("account", page)
}

func saveAccount(r *Request) error {
	page, err := r.account()
	if err != nil {
		return err
	}
	page.Fill(r)
	var receipt scheduler.Notice
	err = r.Jobs.Rename(r.Context(), r.Caller, page.Field("name").Value)
	if zone := page.Field("timezone").Value; err == nil && zone != r.Jobs.ZoneOf(r.Caller.Person) {
		receipt, err = r.Jobs.SetTimezone(r.Context(), r.Caller, zone)
	}
	if page.Refuse(err) {
		return r.RenderRefused("account", page)
	} else if err != nil {
		return err
	}
	if theme := page.Field("theme"); slices.ContainsFunc(theme.Choices, func(choice Choice) bool { return choice.Value == theme.Value }) {
		r.setCookie(themeCookie, theme.Value, 365*24*time.Hour)
	}
	if receipt.Count > 0 {
		return r.Redirect("/me?"+url.Values{"former": {receipt.Reason}, "jobs": {strconv.Itoa(receipt.Count)}}.Encode(), "Saved.")
	}
	return r.Redirect("/me", "Saved.")
}

func moveJobs(r *Request) error {
	receipt, err := r.Jobs.MoveJobs(r.Context(), r.Caller, r.PostFormValue("former"))
	if err != nil {
		return err
	}
	return r.Redirect("/me", said(receipt))
}

func newLinkCode(r *Request) error {
	var code string
	err := r.Store.Write(r.Context(), func(tx *storage.Tx) (err error) {
		code, err = scheduler.NewLinkCode(tx, r.Caller.Person.ID, scheduler.LinkCodeLife)
		return err
	})
	if err != nil {
		return err
	}
	return r.Render("shown_once", shownOnce{Title: "Link a chat account", Back: "/me",
		Text:   "Send the bot one of these within 15 minutes. Whoever enters the code becomes you, with all your jobs, so give it to nobody.",
		Values: []fact{{"In Telegram", "/link " + code}, {"In Slack", "/errand link " + code}}})
}

func newFeed(r *Request) error {
	var token string
	err := r.Store.Write(r.Context(), func(tx *storage.Tx) (err error) {
		revoked := tx.RevokeTokensOf(r.Caller.Person.ID, storage.CalendarToken)
		token, err = tx.IssueToken(storage.Token{Purpose: storage.CalendarToken, PersonID: r.Caller.Person.ID})
		return errors.Join(revoked, err)
	})
	if err != nil {
		return err
	}
	return r.Render("shown_once", shownOnce{Title: "Your calendar feed", Back: "/me",
		Text:   "Subscribe to this address in your calendar. Whoever has it can read your jobs' names and times. Any earlier address has stopped working.",
		Values: []fact{{"Address", r.Settings.Get().BaseURL() + feedPath + token + ".ics"}}})
}

func stopFeed(r *Request) error {
	err := r.Store.Write(r.Context(), func(tx *storage.Tx) error { return tx.RevokeTokensOf(r.Caller.Person.ID, storage.CalendarToken) })
	if err != nil {
		return err
	}
	return r.Redirect("/me", "The calendar feed has stopped.")
}
