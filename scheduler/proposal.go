package scheduler

import (
	"cmp"
	"context"
	"errors"

	"errand/scheduler/schedule"
	"errand/storage"
)

var errDecided = &Refusal{Reason: "That proposal has been decided or replaced."}

// whyPropose says why going from one spec to another needs a person's press; "" if it does not.
func whyPropose(caller Caller, old, spec storage.Spec) string {
	switch {
	case addsRoom(old, spec):
		return "It reports to a shared place."
	case addsCheck(old, spec):
		return "It runs a command on " + cmp.Or(spec.Bridge, "the server") + "."
	case widensAuthority(old, spec) != "":
		return widensAuthority(old, spec)
	case caller.InRoom() && old.Schedule != "" && spec.Audience() != old.Audience() && spec.Audience() != "":
		return "It would let others read the job."
	case caller.Tainted:
		return "It was made after reading outside content, which could have suggested it."
	}
	return ""
}

func addsRoom(old, spec storage.Spec) bool { return spec.Room != "" && spec.Room != old.Room }

func addsCheck(old, spec storage.Spec) bool {
	return spec.Check != "" && (spec.Check != old.Check || spec.Bridge != old.Bridge)
}

func whyProposeChange(caller Caller, job storage.Job, change storage.Change) string {
	reason := whyPropose(caller, job.Spec, specAfter(job, change))
	if reason == "" && caller.Guessing {
		return "I am not sure that you mean this job."
	}
	return reason
}

func specAfter(job storage.Job, change storage.Change) storage.Spec {
	if change.Spec != nil {
		return *change.Spec
	}
	return job.Spec
}

func newProposal(job storage.Job, proposerID int64, change storage.Change, reason string) storage.Proposal {
	old, spec := job.Spec, specAfter(job, change)
	if change.Create {
		old = storage.Spec{}
	}
	return storage.Proposal{JobID: job.ID, ProposerID: proposerID, Revision: job.Revision, Change: change, Reason: reason,
		NeedsAdmin: addsRoom(old, spec) || addsCheck(old, spec) && spec.Bridge == ""}
}

// propose stores a change for review, and asks those who may activate it. The job stays as it is.
func propose(tx *storage.Tx, caller Caller, job storage.Job, change storage.Change, reason string) (Notice, error) {
	proposal := newProposal(job, caller.Person.ID, change, reason)
	if err := tx.AddProposal(&proposal); err != nil {
		return Notice{}, err
	}
	if err := tx.Audit(storage.AuditEntry{PersonID: caller.Person.ID, Action: "job proposed", JobID: job.ID}); err != nil {
		return Notice{}, err
	}
	if err := announceReview(tx, schedule.ReviewAsked, job, proposal, "asked"); err != nil {
		return Notice{}, err
	}
	receipt, err := ReviewOf(tx, proposal, job, caller.Person)
	if err != nil {
		return receipt, err
	}
	if receipt.Kind == ReviewNeeded {
		return receipt, receipt.keepFor(tx, caller.Person.ID)
	}
	request, err := ReviewOf(tx, proposal, job, storage.Person{Role: storage.Admin})
	if err != nil {
		return receipt, err
	}
	return receipt, alertAdmins(tx, platformOf(job.Home), request)
}

// ReviewOf describes a proposal for someone who made it or may decide it: the job as it would be.
func ReviewOf(tx *storage.Tx, proposal storage.Proposal, job storage.Job, viewer storage.Person) (Notice, error) {
	notice := Notice{Kind: ReviewNeeded, ProposalID: proposal.ID, Proposed: receiptKind(proposal.Change), Reason: proposal.Reason}
	if !MayActivate(viewer, proposal, job) {
		notice.Kind = AdminAsked
	}
	readable := May(viewer, job, Read) || proposal.NeedsAdmin
	if proposal.Change.Spec != nil {
		if err := adoptChange(&job, proposal.Change, tx.Now); err != nil {
			return notice, err
		}
		halt(&job, storage.Proposed, "")
	}
	if proposal.Change.ResumeAt != nil {
		notice.Time = *proposal.Change.ResumeAt
	}
	var err error
	notice.Job, err = summarise(tx, job, viewer, readable)
	return notice, err
}

// MayActivate reports whether a person has the right to activate a proposal.
func MayActivate(person storage.Person, proposal storage.Proposal, job storage.Job) bool {
	if proposal.NeedsAdmin {
		return person.Role.AtLeast(storage.Admin)
	}
	return May(person, job, Edit) || person.ID == proposal.ProposerID && May(person, job, Manage)
}

// reviseProposal changes a job that was never activated, and asks again, so that an older card
// cannot activate what it does not show.
func (s *Service) reviseProposal(tx *storage.Tx, caller Caller, job storage.Job, change storage.Change) (Notice, error) {
	proposal, err := tx.OpenProposal(job.ID)
	if err != nil {
		return Notice{}, err
	}
	if change.Spec == nil {
		return Notice{}, Refuse("", "That job is a proposal. A person must press Activate or Discard on its card; nothing else can.")
	}
	if _, err := s.apply(tx, caller.Person, &job, storage.Change{Spec: change.Spec, Home: change.Home, Anchor: change.Anchor}); err != nil {
		return Notice{}, err
	}
	return propose(tx, caller, job, proposal.Change, cmp.Or(whyPropose(caller, storage.Spec{}, job.Spec), proposal.Reason))
}

// reproposal stands for the proposal of a job that comes back in that state, by undo or by import.
var reproposal = storage.Proposal{Change: storage.Change{Create: true, Enabled: new(true)}, Reason: "It has not been activated yet."}

// Decide activates or discards a proposal. Only a person's press may call it.
func (s *Service) Decide(ctx context.Context, caller Caller, proposalID int64, activate bool) (Notice, error) {
	return s.prepareAndCommit(ctx, caller, func() (step, error) {
		proposal, job, err := openProposal(s.Store.Read(ctx), caller, proposalID, activate)
		if err != nil {
			return nil, err
		}
		var room storage.Room
		if spec := specAfter(job, proposal.Change); activate && spec.Room == NewRoom {
			if room, err = s.Rooms.Make(ctx, spec.Name, job.Home); err != nil {
				return nil, err
			}
		}
		return func(tx *storage.Tx) (Notice, error) {
			if _, err := tx.LockJob(job.ID); err != nil {
				return Notice{}, err
			}
			proposal, job, err := openProposal(tx, caller, proposalID, activate)
			if err != nil {
				return Notice{}, err
			}
			if activate {
				return s.activateProposal(tx, caller, job, proposal, room)
			}
			return s.discard(tx, caller, job, proposal)
		}, nil
	})
}

func openProposal(tx *storage.Tx, caller Caller, id int64, activate bool) (proposal storage.Proposal, job storage.Job, err error) {
	if proposal, err = tx.Proposal(id); errors.Is(err, storage.ErrNotFound) {
		err = ErrNoSuchJob
	}
	if err == nil {
		job, err = findJob(tx, caller, proposal.JobID, Manage)
	}
	switch {
	case err != nil:
	case proposal.State != storage.Undecided:
		err = errDecided
	case activate && proposal.NeedsAdmin && !caller.Admin():
		err = ErrAdminsOnly
	case activate && !MayActivate(caller.Person, proposal, job):
		err = authorise(caller.Person, job, Edit)
	case activate && (proposal.Revision != job.Revision || job.State == storage.Stopped):
		err = ErrConflict
	}
	return proposal, job, err
}

func (s *Service) activateProposal(tx *storage.Tx, caller Caller, job storage.Job, proposal storage.Proposal, made storage.Room) (Notice, error) {
	change := proposal.Change
	if made.ID != "" {
		spec := specAfter(job, change)
		spec.Room, change.Spec = made.ID, &spec
		if err := tx.SaveRoom(made); err != nil {
			return Notice{}, err
		}
	}
	if err := tx.CloseProposal(job.ID, storage.Activated); err != nil {
		return Notice{}, err
	}
	kind, err := s.apply(tx, caller.Person, &job, change)
	if err == nil {
		err = announceReview(tx, schedule.ReviewDecided, job, proposal, "activated")
	}
	if err != nil {
		return Notice{}, err
	}
	return receiptAndTellOwner(tx, caller, job, kind)
}

func (s *Service) discard(tx *storage.Tx, caller Caller, job storage.Job, proposal storage.Proposal) (Notice, error) {
	err := tx.CloseProposal(job.ID, storage.Discarded)
	if err == nil && proposal.Change.Create {
		_, err = s.apply(tx, caller.Person, &job, storage.Change{Remove: true})
	}
	if err == nil {
		err = announceReview(tx, schedule.ReviewDecided, job, proposal, "discarded")
	}
	if err != nil {
		return Notice{}, err
	}
	return receiptAndTellOwner(tx, caller, job, ProposalDiscarded)
}
