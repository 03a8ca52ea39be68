package scheduler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"errand/storage"
	"errand/storage/queue"
)

const (
	// longestNap bounds the clock's sleep, since another process may import jobs.
	longestNap = 500 * time.Millisecond
	// timerSlack is how late Go's timers can be. The clock sleeps the last stretch without them.
	timerSlack = time.Millisecond
	// tickBatch bounds one transaction, so that the first of many due jobs start at once.
	tickBatch = 100
	// punctual is how late a run may be before it counts as late.
	punctual = time.Minute
)

// KeepTime starts each job's runs as they fall due, until ctx ends. Every node may keep time.
func (s *Service) KeepTime(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-s.poked:
		case <-timer.C:
		}
		nap, err := s.Tick(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			s.Logger.Error("the clock cannot start due jobs, and keeps trying", "error", err)
		}
		failing = err != nil
		if nap <= 2*timerSlack {
			sleepExactly(nap)
		}
		if nap < longestNap {
			nap -= 2 * timerSlack
		}
		timer.Reset(min(nap, queue.UntilPoll(longestNap)))
	}
}

// poke has the clock look again, after a change that may have brought the next time nearer.
func (s *Service) poke() {
	select {
	case s.poked <- struct{}{}:
	default:
	}
}

// Tick deals with every job that is due, and says how long the clock may then sleep.
func (s *Service) Tick(ctx context.Context) (nap time.Duration, err error) {
	for s.Settings.Get().Scheduling && ctx.Err() == nil {
		tx := s.Store.Read(ctx)
		next, found, err := tx.EarliestWake()
		if err != nil || !found {
			return longestNap, err
		}
		if next.After(tx.Now) {
			return min(s.Store.Until(next), longestNap), nil
		}
		var jobs []storage.Job
		err = s.Store.Advance(ctx, func(tx *storage.Tx) (err error) {
			jobs, err = tx.LockDueJobs(tickBatch)
			for i := 0; err == nil && i < len(jobs); i++ {
				err = s.advance(tx, &jobs[i])
			}
			return err
		})
		if err != nil {
			return longestNap, err
		}
		if len(jobs) == 0 {
			return 10 * time.Millisecond, nil // another node has them in hand
		}
	}
	return longestNap, nil
}

// advance accounts for every time of a job up to now, and sets its next.
func (s *Service) advance(tx *storage.Tx, job *storage.Job) error {
	t, err := timingOf(*job)
	switch {
	case err != nil:
		return giveUp(tx, job, "Its schedule can no longer be read: "+err.Error(), "Give it a new one.")
	case job.State == storage.Paused:
		err = s.endPause(tx, job, t)
	default:
		err = s.fire(tx, job, t)
	}
	if err != nil {
		return err
	}
	return tx.SaveProgress(job)
}

// endPause resumes a job as of the time that was asked for, so a run due at that very time happens.
func (s *Service) endPause(tx *storage.Tx, job *storage.Job, t timing) error {
	job.Errors, job.Refusals, job.Warned = 0, 0, false
	err := start(job, job.WakeAt.Add(-time.Millisecond))
	if errors.Is(err, errNoTimesLeft) {
		return endJob(tx, job, t.endReason(*job))
	} else if err != nil {
		return err
	}
	return tellOwner(tx, *job, Notice{Kind: JobResumed, Job: ownSummary(*job, t, tx.Now), Reason: "Its pause is over."})
}

func (s *Service) fire(tx *storage.Tx, job *storage.Job, t timing) error {
	due, err := s.timeToRun(tx, job, t)
	if err != nil {
		return err
	}
	runs := !due.IsZero()
	if runs {
		job.Fired++
	}
	goesOn := !job.Once && t.plan(job, tx.Now)
	if !runs {
		if goesOn {
			return nil
		}
		return endJob(tx, job, t.endReason(*job))
	}
	run := newRun(*job, storage.BySchedule, dueKey(*job, due), due)
	run.NotBefore = tx.Now
	if !goesOn {
		// The end is announced after this run's report.
		halt(job, storage.Ended, t.endReason(*job))
		run.Final = true
	}
	if job.Spec.RepeatUntilDone {
		if err := tx.CancelRuns(job.ID, "Its next time came.", storage.ByRepeat); err != nil {
			return err
		}
	}
	_, err = enqueue(tx, &run)
	return err
}

// timeToRun returns the one due time that runs now, if any, and records why the others do not.
func (s *Service) timeToRun(tx *storage.Tx, job *storage.Job, t timing) (due time.Time, err error) {
	upTo := tx.Now
	if t.over(upTo) {
		upTo = t.until
	}
	passed := 0
	if job.NextRunAt != nil && !job.NextRunAt.After(upTo) {
		due, passed = t.Elapsed(*job.NextRunAt, upTo)
	}
	if skips := t.Skipped(job.WakeAt.Add(-time.Millisecond), upTo); len(skips) > 0 {
		last := skips[len(skips)-1]
		reason := fmt.Sprintf("%s did not exist in %s, because the clocks went forward.", last.Wall, t.zone)
		if err := record(tx, *job, storage.Skipped, last.At, reason); err != nil {
			return due, err
		}
		if job.Kind == storage.Reminder && passed == 0 {
			return last.At, nil
		}
	}
	if passed == 0 {
		return due, nil
	}

	missed, why := passed-1, "Errand was not running, or scheduling was switched off."
	if job.Kind != storage.Reminder && !job.Once {
		open, err := tx.CountOpenRuns(job.ID)
		if err != nil {
			return due, err
		}
		if open > 0 {
			due, missed, why = time.Time{}, passed, "The run before was still going."
		} else if !s.inTime(*job, t, due, tx.Now) {
			due, missed = time.Time{}, passed
		}
	}
	if missed > 0 {
		err = record(tx, *job, storage.Missed, *job.NextRunAt, fmt.Sprintf("Missed %s. %s", Plural(missed, "time"), why))
	}
	return due, err
}

// inTime reports whether a task's or watch's latest due time is still worth running.
func (s *Service) inTime(job storage.Job, t timing, due, now time.Time) bool {
	if now.Sub(due) < punctual && !due.Before(s.upSince) {
		return true
	}
	return job.Spec.CatchUp == nil && !t.over(now) && t.CatchesUp(due, now, s.Settings.Get().CatchUpWindow)
}

// dueKey makes one run of each due time. A wake-up may fire again, after an outage held it back.
func dueKey(job storage.Job, due time.Time) string {
	key := due.UTC().Format(time.RFC3339Nano)
	if job.Once {
		return fmt.Sprintf("%s#%d", key, job.Fired)
	}
	return key
}

// record adds a history entry for times that did not run.
func record(tx *storage.Tx, job storage.Job, state storage.RunState, due time.Time, reason string) error {
	run := newRun(job, storage.BySchedule, string(state)+" "+dueKey(job, due), due)
	run.Finish(state, reason, tx.Now)
	_, err := tx.AddRun(&run)
	return err
}

func (t timing) endReason(job storage.Job) string {
	switch {
	case job.Once:
		return ""
	case t.usedUp(job):
		return "It has run " + Plural(t.times, "time") + "."
	}
	return "It has reached its end date."
}

func endJob(tx *storage.Tx, job *storage.Job, reason string) error {
	halt(job, storage.Ended, reason)
	return tellOwner(tx, *job, Notice{Kind: JobEnded, Job: brief(*job), Reason: reason})
}

// ownSummary is brief with the job's timing.
func ownSummary(job storage.Job, t timing, now time.Time) Summary {
	summary := brief(job)
	summary.Words, summary.Next = t.describe(), t.upcoming(job, now, 3)
	return summary
}
