package scheduler

import (
	"cmp"
	"context"

	"errand/scheduler/schedule"
	"errand/storage"
)

// Draft is a job as someone asked for it.
type Draft struct {
	storage.Spec
	Paused     bool
	BareIsOnce bool // "30m" means once, as in /remind
	Propose    bool // offer it, rather than start it
}

// Add saves a job. It is active at once unless it needs a person's press.
func (s *Service) Add(ctx context.Context, caller Caller, draft Draft) (Notice, error) {
	return s.prepareAndCommit(ctx, caller, func() (step, error) {
		job, err := s.newJob(ctx, caller, draft)
		if err != nil {
			return nil, err
		}
		vetted, err := s.vet(ctx, caller, &job, storage.Spec{})
		if err != nil {
			return nil, err
		}
		returnToThread(caller, &job)
		reason := whyPropose(caller, storage.Spec{}, job.Spec)
		switch {
		case reason == "" && draft.Propose:
			reason = "It is a suggestion."
		case reason == "" && s.Settings.Get().ConfirmJobs:
			reason = "An admin has asked that every new job be confirmed."
		}
		return func(tx *storage.Tx) (Notice, error) {
			receipt, err := s.insert(tx, caller, job, vetted, draft.Paused, reason)
			receipt.Text, receipt.Notes = vetted.sees, vetted.notes
			return receipt, err
		}, nil
	})
}

// Preview checks a draft as Add would, short of the outside world and the limits, and saves nothing.
func (s *Service) Preview(ctx context.Context, caller Caller, draft Draft) (Summary, error) {
	job, err := s.newJob(ctx, caller, draft)
	if err != nil {
		return Summary{}, err
	}
	return Summarise(s.Store.Read(ctx), job, caller.Person)
}

func (s *Service) newJob(ctx context.Context, caller Caller, draft Draft) (storage.Job, error) {
	job := storage.Job{OwnerID: caller.Person.ID, Home: caller.Account, State: storage.Proposed}
	if caller.Place != nil {
		job.Origin = caller.Place.Conversation
	} else if accounts, err := s.Store.Read(ctx).Accounts(job.OwnerID); err != nil {
		return job, err
	} else if len(accounts) > 0 {
		job.Home = preferred(accounts, platformOf(caller.Account))
	}
	return job, define(&job, draft.Spec, reading{now: s.Store.Now(), zone: s.ZoneOf(caller.Person), bareIsOnce: draft.BareIsOnce, limits: s.Settings.Get().Limits})
}

// ZoneOf names the zone in which a person's clock times are read; it is empty if none is known.
func (s *Service) ZoneOf(person storage.Person) string {
	return cmp.Or(person.Zone(), s.Settings.Get().Timezone)
}

// Grammar reads times as of now, in the zone named or else the person's. Its zone is nil if that is unknown or wrong.
func (s *Service) Grammar(person storage.Person, zone string) schedule.Options {
	options := schedule.Options{Now: s.Store.Now()}
	if name := cmp.Or(zone, s.ZoneOf(person)); name != "" {
		options.Zone, _ = schedule.ParseZone(name) // saving a job says what is wrong with it
	}
	return options
}

// returnToThread has reminders and wake-ups come back to the thread of the direct chat that they were made in.
func returnToThread(caller Caller, job *storage.Job) {
	place := caller.Place
	if place != nil && place.Chat == job.Home && job.Spec.Room == "" && (job.Once || job.Spec.Kind() == storage.Reminder) {
		job.Spec.Thread = cmp.Or(job.Spec.Thread, place.Thread)
	}
}

func (s *Service) insert(tx *storage.Tx, caller Caller, job storage.Job, vetted vetting, paused bool, proposalReason string) (Notice, error) {
	change := storage.Change{Create: true, Enabled: new(!paused)}
	// A proposal is held to what it would be when activated, so that its refusal comes now.
	started := job
	if err := s.setEnabled(tx, &started, change); err != nil {
		return Notice{}, err
	}
	if paused {
		if err := s.checkLimits(tx, started); err != nil {
			return Notice{}, err
		}
	}
	if proposalReason == "" {
		job = started
	}
	if err := tx.AddJobs(&job); err != nil {
		return Notice{}, err
	}
	if err := vetted.keepBaseline(tx, job.ID); err != nil {
		return Notice{}, err
	}
	if proposalReason != "" {
		return propose(tx, caller, job, change, proposalReason)
	}
	return receiptFor(tx, caller, job, JobSaved)
}

// receiptFor writes a change into the audit log, and describes it from the stored row.
func receiptFor(tx *storage.Tx, caller Caller, job storage.Job, kind NoticeKind) (Notice, error) {
	if err := tx.Audit(storage.AuditEntry{PersonID: caller.Person.ID, Action: "job " + string(kind), JobID: job.ID}); err != nil {
		return Notice{}, err
	}
	summary, err := Summarise(tx, job, caller.Person)
	return Notice{Kind: kind, Job: summary}, err
}
