package storage

import (
	"context"
	"fmt"
)

// Inspect says which database this is, and checks a SQLite file's pages.
func (s *Store) Inspect(ctx context.Context) (description string, err error) {
	db := s.Read(ctx).db
	if s.file == "" {
		version, err := one[string](db.Raw("SHOW server_version"))
		return "PostgreSQL " + version, err
	}
	verdict, err := one[string](db.Raw("PRAGMA quick_check(1)"))
	if err == nil && verdict != "ok" {
		err = fmt.Errorf("%s is damaged: %s", s.file, verdict)
	}
	return "SQLite at " + s.file, err
}

// HurryOutbox has the messages that wait for a platform tried at once, now that it is connected.
func (tx *Tx) HurryOutbox(platform string) error {
	const waiting = "state = 'pending' AND not_before IS NOT NULL AND chat LIKE ?"
	chats, err := all[string](tx.db.Model(&Outgoing{}).Distinct("chat").Where(waiting, platform+":%"))
	if err != nil || len(chats) == 0 {
		return err
	}
	for _, chat := range chats {
		tx.wakeSenders(chat)
	}
	return tx.db.Exec("UPDATE outbox SET not_before = NULL WHERE "+waiting, platform+":%").Error
}
