package telegram

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-telegram/bot"

	"errand/bot/chat"
	"errand/storage/queue"
)

// WebhookPattern is where Handler is served.
const WebhookPattern = "POST /telegram"

const (
	secretHeader = "X-Telegram-Bot-Api-Secret-Token"
	// largestUpdate leaves room for two long messages, one quoting the other, with every character escaped.
	largestUpdate = 1 << 20
)

// ErrBadWebhook means that Telegram refuses the webhook's address.
var ErrBadWebhook = errors.New("the address in TELEGRAM_WEBHOOK_URL was refused by Telegram")

// webhookSecret follows from the token, so all nodes know it and nobody has to set it.
func webhookSecret(token string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("errand webhook"))
	return hex.EncodeToString(mac.Sum(nil))
}

// Handler takes the updates that Telegram posts in webhook mode, and answers 200 once they are
// stored. Any node may serve it, whichever one is in Listen.
func (a *Adapter) Handler(host chat.Host) http.Handler {
	if a.webhookURL == "" {
		return http.NotFoundHandler()
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get(secretHeader)), []byte(a.webhookSecret)) != 1 {
			http.Error(w, "That is not this bot's secret token.", http.StatusUnauthorized)
			return
		}
		update, err := io.ReadAll(http.MaxBytesReader(w, r.Body, largestUpdate))
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			http.Error(w, "The limit on an update is 1 MB.", http.StatusRequestEntityTooLarge)
			return
		} else if err != nil || !json.Valid(update) {
			http.Error(w, "The body is not JSON.", http.StatusBadRequest)
			return
		}
		if a.self.Load() == nil {
			err = a.identify(r.Context())
		}
		if err == nil {
			err = a.accept(r.Context(), host, update)
		}
		if err != nil {
			a.log.Warn("an update from Telegram was not stored, and will come again", "error", a.failure(err))
			http.Error(w, "The update was not stored. Send it again.", http.StatusServiceUnavailable)
		}
	})
}

// keepWebhook sets the webhook, and then looks now and then whether it still stands and works.
// It is left in place at the end, so that Telegram keeps updates, or gives them to another node.
func (a *Adapter) keepWebhook(ctx context.Context) error {
	for reported := 0; ; {
		if err := a.persist(ctx, "set the webhook", func() error { return a.setWebhook(ctx) }); err != nil {
			return err
		}
		for stands := true; stands; {
			if !queue.Sleep(ctx, a.selfAge) {
				return ctx.Err()
			}
			info, err := a.api.GetWebhookInfo(ctx)
			if err != nil {
				stands = !errors.Is(a.listenError(err), ErrBadToken)
				continue
			}
			if stands = info.URL == a.webhookURL; info.PendingUpdateCount > 0 && info.LastErrorDate > reported {
				reported = info.LastErrorDate
				a.log.Warn("Telegram cannot deliver to TELEGRAM_WEBHOOK_URL", "reason", info.LastErrorMessage, "waiting", info.PendingUpdateCount)
			}
		}
	}
}

func (a *Adapter) setWebhook(ctx context.Context) error {
	webhook := bot.SetWebhookParams{URL: a.webhookURL, SecretToken: a.webhookSecret}
	if err := json.Unmarshal([]byte(allowedUpdates), &webhook.AllowedUpdates); err != nil {
		return err
	}
	_, err := a.api.SetWebhook(ctx, &webhook)
	// A name that does not resolve yet may soon.
	if refused := refusalIn(err); refused.Code == http.StatusBadRequest && !refused.says("resolve host") {
		return fmt.Errorf("%w: %s", ErrBadWebhook, a.client.scrub(refused.Description))
	}
	return err
}
