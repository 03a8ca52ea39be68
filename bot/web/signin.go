package web

import (
	"errors"
	"hash/fnv"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"errand/bot"
	"errand/scheduler"
	"errand/storage"
)

const (
	sessionCookie = "errand_session"
	sessionLife   = 30 * 24 * time.Hour
)

var (
	errUsedLink = &problem{http.StatusForbidden, "This link no longer works",
		"It was used already, or it is too old. Send the bot /settings for a new one, or run errand login on the server."}
	errTooManyTries = &problem{http.StatusTooManyRequests, "Too many tries", "Several wrong links came from your address. Wait a minute, then try again."}
)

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

// invited returns the person whom the link in the address is for.
func (r *Request) invited() (storage.Person, error) {
	// No Referer may carry the token. A stricter policy would also blank the Origin of the form's post.
	r.Writer.Header().Set("Referrer-Policy", "strict-origin")
	if r.failures.exceeded(r.RemoteAddr, r.Tx.Now) {
		r.Writer.Header().Set("Retry-After", "60")
		return storage.Person{}, errTooManyTries
	}
	person, err := r.holder(storage.SignInLink, r.PathValue("token"))
	if errors.Is(err, storage.ErrNotFound) {
		r.failures.add(r.RemoteAddr, r.Tx.Now)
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

const failuresPerMinute = 10

// failureLimit counts wrong links by address. Addresses share a fixed number of counters, so any
// number of them takes the same memory.
type failureLimit struct {
	mu     sync.Mutex
	since  time.Time
	counts [4096]uint8
}

func (l *failureLimit) exceeded(remote string, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return *l.counter(remote, now) >= failuresPerMinute
}

func (l *failureLimit) add(remote string, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	count := l.counter(remote, now)
	*count = min(*count+1, failuresPerMinute)
}

func (l *failureLimit) counter(remote string, now time.Time) *uint8 {
	if now.Sub(l.since) >= time.Minute {
		l.since = now
		clear(l.counts[:])
	}
	peer, _ := netip.ParseAddrPort(remote)
	address := peer.Addr().Unmap().AsSlice()
	hash := fnv.New32a()
	hash.Write(address[:min(len(address), 8)]) // one subscriber has a whole IPv6 network
	return &l.counts[hash.Sum32()%uint32(len(l.counts))]
}
