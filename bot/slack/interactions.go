package slack

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/slack-go/slack"

	"errand/bot/chat"
)

// interaction holds what is needed of a button press or a submission.
type interaction struct {
	Type        string    `json:"type"`
	User        reference `json:"user"`
	Channel     reference `json:"channel"`
	Trigger     string    `json:"trigger_id"`
	ResponseURL string    `json:"response_url"`
	Container   struct {
		TS        string `json:"message_ts"`
		Thread    string `json:"thread_ts"`
		Ephemeral bool   `json:"is_ephemeral"`
	} `json:"container"`
	Actions []struct {
		Type  string `json:"type"`
		ID    string `json:"action_id"`
		Value string `json:"value"`
	} `json:"actions"`
	View filledModal `json:"view"`
}

func (in inbound) interaction(ctx context.Context, payload []byte) (reply any, err error) {
	var i interaction
	if err := decode(payload, &i); err != nil {
		return nil, err
	}
	switch {
	case i.Type == "view_submission":
		return in.submit(ctx, i)
	case i.Type == "block_actions" && len(i.Actions) > 0 && i.Actions[0].Type == "button":
		return nil, in.press(ctx, i)
	}
	return nil, nil
}

func (in inbound) press(ctx context.Context, i interaction) error {
	button := i.Actions[0]
	event := chat.Event{
		Key: "press:" + i.Trigger, Kind: chat.Pressed, User: i.User.ID, UserName: i.User.Name,
		Place: chat.Place{Chat: i.User.ID}, Action: button.Value, Ticket: i.ResponseURL,
	}
	if i.Channel.ID != "" { // the home tab has none
		in.locate(ctx, &event, i.Channel.ID, i.Channel.Name)
		event.Unseen = event.Shared || i.Container.Ephemeral
		// A message with replies is its own thread's parent, yet lies in the main flow.
		if i.Container.Thread != i.Container.TS {
			event.Place.Thread = i.Container.Thread
		}
		// An ephemeral message has a ts, but can be neither revised nor replied to.
		if !i.Container.Ephemeral {
			event.Message = i.Container.TS
		}
	}
	if strings.HasPrefix(button.ID, formButton) {
		return in.openForm(ctx, event, i.Trigger)
	}
	return in.host.Accept(ctx, event)
}

// openForm shows the form behind an event's action at once, since a trigger lasts three seconds.
func (in inbound) openForm(ctx context.Context, asked chat.Event, trigger string) error {
	form, refusal, err := in.host.OpenForm(ctx, asked.User, asked.Action)
	if err != nil {
		return err
	}
	if refusal != "" {
		return in.AnswerPress(ctx, asked, refusal)
	}
	return in.call(ctx, func(ctx context.Context) error {
		_, err := in.api.OpenViewContext(ctx, trigger, drawModal(form))
		return err
	})
}

func (in inbound) submit(ctx context.Context, i interaction) (reply any, err error) {
	values := i.View.values()
	// Someone who sees a timeout submits again, with a new trigger. That is still one submission.
	key := fmt.Sprintf("form:%s:%.8x", i.View.ID, sha256.Sum256(fmt.Appendf(nil, "%q", values)))
	wrong, err := in.host.SubmitForm(ctx, chat.Submission{Key: key, User: i.User.ID, Form: i.View.Form, Values: values})
	if err != nil || len(wrong) == 0 {
		return nil, err
	}
	return slack.NewErrorsViewSubmissionResponse(i.View.placeErrors(wrong)), nil
}
