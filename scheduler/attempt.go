package scheduler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"errand/storage"
	"errand/storage/queue"
)

// outcome is the end of one attempt, ready to be stored.
type outcome struct {
	Result
	quietReason string
	change      string
	memory      *storage.Memory // nil if it has not moved
	failure     *Failure
	waiting     *Waiting
	expired     bool
}

// execute makes one attempt at a run, unless the run waits for a bridge.
func (s *Service) execute(ctx context.Context, job storage.Job, run storage.Run) (waits bool, err error) {
	tx := s.Store.Read(ctx)
	var end outcome
	switch {
	case run.State == storage.Waiting && !run.ExpiresAt.After(tx.Now):
		end.expired = true
	case job.Kind == storage.Reminder:
		begin(&run, job, tx.Now)
		end.Report = job.Spec.Message
	default:
		m, err := currentMeans(tx, job)
		if failure, refused := errors.AsType[*Failure](err); refused {
			begin(&run, job, tx.Now)
			end.failure = failure
			break
		} else if err != nil {
			return false, err
		}
		if waits, err := s.awaitBridge(ctx, run, m.bridges); err != nil || waits {
			return waits, err
		}
		begin(&run, job, tx.Now)
		commit := s.Store.Advance
		if job.Spec.Check != "" {
			commit = s.Store.Write // a command may change things, so its start must be on record
		}
		var open bool
		err = commit(ctx, func(tx *storage.Tx) (err error) { open, err = tx.SaveOpenRun(&run); return err })
		if err != nil || !open {
			return false, err
		}
		if end, err = s.attempt(ctx, work{Service: s, job: job, run: run, means: m}); err != nil {
			return false, err
		}
	}
	return false, s.Store.Persist(ctx, func(tx *storage.Tx) error { return s.settle(tx, job.Spec, run, end) })
}

// bridgePoll is how often a run that waits for a bridge looks whether it is back.
const bridgePoll = 3 * time.Second

// awaitBridge makes a run wait while a bridge that it needs is offline. It reports whether it waits.
func (s *Service) awaitBridge(ctx context.Context, run storage.Run, bridges []storage.Bridge) (bool, error) {
	now := s.Store.Now()
	for _, bridge := range bridges {
		if bridge.Online(now) {
			continue
		}
		if run.State == storage.Waiting {
			return true, nil
		}
		run.State, run.Reason = storage.Waiting, "It waits for the bridge "+bridge.Name+", which is offline."
		run.ExpiresAt = new(now.Add(s.Settings.Get().Limits.WaitTime))
		return true, s.Store.Write(ctx, func(tx *storage.Tx) error { _, err := tx.SaveOpenRun(&run); return err })
	}
	return false, nil
}

// begin starts an attempt. A run that goes on from stored progress keeps the revision that it began with.
func begin(run *storage.Run, job storage.Job, now time.Time) {
	if run.Progress == "" {
		run.Revision, run.Timezone, run.StartedAt = job.Revision, job.Spec.Timezone, &now
	}
	run.State, run.Reason = storage.Running, ""
	run.Attempts++
}

// currentMeans checks a run against its owner's rights as they are now.
func currentMeans(tx *storage.Tx, job storage.Job) (means, error) {
	owner, err := tx.Person(job.OwnerID)
	if err != nil {
		return means{}, err
	}
	if !owner.Role.AtLeast(storage.Member) {
		return means{}, &Failure{Refusal: true, Reason: "Its owner is no longer a member."}
	}
	m, err := meansOf(tx, job.Spec, owner)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		err = &Failure{Refusal: true, Reason: refusal.Reason, Remedy: "Edit the job, or ask an admin."}
	}
	return m, err
}

// attempt does a run's work under its time limit. An error means that the run is still to be done.
func (s *Service) attempt(ctx context.Context, w work) (end outcome, err error) {
	if w.run.Attempts > mostStarts {
		return outcome{failure: &Failure{Reason: fmt.Sprintf("It was interrupted %d times.", mostStarts)}}, nil
	}
	limit := s.Settings.Get().Limits.RunTime
	runCtx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	go s.watchForCancel(runCtx, w.run.ID, cancel)

	err = queue.Guarded(func() error { return w.perform(runCtx, &end) })
	failure, known := errors.AsType[*Failure](err)
	waiting, parks := errors.AsType[*Waiting](err)
	switch {
	case err == nil:
		return end, nil
	case ctx.Err() != nil:
		return end, ctx.Err()
	case errors.Is(err, queue.ErrLost):
		return end, err
	case parks:
	case runCtx.Err() != nil && known && failure.Shared:
		last := *failure
		last.Temporary, failure = false, &last // the run's time is used up
	case runCtx.Err() != nil || errors.Is(err, context.Canceled): // if it was cancelled, settling finds the run closed
		failure = &Failure{Reason: "It did not finish within the time limit of " + duration(limit) + "."}
	case !known:
		s.Logger.Error("a run failed", "job", w.job.ID, "run", w.run.ID, "error", err)
		failure = &Failure{Reason: "Errand met a fault of its own. Its log has the details.", Temporary: true}
	}
	return outcome{Usage: end.Usage, change: end.change, failure: failure, waiting: waiting}, nil
}

// watchForCancel ends a run's work when its row is closed, from whichever node.
func (s *Service) watchForCancel(ctx context.Context, runID int64, cancel func()) {
	ticker := time.NewTicker(cancelCheck)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if open, err := s.Store.Read(ctx).RunIsOpen(runID); err == nil && !open {
				cancel()
			}
		}
	}
}
