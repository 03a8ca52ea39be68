package scheduler

import (
	"errors"
	"time"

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
		return joinOutage(tx, job, notice, true, false)
	case !ownFault && !job.Once && run.Cause != storage.ByHand:
		return joinOutage(tx, job, notice, pauses, pauses)
	case pauses:
		halt(job, storage.Paused, failure.Reason)
		notice.Kind = JobGivenUp
	case job.Warned && run.Cause != storage.ByHand:
		return nil
	default:
		job.Warned, notice.Kind = true, JobFailing
	}
	return alertOwner(tx, *job, notice)
}

// joinOutage tells a person once for all their jobs that they fail, and once that they are paused.
func joinOutage(tx *storage.Tx, job *storage.Job, notice Notice, hold, tellOfPause bool) error {
	owner, err := tx.LockPerson(job.OwnerID)
	if err != nil {
		return err
	}
	// What they were told was of an earlier outage, if nothing of theirs has been failing since.
	if owner.Outage != storage.NoOutage && notice.Count == 1 {
		if failing, err := tx.HasFailingJobs(owner.ID, job.ID); err != nil {
			return err
		} else if !failing {
			owner.Outage = storage.NoOutage
		}
	}
	if hold {
		halt(job, storage.Paused, notice.Reason)
		job.Held = true
		tx.WakeAt(probeLane, "provider", tx.Now.Add(probeInterval))
	}
	switch {
	case tellOfPause && owner.Outage < storage.ToldOfPause:
		owner.Outage, notice.Kind = storage.ToldOfPause, OutagePaused
	case owner.Outage == storage.NoOutage:
		owner.Outage, notice.Kind = storage.ToldOfOutage, OutageBegan
	default:
		return nil
	}
	if err := tx.SavePerson(&owner); err != nil {
		return err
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
	if job.Held {
		if err := release(job, tx.Now); err != nil {
			return err
		}
	}
	return endOutage(tx, owner.ID, platformOf(job.Home), job.ID)
}

// endOutage resumes a person's held jobs, less one that the caller has in hand, and tells them once.
func endOutage(tx *storage.Tx, personID int64, platform, except string) error {
	person, err := tx.LockPerson(personID)
	if err != nil || person.Outage == storage.NoOutage {
		return err
	}
	jobs, err := tx.LockHeldJobs(personID, except)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		if err := errors.Join(release(&job, tx.Now), tx.SaveProgress(&job)); err != nil {
			return err
		}
		platform = platformOf(job.Home)
	}
	person.Outage = storage.NoOutage
	if err := tx.SavePerson(&person); err != nil {
		return err
	}
	return tellPerson(tx, personID, platform, Notice{Kind: OutageEnded, Count: len(jobs)})
}

// release resumes a held job. It keeps its count of errors, and a wake-up of refusals too, so that one
// which only ever fails does stop.
func release(job *storage.Job, now time.Time) error {
	if !job.Once {
		job.Refusals = 0
	}
	err := start(job, now)
	if errors.Is(err, errNoTimesLeft) {
		halt(job, storage.Ended, "It reached its end while it was paused.")
		return nil
	}
	return err
}
