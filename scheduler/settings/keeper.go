// Package settings keeps the settings that admins save, and puts them in force beneath the environment's.
package settings

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"errand/configs"
	"errand/scheduler"
	"errand/storage"
	"errand/storage/queue"
	"errand/storage/secrets"
)

// pollInterval is how often a node of a cluster asks whether another has saved a change.
const pollInterval = time.Second

// Keeper reads and changes the stored settings, and keeps those of its service up to date.
type Keeper struct {
	jobs        *scheduler.Service
	box         *secrets.Box
	environment configs.Values

	mu      sync.Mutex // keeps older settings from following newer ones
	version int64      // of those in force
	apply   func()
}

// Open puts the stored settings in force. Secrets that the box cannot unseal are left out: see CheckKey.
func Open(ctx context.Context, jobs *scheduler.Service, box *secrets.Box, environment configs.Values) (*Keeper, error) {
	k := &Keeper{jobs: jobs, box: box, environment: environment, version: -1, apply: func() {}}
	return k, k.refresh(ctx)
}

// CheckKey refuses a key other than the one with which the instance first started.
func (k *Keeper) CheckKey(ctx context.Context) error {
	return k.jobs.Store.Write(ctx, func(tx *storage.Tx) error {
		if err := tx.SetKeyCheck(k.box.Seal("errand")); err != nil {
			return err
		}
		installation, err := tx.Installation()
		if err != nil {
			return err
		}
		if _, err := k.box.Unseal(installation.KeyCheck); err != nil {
			return fmt.Errorf("%w. Set it to the key of the other nodes, or to the text of secret.key in the first data folder", ErrOtherKey)
		}
		return nil
	})
}

// ErrOtherKey means that this process could not read the stored secrets.
var ErrOtherKey = errors.New("this database was set up with another ERRAND_SECRET_KEY")

// OnChange has apply called after each change, for what does not read the settings at each use.
func (k *Keeper) OnChange(apply func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.apply = apply
}

// Follow picks up what other nodes save, until ctx ends. SQLite has one node, which needs no polling.
func (k *Keeper) Follow(ctx context.Context) {
	if k.jobs.Settings.Get().DatabaseURL == "" {
		return
	}
	for queue.Sleep(ctx, queue.UntilPoll(pollInterval)) {
		_ = k.refresh(ctx) // while the database is away, the queue says so in the log
	}
}

func (k *Keeper) refresh(ctx context.Context) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	tx := k.jobs.Store.Read(ctx)
	installation, err := tx.Installation()
	if err != nil || installation.SettingsVersion == k.version {
		return err
	}
	stored, err := k.read(tx)
	if err != nil {
		return err
	}
	settings, faults := stored.resolve(k.environment)
	if settings == nil {
		return faults
	}
	for _, fault := range faults {
		k.jobs.Logger.Warn("a stored setting is not used; mend it on the settings page", "error", fault)
	}
	k.jobs.Settings.Set(settings)
	k.version = installation.SettingsVersion
	k.apply()
	return nil
}

// Value is a setting as an admin may see it.
type Value struct {
	Text   string // empty for a secret, and where the default holds
	IsSet  bool
	Locked bool   // the environment sets it, or only the environment can
	Fault  string // why the stored value is not in force
}

// Snapshot is the settings at one version, by variable.
type Snapshot struct {
	Version int64
	Values  map[string]Value
}

// Show returns the settings without their secrets.
func (k *Keeper) Show(ctx context.Context, caller scheduler.Caller) (Snapshot, error) {
	if !caller.Admin() {
		return Snapshot{}, scheduler.ErrAdminsOnly
	}
	stored, err := k.read(k.jobs.Store.Read(ctx))
	if err != nil {
		return Snapshot{}, err
	}
	snapshot := Snapshot{Values: map[string]Value{}}
	values := stored.values().Under(k.environment)
	_, faults := stored.resolve(k.environment)
	for _, option := range configs.Options() {
		name := option.Variable
		value := Value{IsSet: values[name] != "", Locked: option.EnvironmentOnly || k.environment.Has(name), Fault: faults.Of(name)}
		if !option.Secret {
			value.Text = withoutPassword(values[name])
		}
		snapshot.Values[name], snapshot.Version = value, max(snapshot.Version, stored[name].Version)
	}
	return snapshot, nil
}
