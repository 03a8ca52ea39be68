package scheduler

import (
	"context"
	"errors"

	"errand/storage"
)

// Restore undoes a removal.
func (s *Service) Restore(ctx context.Context, caller Caller, reference string) (Notice, error) {
	return s.commit(ctx, caller, func(tx *storage.Tx) (Notice, error) {
		job, err := lockJob(tx, caller, reference, Manage)
		if err != nil {
			return Notice{}, err
		}
		if job.State != storage.Removed {
			return Notice{}, Refuse("", "That job is not removed.")
		}
		owner, err := tx.Person(job.OwnerID)
		if err != nil {
			return Notice{}, err
		}
		job.State = job.PriorState
		switch {
		case !owner.Role.AtLeast(storage.Member):
			halt(&job, storage.Stopped, ownerLeft)
		case job.State == storage.Active:
			err = s.activate(tx, &job)
		case job.State != storage.Ended:
			job.WakeAt = job.ResumeAt
			err = s.checkLimits(tx, job)
		}
		if err == nil {
			err = tx.SaveJob(&job)
		}
		if err != nil {
			return Notice{}, err
		}
		if job.State == storage.Proposed {
			return propose(tx, caller, job, reproposal.Change, reproposal.Reason)
		}
		return receiptAndTellOwner(tx, caller, job, JobRestored)
	})
}

// Revert undoes the edit that made a revision, as a new revision. Like any edit, it may need a press.
func (s *Service) Revert(ctx context.Context, caller Caller, reference string, revision int) (Notice, error) {
	job, err := s.Job(ctx, caller, reference, Edit)
	if err != nil {
		return Notice{}, err
	}
	earlier, err := s.Store.Read(ctx).Revision(job.ID, revision-1)
	if errors.Is(err, storage.ErrNotFound) {
		err = ErrConflict
	}
	if err != nil {
		return Notice{}, err
	}
	return s.Update(ctx, caller, job.ID, Update{Revision: revision, anchor: earlier.Anchor, Edit: func(spec *storage.Spec) {
		if *spec = earlier.Spec; spec.Room == "" && earlier.Home != "" && earlier.Home != job.Home {
			spec.Room = earlier.Home
		}
	}})
}
