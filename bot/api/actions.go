package api

import (
	"net/http"
	"time"

	"errand/scheduler"
	"errand/storage"
)

func actionRoutes() []route {
	approve := func(approved bool) func(*call) error {
		return func(c *call) error { return c.answerDecision(c.Jobs.Approve(c.Context(), c.caller, c.id(), approved)) }
	}
	return []route{
		{method: "GET", path: "/runs/{id}/actions", handle: listActions},
		{method: "POST", path: "/actions/{id}/approve", handle: approve(true)},
		{method: "POST", path: "/actions/{id}/deny", handle: approve(false)},
		{method: "POST", path: "/actions/{id}/answer", handle: answerAction},
		{method: "POST", path: "/actions/{id}/settle", handle: settleAction},
	}
}

type actionBody struct {
	ID        int64               `json:"id"`
	Run       int64               `json:"run"`
	State     storage.ActionState `json:"state"`
	Tool      string              `json:"tool,omitempty"`
	Arguments string              `json:"arguments,omitempty"`
	Question  string              `json:"question,omitempty"`
	Result    string              `json:"result,omitempty"`
	CreatedAt time.Time           `json:"createdAt"`
}

func actionBodyOf(a storage.Action) actionBody {
	return actionBody{ID: a.ID, Run: a.RunID, State: a.State, Tool: a.Tool, Arguments: a.Arguments, Question: a.Question, Result: a.Result, CreatedAt: a.CreatedAt}
}

type actionList struct {
	Actions []actionBody `json:"actions"`
}

func listActions(c *call) error {
	run, err := scheduler.VisibleRun(c.tx, c.caller, c.id())
	if err != nil {
		return missing(err, "run")
	}
	if !run.Job.Mine || !run.Readable {
		return &problem{Status: http.StatusForbidden, Message: "Only that run's owner can see its calls and questions."}
	}
	actions, err := c.tx.ActionsOf(run.ID)
	if err != nil {
		return err
	}
	list := actionList{Actions: make([]actionBody, len(actions))}
	for i, action := range actions {
		list.Actions[i] = actionBodyOf(action)
	}
	return c.answer(http.StatusOK, list)
}

type answerInput struct {
	Answer string `json:"answer"`
}

func answerAction(c *call) error {
	var input answerInput
	if _, err := c.decode(&input); err != nil {
		return err
	}
	return c.answerDecision(c.Jobs.Answer(c.Context(), c.caller, c.id(), input.Answer))
}

type settleInput struct {
	Happened *bool `json:"happened"`
}

func settleAction(c *call) error {
	var input settleInput
	if _, err := c.decode(&input); err != nil {
		return err
	}
	if input.Happened == nil {
		return badInput("happened", "Say whether the write happened: true or false.")
	}
	return c.answerDecision(c.Jobs.Settle(c.Context(), c.caller, c.id(), *input.Happened))
}

func (c *call) answerDecision(_ scheduler.Notice, err error) error {
	if err == nil {
		c.writer.WriteHeader(http.StatusNoContent)
		return nil
	}
	return missing(err, "action")
}
