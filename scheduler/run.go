package scheduler

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"errand/storage"
	"errand/storage/queue"
)

const (
	reminderSlots = 16
	watchSlots    = 64
	// mostStarts ends a run that keeps taking its node down with it.
	mostStarts = 20
	// switchPoll is how often a queued run looks whether scheduling is on again.
	switchPoll = 15 * time.Second
	// cancelCheck is how often a run in hand looks whether it was cancelled.
	cancelCheck = time.Second
)

// HandleRuns has the store's queue carry out runs once it is started.
func (s *Service) HandleRuns() {
	s.Store.Queue.Handle(runLane(storage.Reminder), reminderSlots, s.runsOf(storage.Reminder))
	s.Store.Queue.Handle(runLane(storage.Task), s.Settings.Get().Model.Concurrency, s.runsOf(storage.Task))
	s.Store.Queue.Handle(runLane(storage.Watch), watchSlots, s.runsOf(storage.Watch))
	s.Store.Queue.Handle(probeLane, 1, s.probeProvider)
}

// runsOf drains one job's runs, one at a time, so that a job never overlaps itself.
func (s *Service) runsOf(kind storage.Kind) queue.Handler {
	return func(ctx context.Context, lane queue.Work) (time.Time, error) {
		for {
			tx := s.Store.Read(ctx)
			run, err := tx.NextRun(lane.Key, kind)
			switch {
			case errors.Is(err, storage.ErrNotFound):
				return time.Time{}, nil
			case err != nil:
				return time.Time{}, err
			case run.NotBefore.After(tx.Now):
				return run.NotBefore, nil
			case run.Attempts == 0 && !s.Settings.Get().Scheduling:
				return tx.Now.Add(switchPoll), nil
			}
			if waits, err := s.execute(ctx, run); err != nil || waits {
				return tx.Now.Add(bridgePoll), err
			}
		}
	}
}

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
func (s *Service) execute(ctx context.Context, run storage.Run) (waits bool, err error) {
	tx := s.Store.Read(ctx)
	job, err := tx.Job(run.JobID)
	if err != nil {
		return false, err
	}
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
		var open bool
		err = s.Store.Write(ctx, func(tx *storage.Tx) (err error) { open, err = tx.SaveOpenRun(&run); return err })
		if err != nil || !open {
			return false, err
		}
		if end, err = s.attempt(ctx, work{Service: s, job: job, run: run, means: m}); err != nil {
			return false, err
		}
	}
	return false, s.Store.Persist(ctx, func(tx *storage.Tx) error { return s.settle(tx, job.Spec, run, end) })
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

	err = guarded(func() error { return w.perform(runCtx, &end) })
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
	case runCtx.Err() != nil || errors.Is(err, context.Canceled): // if it was cancelled, settling finds the run closed
		failure = &Failure{Reason: "It did not finish within the time limit of " + duration(limit) + "."}
	case !known:
		s.Logger.Error("a run failed", "job", w.job.ID, "run", w.run.ID, "error", err)
		failure = &Failure{Reason: "Errand met a fault of its own. Its log has the details.", Temporary: true}
	}
	return outcome{Result: Result{Usage: end.Usage}, change: end.change, failure: failure, waiting: waiting}, nil
}

// guarded makes a panic the failure of one run, which counts toward pausing its job.
func guarded(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return do()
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

// CancelRun ends a run that is queued, running or waiting. It reports nothing.
func (s *Service) CancelRun(ctx context.Context, caller Caller, runID int64) (Notice, error) {
	return s.commit(ctx, caller, func(tx *storage.Tx) (Notice, error) {
		run, err := findRun(tx, runID)
		if err != nil {
			return Notice{}, err
		}
		job, err := lockJob(tx, caller, run.JobID, Manage)
		if err != nil {
			return Notice{}, err
		}
		run.Finish(storage.Cancelled, "Cancelled by "+caller.name()+".", tx.Now)
		if open, err := tx.SaveOpenRun(&run); err != nil {
			return Notice{}, err
		} else if !open {
			return Notice{}, refuse("", "That run has already finished.")
		}
		if err := closeActions(tx, job.ID); err != nil {
			return Notice{}, err
		}
		tx.Wake(runLane(run.Kind), job.ID) // the runs behind it need not wait for its retry
		return receiptFor(tx, caller, job, RunCancelled)
	})
}
