package api

import (
	"errors"
	"net/http"
	"time"

	"errand/scheduler"
	"errand/storage"
)

func proposalRoutes() []route {
	return []route{
		{method: "GET", path: "/proposals", handle: listProposals},
		{method: "POST", path: "/proposals/{id}/activate", handle: func(c *call) error { return decide(c, true) }},
		{method: "POST", path: "/proposals/{id}/discard", handle: func(c *call) error { return decide(c, false) }},
	}
}

type proposalBody struct {
	ID          int64                `json:"id"`
	WouldBe     scheduler.NoticeKind `json:"wouldBe"`
	Reason      string               `json:"reason"`
	MayActivate bool                 `json:"mayActivate"`
	Job         jobBody              `json:"job"`
	CreatedAt   time.Time            `json:"createdAt"`
}

type proposalList struct {
	Proposals []proposalBody `json:"proposals"`
	Next      string         `json:"next,omitempty"`
}

func listProposals(c *call) error {
	jobs, next, err := c.pageOfJobs(storage.JobQuery{ToReview: true})
	if err != nil {
		return err
	}
	list := proposalList{Proposals: []proposalBody{}, Next: next}
	for _, job := range jobs {
		proposal, err := c.tx.OpenProposal(job.ID)
		if errors.Is(err, storage.ErrNotFound) { // decided this moment
			continue
		} else if err != nil {
			return err
		}
		review, err := scheduler.ReviewOf(c.tx, proposal, job, c.caller.Person)
		if err != nil {
			return err
		}
		list.Proposals = append(list.Proposals, proposalBody{ID: proposal.ID, WouldBe: review.Proposed, Reason: review.Reason,
			MayActivate: scheduler.MayActivate(c.caller.Person, proposal, job), Job: bodyOf(job, review.Job), CreatedAt: proposal.CreatedAt})
	}
	return c.answer(http.StatusOK, list)
}

func decide(c *call, activate bool) error {
	receipt, err := c.Jobs.Decide(c.Context(), c.caller, c.id(), activate)
	if err != nil {
		return missing(err, "proposal")
	}
	return c.answerChange(http.StatusOK, receipt)
}

// missing rewords the refusal that the service gives for all that hangs on a job.
func missing(err error, what string) error {
	if errors.Is(err, scheduler.ErrNoSuchJob) {
		return &problem{Status: http.StatusNotFound, Field: "id", Message: "There is no such " + what + "."}
	}
	return err
}
