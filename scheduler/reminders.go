package scheduler

import (
	"context"
	"fmt"
	"time"

	"errand/storage"
)

// repeatUntilDone queues a reminder's next repeat. It waits in the lane, so it holds up no due time.
func repeatUntilDone(tx *storage.Tx, job storage.Job, sent storage.Run) error {
	if !job.Spec.RepeatUntilDone || job.State == storage.Paused {
		return nil
	}
	pause, err := repeatPause(job.Spec)
	if err != nil {
		return err
	}
	if err := tx.CancelRuns(job.ID, "The reminder was sent again.", storage.ByRepeat); err != nil {
		return err
	}
	repeat := newRun(job, storage.ByRepeat, fmt.Sprint("repeat ", sent.ID), tx.Now.Add(pause))
	_, err = enqueue(tx, &repeat)
	return err
}

// Done ends the repeats and snoozes of a reminder. The job's schedule goes on.
func (s *Service) Done(ctx context.Context, caller Caller, runID int64) (Notice, error) {
	return s.answerReminder(ctx, caller, runID, func(tx *storage.Tx, job storage.Job, notice *Notice) error {
		notice.Kind = ReminderDone
		return tx.CancelRuns(job.ID, "It was marked as done.", storage.ByRepeat, storage.BySnooze)
	})
}

// Snooze sends a reminder again after a pause, once for each time that it was sent.
func (s *Service) Snooze(ctx context.Context, caller Caller, runID int64, pause time.Duration) (Notice, error) {
	return s.answerReminder(ctx, caller, runID, func(tx *storage.Tx, job storage.Job, notice *Notice) error {
		notice.Kind, notice.Time = ReminderSnoozed, tx.Now.Add(pause)
		if err := tx.CancelRuns(job.ID, "It was snoozed.", storage.ByRepeat); err != nil {
			return err
		}
		again := newRun(job, storage.BySnooze, fmt.Sprint("snooze ", runID), notice.Time)
		added, err := enqueue(tx, &again)
		if err == nil && !added {
			err = Refuse("", "That reminder is already snoozed.")
		}
		return err
	})
}

// answerReminder is for the reminder's owner, and for any member of the room that it was sent to.
// It sends no receipt: the bot redraws the reminder from the notice.
func (s *Service) answerReminder(ctx context.Context, caller Caller, runID int64, do func(*storage.Tx, storage.Job, *Notice) error) (Notice, error) {
	place := caller.Place
	caller.Place = nil
	return s.commit(ctx, caller, func(tx *storage.Tx) (Notice, error) {
		run, err := findRun(tx, runID)
		if err != nil {
			return Notice{}, err
		}
		job, err := tx.LockJob(run.JobID)
		if err == nil && (place == nil || place.Chat != job.Spec.Room) {
			err = authorise(caller.Person, job, Edit)
		}
		switch {
		case err != nil:
			return Notice{}, err
		case run.Kind != storage.Reminder || run.ID < job.ResultsFrom:
			return Notice{}, ErrNoSuchJob
		case job.State == storage.Removed || job.State == storage.Stopped:
			return Notice{}, errRemoved
		}
		notice := Notice{Job: brief(job), Text: run.Report, RunID: run.ID}
		if job.Spec.Room != "" {
			notice.PersonName = caller.name()
		}
		err = do(tx, job, &notice)
		return notice, err
	})
}
