package web

import (
	"errand/bot/mail"
	"errand/storage"
)

// EmailSection lets each person say where their waiting notices are emailed.
func EmailSection(mailer *mail.Mailer) Section {
	return Section{Routes: []Route{
		{Pattern: "GET /email", Handle: func(r *Request) error { return showEmail(r, emailForm(), r.Render) }},
		{Pattern: "POST /email", Handle: func(r *Request) error {
			return emailChanged(r, "A code is on its way.", mailer.AskToConfirm(r.Context(), r.Caller.Person.ID, r.PostFormValue("address")))
		}},
		{Pattern: "POST /email/confirm", Handle: func(r *Request) error {
			return emailChanged(r, "Your address is confirmed.", mailer.Confirm(r.Context(), r.Caller.Person.ID, r.PostFormValue("code")))
		}},
		{Pattern: "POST /email/stop", Handle: func(r *Request) error {
			return emailChanged(r, "You will get no more email.", mailer.Stop(r.Context(), r.Caller.Person.ID))
		}},
	}}
}

func emailForm() *Form {
	return &Form{Fields: []*Field{
		{Name: "address", Label: "Email address", Required: true, Placeholder: "name@example.com", Hint: "A code is sent there, to show that it is yours."},
		{Name: "code", Label: "Code", Required: true, Hint: "It is good for an hour."},
	}}
}

func emailChanged(r *Request, message string, err error) error {
	form := emailForm()
	if form.Fill(r); form.Refuse(err) {
		return showEmail(r, form, r.RenderRefused)
	} else if err != nil {
		return err
	}
	return r.Redirect("/email", message)
}

func showEmail(r *Request, form *Form, render func(string, any) error) error {
	box, err := r.Tx.Mailbox(r.Caller.Person.ID)
	if err != nil {
		return err
	}
	settings := r.Settings.Get().Mail
	return render("email", struct {
		storage.Mailbox
		Form    *Form
		SetUp   bool
		Minutes int
	}{box, form, settings.SMTPURL != "", int(settings.MailDelay.Minutes())})
}
