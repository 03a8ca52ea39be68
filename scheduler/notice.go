package scheduler

import (
	"encoding/json"
	"time"

	"errand/storage"
)

// NoticeKind says what a notice is about. The values are stored.
type NoticeKind string

// Receipts, which answer a person's change.
const (
	JobSaved          NoticeKind = "saved"
	JobChanged        NoticeKind = "changed"
	JobPaused         NoticeKind = "paused"
	JobResumed        NoticeKind = "resumed"
	JobRemoved        NoticeKind = "removed"
	JobRestored       NoticeKind = "restored"
	JobTakenOn        NoticeKind = "taken on"
	ReportResent      NoticeKind = "resent"
	RunStarted        NoticeKind = "started"
	RunCancelled      NoticeKind = "cancelled"
	ReviewNeeded      NoticeKind = "review"
	AdminAsked        NoticeKind = "admin-asked"
	ProposalDiscarded NoticeKind = "discarded"
	ReminderDone      NoticeKind = "done"
	ReminderSnoozed   NoticeKind = "snoozed"
	ZoneSet           NoticeKind = "zone"
	JobsMoved         NoticeKind = "moved"
	RoleSet           NoticeKind = "role"
	AssistantSaved    NoticeKind = "assistant"
	ActionDecided     NoticeKind = "decided"
	SentPrivately     NoticeKind = "sent-privately" // the one line that a room sees
)

// What runs, the clock and other people give rise to.
const (
	Report         NoticeKind = "report"
	Reminding      NoticeKind = "reminder"
	NothingNew     NoticeKind = "nothing-new" // only after a run that was started by hand, is not verified, or left data unread
	ApprovalNeeded NoticeKind = "approval"
	QuestionAsked  NoticeKind = "question"
	WriteUnknown   NoticeKind = "write-unknown"
	JobFailing     NoticeKind = "failing"
	JobGivenUp     NoticeKind = "given-up"
	JobRecovered   NoticeKind = "recovered"
	JobEnded       NoticeKind = "ended"
	OutageBegan    NoticeKind = "outage"
	OutagePaused   NoticeKind = "outage-paused"
	OutageEnded    NoticeKind = "outage-ended"
	NotDelivered   NoticeKind = "undelivered"
	ReportDelayed  NoticeKind = "delayed"
	CannotReach    NoticeKind = "cannot-reach" // said in a room, with nothing private in it
	OwnerNeeded    NoticeKind = "owner-needed"
	StrangerAsked  NoticeKind = "stranger"
	Welcomed       NoticeKind = "welcomed"
)

// Notice is something to tell a person. It holds facts; the bot words them.
type Notice struct {
	Kind NoticeKind `json:"kind"`
	Job  Summary    `json:"job,omitzero"` // as it stood when the notice was written

	Text   string   `json:"text,omitempty"` // a report, a reminder's message, what a watch sees, a zone or a role
	Reason string   `json:"reason,omitempty"`
	Remedy string   `json:"remedy,omitempty"`
	Notes  []string `json:"notes,omitempty"` // what code has to add, such as sources that failed

	Time       time.Time `json:"time,omitzero"` // when a late message was due, or a snoozed one will be
	Count      int       `json:"count,omitempty"`
	RunID      int64     `json:"run,omitempty"`
	ProposalID int64     `json:"proposal,omitempty"`
	ActionID   int64     `json:"action,omitempty"`
	Tool       string    `json:"tool,omitempty"`
	// Proposed is the kind of receipt that activating the proposal would give.
	Proposed   NoticeKind `json:"proposed,omitempty"`
	PersonID   int64      `json:"person,omitempty"` // whom it is about, or who did it
	PersonName string     `json:"personName,omitempty"`
}

// DecodeNotice reads a notice from the outbox or the inbox.
func DecodeNotice(body string) (notice Notice, err error) {
	err = json.Unmarshal([]byte(body), &notice)
	return notice, err
}

func (n Notice) encode() string { return mustJSON(n) }

// to addresses a notice to a chat. Everything but reports and reminders takes the answers' lane.
func (n Notice) to(personID int64, chat string) storage.Outgoing {
	return storage.Outgoing{Lane: storage.AnswerLane, Chat: chat, Conversation: chat, PersonID: personID, JobID: n.Job.ID, Form: storage.NoticeForm, Body: n.encode()}
}

// keepFor puts a notice in a person's inbox.
func (n Notice) keepFor(tx *storage.Tx, personID int64) error {
	return tx.AddInboxItem(storage.InboxItem{PersonID: personID, ActionID: n.ActionID, ProposalID: n.ProposalID, Body: n.encode()})
}

// Route addresses a message to the place where the caller asked.
func (c Caller) Route(message storage.Outgoing) storage.Outgoing {
	message.Lane, message.PersonID, message.Conversation = storage.AnswerLane, c.Person.ID, c.Place.Conversation
	message.Chat, message.Thread, message.OnlyFor, message.Ticket = c.Place.Chat, c.Place.Thread, c.Place.OnlyFor, c.Place.Ticket
	return message
}

// SendPrivately answers the caller where nobody else can read it. A room sees one line that says so.
func (c Caller) SendPrivately(tx *storage.Tx, message storage.Outgoing) error {
	if !c.Place.Shared {
		return tx.Send(c.Route(message))
	}
	message.Lane, message.PersonID, message.Chat, message.Conversation = storage.AnswerLane, c.Person.ID, c.Account, c.Account
	if err := tx.Send(message); err != nil {
		return err
	}
	return tx.Send(c.Route(Notice{Kind: SentPrivately}.to(0, "")))
}

func answer(tx *storage.Tx, caller Caller, receipt Notice) error {
	if caller.Place == nil {
		return nil
	}
	return caller.SendPrivately(tx, receipt.to(0, ""))
}

// tellOwner sends a notice to the direct chat of a job's owner.
func tellOwner(tx *storage.Tx, job storage.Job, notice Notice) error {
	message := notice.to(job.OwnerID, job.Home)
	message.Lane = storage.ReportLane // so that it follows the reports before it
	return tx.Send(message)
}

// alertOwner is tellOwner for what also waits in the inbox.
func alertOwner(tx *storage.Tx, job storage.Job, notice Notice) error {
	if err := notice.keepFor(tx, job.OwnerID); err != nil {
		return err
	}
	return tellOwner(tx, job, notice)
}

// tellPerson sends a notice to one of a person's direct chats, on the given platform if they are on it.
func tellPerson(tx *storage.Tx, personID int64, platform string, notice Notice) error {
	accounts, err := tx.Accounts(personID)
	if err != nil || len(accounts) == 0 {
		return err
	}
	return tx.Send(notice.to(personID, preferred(accounts, platform)))
}

// alertAdmins puts a notice in each admin's inbox and direct chat.
func alertAdmins(tx *storage.Tx, platform string, notice Notice) error {
	admins, err := tx.PeopleIn(storage.Owner, storage.Admin)
	if err != nil {
		return err
	}
	for _, admin := range admins {
		if err := notice.keepFor(tx, admin.ID); err != nil {
			return err
		}
		if err := tellPerson(tx, admin.ID, platform, notice); err != nil {
			return err
		}
	}
	return nil
}
