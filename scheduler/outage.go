package scheduler

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"errand/storage"
)

// outageNoticeLife is how long the notice of an outage also speaks for jobs that begin to fail later.
const outageNoticeLife = 24 * time.Hour

// joinOutage tells a person once for all their jobs that they fail, and once that they are paused.
func joinOutage(tx *storage.Tx, job *storage.Job, run storage.Run, failure *Failure, notice Notice, hold bool) error {
	owner, err := tx.LockPerson(job.OwnerID)
	if err != nil {
		return err
	}
	if notice.Count == 1 {
		if err := forgetEarlierOutage(tx, &owner, job.ID); err != nil {
			return err
		}
	}
	if cause := digest(cmp.Or(failure.Cause, failure.Remedy)); !strings.Contains(owner.OutageCauses, cause) {
		owner.Outage, owner.OutageCauses = storage.NoOutage, owner.OutageCauses+" "+cause
	}
	if hold {
		halt(job, storage.Paused, notice.Reason)
		job.Held = true
		tx.WakeAt(probeLane, "provider", tx.Now.Add(probeInterval))
	}
	switch {
	case hold && !job.Once && (owner.Outage < storage.ToldOfPause || run.Cause == storage.ByHand):
		owner.Outage, notice.Kind = storage.ToldOfPause, OutagePaused
	case owner.Outage == storage.NoOutage:
		owner.Outage, notice.Kind = storage.ToldOfOutage, OutageBegan
	default:
		return nil
	}
	owner.OutageToldAt = &tx.Now
	if err := tx.SavePerson(&owner); err != nil {
		return err
	}
	return alertOwner(tx, *job, notice)
}

// forgetEarlierOutage drops what a person was told if that is old, or if no other job of theirs has been failing since.
func forgetEarlierOutage(tx *storage.Tx, person *storage.Person, jobID string) error {
	if person.OutageToldAt != nil && tx.Now.Sub(*person.OutageToldAt) <= outageNoticeLife {
		if failing, err := tx.HasFailingJobs(person.ID, jobID); err != nil || failing {
			return err
		}
	}
	person.OutageCauses = ""
	return nil
}

// resumeHeld resumes those of a person's held jobs that are ready, less one that the caller has in hand,
// and tells them once. Their outage is over when none is held.
func resumeHeld(tx *storage.Tx, personID int64, platform, except string, ready func(storage.Job) bool) error {
	person, err := tx.LockPerson(personID)
	if err != nil || person.Outage == storage.NoOutage {
		return err
	}
	jobs, err := tx.LockHeldJobs(personID, except)
	if err != nil {
		return err
	}
	resumed, stillHeld := 0, 0
	for _, job := range jobs {
		if !ready(job) {
			stillHeld++
			continue
		}
		if err := errors.Join(release(tx, &job), tx.SaveProgress(&job)); err != nil {
			return err
		}
		if platform = platformOf(job.Home); job.State == storage.Active {
			resumed++
		}
	}
	isNews := resumed > 0 || person.OutageCauses != ""
	notice := Notice{Kind: OutageEnded, Count: resumed}
	if person.OutageCauses = ""; stillHeld == 0 {
		person.Outage = storage.NoOutage
	} else {
		notice.Reason = "Still paused and waiting for a model: " + Plural(stillHeld, "job") + "."
	}
	if err := tx.SavePerson(&person); err != nil || !isNews {
		return err
	}
	return tellPerson(tx, personID, platform, notice)
}

// release resumes a held job. It keeps its count of errors, and a wake-up of refusals too, so that one
// which only ever fails does stop.
func release(tx *storage.Tx, job *storage.Job) error {
	if !job.Once {
		job.Refusals = 0
	}
	err := start(job, tx.Now)
	if errors.Is(err, errNoTimesLeft) {
		return endJob(tx, job, "It reached its end while it was paused.")
	}
	return err
}
