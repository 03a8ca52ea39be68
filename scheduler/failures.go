package scheduler

import (
	"errand/storage"
)

// A job is paused by this many failures in a row.
const (
	mostRefusals = 3
	mostErrors   = 5
)

// countFailure tells of the first failure in a row, and of the one that pauses the job.
func countFailure(tx *storage.Tx, job *storage.Job, run storage.Run, failure *Failure) error {
	streak, limit := &job.Errors, mostErrors
	if failure.Refusal {
		streak, limit = &job.Refusals, mostRefusals
	}
	*streak++
	notice := Notice{Job: brief(*job), Reason: failure.Reason, Remedy: failure.Remedy, Count: *streak}
	// If it fails as often again after the provider has answered a probe, the fault is its own after all.
	ownFault := !failure.Shared || job.Errors >= 2*mostErrors
	pauses := (*streak%limit == 0 || ownFault && *streak > limit) && job.State == storage.Active && !job.Once

	switch {
	case failure.Shared && run.Final && job.Once && job.State == storage.Ended && *streak < limit:
		// A wake-up has no next time, so it waits for the outage to end.
		return joinOutage(tx, job, run, failure, notice, true)
	case !ownFault && !job.Once && (run.Cause != storage.ByHand || pauses):
		return joinOutage(tx, job, run, failure, notice, pauses)
	case pauses:
		halt(job, storage.Paused, failure.Reason)
		notice.Kind = JobGivenUp
	case job.Warned && !job.Once && run.Cause != storage.ByHand:
		return nil
	default:
		job.Warned, notice.Kind = true, JobFailing
	}
	return alertOwner(tx, *job, notice)
}

// countSuccess clears a job's failures, and tells of the recovery if their start was told.
func countSuccess(tx *storage.Tx, job *storage.Job, modelAnswered bool) error {
	warned, wasFailing := job.Warned, job.Held || job.Errors+job.Refusals > 0 && !job.Warned
	job.Errors, job.Refusals, job.Warned = 0, 0, false
	if warned && !job.Once {
		if err := tellOwner(tx, *job, Notice{Kind: JobRecovered, Job: brief(*job)}); err != nil {
			return err
		}
	}
	if !modelAnswered {
		return nil
	}
	owner, err := tx.Person(job.OwnerID)
	if err != nil || owner.Outage == storage.NoOutage {
		return err
	}
	// A job that never failed may use another provider, and says nothing of those that do.
	if !wasFailing {
		if failing, err := tx.HasFailingJobs(owner.ID, job.ID); err != nil || failing {
			return err
		}
	}
	// Nor does it speak for held jobs on other models, which are left to the probe.
	sameModel := func(held storage.Job) bool {
		return held.Spec.Model == job.Spec.Model && held.Spec.Assistant == job.Spec.Assistant
	}
	if job.Held {
		if err := release(tx, job); err != nil {
			return err
		}
	}
	return resumeHeld(tx, owner.ID, platformOf(job.Home), job.ID, sameModel)
}
