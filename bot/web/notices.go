package web

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"errand/bot"
	"errand/bot/chat"
	"errand/scheduler"
	"errand/storage"
)

// drawNotice shows a notice as it was written, but offers no decision that has since been made.
func (r *Request) drawNotice(notice scheduler.Notice, pressAt string) (card, error) {
	source, since := bot.CardOf(notice), ""
	switch {
	case notice.ProposalID != 0:
		proposal, err := r.Tx.Proposal(notice.ProposalID)
		if err != nil {
			return card{}, err
		}
		if proposal.State != storage.Undecided {
			since = "This proposal has since been " + string(proposal.State) + "."
		}
	case notice.ActionID != 0 && notice.Kind != scheduler.ActionDecided:
		action, err := r.Tx.Action(notice.ActionID)
		switch {
		case errors.Is(err, storage.ErrNotFound):
			since = "Its run is no longer kept."
		case err != nil:
			return card{}, err
		case scheduler.ActionNotice(storage.Job{}, action).Kind == notice.Kind:
			return drawAction(notice, pressAt != ""), nil
		default:
			since = "This no longer waits for you. Its state is: " + string(action.State) + "."
		}
	}
	if since != "" {
		source.Buttons = nil
		source.Add(chat.Note, since)
	}
	return drawCard(source, pressAt), nil
}

// drawAction shows a run's write or question, with the means to decide it on the spot.
func drawAction(notice scheduler.Notice, mayDecide bool) card {
	source, pressAt := bot.CardOf(notice), ""
	if mayDecide {
		pressAt = fmt.Sprintf("/actions/%d", notice.ActionID)
	}
	if notice.Kind != scheduler.QuestionAsked {
		return drawCard(source, pressAt)
	}
	// The note says how to answer in a chat.
	source.Blocks = slices.DeleteFunc(source.Blocks, func(block chat.Block) bool { return block.Style == chat.Note })
	drawn := drawCard(source, pressAt)
	drawn.Asks = mayDecide
	return drawn
}

func decideAction(r *Request) error {
	switch verb, _, _ := strings.Cut(r.PostFormValue("action"), ":"); verb {
	case "approve", "deny":
		return r.confirm(r.Jobs.Approve(r.Context(), r.Caller, r.ID("id"), verb == "approve"))
	case "happened", "not-happened":
		return r.confirm(r.Jobs.Settle(r.Context(), r.Caller, r.ID("id"), verb == "happened"))
	}
	return r.confirm(r.Jobs.Answer(r.Context(), r.Caller, r.ID("id"), r.PostFormValue("answer")))
}
