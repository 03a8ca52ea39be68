package scheduler

import (
	"cmp"
	"fmt"
	"time"

	"errand/storage"
)

const (
	retryPause = 3 * time.Second
	// longestRetryAfter is the most that a run waits on a provider's word before it counts as failed.
	longestRetryAfter = 10 * time.Minute
)

// settle stores the end of an attempt. The outcome, the job's memory and the outgoing messages
// go in one transaction, so a failed run loses no change and a stored one loses no report.
func (s *Service) settle(tx *storage.Tx, ran storage.Spec, run storage.Run, end outcome) error {
	job, err := tx.LockJob(run.JobID)
	if err != nil {
		return err
	}
	retrying := s.conclude(&run, end, tx.Now)
	if open, err := tx.SaveOpenRun(&run); err != nil || !open || retrying {
		return err
	}
	job.RunCount, job.LastRunAt, job.LastState = job.RunCount+1, &tx.Now, run.State

	if end.failure != nil {
		err = countFailure(tx, &job, run, end.failure)
	} else {
		err = deliverOutcome(tx, &job, ran, run, end)
	}
	switch {
	case err != nil:
		return err
	case end.Finished && job.State.Listed():
		err = endJob(tx, &job, "Its condition is met: "+job.Spec.StopWhen)
	case run.Final && !job.Once && job.State == storage.Ended:
		err = endJob(tx, &job, job.Reason)
	}
	if err != nil {
		return err
	}
	if err := tx.SaveProgress(&job); err != nil {
		return err
	}
	if run.Cause == storage.ByRepeat || run.Cause == storage.BySnooze {
		return nil
	}
	return announceRun(tx, job, run)
}

// conclude writes an attempt's end into its run, and reports whether there will be another attempt.
func (s *Service) conclude(run *storage.Run, end outcome, now time.Time) (retrying bool) {
	run.ModelCalls += end.Usage.ModelCalls
	run.InputTokens += end.Usage.InputTokens
	run.OutputTokens += end.Usage.OutputTokens
	run.Trace, run.Change, run.Report = cmp.Or(end.Usage.Trace, run.Trace), end.change, end.Report
	switch failure := end.failure; {
	case failure == nil && end.Report == "":
		run.Finish(storage.Quiet, end.quietReason, now)
	case failure == nil:
		run.Finish(storage.Reported, "", now)
	default:
		run.Errors++
		if failure.Temporary && run.Errors < s.Settings.Get().Limits.RunAttempts && failure.RetryAfter <= longestRetryAfter {
			run.State, run.Reason, run.NotBefore = storage.Queued, failure.Reason, now.Add(max(retryPause, failure.RetryAfter))
			return true
		}
		run.Finish(storage.Failed, failure.Reason, now)
	}
	return false
}

func deliverOutcome(tx *storage.Tx, job *storage.Job, ran storage.Spec, run storage.Run, end outcome) error {
	// A baseline made for another source would look like a change.
	if end.memory != nil && sameSource(ran, job.Spec) {
		if err := tx.SaveMemory(*end.memory); err != nil {
			return err
		}
	}
	if err := countSuccess(tx, job, end.Usage.ModelCalls > 0); err != nil {
		return err
	}
	switch {
	case run.State == storage.Reported:
		if err := tx.Send(reportMessage(*job, reportOf(*job, ran, run, end))); err != nil {
			return err
		}
		return repeatUntilDone(tx, *job, run)
	case run.Cause == storage.ByHand:
		// Someone is waiting to hear how it went.
		return tellOwner(tx, *job, Notice{Kind: NothingNew, Job: brief(*job), Reason: run.Reason})
	}
	return nil
}

func reportOf(job storage.Job, ran storage.Spec, run storage.Run, end outcome) Notice {
	notice := Notice{Kind: Report, Job: brief(job), Text: run.Report, RunID: run.ID}
	if ran.Kind() == storage.Reminder {
		notice.Kind = Reminding
	}
	if run.StartedAt.Sub(run.DueAt) >= punctual || run.Cause == storage.BySchedule && run.CreatedAt.Sub(run.DueAt) >= lateAfterDowntime {
		notice.Time = run.DueAt
	}
	for _, source := range end.FailedSources {
		notice.Notes = append(notice.Notes, "Could not read "+source)
	}
	if end.Cuts > 0 {
		notice.Notes = append(notice.Notes, fmt.Sprintf("%s had to be cut to fit the model's context.", Plural(end.Cuts, "source")))
	}
	return notice
}

// lateAfterDowntime is how late the clock may find a job before its message says when it was due.
const lateAfterDowntime = 10 * time.Second

// reportMessage addresses a report. Its job decides where it goes, never the model.
func reportMessage(job storage.Job, notice Notice) storage.Outgoing {
	message := notice.to(job.OwnerID, destination(job))
	message.Lane, message.RunID, message.Thread = storage.ReportLane, notice.RunID, job.Spec.Thread
	if notice.Kind == Reminding {
		message.Lane = storage.ReminderLane
	}
	message.OwnThread = notice.Kind == Report && !job.Once && message.Thread == ""
	if message.Conversation = ConversationOf(job.ID); job.Once || notice.Kind == Reminding {
		message.Conversation = cmp.Or(job.Origin, job.Home)
	}
	return message
}

func destination(job storage.Job) string { return cmp.Or(job.Spec.Room, job.Home) }
