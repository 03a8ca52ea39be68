package storage

import "time"

// MailCode confirms that a person reads the mail of an address.
const MailCode Purpose = "mail"

// Mailbox is where a person's waiting notices are emailed.
type Mailbox struct {
	PersonID    int64      `gorm:"primaryKey;autoIncrement:false"`
	Address     string     // confirmed; empty if there is none
	Unconfirmed string     // the address to which a code was sent
	AskedAt     *time.Time // when that was
	Failure     string     // why the last mail was not taken
	RetryAt     *time.Time
}

// Mailbox returns a person's mailbox, which is empty if they have set none.
func (tx *Tx) Mailbox(personID int64) (Mailbox, error) {
	box, err := orZero[Mailbox](tx.db.Where("person_id = ?", personID))
	box.PersonID = personID
	return box, err
}

// SaveMailbox stores a new or changed mailbox.
func (tx *Tx) SaveMailbox(box Mailbox) error { return tx.upsert(&box) }

// MergeMailboxes gives one person's mailbox to another who has none.
func (tx *Tx) MergeMailboxes(from, into int64) error {
	return tx.db.Exec(`UPDATE mailboxes SET person_id = ? WHERE person_id = ? AND NOT EXISTS (SELECT 1 FROM mailboxes WHERE person_id = ?)`, into, from, into).Error
}

const unmailed = "inbox.read_at IS NULL AND NOT inbox.mailed"

// DueMailboxes returns the members' mailboxes for which a notice has been unread and unmailed since a time.
func (tx *Tx) DueMailboxes(since time.Time) ([]Mailbox, error) {
	return all[Mailbox](tx.db.Where("address <> '' AND (retry_at IS NULL OR retry_at <= ?)", tx.Now).
		Where("EXISTS (SELECT 1 FROM inbox WHERE inbox.person_id = mailboxes.person_id AND "+unmailed+" AND inbox.created_at <= ?)", since).
		Where("EXISTS (SELECT 1 FROM people WHERE id = mailboxes.person_id AND role IN ?)", []Role{Owner, Admin, Member}).Order("person_id"))
}

// UnmailedInbox returns the newest of a person's notices that have been unread and unmailed since a time, newest first.
func (tx *Tx) UnmailedInbox(personID int64, since time.Time, limit int) ([]InboxItem, error) {
	return all[InboxItem](tx.db.Where("person_id = ? AND "+unmailed+" AND created_at <= ?", personID, since).Order("id DESC").Limit(limit))
}

// MarkMailed records that the notices need no more mail, and that the mailbox works.
func (tx *Tx) MarkMailed(box Mailbox, ids []int64) error {
	if err := tx.db.Exec("UPDATE inbox SET mailed = TRUE WHERE id IN ?", ids).Error; err != nil {
		return err
	}
	return tx.NoteMailFailure(box, "", nil)
}

// NoteMailFailure records why mail to an address failed and when to try again, unless the person has changed it.
func (tx *Tx) NoteMailFailure(box Mailbox, failure string, retryAt *time.Time) error {
	storable(&failure)
	return tx.db.Exec("UPDATE mailboxes SET failure = ?, retry_at = ? WHERE person_id = ? AND address = ?", failure, retryAt, box.PersonID, box.Address).Error
}
