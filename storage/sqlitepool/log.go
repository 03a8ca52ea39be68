package sqlitepool

import (
	"context"
	"sync"
)

type unsyncedKey struct{}

// Unsynced lets a transaction that begins under the context commit without waiting for the disk. It outlives
// the process at once, and a power cut from the next ordinary commit on, since both go to one log.
func Unsynced(ctx context.Context) context.Context {
	return context.WithValue(ctx, unsyncedKey{}, true)
}

// Log lets the caller of an unsynced transaction start what follows from it, and wait for the disk meanwhile.
// The zero Log has nothing to wait for.
type Log struct{ writer *writer }

// debt is the promised commits since the last synced one. Whoever holds its lock is syncing them.
type debt struct{ sync.Mutex }

// Promise is called inside a transaction. Sync then returns only once that transaction is on disk.
func (l Log) Promise() {
	if l.writer != nil && l.writer.unsynced {
		l.writer.owed.CompareAndSwap(nil, new(debt))
	}
}

// Sync waits until every promised commit that can be read is on disk. It must not be called inside a transaction.
func (l Log) Sync() error {
	if l.writer == nil {
		return nil
	}
	owed := l.writer.owed.Load()
	if owed == nil {
		return nil
	}
	owed.Lock()
	defer owed.Unlock()
	if l.writer.owed.Load() != owed {
		return nil
	}
	if err := l.writer.begin(false); err != nil {
		return err
	}
	return l.writer.end(true, nil)
}

// touchHeader makes a commit write, since SQLite syncs none that is empty. The number spells "Erra".
const touchHeader = "PRAGMA application_id = 0x45727261"

func (w *writer) setUnsynced(unsynced bool) (err error) {
	switch {
	case unsynced == w.unsynced:
	case unsynced:
		err = w.exec("PRAGMA synchronous = NORMAL")
	default:
		err = w.exec("PRAGMA synchronous = FULL")
	}
	if err == nil {
		w.unsynced = unsynced
	}
	return err
}
