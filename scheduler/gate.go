package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"errand/storage"
)

// Gate stands between a run and what it may not simply do. Each call is known by its step, so a
// run that resumes gets the same answers and sends nothing twice.
type Gate struct {
	store *storage.Store
	job   storage.Job
	runID int64
}

// Waiting is the error with which a run parks itself until a person answers.
type Waiting struct{ action storage.Action }

func (*Waiting) Error() string { return "the run waits for a person" }

// WriteResult is how a write that was cleared has ended.
type WriteResult struct {
	State storage.ActionState // Done, NotSent or Unknown
	Text  string
}

// longestArguments keeps a call small enough to be shown whole for approval.
const longestArguments = 16 << 10

// Write has send make a call once it is granted or approved, and records it first. It returns the
// action as it then stands, a *Waiting if a person must decide, or a *Refusal for the model.
// send gets the arguments that were checked, and are shown.
func (g Gate) Write(ctx context.Context, step, tool, arguments string, send func(json.RawMessage) WriteResult) (action storage.Action, err error) {
	var fields map[string]json.RawMessage
	switch {
	case g.job.Spec.Mode == "":
		return action, Refuse("", "This job may only read.")
	case len(arguments) > longestArguments:
		return action, Refuse("", "The limit on a write's arguments is 16 KB.")
	case json.Unmarshal([]byte(arguments), &fields) != nil || fields == nil:
		return action, Refuse("", "The arguments must be a JSON object.")
	}
	var cleared bool
	err = g.store.Write(ctx, func(tx *storage.Tx) (err error) {
		// Encoding the fields again leaves one value for each name.
		action, cleared, err = g.clear(tx, storage.Action{RunID: g.runID, JobID: g.job.ID, Step: step, Tool: tool, Arguments: mustJSON(fields)}, fields)
		return err
	})
	switch {
	case err != nil:
		return action, err
	case action.State == storage.Asked:
		return action, &Waiting{action}
	case !cleared:
		return action, nil
	}
	result := send(json.RawMessage(action.Arguments))
	return action, g.store.Persist(ctx, func(tx *storage.Tx) error {
		if action.Result = result.Text; result.State == storage.Unknown {
			return markUnknown(tx, g.job, &action)
		}
		action.State = result.State
		return tx.SaveAction(&action)
	})
}

// clear finds where a write stands, and records it as sent if it may go now.
func (g Gate) clear(tx *storage.Tx, wanted storage.Action, arguments map[string]json.RawMessage) (action storage.Action, cleared bool, err error) {
	job, err := tx.LockJob(g.job.ID) // as it is now: a grant may have been taken back
	if err != nil {
		return action, false, err
	}
	if open, err := tx.RunIsOpen(g.runID); err != nil || !open {
		return action, false, errors.Join(err, context.Canceled)
	}
	if action, err = tx.ActionAt(g.runID, wanted.Step); err != nil {
		return action, false, err
	}
	switch {
	case action.ID == 0:
		action = wanted
		if cleared, err = granted(tx, job, action, arguments); err != nil || !cleared {
			action.State = storage.Asked // it is stored when the run has parked
			return action, false, err
		}
	case action.State == storage.Sent:
		action.Result = "Errand stopped before it had the result."
		return action, false, markUnknown(tx, job, &action)
	case action.State != storage.Approved:
		return action, false, nil
	}
	action.State = storage.Sent
	err = tx.SaveAction(&action)
	return action, true, err
}

// granted reports whether a call needs no approval. A grant does not cover what may be a repeat: a
// call of a tool whose earlier call has an unknown result, or was made by a failed run whose work is
// now being done again, as a watch's and a wake-up's is.
func granted(tx *storage.Tx, job storage.Job, call storage.Action, arguments map[string]json.RawMessage) (bool, error) {
	covered := slices.ContainsFunc(job.Spec.Grants, func(text string) bool {
		g, err := parseGrant(text)
		return err == nil && g.covers(call.Tool, arguments)
	})
	if !covered || job.Spec.Mode != storage.Operate {
		return false, nil
	}
	if job.Once || job.Kind == storage.Watch {
		if wrote, err := tx.WroteSinceGoodRun(job.ID, call.Tool, call.RunID); err != nil || wrote {
			return false, err
		}
	}
	open, err := tx.OpenActions(job.ID)
	return !slices.ContainsFunc(open, func(earlier storage.Action) bool {
		return earlier.Tool == call.Tool && earlier.RunID >= job.ResultsFrom
	}), err
}

// Ask returns the owner's answer to a question, or a *Waiting until there is one.
func (g Gate) Ask(ctx context.Context, step, question string) (string, error) {
	action, err := g.store.Read(ctx).ActionAt(g.runID, step)
	if err != nil || action.State == storage.Answered {
		return action.Result, err
	}
	if action.ID == 0 {
		action = storage.Action{RunID: g.runID, JobID: g.job.ID, Step: step, Question: Shorten(question, MaxText), State: storage.Asked}
	}
	return "", &Waiting{action}
}

func markUnknown(tx *storage.Tx, job storage.Job, action *storage.Action) error {
	action.State = storage.Unknown
	if err := tx.SaveAction(action); err != nil {
		return err
	}
	return alertOwner(tx, job, ActionNotice(job, *action))
}
