package scheduler

import (
	"context"
	"slices"
	"time"

	"errand/scheduler/schedule"
	"errand/storage"
)

// Update is a change to a job as someone asked for it. Zero fields leave their part alone.
type Update struct {
	Edit     func(*storage.Spec) // overwrites the fields that change
	Enabled  *bool
	ResumeAt string // pauses it until then
	// Revision, if set, is the one that the caller was looking at. Any other is a conflict.
	Revision int

	anchor *time.Time // as in storage.Change
}

var errRemoved = &Refusal{Field: "id", Reason: "That job was removed."}

// Update changes, pauses or resumes a job, or proposes to.
func (s *Service) Update(ctx context.Context, caller Caller, reference string, update Update) (Notice, error) {
	right := Manage
	if update.Edit != nil {
		right = Edit
	}
	return s.prepareAndCommit(ctx, caller, func() (step, error) {
		seen, err := s.Job(ctx, caller, reference, right)
		if err != nil {
			return nil, err
		}
		if update.Revision != 0 && update.Revision != seen.Revision {
			return nil, ErrConflict
		}
		change, vetted, err := s.readUpdate(ctx, caller, seen, update)
		if err != nil {
			return nil, err
		}
		return func(tx *storage.Tx) (Notice, error) {
			job, err := lockJob(tx, caller, seen.ID, right)
			if err == nil && job.Revision != seen.Revision {
				err = ErrConflict
			}
			if err != nil {
				return Notice{}, err
			}
			waits := job.State != storage.Proposed && whyProposeChange(caller, job, change) != ""
			receipt, err := s.applyOrPropose(tx, caller, job, change)
			if err != nil {
				return receipt, err
			}
			receipt.Text, receipt.Notes = vetted.sees, vetted.notes
			if waits {
				return receipt, nil
			}
			return receipt, vetted.keepBaseline(tx, job.ID)
		}, nil
	})
}

// readUpdate turns an update's words into a checked change.
func (s *Service) readUpdate(ctx context.Context, caller Caller, job storage.Job, update Update) (change storage.Change, vetted vetting, err error) {
	now, old, home := s.Store.Now(), job.Spec, job.Home
	change.Enabled = update.Enabled
	if update.Edit != nil {
		spec := cloneSpec(old)
		update.Edit(&spec)
		if err := define(&job, spec, reading{now: now, zone: s.ZoneOf(caller.Person), bareIsOnce: job.Once, old: old, limits: s.Settings.Get().Limits}); err != nil {
			return change, vetted, err
		}
		if vetted, err = s.vet(ctx, caller, &job, old); err != nil {
			return change, vetted, err
		}
		if mustJSON(job.Spec) != mustJSON(old) || job.Home != home {
			change.Spec, change.Home, change.Anchor = &job.Spec, job.Home, update.anchor
		}
	}
	if update.ResumeAt != "" {
		options := schedule.Options{Now: now, BareIsOnce: true}
		if job.Spec.Timezone != "" {
			options.Zone = zoneOrUTC(job.Spec.Timezone)
		} else if name := s.ZoneOf(caller.Person); name != "" {
			options.Zone = zoneOrUTC(name)
		}
		at, err := schedule.ParseUntil(update.ResumeAt, options, false)
		if err != nil {
			return change, vetted, timeRefusal("resumeAt", err)
		}
		change.Enabled, change.ResumeAt = new(false), new(at.UTC())
	}
	if change == (storage.Change{}) {
		err = ErrNothingChanged
	}
	return change, vetted, err
}

// ErrNothingChanged refuses an update that would leave the job as it is.
var ErrNothingChanged = &Refusal{Reason: "That would change nothing: the job is already like that."}

// cloneSpec copies what a spec points to as well.
func cloneSpec(spec storage.Spec) storage.Spec {
	if spec.CatchUp != nil {
		spec.CatchUp = new(*spec.CatchUp)
	}
	spec.Connections, spec.Grants = slices.Clone(spec.Connections), slices.Clone(spec.Grants)
	return spec
}

// Remove takes a job off the lists, or proposes to. Its runs stay, and Undo brings it back.
func (s *Service) Remove(ctx context.Context, caller Caller, reference string) (Notice, error) {
	return s.commit(ctx, caller, func(tx *storage.Tx) (Notice, error) {
		job, err := lockJob(tx, caller, reference, Manage)
		if err != nil {
			return Notice{}, err
		}
		return s.applyOrPropose(tx, caller, job, storage.Change{Remove: true})
	})
}

func (s *Service) applyOrPropose(tx *storage.Tx, caller Caller, job storage.Job, change storage.Change) (Notice, error) {
	switch {
	case job.State == storage.Removed:
		return Notice{}, errRemoved
	case job.State == storage.Stopped && !change.Remove:
		return Notice{}, Refuse("", "That job needs an owner first. An admin can take it on.")
	case job.State == storage.Proposed && (!change.Remove || caller.Tainted):
		return s.reviseProposal(tx, caller, job, change)
	}
	if reason := whyProposeChange(caller, job, change); reason != "" {
		return propose(tx, caller, job, change, reason)
	}
	kind, err := s.apply(tx, caller.Person, &job, change)
	if err != nil {
		return Notice{}, err
	}
	return receiptAndTellOwner(tx, caller, job, kind)
}

// receiptAndTellOwner also tells a job's owner what someone else did to it.
func receiptAndTellOwner(tx *storage.Tx, caller Caller, job storage.Job, kind NoticeKind) (Notice, error) {
	if job.OwnerID != caller.Person.ID {
		owner, err := tx.Person(job.OwnerID)
		if err != nil {
			return Notice{}, err
		}
		if owner.Role.AtLeast(storage.Member) {
			summary, err := Summarise(tx, job, owner)
			if err == nil {
				err = tellOwner(tx, job, Notice{Kind: kind, Job: summary, PersonName: caller.name()})
			}
			if err != nil {
				return Notice{}, err
			}
		}
	}
	return receiptFor(tx, caller, job, kind)
}
