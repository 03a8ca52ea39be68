package telegramtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"
)

const (
	deliveryTimeout = 5 * time.Second
	redeliveryPause = 50 * time.Millisecond
)

var secretToken = regexp.MustCompile(`^[\w-]{0,256}$`)

// webhook is where updates are posted, in place of being polled for.
type webhook struct {
	url, secret string
	lastError   string
	lastErrorAt int64
}

// Webhook returns the address and the secret token that the bot has set, or nothing.
func (s *Server) Webhook() (address, secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.webhook == nil {
		return "", ""
	}
	return s.webhook.url, s.webhook.secret
}

// setWebhook takes plain HTTP for the loopback interface, and posts to no other.
func (s *Server) setWebhook(r *http.Request) *Fault {
	hook := &webhook{url: r.FormValue("url"), secret: r.FormValue("secret_token")}
	address, err := url.Parse(hook.url)
	if err != nil {
		return badRequest("invalid webhook URL specified")
	}
	local := net.ParseIP(address.Hostname()).IsLoopback()
	switch {
	case address.Scheme != "https" && !local:
		return badRequest("bad webhook: An HTTPS URL must be provided for webhook")
	case !secretToken.MatchString(hook.secret):
		return badRequest("secret token contains unallowed characters")
	case r.FormValue("drop_pending_updates") == "true":
		s.pending = nil
	}
	_ = json.Unmarshal([]byte(r.FormValue("allowed_updates")), &s.allowed) // if absent, the last list stands
	if s.webhook = hook; local {
		go s.deliver(hook)
	}
	return nil
}

func (s *Server) webhookInfo() object {
	info := object{"url": "", "pending_update_count": len(s.pending)}
	if hook := s.webhook; hook != nil {
		info["url"], info["last_error_message"], info["last_error_date"] = hook.url, hook.lastError, hook.lastErrorAt
	}
	return info
}

// deliver posts each update until it is answered with success, for as long as the webhook stands.
func (s *Server) deliver(hook *webhook) {
	for {
		s.mu.Lock()
		stands, changed, waiting := s.webhook == hook, s.changed, slices.Clone(s.pending[:min(len(s.pending), 1)])
		s.mu.Unlock()
		var retry <-chan time.Time
		switch {
		case !stands:
			return
		case len(waiting) > 0 && !s.post(hook, waiting[0]):
			changed, retry = nil, time.After(redeliveryPause)
		}
		select {
		case <-changed:
		case <-retry:
		case <-s.closing:
			return
		}
	}
}

// post reports whether the update was taken.
func (s *Server) post(hook *webhook, u *update) bool {
	err := hook.post(object{"update_id": u.id, u.kind: u.body})
	defer s.change()()
	if err != nil {
		hook.lastError, hook.lastErrorAt = err.Error(), time.Now().Unix()
		return false
	}
	s.pending = slices.DeleteFunc(s.pending, func(other *update) bool { return other == u })
	return true
}

func (h *webhook) post(update object) error {
	body, _ := json.Marshal(update)
	request, err := http.NewRequest(http.MethodPost, h.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "X-Telegram-Bot-Api-Secret-Token": {h.secret}}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Timeout: deliveryTimeout, CheckRedirect: stay}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return errors.New("wrong response from the webhook: " + response.Status)
	}
	return nil
}
