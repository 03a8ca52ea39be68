package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/scheduler"
	"errand/scheduler/check"
	"errand/storage"
)

const (
	// takeTime is how long a call stays on offer to a bridge that seemed to be online.
	takeTime = 15 * time.Second
	// travelTime is added to a call's own limit, for its way to the bridge and back.
	travelTime = 2 * takeTime

	// maxOutput is a check's output, should every byte of it have become a replacement character.
	maxOutput = 3 * check.UsualOutputKB << 10
	maxReason = 700
)

// Error is a call that brought no answer, or a check that failed.
// It wraps storage.ErrBridgeOffline if the call could be made once the bridge is back.
type Error struct {
	Err   error
	Taken bool // the bridge may have acted on the call
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Check runs a check that the bridge's own configuration lists. The result means what that of
// check.Run does. The caller decides who may: see storage.Bridge.UsableBy.
func (h *Hub) Check(ctx context.Context, bridge, check string) (output string, err error) {
	found, err := h.Store.Read(ctx).Bridge(bridge)
	if err != nil {
		return "", &Error{Err: explainMissing(bridge, err)}
	}
	answer, err := h.send(ctx, found, call{Check: check}, checkTime)
	if len(answer.Output) > maxOutput {
		return "", &Error{Err: errors.New("the check printed more than the limit of 64 KB"), Taken: true}
	}
	return strings.TrimSpace(strings.ReplaceAll(answer.Output, "\x00", "\n")), err
}

// Relay carries a message to the MCP server of a connection's bridge, and returns its answer. Its errors are of type *Error.
func (h *Hub) Relay(ctx context.Context, to storage.Connection, message json.RawMessage, limit time.Duration) (json.RawMessage, error) {
	bridge, err := sameBridge(h.Store.Read(ctx), to.BridgeID, to.Bridge)
	if err != nil {
		return nil, &Error{Err: err}
	}
	answer, err := h.send(ctx, bridge, call{Server: to.Server, Message: message}, limit)
	return answer.Message, err
}

// sameBridge does not take a newer bridge of that name for the one that was revoked.
func sameBridge(tx *storage.Tx, id int64, name string) (storage.Bridge, error) {
	bridge, err := tx.Bridge(name)
	if err == nil && bridge.ID != id {
		err = storage.ErrNotFound
	}
	return bridge, explainMissing(name, err)
}

func explainMissing(name string, err error) error {
	if errors.Is(err, storage.ErrNotFound) {
		return fmt.Errorf("the bridge %s was revoked or does not exist", name)
	}
	return err
}

func offline(bridge storage.Bridge) error {
	return fmt.Errorf("the bridge %s is %w", bridge.Name, storage.ErrBridgeOffline)
}

func (h *Hub) send(ctx context.Context, bridge storage.Bridge, request call, limit time.Duration) (answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit+travelTime, fmt.Errorf("the bridge %s did not answer in time", bridge.Name))
	defer cancel()
	id, err := h.offer(ctx, bridge, request)
	if err != nil {
		return answer{}, &Error{Err: err}
	}
	why := h.watch(ctx, bridge.ID, func() (bool, error) { return h.settled(ctx, bridge, id) })

	// Only the row, as it is deleted, can say for sure whether the bridge has the call.
	stored, err := h.withdraw(ctx, bridge.ID, id)
	switch {
	case err != nil:
		return answer{}, &Error{Err: fmt.Errorf("the outcome of a call to the bridge %s cannot be read: %w", bridge.Name, err), Taken: true}
	case stored.State == storage.BridgeCallOffered:
		return answer{}, &Error{Err: cmp.Or(why, offline(bridge))}
	case stored.State != storage.BridgeCallAnswered:
		return answer{}, &Error{Err: cmp.Or(why, fmt.Errorf("the bridge %s was cut off before it answered", bridge.Name)), Taken: true}
	}
	var got answer
	if err := json.Unmarshal(stored.Answer, &got); err != nil || got.Error != "" {
		return answer{}, &Error{Err: cmp.Or(err, errors.New(scheduler.Shorten(got.Error, maxReason))), Taken: true}
	}
	return got, nil
}

func (h *Hub) offer(ctx context.Context, bridge storage.Bridge, request call) (id int64, err error) {
	switch {
	case !bridge.Online(h.Store.Now()):
		return 0, offline(bridge)
	case request.Server == "" && !slices.Contains(bridge.Checks, request.Check):
		return 0, fmt.Errorf("the bridge %s offers no check named %q", bridge.Name, request.Check)
	case request.Server != "" && !slices.Contains(bridge.Servers, request.Server):
		return 0, fmt.Errorf("the bridge %s offers no server named %q", bridge.Name, request.Server)
	}
	encoded, err := json.Marshal(request)
	if err != nil {
		return 0, err
	}
	defer h.announce(bridge.ID)
	// A commit that cancellation cut short could leave a call on offer that its caller takes for unsent.
	err = h.Store.Write(context.WithoutCancel(ctx), func(tx *storage.Tx) error {
		stored := storage.BridgeCall{BridgeID: bridge.ID, Request: encoded, TakeBy: tx.Now.Add(takeTime)}
		err := tx.OfferBridgeCall(&stored)
		id = stored.ID
		return err
	})
	return id, err
}

// settled reports whether there is nothing more to wait for.
func (h *Hub) settled(ctx context.Context, bridge storage.Bridge, id int64) (bool, error) {
	tx := h.Store.Read(ctx)
	bridge, err := sameBridge(tx, bridge.ID, bridge.Name)
	if err != nil {
		return false, err
	}
	calls, err := tx.BridgeCalls(bridge.ID)
	return !slices.ContainsFunc(calls, func(c storage.BridgeCall) bool {
		return c.ID == id && (c.State == storage.BridgeCallTaken || onOffer(c, tx.Now) && bridge.Connected)
	}), err
}

func onOffer(c storage.BridgeCall, now time.Time) bool {
	return c.State == storage.BridgeCallOffered && c.TakeBy.After(now)
}

func (h *Hub) withdraw(ctx context.Context, bridgeID, id int64) (stored storage.BridgeCall, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), takeTime)
	defer cancel()
	defer h.announce(bridgeID)
	err = h.Store.Write(ctx, func(tx *storage.Tx) (err error) {
		stored, err = tx.WithdrawBridgeCall(id)
		return err
	})
	return stored, err
}
