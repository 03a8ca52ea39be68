package bot

import (
	"context"
	"net"
	"net/url"
	"time"

	"errand/bot/chat"
	"errand/configs"
	"errand/storage"
)

// SignInPath is where the web page takes a one-time link's token.
const SignInPath = "/signin/"

// SignInLink returns a link that signs a person in to the web page, once.
func SignInLink(tx *storage.Tx, settings *configs.Settings, personID int64, life time.Duration) (string, error) {
	token, err := tx.IssueToken(storage.Token{Purpose: storage.SignInLink, PersonID: personID, ExpiresAt: new(tx.Now.Add(life))})
	return settings.BaseURL() + SignInPath + token, err
}

func (t *turn) signIn(context.Context, string) error {
	settings := t.Settings.Get()
	if settings.PublicURL == "" && isLocal(settings.BaseURL()) {
		t.say("The web page has no address that you can reach. An admin must set ERRAND_PUBLIC_URL. On the server itself, errand login prints a link.")
		return nil
	}
	t.showSecret(func(tx *storage.Tx) (card chat.Card, err error) {
		link, err := SignInLink(tx, settings, t.caller.Person.ID, 15*time.Minute)
		card.Add(chat.Plain, link)
		card.Add(chat.Note, "The link works once, within 15 minutes. Whoever opens it is signed in as you.")
		return card, err
	})
	return nil
}

func isLocal(address string) bool {
	parsed, err := url.Parse(address)
	return err != nil || parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback()
}
