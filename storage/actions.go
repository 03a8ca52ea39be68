package storage

import (
	"database/sql"
	"time"

	"gorm.io/gorm"
)

// ActionState is how far a write or a question has come.
type ActionState string

// The states of an action.
const (
	Asked    ActionState = "asked" // its run waits for a person
	Approved ActionState = "approved"
	Denied   ActionState = "denied"
	Answered ActionState = "answered"
	Lapsed   ActionState = "lapsed" // its run ended first
	Sent     ActionState = "sent"   // recorded, and perhaps on its way
	Done     ActionState = "done"   // its result is known
	NotSent  ActionState = "not sent"
	Unknown  ActionState = "unknown" // it may have happened; a person must settle it
	// A person settles an unknown write as one of these.
	Happened     ActionState = "happened"
	DidNotHappen ActionState = "did not happen"
)

// Action is something that a run may not simply do: a write through a connection, or a question to its owner.
type Action struct {
	ID    int64
	RunID int64
	JobID string
	Step  string // which of the run's calls it is

	Tool      string // "connection/tool"; empty for a question
	Arguments string // JSON, exactly as it is or would be sent
	Question  string

	State     ActionState
	Result    string // the tool's result, or the answer
	DecidedBy int64
	CreatedAt time.Time
	UpdatedAt time.Time
}

// BeforeSave is GORM's hook.
func (a *Action) BeforeSave(*gorm.DB) error {
	storable(&a.Tool, &a.Arguments, &a.Question, &a.Result)
	return nil
}

// Action returns an action by id.
func (tx *Tx) Action(id int64) (Action, error) { return one[Action](tx.db.Where("id = ?", id)) }

// ActionAt returns the action of one of a run's calls; its ID is zero if there is none yet.
func (tx *Tx) ActionAt(runID int64, step string) (Action, error) {
	return orZero[Action](tx.db.Where("run_id = ? AND step = ?", runID, step))
}

// ActionsOf returns a run's actions in order.
func (tx *Tx) ActionsOf(runID int64) ([]Action, error) {
	return all[Action](tx.db.Where("run_id = ?", runID).Order("id"))
}

const openAction = "state IN ('asked', 'sent', 'unknown')"

// OpenActions returns a job's actions that wait for a person or for a result.
func (tx *Tx) OpenActions(jobID string) ([]Action, error) {
	return all[Action](tx.db.Where("job_id = ? AND "+openAction, jobID).Order("id"))
}

// SaveAction stores a new or changed action. Once it no longer needs a person, its notices count as read.
func (tx *Tx) SaveAction(action *Action) error {
	if err := tx.db.Save(action).Error; err != nil || action.State == Asked || action.State == Unknown || action.State == Sent {
		return err
	}
	return tx.db.Model(&InboxItem{}).Where("action_id > 0 AND action_id = ? AND read_at IS NULL", action.ID).Update("read_at", tx.Now).Error
}

// WroteSinceGoodRun reports whether an earlier run has called a tool since the job last had a run that succeeded.
func (tx *Tx) WroteSinceGoodRun(jobID, tool string, before int64) (bool, error) {
	n, err := count(tx.db.Model(&Action{}).Where("tool = ? AND state IN ?", tool, []ActionState{Done, Happened}).Where(`run_id IN (
		SELECT id FROM runs WHERE job_id = @job AND id < @before AND id > coalesce(
			(SELECT id FROM runs WHERE job_id = @job AND state IN ('reported', 'quiet') ORDER BY id DESC LIMIT 1), 0))`,
		sql.Named("job", jobID), sql.Named("before", before)))
	return n > 0, err
}
