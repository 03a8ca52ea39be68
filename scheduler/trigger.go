package scheduler

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"errand/scheduler/schedule"
	"errand/storage"
	"errand/storage/queue"
)

// longestBacklog bounds the triggered runs that wait behind one job.
const longestBacklog = 1000

// The refusals of a webhook call.
var (
	ErrWrongToken    = &Refusal{Reason: "That is not this job's token."}
	ErrTooOften      = &Refusal{Reason: "That is too many calls."}
	errSchedulingOff = &Refusal{Reason: "An admin has switched scheduling off, so nothing runs for now."}
)

func newRun(job storage.Job, cause storage.Cause, key string, due time.Time) storage.Run {
	return storage.Run{JobID: job.ID, OwnerID: job.OwnerID, Kind: job.Spec.Kind(), Cause: cause, Key: key,
		Revision: job.Revision, Timezone: job.Spec.Timezone, DueAt: due.UTC(), NotBefore: due.UTC(), State: storage.Queued}
}

// runLane gives reminders, tasks and watches capacities of their own.
func runLane(kind storage.Kind) queue.Kind { return queue.Kind("run_" + kind) }

// enqueue stores a run and wakes its job's lane, unless the job has a run with that key.
func enqueue(tx *storage.Tx, run *storage.Run) (bool, error) {
	added, err := tx.AddRun(run)
	if added && run.NotBefore.After(tx.Now) {
		tx.WakeAt(runLane(run.Kind), run.JobID, run.NotBefore)
	} else if added {
		tx.Wake(runLane(run.Kind), run.JobID)
	}
	return added, err
}

// RunNow starts a run beside the job's schedule, which stays as it is.
func (s *Service) RunNow(ctx context.Context, caller Caller, reference string) (Notice, error) {
	return s.commit(ctx, caller, func(tx *storage.Tx) (Notice, error) {
		job, err := lockJob(tx, caller, reference, Edit)
		if err != nil {
			return Notice{}, err
		}
		open, err := tx.CountOpenRuns(job.ID)
		switch {
		case err != nil:
			return Notice{}, err
		case job.State == storage.Removed:
			return Notice{}, errRemoved
		case job.State == storage.Proposed || job.State == storage.Stopped:
			return Notice{}, Refuse("", "That job is %s, so it cannot run.", job.State)
		case !s.Settings.Get().Scheduling:
			return Notice{}, errSchedulingOff
		case caller.Tainted && (job.Spec.Room != "" || job.Spec.Check != "" || job.Spec.Mode != ""):
			return Notice{}, Refuse("", "After reading outside content, I do not start a job that posts in a shared place, runs a command or may write. Ask again.")
		case open > 0 && job.Kind != storage.Reminder:
			return Notice{}, Refuse("", "That job has a run that has not finished yet.")
		}
		run := newRun(job, storage.ByHand, "manual "+rand.Text(), tx.Now)
		if _, err := enqueue(tx, &run); err != nil {
			return Notice{}, err
		}
		receipt, err := receiptFor(tx, caller, job, RunStarted)
		receipt.RunID = run.ID
		return receipt, err
	})
}

// RequireWebhook refuses a job that webhooks do not start.
func RequireWebhook(job storage.Job) error {
	if t, err := timingOf(job); err != nil || t.Kind() != schedule.Webhook {
		return Refuse("", "Job %s does not have the schedule \"on webhook\".", job.ID)
	}
	return nil
}

// NewWebhookToken returns a job's new token. The one before stops working. Zero stands for the command line as its maker.
func NewWebhookToken(tx *storage.Tx, job storage.Job, makerID int64) (string, error) {
	if err := RequireWebhook(job); err != nil {
		return "", err
	}
	if err := tx.RevokeJobTokens(job.ID); err != nil {
		return "", err
	}
	if err := tx.Audit(storage.AuditEntry{PersonID: makerID, Action: "webhook token made", JobID: job.ID}); err != nil {
		return "", err
	}
	return tx.IssueToken(storage.Token{Purpose: storage.WebhookToken, JobID: job.ID})
}

// CheckWebhookToken returns ErrWrongToken alike for a wrong token and an unknown job.
func (s *Service) CheckWebhookToken(ctx context.Context, jobID, secret string) error {
	token, err := s.Store.Read(ctx).Token(storage.WebhookToken, secret)
	if errors.Is(err, storage.ErrNotFound) || err == nil && token.JobID != jobID {
		return ErrWrongToken
	}
	return err
}

// Webhook queues a run with body as its data. One idempotency key is one run.
func (s *Service) Webhook(ctx context.Context, jobID, idempotencyKey, body string) error {
	key := "webhook " + rand.Text()
	if idempotencyKey != "" {
		key = "webhook " + digest(idempotencyKey)
	}
	return s.Store.Write(ctx, func(tx *storage.Tx) error {
		job, err := tx.LockJob(jobID)
		if err != nil {
			return err
		}
		if repeated, err := tx.HasRun(job.ID, key); err != nil || repeated {
			return err
		}
		if err := RequireWebhook(job); err != nil {
			return err
		}
		limit := s.Settings.Get().Limits.WebhookCalls
		recent, err := tx.CountRunsSince(job.ID, tx.Now.Add(-time.Minute), limit)
		switch {
		case err != nil:
			return err
		case job.State != storage.Active:
			return Refuse("", "This job is %s.", job.State)
		case !s.Settings.Get().Scheduling:
			return errSchedulingOff
		case recent >= limit:
			return fmt.Errorf("%w The limit is %d a minute for a job", ErrTooOften, limit)
		}
		run := newRun(job, storage.ByWebhook, key, tx.Now)
		run.Data = body
		return trigger(tx, &job, run)
	})
}

// trigger queues a run of a locked job behind those that it has, and counts it toward the job's end.
func trigger(tx *storage.Tx, job *storage.Job, run storage.Run) error {
	t, err := timingOf(*job)
	if err != nil {
		return err
	}
	if open, err := tx.CountOpenRuns(job.ID); err != nil {
		return err
	} else if open >= longestBacklog {
		return fmt.Errorf("%w The limit is %d that wait for a job", ErrTooOften, longestBacklog)
	}
	if !t.Allows(tx.Now) {
		run.Finish(storage.Skipped, "It came outside the job's hours.", tx.Now)
		_, err := tx.AddRun(&run)
		return err
	}
	if job.Fired++; t.usedUp(*job) {
		halt(job, storage.Ended, t.endReason(*job))
		run.Final = true
	}
	if added, err := enqueue(tx, &run); err != nil || !added {
		return err
	}
	return tx.SaveProgress(job)
}
