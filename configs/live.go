package configs

import (
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
)

// Live holds the settings in force. Read it at each use, so that a change needs no restart.
type Live struct{ current atomic.Pointer[Settings] }

// NewLive starts from settings.
func NewLive(settings *Settings) *Live {
	live := &Live{}
	live.Set(settings)
	return live
}

// Get returns the settings in force, which must not be changed.
func (l *Live) Get() *Settings { return l.current.Load() }

// Set puts new settings in force.
func (l *Live) Set(settings *Settings) { l.current.Store(settings) }

// shortestSecret keeps a placeholder key, as local model servers take, from blanking ordinary words.
const shortestSecret = 8

// Scrub replaces each configured secret in text.
func (l *Live) Scrub(text string) string {
	s := l.Get()
	secrets := []string{s.Model.APIKey, s.Telegram.Token, s.Slack.BotToken, s.Slack.AppToken, s.Slack.SigningSecret, s.SecretKey, s.Mail.SMTPPassword}
	if database, err := url.Parse(s.DatabaseURL); err == nil {
		password, _ := database.User.Password()
		secrets = append(secrets, password, database.Query().Get("password"))
	}
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return text
}

// Derive returns a function that gives a value built from some of the settings, such as a client.
// The value is built again only when that part of the settings has changed.
func Derive[Part comparable, Value any](live *Live, part func(*Settings) Part, build func(*Settings) Value) func() Value {
	var (
		mu    sync.Mutex
		from  *Settings
		value Value
	)
	return func() Value {
		mu.Lock()
		defer mu.Unlock()
		settings := live.Get()
		if from == nil || from != settings && part(from) != part(settings) {
			value = build(settings)
		}
		from = settings
		return value
	}
}
