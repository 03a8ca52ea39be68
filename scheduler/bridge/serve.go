package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"errand/storage"
)

// seenInterval is how often a connected bridge's row is brought up to date.
const seenInterval = storage.BridgeSilence / 3

// badRequest is a fault of the bridge's, which is told to it.
type badRequest struct{ error }

// ServeHTTP serves the bridges' requests under Pattern.
func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	secret := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	r.Body = http.MaxBytesReader(w, r.Body, maxMessage)
	var reply any
	var err error
	switch r.Method + " " + r.URL.Path {
	case "POST " + enrolPath:
		reply, err = h.serveEnrol(r.Context(), secret)
	case "POST " + pollPath:
		reply, err = h.servePoll(r, secret)
	case "POST " + answerPath:
		err = h.serveAnswer(r, secret)
	default:
		http.NotFound(w, r)
		return
	}
	switch _, bad := errors.AsType[badRequest](err); {
	case err == nil:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(reply)
	case errors.Is(err, storage.ErrNotFound):
		w.Header().Set("WWW-Authenticate", challenge)
		http.Error(w, "unknown, used or revoked", http.StatusUnauthorized)
	case bad:
		http.Error(w, err.Error(), http.StatusBadRequest)
	default:
		if !errors.Is(err, context.Canceled) {
			h.Logger.Error("a bridge's request failed", "path", r.URL.Path, "error", err)
		}
		http.Error(w, "try again shortly", http.StatusServiceUnavailable)
	}
}

func (h *Hub) serveEnrol(ctx context.Context, token string) (enrolled enrolment, err error) {
	err = h.Store.Write(ctx, func(tx *storage.Tx) (err error) {
		if enrolled.Credential, err = tx.EnrolBridge(token); err != nil {
			return err
		}
		bridge, err := tx.BridgeWith(enrolled.Credential)
		if err != nil {
			return err
		}
		return tx.Audit(storage.AuditEntry{PersonID: bridge.OwnerID, Action: "bridge enrolled", Detail: bridge.Name})
	})
	return enrolled, err
}

// receive reads a request's body only once its credential is known to be good.
func (h *Hub) receive(r *http.Request, credential string, message any) (bridge storage.Bridge, body []byte, err error) {
	if bridge, err = h.Store.Read(r.Context()).BridgeWith(credential); err != nil {
		return bridge, nil, err
	}
	if body, err = io.ReadAll(r.Body); err == nil {
		err = json.Unmarshal(body, message)
	}
	if err != nil {
		return bridge, nil, badRequest{err}
	}
	return bridge, body, nil
}

func (h *Hub) serveAnswer(r *http.Request, credential string) error {
	var got answer
	bridge, body, err := h.receive(r, credential, &got)
	if err != nil {
		return err
	}
	defer h.announce(bridge.ID)
	return h.Store.Write(r.Context(), func(tx *storage.Tx) error {
		return tx.SettleBridgeCall(bridge.ID, got.ID, storage.BridgeCallAnswered, body)
	})
}

// servePoll answers as soon as there is a call to start or stop, and otherwise after pollTime.
func (h *Hub) servePoll(r *http.Request, credential string) (news orders, err error) {
	var asked poll
	bridge, _, err := h.receive(r, credential, &asked)
	if err != nil {
		return news, err
	}
	if err := asked.vet(); err != nil {
		return news, badRequest{err}
	}
	if err := h.noteLostCalls(r.Context(), bridge.ID, asked.Running); err != nil {
		return news, err
	}
	ctx, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	defer context.AfterFunc(h.closed, hangUp)()

	until := time.Now().Add(pollTime)
	err = h.watch(ctx, bridge.ID, func() (done bool, err error) {
		news, err = h.ordersFor(ctx, credential, asked)
		return err == nil && (len(news.Start)+len(news.Stop) > 0 || asked.Greeting || time.Now().After(until)), err
	})
	if errors.Is(err, context.Canceled) {
		defer h.announce(bridge.ID)
		if err := h.Store.Write(context.WithoutCancel(ctx), func(tx *storage.Tx) error { return tx.DisconnectBridge(bridge.ID) }); err != nil {
			return news, err
		}
	}
	return news, err
}

// noteLostCalls ends the wait for calls that went astray on their way to the bridge, or in its restart.
func (h *Hub) noteLostCalls(ctx context.Context, bridgeID int64, running []int64) error {
	calls, err := h.Store.Read(ctx).BridgeCalls(bridgeID)
	for _, c := range calls {
		if err == nil && c.State == storage.BridgeCallTaken && !slices.Contains(running, c.ID) {
			err = h.Store.Write(ctx, func(tx *storage.Tx) error { return tx.SettleBridgeCall(bridgeID, c.ID, storage.BridgeCallLost, nil) })
			h.announce(bridgeID)
		}
	}
	return err
}

// ordersFor writes only when there is a call to take, or the bridge's row is out of date.
func (h *Hub) ordersFor(ctx context.Context, credential string, asked poll) (orders, error) {
	tx := h.Store.Read(ctx)
	bridge, err := tx.BridgeWith(credential)
	if err != nil {
		return orders{}, err
	}
	calls, err := tx.BridgeCalls(bridge.ID)
	if err != nil {
		return orders{}, err
	}
	news := orders{Name: bridge.Name}
	for _, id := range asked.Running {
		if !slices.ContainsFunc(calls, func(c storage.BridgeCall) bool { return c.ID == id }) {
			news.Stop = append(news.Stop, id)
		}
	}
	upToDate := bridge.Connected && tx.Now.Sub(*bridge.SeenAt) < seenInterval &&
		slices.Equal(bridge.Checks, asked.Checks) && slices.Equal(bridge.Servers, asked.Servers)
	if upToDate && !slices.ContainsFunc(calls, func(c storage.BridgeCall) bool { return onOffer(c, tx.Now) }) {
		return news, nil
	}
	err = h.Store.Write(ctx, func(tx *storage.Tx) (err error) {
		if err := tx.SeeBridge(bridge.ID, asked.Checks, asked.Servers); err != nil {
			return err
		}
		// The row is locked now, so a revocation has either happened or must wait.
		if _, err := tx.BridgeWith(credential); err != nil {
			return err
		}
		news.Start, err = take(tx, bridge.ID)
		return err
	})
	return news, err
}

func take(tx *storage.Tx, bridgeID int64) ([]call, error) {
	taken, err := tx.TakeBridgeCalls(bridgeID)
	calls := make([]call, len(taken))
	for i, stored := range taken {
		err = errors.Join(err, json.Unmarshal(stored.Request, &calls[i]))
		calls[i].ID = stored.ID
	}
	return calls, err
}
