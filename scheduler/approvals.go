package scheduler

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"errand/scheduler/schedule"
	"errand/storage"
)

// ErrAnswered refuses a second decision on an action.
var ErrAnswered = &Refusal{Reason: "That has been answered already, or its run has ended."}

// ActionNotice describes an action as it stands, for those who may edit its job.
func ActionNotice(job storage.Job, action storage.Action) Notice {
	notice := Notice{Kind: ActionDecided, Job: brief(job), ActionID: action.ID, Tool: action.Tool, Text: action.Question + action.Arguments, Reason: string(action.State)}
	switch {
	case action.State == storage.Unknown:
		notice.Kind, notice.Reason = WriteUnknown, action.Result
	case action.State == storage.Asked && action.Tool == "":
		notice.Kind, notice.Reason = QuestionAsked, ""
	case action.State == storage.Asked:
		notice.Kind, notice.Reason = ApprovalNeeded, ""
	}
	return notice
}

// park makes a run wait for a person, holding no worker, and asks them.
func (s *Service) park(tx *storage.Tx, job storage.Job, run storage.Run, action storage.Action) error {
	deadline := tx.Now.Add(s.Settings.Get().Limits.WaitTime)
	run.State, run.NotBefore, run.ExpiresAt = storage.Waiting, deadline, &deadline
	if run.Reason = "It waits for an approval."; action.Tool == "" {
		run.Reason = "It waits for an answer."
	}
	run.Attempts-- // parking is no failed start
	if open, err := tx.SaveOpenRun(&run); err != nil || !open || action.ID != 0 {
		return err
	}
	if err := tx.SaveAction(&action); err != nil {
		return err
	}
	notice := ActionNotice(job, action)
	notice.Time = deadline
	return errors.Join(alertOwner(tx, job, notice), announceAction(tx, schedule.ReviewAsked, job, run, action))
}

// Approve lets a parked run make exactly the call that was shown, or tells it that it may not.
func (s *Service) Approve(ctx context.Context, caller Caller, actionID int64, approved bool) (Notice, error) {
	return s.decideAction(ctx, caller, actionID, func(action *storage.Action) error {
		if action.State != storage.Asked || action.Tool == "" {
			return ErrAnswered
		}
		if action.State = storage.Denied; approved {
			action.State = storage.Approved
		}
		return nil
	})
}

// Answer gives a parked run the answer to its question.
func (s *Service) Answer(ctx context.Context, caller Caller, actionID int64, answer string) (Notice, error) {
	return s.decideAction(ctx, caller, actionID, func(action *storage.Action) error {
		switch answer = strings.TrimSpace(answer); {
		case action.State != storage.Asked || action.Tool != "":
			return ErrAnswered
		case answer == "" || utf8.RuneCountInString(answer) > MaxText:
			return Refuse("answer", "An answer has from 1 to %d characters.", MaxText)
		}
		action.State, action.Result = storage.Answered, answer
		return nil
	})
}

// Settle records what a person found out about a write whose result was unknown. It sends nothing.
func (s *Service) Settle(ctx context.Context, caller Caller, actionID int64, happened bool) (Notice, error) {
	return s.decideAction(ctx, caller, actionID, func(action *storage.Action) error {
		if action.State != storage.Unknown {
			return ErrAnswered
		}
		if action.State = storage.DidNotHappen; happened {
			action.State = storage.Happened
		}
		return nil
	})
}

// decideAction is for those who may edit the action's job. If its run waits for it, the run goes on.
func (s *Service) decideAction(ctx context.Context, caller Caller, actionID int64, decide func(*storage.Action) error) (Notice, error) {
	return s.commit(ctx, caller, func(tx *storage.Tx) (Notice, error) {
		action, err := tx.Action(actionID)
		if errors.Is(err, storage.ErrNotFound) {
			err = ErrNoSuchJob
		}
		if err != nil {
			return Notice{}, err
		}
		job, err := lockJob(tx, caller, action.JobID, Edit)
		if err == nil {
			action, err = tx.Action(actionID) // again, now that nobody else can decide it
		}
		if err == nil && action.RunID < job.ResultsFrom {
			err = ErrNoSuchJob
		}
		if err != nil {
			return Notice{}, err
		}
		parked := action.State == storage.Asked
		if err := decide(&action); err != nil {
			return Notice{}, err
		}
		if action.DecidedBy = caller.Person.ID; parked {
			err = unpark(tx, job, action)
		}
		entry := storage.AuditEntry{PersonID: caller.Person.ID, Action: "call " + string(action.State), JobID: job.ID, Detail: action.Tool}
		if err != nil {
			return Notice{}, err
		}
		return ActionNotice(job, action), errors.Join(tx.SaveAction(&action), tx.Audit(entry))
	})
}

func unpark(tx *storage.Tx, job storage.Job, action storage.Action) error {
	run, err := tx.Run(action.RunID)
	switch {
	case err != nil:
		return err
	case run.State != storage.Waiting || !run.ExpiresAt.After(tx.Now):
		return ErrAnswered
	case job.State == storage.Removed:
		return Refuse("", "That job was removed. Undo that first, and its run can go on.")
	}
	run.State, run.Reason, run.NotBefore = storage.Queued, "", tx.Now
	if _, err := tx.SaveOpenRun(&run); err != nil {
		return err
	}
	tx.Wake(runLane(run.Kind), job.ID)
	return announceAction(tx, schedule.ReviewDecided, job, run, action)
}

// closeActions deals with what a job's finished runs left open: a question lapses, and a write
// that was sent has an unknown result.
func closeActions(tx *storage.Tx, jobID string) error {
	actions, err := tx.OpenActions(jobID)
	if err != nil {
		return err
	}
	for _, action := range actions {
		open, err := tx.RunIsOpen(action.RunID)
		switch {
		case err != nil || open:
		case action.State == storage.Asked:
			action.State = storage.Lapsed
			err = tx.SaveAction(&action)
		case action.State == storage.Sent:
			var job storage.Job
			if job, err = tx.Job(jobID); err == nil {
				action.Result = "Its run ended before it had the result."
				err = markUnknown(tx, job, &action)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cancelRuns ends all of a job's open runs.
func cancelRuns(tx *storage.Tx, jobID, reason string) error {
	if err := tx.CancelRuns(jobID, reason); err != nil {
		return err
	}
	return closeActions(tx, jobID)
}
