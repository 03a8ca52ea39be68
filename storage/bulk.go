package storage

import (
	"slices"

	"gorm.io/gorm"
)

// bulkCache keeps SQLite's indexes in memory, up to 16 MB, while they take many rows in no order.
const bulkCache = "PRAGMA cache_size = -16384"

// InBulk readies a transaction to add a great many rows. It is for a command, not for the service:
// SQLite keeps the larger cache until the store is closed.
func (tx *Tx) InBulk() error {
	if tx.db.Name() != "postgres" {
		return tx.db.Exec(bulkCache).Error
	}
	if err := tx.Unhurried(); err != nil {
		return err
	}
	// A plan made while a table was small would read all of it for each row, however large it grew.
	return tx.db.Exec("SET LOCAL enable_seqscan = off").Error
}

// AddMembers makes a member for each of the accounts that nobody has, and returns those by account.
func (tx *Tx) AddMembers(accounts []string) (map[string]Person, error) {
	taken, err := inBatches[string](tx.db.Model(&Account{}).Select("id").Session(&gorm.Session{}), "id IN ?", accounts)
	if err != nil {
		return nil, err
	}
	added := map[string]Person{}
	free := slices.DeleteFunc(slices.Clone(accounts), func(account string) bool { return slices.Contains(taken, account) })
	for batch := range slices.Chunk(free, batchSize) {
		people, rows := slices.Repeat([]Person{{Role: Member}}, len(batch)), make([]Account, len(batch))
		if err := tx.db.Create(people).Error; err != nil {
			return nil, err
		}
		for i, account := range batch {
			added[account], rows[i] = people[i], Account{ID: account, PersonID: people[i].ID}
		}
		if err := tx.db.Create(rows).Error; err != nil {
			return nil, err
		}
	}
	return added, nil
}
