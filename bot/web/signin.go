package web

import (
	"errors"
	"net/http"
	"time"

	"errand/bot"
	"errand/scheduler"
	"errand/storage"
)

const (
	sessionCookie = "errand_session"
	sessionLife   = 30 * 24 * time.Hour
)

var errUsedLink = &problem{http.StatusForbidden, "This link no longer works",
	"It was used already, or it is too old. Send the bot /settings for a new one, or run errand login on the server."}

func signInSection() Section {
	return Section{Routes: []Route{
		{Pattern: "GET " + bot.SignInPath + "{token}", Who: Anyone, Handle: showSignIn},
		{Pattern: "POST " + bot.SignInPath + "{token}", Who: Anyone, Handle: signIn},
		{Pattern: "POST /signout", Handle: signOut},
	}}
}

// admit finds who is asking. Their role is read anew each time, so a change of it holds at once.
func (r *Request) admit(who Access) error {
	if who == Anyone {
		return nil
	}
	person, err := r.holder(storage.Session, r.cookie(sessionCookie))
	if errors.Is(err, storage.ErrNotFound) {
		return errSignedOut
	} else if err != nil {
		return err
	}
	if r.Caller, err = scheduler.WebCaller(r.Tx, person); err != nil {
		return err
	}
	if who == Admins && !r.Caller.Admin() {
		return scheduler.ErrAdminsOnly
	}
	return nil
}

// holder returns the member whose token a secret is.
func (r *Request) holder(purpose storage.Purpose, secret string) (storage.Person, error) {
	token, err := r.Tx.Token(purpose, secret)
	if err != nil {
		return storage.Person{}, err
	}
	person, err := r.Tx.Person(token.PersonID)
	if err == nil && !person.Role.AtLeast(storage.Member) {
		err = storage.ErrNotFound
	}
	return person, err
}

// invited returns the person whom the link in the address is for. Wrong links are not counted: a
// token is too long to guess, and a limit would let a stranger lock out all who share a proxy.
func (r *Request) invited() (storage.Person, error) {
	// No Referer may carry the token. A stricter policy would also blank the Origin of the form's post.
	r.Writer.Header().Set("Referrer-Policy", "strict-origin")
	person, err := r.holder(storage.SignInLink, r.PathValue("token"))
	if errors.Is(err, storage.ErrNotFound) {
		err = errUsedLink
	}
	return person, err
}

// showSignIn only offers a button, since a chat's link preview fetches the link too.
func showSignIn(r *Request) error {
	person, err := r.invited()
	if err != nil {
		return err
	}
	return r.Render("signin", person)
}

func signIn(r *Request) error {
	person, err := r.invited()
	if err != nil {
		return err
	}
	var session string
	err = r.Store.Write(r.Context(), func(tx *storage.Tx) error {
		_, err := tx.LockPerson(person.ID)
		if err == nil {
			_, err = tx.RedeemToken(storage.SignInLink, r.PathValue("token"))
		}
		if err != nil {
			return err
		}
		if err := scheduler.GiveWebAccount(tx, person); err != nil {
			return err
		}
		session, err = tx.IssueToken(storage.Token{Purpose: storage.Session, PersonID: person.ID, ExpiresAt: new(tx.Now.Add(sessionLife))})
		return errors.Join(err, tx.NoteSignIn(person), tx.Audit(storage.AuditEntry{PersonID: person.ID, Action: "signed in"}))
	})
	if errors.Is(err, storage.ErrNotFound) {
		return errUsedLink
	} else if err != nil {
		return err
	}
	r.setCookie(sessionCookie, session, sessionLife)
	return r.Redirect("/", "")
}

func signOut(r *Request) error {
	err := r.Store.Write(r.Context(), func(tx *storage.Tx) error {
		if r.PostFormValue("everywhere") != "" {
			return tx.RevokeTokensOf(r.Caller.Person.ID, storage.Session, storage.SignInLink)
		}
		_, err := tx.RedeemToken(storage.Session, r.cookie(sessionCookie))
		return err
	})
	if err != nil {
		return err
	}
	r.setCookie(sessionCookie, "", 0)
	return r.Redirect("/", "You are signed out.")
}
