package scheduler

import (
	"slices"
	"time"

	"errand/storage"
)

// overdueAfter is how long a report waits for its chat before its owner hears of that.
const overdueAfter = 15 * time.Minute

// KeepOverdueReports puts the reports that have long waited for a chat in their owners' inboxes, and tells
// each owner once for as long as that chat is stuck. The reports stay in the outbox.
func KeepOverdueReports(tx *storage.Tx, chat, reason string) error {
	reports, err := tx.LockOverdueReports(chat, tx.Now.Add(-overdueAfter))
	if err != nil || len(reports) == 0 {
		return err
	}
	told, err := tx.PeopleWithKeptReports(chat)
	if err != nil {
		return err
	}
	for _, report := range reports {
		if err := tx.KeepInInbox(report); err != nil {
			return err
		}
		if slices.Contains(told, report.PersonID) {
			continue
		}
		told = append(told, report.PersonID)
		if err := tellOfDelay(tx, report, reason); err != nil {
			return err
		}
	}
	return nil
}

// tellOfDelay writes to the owner on another platform or, failing that, in the inbox, which email covers.
func tellOfDelay(tx *storage.Tx, report storage.Outgoing, reason string) error {
	waiting, err := DecodeNotice(report.Body)
	if err != nil {
		return err
	}
	accounts, err := tx.Accounts(report.PersonID)
	if err != nil {
		return err
	}
	notice := Notice{Kind: ReportDelayed, Job: waiting.Job, Reason: reason, Text: PlatformName(report.Chat)}
	for _, account := range ChatAccounts(accounts) {
		if platformOf(account) != platformOf(report.Chat) {
			return tx.Send(notice.to(report.PersonID, account))
		}
	}
	return notice.keepFor(tx, report.PersonID)
}
