package storage

import (
	"crypto/rand"
	"errors"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// ErrBridgeOffline marks the error of a call that a bridge never took, so that nothing of it was done.
var ErrBridgeOffline = errors.New("offline")

// BridgeSilence is how long a bridge may go unheard before it counts as offline.
const BridgeSilence = 45 * time.Second

// Bridge is someone's own machine, which lends the checks and MCP servers that it names.
type Bridge struct {
	ID        int64
	Name      string
	OwnerID   int64
	Checks    []string `gorm:"serializer:json"`
	Servers   []string `gorm:"serializer:json"`
	Connected bool     // false once it has hung up
	SeenAt    *time.Time
	// CredentialHash is empty until a machine has enrolled with the token.
	CredentialHash string
	TokenHash      string
	TokenExpiresAt *time.Time
	CreatedAt      time.Time
}

// Online reports whether the bridge is there to take a call.
func (b Bridge) Online(now time.Time) bool {
	return b.Connected && b.SeenAt != nil && now.Sub(*b.SeenAt) < BridgeSilence
}

// UsableBy reports whether a person's jobs may run the bridge's checks. Only its owner's may: it is their machine.
func (b Bridge) UsableBy(person Person) bool {
	return person.ID == b.OwnerID && person.Role.AtLeast(Member)
}

// Bridge returns a bridge by name. One that was revoked, or whose owner was removed, is not found.
func (tx *Tx) Bridge(name string) (Bridge, error) {
	storable(&name)
	return one[Bridge](tx.liveBridges().Where("name = ?", name))
}

// BridgeWith returns the bridge that a credential stands for.
func (tx *Tx) BridgeWith(credential string) (Bridge, error) {
	return one[Bridge](tx.liveBridges().Where("credential_hash = ?", hashSecret(credential)))
}

// Bridges returns everyone's bridges, by name.
func (tx *Tx) Bridges() ([]Bridge, error) { return all[Bridge](tx.liveBridges().Order("name")) }

func (tx *Tx) liveBridges() *gorm.DB {
	return tx.db.Model(&Bridge{}).Where("owner_id IN (SELECT id FROM people WHERE role IN ?)", []Role{Owner, Admin, Member})
}

// InviteBridge returns a token with which one machine can become a person's bridge of that name.
// It answers ErrNotFound if the name is someone else's.
func (tx *Tx) InviteBridge(ownerID int64, name string, expiresAt time.Time) (token string, err error) {
	if _, err := tx.insertNew(&Bridge{Name: name, OwnerID: ownerID}); err != nil {
		return "", err
	}
	token = rand.Text()
	return token, changedAny(tx.db.Where("name = ? AND owner_id = ?", name, ownerID).
		Updates(&Bridge{TokenHash: hashSecret(token), TokenExpiresAt: &expiresAt}))
}

// EnrolBridge trades a token, once, for a credential, which replaces the bridge's earlier one.
func (tx *Tx) EnrolBridge(token string) (credential string, err error) {
	credential = rand.Text()
	return credential, changedAny(tx.liveBridges().Where("token_hash = ? AND token_expires_at > ?", hashSecret(token), tx.Now).
		Select("credential_hash", "token_hash", "token_expires_at").Updates(&Bridge{CredentialHash: hashSecret(credential)}))
}

// SeeBridge records that a bridge is connected now, and what it offers.
func (tx *Tx) SeeBridge(id int64, checks, servers []string) error {
	return tx.db.Where("id = ?", id).Select("checks", "servers", "connected", "seen_at").
		Updates(&Bridge{Checks: checks, Servers: servers, Connected: true, SeenAt: &tx.Now}).Error
}

// DisconnectBridge records that a bridge has hung up.
func (tx *Tx) DisconnectBridge(id int64) error {
	return tx.db.Model(&Bridge{ID: id}).Update("connected", false).Error
}

// RevokeBridge forgets a bridge and its credential.
func (tx *Tx) RevokeBridge(id int64) error { return tx.db.Delete(&Bridge{ID: id}).Error }

// RevokeBridgesOf forgets all of a person's bridges.
func (tx *Tx) RevokeBridgesOf(personID int64) error {
	return tx.db.Where("owner_id = ?", personID).Delete(&Bridge{}).Error
}

// changedAny is ErrNotFound for a statement that matched no row.
func changedAny(result *gorm.DB) error {
	if result.Error == nil && result.RowsAffected == 0 {
		return ErrNotFound
	}
	return result.Error
}

// BridgeCallState is how far a call has come. It only moves forward.
type BridgeCallState string

// The states of a call. A lost one was handed to a bridge that no longer knows of it.
const (
	BridgeCallOffered  BridgeCallState = "offered"
	BridgeCallTaken    BridgeCallState = "taken"
	BridgeCallAnswered BridgeCallState = "answered"
	BridgeCallLost     BridgeCallState = "lost"
)

// BridgeCall carries a request from any node to the one that a bridge is connected to, and its answer back.
// It is kept only while its caller waits.
type BridgeCall struct {
	ID              int64
	BridgeID        int64
	State           BridgeCallState
	Request, Answer []byte
	TakeBy          time.Time
	CreatedAt       time.Time
}

// OfferBridgeCall stores a call for its bridge to take, and drops those that crashed callers left behind.
func (tx *Tx) OfferBridgeCall(call *BridgeCall) error {
	if err := tx.db.Where("created_at < ?", tx.Now.Add(-24*time.Hour)).Delete(&BridgeCall{}).Error; err != nil {
		return err
	}
	call.State = BridgeCallOffered
	return tx.db.Create(call).Error
}

// BridgeCalls returns the id, state and deadline of each of a bridge's calls.
func (tx *Tx) BridgeCalls(bridgeID int64) ([]BridgeCall, error) {
	return all[BridgeCall](tx.db.Select("id", "state", "take_by").Where("bridge_id = ?", bridgeID))
}

// TakeBridgeCalls returns the calls that are on offer to a bridge. Each is returned once, whoever else asks.
func (tx *Tx) TakeBridgeCalls(bridgeID int64) (calls []BridgeCall, err error) {
	err = tx.db.Model(&calls).Clauses(clause.Returning{}).
		Where("bridge_id = ? AND state = ? AND take_by > ?", bridgeID, BridgeCallOffered, tx.Now).Update("state", BridgeCallTaken).Error
	return calls, err
}

// SettleBridgeCall ends a call that the bridge took, as answered or lost. It leaves any other call alone.
func (tx *Tx) SettleBridgeCall(bridgeID, id int64, state BridgeCallState, answer []byte) error {
	return tx.db.Where("id = ? AND bridge_id = ? AND state = ?", id, bridgeID, BridgeCallTaken).Updates(&BridgeCall{State: state, Answer: answer}).Error
}

// WithdrawBridgeCall deletes a call and returns it as it was then, so one that was still on offer is never taken.
func (tx *Tx) WithdrawBridgeCall(id int64) (call BridgeCall, err error) {
	err = changedAny(tx.db.Clauses(clause.Returning{}).Where("id = ?", id).Delete(&call))
	return call, err
}
