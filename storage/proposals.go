package storage

import "time"

// ProposalState is whether a proposal has been decided.
type ProposalState string

// The states of a proposal.
const (
	Undecided ProposalState = "undecided"
	Activated ProposalState = "activated"
	Discarded ProposalState = "discarded"
)

// Change is something to be done to a job. The zero value of each field leaves that part alone.
type Change struct {
	Create   bool       `json:"create,omitempty"`
	Spec     *Spec      `json:"spec,omitempty"`
	Home     string     `json:"home,omitempty"`
	Anchor   *time.Time `json:"anchor,omitempty"` // of the revision that an undo goes back to
	Enabled  *bool      `json:"enabled,omitempty"`
	ResumeAt *time.Time `json:"resumeAt,omitempty"`
	Remove   bool       `json:"remove,omitempty"`
}

// Proposal is a change that waits for a person to press Activate.
type Proposal struct {
	ID         int64
	JobID      string
	ProposerID int64
	Revision   int    // the job's, when it was proposed
	Change     Change `gorm:"serializer:json"`
	Reason     string // why it needs a press
	NeedsAdmin bool
	State      ProposalState
	CreatedAt  time.Time
}

// Proposal returns a proposal in any state.
func (tx *Tx) Proposal(id int64) (Proposal, error) { return one[Proposal](tx.db.Where("id = ?", id)) }

// OpenProposal returns the proposal that waits for a job. There is at most one.
func (tx *Tx) OpenProposal(jobID string) (Proposal, error) {
	return one[Proposal](tx.db.Where("job_id = ? AND state = ?", jobID, Undecided))
}

// AddProposal stores a proposal, in place of any that waits for the same job.
func (tx *Tx) AddProposal(proposal *Proposal) error {
	if err := tx.CloseProposal(proposal.JobID, Discarded); err != nil {
		return err
	}
	proposal.State = Undecided
	return tx.db.Create(proposal).Error
}

// CloseProposal decides the proposal that waits for a job, if any, and marks its notices as read.
func (tx *Tx) CloseProposal(jobID string, decision ProposalState) error {
	err := tx.db.Model(&InboxItem{}).Where("proposal_id > 0 AND read_at IS NULL").
		Where("proposal_id IN (SELECT id FROM proposals WHERE job_id = ? AND state = ?)", jobID, Undecided).Update("read_at", tx.Now).Error
	if err != nil {
		return err
	}
	return tx.db.Model(&Proposal{}).Where("job_id = ? AND state = ?", jobID, Undecided).Update("state", decision).Error
}

// ProposalIsClosed reports whether a proposal no longer waits. The id zero names none, so that is not closed.
func (tx *Tx) ProposalIsClosed(id int64) (bool, error) {
	if id == 0 {
		return false, nil
	}
	waiting, err := count(tx.db.Model(&Proposal{}).Where("id = ? AND state = ?", id, Undecided))
	return waiting == 0, err
}
