package scheduler

import (
	"errors"
	"time"

	"errand/storage"
)

// apply makes a checked change, and returns the kind of its receipt.
func (s *Service) apply(tx *storage.Tx, author storage.Person, job *storage.Job, change storage.Change) (NoticeKind, error) {
	var err error
	if change.Spec != nil {
		err = s.revise(tx, author, job, change)
	}
	if err == nil && change.Enabled != nil {
		err = s.setEnabled(tx, job, change)
	}
	if err == nil && change.Remove {
		remove(job)
		err = errors.Join(tx.CancelRunsUnlessAsking(job.ID, "The job was removed."), closeActions(tx, job.ID), tx.CloseProposal(job.ID, storage.Discarded))
	}
	if err != nil {
		return "", err
	}
	return receiptKind(change), tx.SaveJob(job)
}

// remove keeps what undoing needs: the state to go back to, and the end of a pause.
func remove(job *storage.Job) {
	resumeAt := job.ResumeAt
	if job.PriorState = job.State; job.Held {
		job.PriorState = storage.Active
	}
	halt(job, storage.Removed, "")
	job.ResumeAt = resumeAt
}

func receiptKind(change storage.Change) NoticeKind {
	switch {
	case change.Remove:
		return JobRemoved
	case change.Create:
		return JobSaved
	case change.Spec != nil:
		return JobChanged
	case *change.Enabled:
		return JobResumed
	}
	return JobPaused
}

// revise gives a job a new revision, and new times if its timing changed.
func (s *Service) revise(tx *storage.Tx, author storage.Person, job *storage.Job, change storage.Change) error {
	before, old, spec := *job, job.Spec, *change.Spec
	if err := adoptChange(job, change, tx.Now); err != nil {
		return err
	}
	if change.Home != "" {
		job.Home = change.Home
	}
	if err := tx.AddRevision(job, author.ID); err != nil {
		return err
	}
	if err := forgetOtherSource(tx, *job, old); err != nil {
		return err
	}
	if err := renameTopic(tx, *job, before); err != nil {
		return err
	}
	retimed := old.Schedule != spec.Schedule || old.Timezone != spec.Timezone || old.Hours != spec.Hours || old.Until != spec.Until || old.Times != spec.Times
	switch {
	case retimed && job.State == storage.Ended:
		job.Errors, job.Refusals, job.Warned = 0, 0, false
		if !job.Once && job.Fired >= spec.Times { // its count is used up, so it starts over
			job.Fired = 0
		}
		return s.activate(tx, job)
	case retimed && job.State == storage.Active:
		return s.activate(tx, job)
	case retimed || old.Kind() != spec.Kind() || old.RepeatEvery != spec.RepeatEvery:
		return s.checkLimits(tx, *job)
	}
	return nil
}

// forgetOtherSource drops what a job saw at a source that it no longer watches, or for another condition.
func forgetOtherSource(tx *storage.Tx, job storage.Job, old storage.Spec) error {
	if sameLook(old, job.Spec) {
		return nil
	}
	memory, err := tx.Memory(job.ID)
	if err != nil {
		return err
	}
	memory.Baseline, memory.CheckOutput = "", ""
	return tx.SaveMemory(memory)
}

func (s *Service) setEnabled(tx *storage.Tx, job *storage.Job, change storage.Change) error {
	switch {
	case job.State == storage.Ended:
		return Refuse("", "That job has ended. Give it a new schedule to start it again.")
	case *change.Enabled && job.State == storage.Active:
		return nil // its next time stands, even if that is due this instant
	case *change.Enabled:
		job.Errors, job.Refusals, job.Warned = 0, 0, false
		return s.activate(tx, job)
	}
	wasIdle := job.State == storage.Paused && job.ResumeAt == nil && !job.Held
	halt(job, storage.Paused, "")
	// A job that will resume by itself counts as active, so the limits are checked now.
	if job.ResumeAt, job.WakeAt = change.ResumeAt, change.ResumeAt; wasIdle && job.ResumeAt != nil {
		if err := s.checkLimits(tx, *job); err != nil {
			return err
		}
	}
	return tx.CancelRuns(job.ID, "The job was paused.", storage.ByRepeat)
}

// activate starts a job from its next time, within its owner's rights and limits.
func (s *Service) activate(tx *storage.Tx, job *storage.Job) error {
	if err := start(job, tx.Now); err != nil {
		return err
	}
	owner, err := tx.Person(job.OwnerID)
	if err == nil {
		_, err = meansOf(tx, job.Spec, owner)
	}
	if err != nil {
		return err
	}
	return s.checkLimits(tx, *job)
}

var errNoTimesLeft = &Refusal{Field: "until", Reason: "This job would end before its next time, so it would never run."}

func start(job *storage.Job, now time.Time) error {
	t, err := timingOf(*job)
	if err != nil {
		return err
	}
	job.State, job.Reason, job.Held = storage.Active, "", false
	if !t.plan(job, now) {
		return errNoTimesLeft
	}
	return nil
}

// halt puts a job in a state in which the clock leaves it alone.
func halt(job *storage.Job, state storage.JobState, reason string) {
	job.State, job.Reason, job.Held = state, reason, false
	job.NextRunAt, job.ResumeAt, job.WakeAt = nil, nil, nil
}

// giveUp pauses a locked job for a reason that is no run's failure, and tells its owner.
func giveUp(tx *storage.Tx, job *storage.Job, reason, remedy string) error {
	halt(job, storage.Paused, reason)
	if err := tx.SaveProgress(job); err != nil {
		return err
	}
	return alertOwner(tx, *job, Notice{Kind: JobGivenUp, Job: brief(*job), Reason: reason, Remedy: remedy})
}
