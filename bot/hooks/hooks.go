// Package hooks serves the webhooks that start jobs.
package hooks

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"

	"errand/scheduler"
)

// Pattern is where Handler is served.
const Pattern = "POST /hooks/{job}"

// Handler queues a run for each call that has its job's token.
func Handler(jobs *scheduler.Service, log *slog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := accept(jobs, w, r)
		size, tooLarge := errors.AsType[*http.MaxBytesError](err)
		_, refused := errors.AsType[*scheduler.Refusal](err)
		switch {
		case err == nil:
			w.WriteHeader(http.StatusAccepted)
		case errors.Is(err, scheduler.ErrWrongToken):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, err.Error(), http.StatusUnauthorized)
		case tooLarge:
			http.Error(w, fmt.Sprintf("The limit on a webhook's body is %d KB.", size.Limit>>10), http.StatusRequestEntityTooLarge)
		case errors.Is(err, scheduler.ErrTooOften):
			w.Header().Set("Retry-After", "60")
			http.Error(w, err.Error()+".", http.StatusTooManyRequests)
		case refused:
			http.Error(w, err.Error(), http.StatusConflict)
		default:
			log.Error("a webhook call was not stored", "error", err)
			http.Error(w, "The call was not stored. Send it again.", http.StatusServiceUnavailable)
		}
	})
}

func accept(jobs *scheduler.Service, w http.ResponseWriter, r *http.Request) error {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return scheduler.ErrWrongToken
	}
	if err := jobs.CheckWebhookToken(r.Context(), r.PathValue("job"), token); err != nil {
		return err
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(jobs.Settings.Get().Limits.WebhookKB)<<10))
	if err != nil {
		return err
	}
	return jobs.Webhook(r.Context(), r.PathValue("job"), r.Header.Get("Idempotency-Key"), string(body))
}
