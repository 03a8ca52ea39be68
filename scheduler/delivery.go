package scheduler

import (
	"context"
	"errors"
	"slices"

	"errand/storage"
)

// Undeliverable deals with a message that its chat will not take. A report waits in its owner's
// inbox, its job is paused if the chat is gone, and the owner is told by another route. Nothing
// of the message goes to a wider audience.
func Undeliverable(tx *storage.Tx, message storage.Outgoing) error {
	if message.JobID == "" {
		return nil
	}
	job, err := tx.LockJob(message.JobID)
	if err != nil {
		return err
	}
	if message.RunID == 0 {
		if message.Chat != job.Home || message.Lane != storage.AnswerLane {
			return nil
		}
		return pointOutInRoom(tx, job) // a receipt
	}
	if message.PersonID != job.OwnerID { // the job has changed hands since
		return tx.KeepInInbox(message)
	}
	if err := errors.Join(tx.KeepInInbox(message), tx.CancelRuns(job.ID, "The reminder could not be delivered.", storage.ByRepeat)); err != nil {
		return err
	}
	if message.State == storage.Undelivered && job.State == storage.Active && !job.Once && message.Chat == destination(job) {
		halt(&job, storage.Paused, "Its reports cannot be delivered: "+message.Error)
		if err := tx.SaveProgress(&job); err != nil {
			return err
		}
	}
	return tellByAnotherRoute(tx, job, message.Chat, Notice{Kind: NotDelivered, Job: brief(job), Reason: message.Error})
}

func tellByAnotherRoute(tx *storage.Tx, job storage.Job, failed string, notice Notice) error {
	if failed != job.Home {
		return tellOwner(tx, job, notice)
	}
	accounts, err := tx.Accounts(job.OwnerID)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(ChatAccounts(accounts), func(account string) bool { return account == failed })
	if len(others) > 0 {
		return tx.Send(notice.to(job.OwnerID, others[0]))
	}
	// The notice waits with the report for the day that the chat can be reached again.
	if err := tellOwner(tx, job, notice); err != nil {
		return err
	}
	return pointOutInRoom(tx, job)
}

// pointOutInRoom asks a job's owner, in the room where they made it, to open a direct chat.
func pointOutInRoom(tx *storage.Tx, job storage.Job) error {
	room, thread := SplitConversation(job.Origin)
	if _, ofJob := JobOfConversation(job.Origin); ofJob || job.Origin == "" || IsDirect(room) {
		return nil
	}
	owner, err := tx.Person(job.OwnerID)
	if err != nil {
		return err
	}
	line := Notice{Kind: CannotReach, PersonName: owner.Name}.to(owner.ID, room)
	line.Thread = thread
	return tx.Send(line)
}

// LeaveRoom pauses the jobs that report to a room which the bot has lost, and tells their owners.
func LeaveRoom(tx *storage.Tx, room string) error {
	jobs, err := tx.LockJobsReportingTo(room)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		// A wake-up has its one report still to give, which then waits in the inbox.
		if job.State != storage.Active || job.Once {
			continue
		}
		if err := giveUp(tx, &job, "I am no longer in the place where it reports.", "Invite me again, or have it report elsewhere."); err != nil {
			return err
		}
	}
	return tx.ForgetRoom(room)
}

// SendAgain sends a run's report once more, to where its job reports now. No model is asked.
func (s *Service) SendAgain(ctx context.Context, caller Caller, runID int64) (Notice, error) {
	return s.commit(ctx, caller, func(tx *storage.Tx) (Notice, error) {
		run, job, err := ReadableRun(tx, caller, runID)
		if err == nil {
			err = authorise(caller.Person, job, Edit)
		}
		if err != nil {
			return Notice{}, err
		}
		earlier, err := tx.Deliveries(run.ID)
		switch {
		case err != nil:
			return Notice{}, err
		case len(earlier) == 0:
			return Notice{}, Refuse("", "That run has no report to send.")
		case earlier[len(earlier)-1].State == storage.Pending:
			return Notice{}, Refuse("", "That report is still on its way.")
		}
		notice, err := DecodeNotice(earlier[0].Body)
		if err != nil {
			return Notice{}, err
		}
		notice.Time = run.DueAt
		if err := tx.Send(reportMessage(job, notice)); err != nil {
			return Notice{}, err
		}
		return receiptFor(tx, caller, job, ReportResent)
	})
}
