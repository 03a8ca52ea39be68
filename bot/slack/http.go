package slack

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/slack-go/slack"

	"errand/bot/chat"
)

const maxBody = 1 << 20

// Handler serves HTTP mode: POST /slack/commands, /slack/events and /slack/actions.
// It needs no call of Listen. Without a signing secret it answers 404.
func (a *Adapter) Handler(host chat.Host) http.Handler {
	mux := http.NewServeMux()
	if a.config.SigningSecret == "" {
		return mux
	}
	in := inbound{a, host}
	mux.Handle("POST /slack/events", a.signed(in.event, func(body []byte) ([]byte, error) { return body, nil }))
	mux.Handle("POST /slack/commands", a.signed(in.command, commandPayload))
	mux.Handle("POST /slack/actions", a.signed(in.interaction, func(body []byte) ([]byte, error) {
		form, err := url.ParseQuery(string(body))
		return []byte(form.Get("payload")), err
	}))
	return mux
}

// commandPayload turns a command's form into the JSON that Socket Mode would bring.
func commandPayload(body []byte) ([]byte, error) {
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, err
	}
	fields := map[string]string{}
	for name := range form {
		fields[name] = form.Get(name)
	}
	return json.Marshal(fields)
}

// signed serves requests that prove they are Slack's. unwrap finds the payload in a body.
func (a *Adapter) signed(receive receiver, unwrap func(body []byte) ([]byte, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := acknowledgeBy(r.Context())
		defer cancel()
		body, status := a.verifiedBody(w, r)
		if status != http.StatusOK {
			http.Error(w, http.StatusText(status), status)
			return
		}
		payload, err := unwrap(body)
		if err != nil {
			http.Error(w, errMalformed.Error(), http.StatusBadRequest)
			return
		}
		reply, err := receive(ctx, payload)
		switch {
		case err != nil:
			a.logUntaken(err)
			status = http.StatusInternalServerError
			if errors.Is(err, errMalformed) {
				w.Header().Set("X-Slack-No-Retry", "1")
				status = http.StatusBadRequest
			}
			http.Error(w, http.StatusText(status), status)
		case reply != nil:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(reply) // Slack has hung up, and will say so itself
		}
	}
}

func (a *Adapter) verifiedBody(w http.ResponseWriter, r *http.Request) (body []byte, status int) {
	verifier, err := slack.NewSecretsVerifier(r.Header, a.config.SigningSecret)
	if err != nil {
		return nil, http.StatusUnauthorized
	}
	body, err = io.ReadAll(io.TeeReader(http.MaxBytesReader(w, r.Body, maxBody), &verifier))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, http.StatusRequestEntityTooLarge
	}
	if err != nil || verifier.Ensure() != nil {
		return nil, http.StatusUnauthorized
	}
	return body, http.StatusOK
}
