package storage

import "time"

// InboxItem is a notice kept for one person: a proposal, a failure, or a report that could not be delivered.
type InboxItem struct {
	ID         int64
	PersonID   int64
	ActionID   int64  // set if it asks about an action
	ProposalID int64  // set if it asks about a proposal
	Body       string // a notice, as JSON
	ReadAt     *time.Time
	CreatedAt  time.Time
}

// TableName is GORM's hook.
func (InboxItem) TableName() string { return "inbox" }

// AddToInbox keeps a notice for a person.
func (tx *Tx) AddToInbox(personID int64, body string) error {
	return tx.AddInboxItem(InboxItem{PersonID: personID, Body: body})
}

// AddInboxItem is AddToInbox for a notice that may be about an action or a proposal, and is then read once that is decided.
func (tx *Tx) AddInboxItem(item InboxItem) error { return tx.db.Create(&item).Error }

// UnreadInbox returns a person's newest unread notices, newest first.
func (tx *Tx) UnreadInbox(personID int64, limit int) ([]InboxItem, error) {
	return all[InboxItem](tx.db.Where("person_id = ? AND read_at IS NULL", personID).Order("id DESC").Limit(limit))
}

// MarkRead marks some of a person's notices as read.
func (tx *Tx) MarkRead(personID int64, ids ...int64) error {
	return tx.db.Model(&InboxItem{}).Where("person_id = ? AND id IN ?", personID, ids).Update("read_at", tx.Now).Error
}
