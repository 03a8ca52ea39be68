package storage

import (
	"gorm.io/gorm"
)

// before pages backwards by id. Zero starts at the newest.
func before(query *gorm.DB, id int64, limit int) *gorm.DB {
	if id > 0 {
		query = query.Where("id < ?", id)
	}
	return query.Order("id DESC").Limit(limit)
}

// TurnsBefore returns what a person wrote in one of their conversations, newest first.
func (tx *Tx) TurnsBefore(personID int64, conversation string, id int64, limit int) ([]Turn, error) {
	return all[Turn](before(tx.db.Omit("steps").Where("person_id = ? AND conversation = ? AND done", personID, conversation), id, limit))
}

// FirstWords returns what a person began a conversation with.
func (tx *Tx) FirstWords(personID int64, conversation string) (string, error) {
	turn, err := orZero[Turn](tx.db.Select("text").Where("person_id = ? AND conversation = ?", personID, conversation).Order("id"))
	return turn.Text, err
}

// OpenTurnsOf returns an account's events that are still being answered, oldest first.
func (tx *Tx) OpenTurnsOf(account string) ([]Turn, error) {
	return all[Turn](tx.db.Omit("steps").Where("NOT done AND lane LIKE ?", account+" %").Order("lane, id"))
}

// MessagesBefore returns what the bot said in one of a person's conversations, newest first.
func (tx *Tx) MessagesBefore(personID int64, conversation string, id int64, limit int) ([]Outgoing, error) {
	return all[Outgoing](before(tx.db.Where("person_id = ? AND conversation = ?", personID, conversation), id, limit))
}

// InboxBefore returns a person's notices, read or not, newest first.
func (tx *Tx) InboxBefore(personID, id int64, limit int) ([]InboxItem, error) {
	return all[InboxItem](before(tx.db.Where("person_id = ?", personID), id, limit))
}

// CountUnread counts a person's unread notices, up to limit.
func (tx *Tx) CountUnread(personID int64, limit int) (int, error) {
	return count(tx.db.Table("(?) AS unread", tx.unread(personID).Select("person_id").Limit(limit)))
}

// MarkReadUpTo marks a person's notices as read, but not those that came after one that they saw.
func (tx *Tx) MarkReadUpTo(personID, id int64) error {
	return tx.unread(personID).Where("id <= ?", id).Update("read_at", tx.Now).Error
}

func (tx *Tx) unread(personID int64) *gorm.DB {
	return tx.db.Model(&InboxItem{}).Where("person_id = ? AND read_at IS NULL", personID)
}

// HasToken reports whether a person has a token for a purpose.
func (tx *Tx) HasToken(personID int64, purpose Purpose) (bool, error) {
	n, err := count(tx.db.Model(&Token{}).Where("person_id = ? AND purpose = ?", personID, purpose))
	return n > 0, err
}
