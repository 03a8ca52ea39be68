package scheduler

import (
	"cmp"
	"errors"
	"strings"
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
	account(&run, end)
	if end.waiting != nil {
		return s.park(tx, job, run, end.waiting.action)
	}
	retrying, err := s.conclude(tx, &run, end)
	if err != nil {
		return err
	}
	if open, err := tx.SaveOpenRun(&run); err != nil || !open || retrying {
		return err
	}
	if ran.Mode != "" || len(ran.Connections) > 0 || run.ExpiresAt != nil {
		if err := closeActions(tx, job.ID); err != nil {
			return err
		}
	}
	job.RunCount, job.LastRunAt, job.LastState = job.RunCount+1, &tx.Now, run.State
	if run.Kind == storage.Watch && ran.Prompt != "" && run.State == storage.Quiet && run.ModelCalls == 0 {
		if err := tx.CountAvoidedCall(job, zoneOrUTC(s.Settings.Get().Timezone)); err != nil {
			return err
		}
	}

	switch {
	case end.expired && job.State == storage.Removed:
	case end.expired:
		err = countFailure(tx, &job, run, &Failure{Reason: run.Reason})
	case end.failure != nil:
		err = countFailure(tx, &job, run, end.failure)
	default:
		err = deliverOutcome(tx, &job, ran, run, end)
	}
	switch {
	case err != nil:
		return err
	case end.Finished && job.State.Listed() && ran.StopWhen == job.Spec.StopWhen:
		err = errors.Join(cancelRuns(tx, job.ID, "The job has ended."), endJob(tx, &job, "Its condition is met: "+job.Spec.StopWhen))
	case endsWith(job, run):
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
	return s.announceRun(tx, job, run)
}

// endsWith reports whether a job's end is to be announced when this run is over.
func endsWith(job storage.Job, run storage.Run) bool {
	return run.Final && !job.Once && job.State == storage.Ended
}

// account adds what an attempt cost and saw to its run.
func account(run *storage.Run, end outcome) {
	run.ModelCalls += end.Usage.ModelCalls
	run.InputTokens += end.Usage.InputTokens
	run.OutputTokens += end.Usage.OutputTokens
	run.Trace, run.Change = cmp.Or(end.Usage.Trace, run.Trace), cmp.Or(end.change, run.Change)
	run.Report, run.Verdict, run.VerdictReason = end.Report, end.Verdict, end.VerdictReason
}

// conclude gives a run its state after an attempt, and reports whether there will be another.
func (s *Service) conclude(tx *storage.Tx, run *storage.Run, end outcome) (retrying bool, err error) {
	switch failure := end.failure; {
	case end.expired:
		run.Finish(storage.Expired, strings.Replace(run.Reason, "It waits", "Its run expired while it waited", 1), tx.Now)
	case failure == nil && !end.Reports():
		run.Finish(storage.Quiet, end.quietReason, tx.Now)
	case failure == nil:
		run.Finish(storage.Reported, "", tx.Now)
	default:
		run.Errors++
		retrying = failure.Temporary && run.Errors < s.Settings.Get().Limits.RunAttempts && failure.RetryAfter <= longestRetryAfter
		if retrying && failure.Concluded {
			retrying, err = startAfresh(tx, run.ID)
		}
		if !retrying {
			run.Finish(storage.Failed, failure.Reason, tx.Now)
			break
		}
		run.State, run.Reason, run.NotBefore = storage.Queued, failure.Reason, tx.Now.Add(max(retryPause, failure.RetryAfter))
	}
	return retrying, err
}

// startAfresh drops a run's progress, unless it has written or asked something, which must not happen twice.
func startAfresh(tx *storage.Tx, runID int64) (bool, error) {
	actions, err := tx.ActionsOf(runID)
	if err != nil || len(actions) > 0 {
		return false, err
	}
	return true, tx.SaveRunProgress(runID, "")
}

func deliverOutcome(tx *storage.Tx, job *storage.Job, ran storage.Spec, run storage.Run, end outcome) error {
	if end.memory != nil && sameSource(ran, job.Spec) {
		if !sameLook(ran, job.Spec) {
			end.memory.Baseline = ""
		}
		if err := tx.SaveMemory(*end.memory); err != nil {
			return err
		}
	}
	if err := countSuccess(tx, job, end.Usage.ModelCalls > 0); err != nil {
		return err
	}
	switch {
	case run.State == storage.Reported:
		notice := reportOf(*job, ran, run, end)
		if err := annotate(tx, *job, run, end, &notice); err != nil {
			return err
		}
		if job.Spec.Inbox {
			if err := notice.keepFor(tx, job.OwnerID); err != nil {
				return err
			}
		}
		if err := tx.Send(reportMessage(*job, notice)); err != nil {
			return err
		}
		return repeatUntilDone(tx, *job, run)
	case run.Verdict == storage.NotVerified:
		// Silence would say that all is well.
		return alertOwner(tx, *job, Notice{Kind: NothingNew, Job: brief(*job), Reason: "It had nothing to report, and is not verified. " + run.VerdictReason})
	case run.Cause == storage.ByHand || end.UnreadData:
		// Someone is waiting to hear how it went, or would take silence to mean that all was read.
		return tellOwner(tx, *job, Notice{Kind: NothingNew, Job: brief(*job), Reason: run.Reason})
	}
	return nil
}
