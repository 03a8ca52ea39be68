package bot

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"errand/bot/chat"
	"errand/scheduler"
	"errand/storage"
)

// A button's action is one of these verbs, a colon and its argument. Anyone can send any action,
// so each press goes through the same checks as a command.
const (
	showAction        = "show"
	pauseAction       = "pause"
	resumeAction      = "resume"
	runAction         = "run"
	removeAction      = "remove"
	restoreAction     = "restore"
	revertAction      = "revert"
	historyAction     = "history"
	tokenAction       = "token"
	takeOnAction      = "take"
	activateAction    = "activate"
	discardAction     = "discard"
	doneAction        = "done"
	snoozeAction      = "snooze"
	cancelAction      = "cancel"
	resendAction      = "resend"
	moveAction        = "move"
	admitAction       = "admit"
	refuseAction      = "refuse"
	dismissAction     = "dismiss"
	approveAction     = "approve"
	denyAction        = "deny"
	happenedAction    = "happened"
	notHappenedAction = "not-happened"
	newAction         = "new"
	editAction        = "edit"
)

var newJobButton = chat.Button{Label: "New job", Action: newAction, OpensForm: true}

func button[T string | int64](label, verb string, argument T) chat.Button {
	return chat.Button{Label: label, Action: fmt.Sprint(verb, ":", argument)}
}

func (t *turn) press(ctx context.Context) error {
	verb, argument, _ := strings.Cut(t.in.Action, ":")
	if err := t.act(ctx, verb, argument); err != nil {
		return err
	}
	t.answerPress(ctx, "")
	if t.in.Message == "" && !t.in.Shared {
		return t.showHome(ctx)
	}
	return nil
}

func (t *turn) act(ctx context.Context, verb, argument string) (err error) {
	subject, detail, _ := strings.Cut(argument, ":")
	// What is no number names nothing, and is refused as that.
	id, _ := strconv.ParseInt(subject, 10, 64)
	amount, _ := strconv.Atoi(detail)
	var receipt scheduler.Notice
	switch verb {
	case showAction:
		return t.job(ctx, subject)
	case pauseAction:
		return t.pause(ctx, subject)
	case resumeAction:
		return t.resume(ctx, subject)
	case runAction:
		return t.runNow(ctx, subject)
	case removeAction:
		return t.remove(ctx, subject)
	case historyAction:
		return t.history(ctx, subject)
	case tokenAction:
		return t.newWebhookToken(ctx, subject)
	case restoreAction:
		_, err = t.Jobs.Restore(ctx, t.caller, subject)
	case revertAction:
		_, err = t.Jobs.Revert(ctx, t.caller, subject, amount)
	case takeOnAction:
		_, err = t.Jobs.TakeOn(ctx, t.caller, subject)
	case cancelAction:
		_, err = t.Jobs.CancelRun(ctx, t.caller, id)
	case resendAction:
		_, err = t.Jobs.SendAgain(ctx, t.caller, id)
	case moveAction:
		_, err = t.Jobs.MoveJobs(ctx, t.caller, argument)
	case admitAction:
		_, err = t.Jobs.SetRole(ctx, t.caller, id, storage.Stranger, storage.Member)
	case refuseAction:
		_, err = t.Jobs.SetRole(ctx, t.caller, id, storage.Stranger, storage.Banned)
	case dismissAction:
		err = t.Store.Write(ctx, func(tx *storage.Tx) error { return tx.MarkRead(t.caller.Person.ID, id) })
	case activateAction, discardAction:
		if _, err = t.Jobs.Decide(ctx, t.caller, id, verb == activateAction); err == nil {
			t.redraw(ctx, chat.Text("This proposal has been decided."))
		}
	case approveAction, denyAction:
		return t.decide(ctx, func(caller scheduler.Caller) (scheduler.Notice, error) {
			return t.Jobs.Approve(ctx, caller, id, verb == approveAction)
		})
	case happenedAction, notHappenedAction:
		return t.decide(ctx, func(caller scheduler.Caller) (scheduler.Notice, error) {
			return t.Jobs.Settle(ctx, caller, id, verb == happenedAction)
		})
	case doneAction, snoozeAction:
		if verb == doneAction {
			receipt, err = t.Jobs.Done(ctx, t.caller, id)
		} else {
			receipt, err = t.Jobs.Snooze(ctx, t.caller, id, time.Duration(min(max(amount, 1), 24*60))*time.Minute)
		}
		if err == nil && !t.redraw(ctx, CardOf(receipt)) {
			t.show(CardOf(receipt))
		}
	default:
		err = &scheduler.Refusal{Reason: "That button no longer does anything."}
	}
	return err
}

// decide redraws an action's card with the decision, in place of a receipt.
func (t *turn) decide(ctx context.Context, decision func(scheduler.Caller) (scheduler.Notice, error)) error {
	receipt, err := decision(t.privateCaller())
	if err == nil && !t.redraw(ctx, CardOf(receipt)) {
		t.showPrivately(CardOf(receipt))
	}
	return err
}

func (t *turn) newWebhookToken(ctx context.Context, reference string) error {
	job, err := t.Jobs.Job(ctx, t.caller, reference, scheduler.Edit)
	if err != nil {
		return err
	}
	token, err := t.Jobs.ReplaceWebhookToken(ctx, t.caller, job.ID)
	if err != nil {
		return err
	}
	t.showSecret(func(*storage.Tx) (chat.Card, error) {
		card := heading("Webhook for " + job.Name)
		card.Add(chat.Code, fmt.Sprintf("curl -H 'Authorization: Bearer %s' -d '{}' %s/hooks/%s", token, t.Settings.Get().BaseURL(), job.ID))
		card.Add(chat.Note, "This token is shown once. Any earlier one has stopped working.")
		return card, nil
	})
	return nil
}

// answerPress ends a button's spinner, and reports whether the person saw the text.
func (t *turn) answerPress(ctx context.Context, text string) bool {
	answerer, ok := t.platform.(chat.PressAnswerer)
	return ok && answerer.AnswerPress(ctx, t.in.Event, text) == nil
}

// redraw replaces the message whose button was pressed, and reports whether it could.
func (t *turn) redraw(ctx context.Context, card chat.Card) bool {
	reviser, ok := t.platform.(chat.Reviser)
	return ok && t.in.Message != "" && reviser.Revise(ctx, t.in.Place, t.in.Message, card) == nil
}
