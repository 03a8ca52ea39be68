package bridge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"errand/configs"
	"errand/scheduler"
	"errand/storage"
)

const (
	tokenLife    = time.Hour
	maxPerPerson = 10
	// lookInterval is how soon a waiting poll or call notices what another node has stored.
	lookInterval = 250 * time.Millisecond
)

var (
	bridgeName      = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,29}$`)
	errNoSuchBridge = &scheduler.Refusal{Reason: "There is no such bridge."}
)

// Options are what a Hub is made of.
type Options struct {
	Store    *storage.Store
	Settings *configs.Live
	Logger   *slog.Logger
}

// Hub is the server's side of all bridges. It does nothing but while a bridge or a caller waits on it.
type Hub struct {
	Options
	closed context.Context
	close  context.CancelFunc

	mu      sync.Mutex
	changes map[int64]chan struct{} // by bridge
}

// NewHub makes a hub.
func NewHub(options Options) *Hub {
	h := &Hub{Options: options, changes: map[int64]chan struct{}{}}
	h.closed, h.close = context.WithCancel(context.Background())
	return h
}

// Close hangs up on the bridges, which would otherwise hold up the HTTP server's shutdown.
func (h *Hub) Close() { h.close() }

// nextChange is closed when this node next changes a bridge or one of its calls.
func (h *Hub) nextChange(bridgeID int64) <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.changes[bridgeID] == nil {
		h.changes[bridgeID] = make(chan struct{})
	}
	return h.changes[bridgeID]
}

func (h *Hub) announce(bridgeID int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if change := h.changes[bridgeID]; change != nil {
		close(change)
		delete(h.changes, bridgeID)
	}
}

// watch calls look now and after each change to a bridge, until it is done, fails, or ctx ends.
func (h *Hub) watch(ctx context.Context, bridgeID int64, look func() (done bool, err error)) error {
	ticker := time.NewTicker(lookInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		change := h.nextChange(bridgeID)
		if done, err := look(); done || err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-change:
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// Invitation is what a person needs to enrol a machine. It is shown once.
type Invitation struct {
	Name, Token string
	Command     string // to run on that machine
	ExpiresAt   time.Time
}

// Invite lets the caller enrol one machine under a name. If that is a bridge of theirs already, the
// machine that uses the token takes its place, with its jobs and connections.
func (h *Hub) Invite(ctx context.Context, caller scheduler.Caller, name string) (Invitation, error) {
	invitation := Invitation{Name: strings.ToLower(strings.Join(strings.Fields(name), "-")), ExpiresAt: h.Store.Now().Add(tokenLife)}
	switch {
	case caller.InRoom():
		return Invitation{}, &scheduler.Refusal{Reason: "A bridge's token is a secret. Ask me in our direct chat."}
	case !bridgeName.MatchString(invitation.Name):
		return Invitation{}, &scheduler.Refusal{Field: "name", Reason: "Name the bridge with up to 30 letters a to z, digits and hyphens, such as work-laptop."}
	}
	err := h.write(ctx, caller, func(tx *storage.Tx, person storage.Person) error {
		others, err := tx.Bridges()
		if err != nil {
			return err
		}
		others = slices.DeleteFunc(others, func(b storage.Bridge) bool { return b.OwnerID != person.ID || b.Name == invitation.Name })
		if len(others) >= maxPerPerson {
			return &scheduler.Refusal{Reason: fmt.Sprintf("You have reached the limit of %d bridges. Revoke one first.", maxPerPerson)}
		}
		invitation.Token, err = tx.InviteBridge(person.ID, invitation.Name, invitation.ExpiresAt)
		if errors.Is(err, storage.ErrNotFound) {
			return &scheduler.Refusal{Field: "name", Reason: "That name is taken. Choose another."}
		} else if err != nil {
			return err
		}
		return tx.Audit(storage.AuditEntry{PersonID: person.ID, Action: "bridge invited", Detail: invitation.Name})
	})
	if err != nil {
		return Invitation{}, err
	}
	invitation.Command = fmt.Sprintf("errand bridge %s --token %s", h.Settings.Get().BaseURL(), invitation.Token)
	return invitation, nil
}

// List returns the bridges that the caller may see and revoke: their own, or all for an admin.
func (h *Hub) List(ctx context.Context, caller scheduler.Caller) ([]storage.Bridge, error) {
	bridges, err := h.Store.Read(ctx).Bridges()
	return slices.DeleteFunc(bridges, func(b storage.Bridge) bool { return !manages(caller.Person, b) }), err
}

// Revoke ends a bridge: it gets no more calls, and its answers to those in hand are refused.
func (h *Hub) Revoke(ctx context.Context, caller scheduler.Caller, name string) error {
	var bridge storage.Bridge
	defer func() { h.announce(bridge.ID) }()
	return h.write(ctx, caller, func(tx *storage.Tx, person storage.Person) (err error) {
		bridge, err = tx.Bridge(name)
		if errors.Is(err, storage.ErrNotFound) || err == nil && !manages(person, bridge) {
			return errNoSuchBridge
		} else if err != nil {
			return err
		}
		return errors.Join(tx.RevokeBridge(bridge.ID), tx.Audit(storage.AuditEntry{PersonID: person.ID, Action: "bridge revoked", Detail: bridge.Name}))
	})
}

func manages(person storage.Person, bridge storage.Bridge) bool {
	return bridge.UsableBy(person) || person.Role.AtLeast(storage.Admin)
}

// write makes a change with the rights that the caller has now.
func (h *Hub) write(ctx context.Context, caller scheduler.Caller, change func(*storage.Tx, storage.Person) error) error {
	return h.Store.Write(ctx, func(tx *storage.Tx) error {
		person, err := tx.LockPerson(caller.Person.ID)
		if err != nil {
			return err
		}
		if !person.Role.AtLeast(storage.Member) {
			return &scheduler.Refusal{Reason: "Only members can have bridges."}
		}
		return change(tx, person)
	})
}
