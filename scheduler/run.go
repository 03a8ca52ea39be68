package scheduler

import (
	"context"
	"errors"
	"time"

	"errand/storage"
	"errand/storage/queue"
)

const (
	reminderSlots = 16
	watchSlots    = 64
	// mostStarts ends a run that keeps taking its node down with it.
	mostStarts = 20
	// switchPoll is how often a queued run looks whether it may start.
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
			}
			job, err := tx.Job(run.JobID)
			if err != nil {
				return time.Time{}, err
			}
			if s.heldBack(job, run) {
				return tx.Now.Add(switchPoll), nil
			}
			if waits, err := s.execute(ctx, job, run); err != nil || waits {
				return tx.Now.Add(bridgePoll), err
			}
		}
	}
}

// heldBack keeps a run from starting while scheduling is off, and a triggered one while its job is paused.
func (s *Service) heldBack(job storage.Job, run storage.Run) bool {
	triggered := run.Cause == storage.ByWebhook || run.Cause == storage.ByEvent
	return run.Attempts == 0 && run.Progress == "" && (!s.Settings.Get().Scheduling || triggered && job.State == storage.Paused)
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
			return Notice{}, Refuse("", "That run has already finished.")
		}
		if err := closeActions(tx, job.ID); err != nil {
			return Notice{}, err
		}
		if endsWith(job, run) {
			if err := endJob(tx, &job, job.Reason); err != nil {
				return Notice{}, err
			}
		}
		tx.Wake(runLane(run.Kind), job.ID) // the runs behind it need not wait for its retry
		return receiptFor(tx, caller, job, RunCancelled)
	})
}
