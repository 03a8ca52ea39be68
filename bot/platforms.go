package bot

import (
	"context"
	"errors"
	"sync"

	"errand/bot/chat"
	"errand/scheduler"
	"errand/storage"
)

// Platforms holds the front ends that are connected now. It implements scheduler.Rooms.
type Platforms struct{ byName sync.Map }

// Connect adds a platform, in place of any with its name.
func (p *Platforms) Connect(platform chat.Platform) { p.byName.Store(platform.Name(), platform) }

// Disconnect takes a platform away. Its messages wait in the outbox.
func (p *Platforms) Disconnect(name string) { p.byName.Delete(name) }

// Named returns a connected platform, or nil.
func (p *Platforms) Named(name string) chat.Platform {
	value, _ := p.byName.Load(name)
	platform, _ := value.(chat.Platform)
	return platform
}

func roomRefusal(format string, args ...any) error {
	return scheduler.Refuse("notifyChannelId", format, args...)
}

// Find implements scheduler.Rooms.
func (p *Platforms) Find(ctx context.Context, address string) (storage.Room, error) {
	name, id := scheduler.SplitAddress(address)
	platform := p.Named(name)
	if platform == nil {
		return storage.Room{}, roomRefusal("%q is not a place on a connected platform. Write it as slack:C012AB3CD or telegram:-100123.", address)
	}
	room, err := platform.Room(ctx, id)
	return storedRoom(name, room, err)
}

// CanMake implements scheduler.Rooms.
func (p *Platforms) CanMake(account string) error {
	_, _, err := p.roomMaker(account)
	return err
}

// Make implements scheduler.Rooms.
func (p *Platforms) Make(ctx context.Context, name, account string) (storage.Room, error) {
	maker, user, err := p.roomMaker(account)
	if err != nil {
		return storage.Room{}, err
	}
	platform, _ := scheduler.SplitAddress(account)
	room, err := maker.MakeRoom(ctx, name, user)
	return storedRoom(platform, room, err)
}

func (p *Platforms) roomMaker(account string) (maker chat.RoomMaker, user string, err error) {
	name, user := scheduler.SplitAddress(account)
	maker, ok := p.Named(name).(chat.RoomMaker)
	if !ok {
		return nil, "", roomRefusal("I cannot open a channel on %s. Make one, add me to it, and ask me there.", scheduler.PlatformName(account))
	}
	return maker, user, nil
}

func storedRoom(platform string, room chat.Room, err error) (storage.Room, error) {
	if failure, ok := errors.AsType[*chat.Failure](err); ok {
		if failure.MayPass() {
			return storage.Room{}, roomRefusal("I could not check that place just now: %s", failure.Reason)
		}
		return storage.Room{}, roomRefusal("I cannot post there: %s", failure.Reason)
	}
	return storage.Room{ID: scheduler.Address(platform, room.ID), Name: room.Name}, err
}
