package storage

import (
	"time"

	"errand/storage/queue"
)

// The lanes that send. Each chat has one of each, so a flood of reports delays no answer or reminder.
const (
	AnswerLane   queue.Kind = "send_answer"
	ReminderLane queue.Kind = "send_reminder"
	ReportLane   queue.Kind = "send_report"
)

// Delivery is how far an outgoing message has come.
type Delivery string

// The states of delivery.
const (
	Pending     Delivery = "pending"
	Delivered   Delivery = "delivered"
	Undelivered Delivery = "undelivered" // its chat cannot be reached
	Rejected    Delivery = "rejected"    // the platform will never take it
)

// Form says what an outgoing message's body is the JSON of.
type Form string

// The forms of body.
const (
	NoticeForm Form = "notice" // a notice of the scheduler, which the bot words
	CardForm   Form = "card"   // a card that is ready to draw
	SecretForm Form = "secret" // a card that holds a secret, and is erased once it has been sent
)

// Outgoing is a message in the outbox.
type Outgoing struct {
	ID        int64
	Lane      queue.Kind
	Chat      string // an account or a room, such as "telegram:-100123"
	Thread    string
	OwnThread bool   // it belongs in its job's own topic or thread, which may have to be made
	OnlyFor   string // the one user in a room who is to see it
	Ticket    string // the platform's handle for that; dropped once it is sent

	PersonID     int64 // who it is for, or whose job it comes from
	JobID        string
	RunID        int64  // set only on a run's report
	Conversation string // the one of that person's in which the web page shows it
	Form         Form
	Body         string

	State     Delivery
	PartsSent int
	Attempts  int
	NotBefore *time.Time
	Uncertain bool // an answer was lost, so one part may have arrived twice
	InInbox   bool // a report that was put in the inbox because it could not be sent
	Error     string
	SentAt    *time.Time
	CreatedAt time.Time
}

// TableName is GORM's hook.
func (Outgoing) TableName() string { return "outbox" }

// Send puts a message in the outbox and wakes its lane.
func (tx *Tx) Send(message Outgoing) error {
	message.State = Pending
	tx.appendTo(message.Lane, message.Chat, &message)
	return nil
}

// NextOutgoing returns the oldest pending message of a lane.
func (tx *Tx) NextOutgoing(lane queue.Lane) (Outgoing, error) {
	return one[Outgoing](tx.db.Where("chat = ? AND lane = ? AND state = 'pending'", lane.Key, lane.Kind).Order("id"))
}

// SaveDelivery stores how far a message has come.
func (tx *Tx) SaveDelivery(message *Outgoing) error {
	if message.State != Pending {
		message.Ticket = ""
	}
	columns := []string{"thread", "own_thread", "ticket", "state", "parts_sent", "attempts", "not_before", "uncertain", "error", "sent_at"}
	if message.Form == SecretForm && message.State != Pending {
		message.Body, columns = "", append(columns, "body")
	}
	storable(&message.Error)
	return tx.db.Select(columns).Updates(message).Error
}

// Redeliver tries again what could not reach a chat, now that it has been heard from.
func (tx *Tx) Redeliver(chat string) error {
	result := tx.db.Exec(`UPDATE outbox SET state = 'pending', not_before = NULL WHERE chat = ? AND state = 'undelivered' AND body <> ''`, chat)
	if result.RowsAffected > 0 {
		tx.wakeSenders(chat)
	}
	return result.Error
}

func (tx *Tx) wakeSenders(chat string) {
	for _, lane := range []queue.Kind{AnswerLane, ReminderLane, ReportLane} {
		tx.Wake(lane, chat)
	}
}

// Deliveries returns the messages that carry the runs' reports, oldest first.
func (tx *Tx) Deliveries(runIDs ...int64) ([]Outgoing, error) {
	return all[Outgoing](tx.db.Where("run_id > 0 AND run_id IN ?", runIDs).Order("id"))
}

// KeepInInbox puts a report that could not be sent in its person's inbox, once.
func (tx *Tx) KeepInInbox(report Outgoing) error {
	result := tx.db.Exec("UPDATE outbox SET in_inbox = TRUE WHERE id = ? AND NOT in_inbox", report.ID)
	if result.Error != nil || result.RowsAffected == 0 {
		return result.Error
	}
	return tx.AddToInbox(report.PersonID, report.Body)
}

// LockOverdueReports returns the reports that have waited for a chat since a time and are in no inbox, oldest first.
func (tx *Tx) LockOverdueReports(chat string, since time.Time) ([]Outgoing, error) {
	return all[Outgoing](tx.locking().Where("chat = ? AND state = 'pending' AND run_id > 0 AND NOT in_inbox AND created_at <= ?", chat, since).Order("id"))
}

// PeopleWithKeptReports returns those who have a report in their inbox that still waits for a chat.
func (tx *Tx) PeopleWithKeptReports(chat string) ([]int64, error) {
	return all[int64](tx.db.Model(&Outgoing{}).Distinct("person_id").Where("chat = ? AND state = 'pending' AND in_inbox", chat))
}
