package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/agent"
	"errand/agent/llm"
	"errand/agent/models"
	"errand/agent/tools"
	"errand/bot/chat"
	"errand/prompts"
	"errand/scheduler"
	"errand/scheduler/schedule"
	"errand/storage"
)

const (
	// historyTurns is the most earlier turns that the model sees. Fewer do if the context is small.
	historyTurns = 10
	// longestRequest bounds one message to the agent, in bytes.
	longestRequest = 32 << 10

	typingDelay    = 300 * time.Millisecond
	typingInterval = 4500 * time.Millisecond
)

// talk answers plain words: by code if they are a simple reminder, otherwise through the agent.
func (t *turn) talk(ctx context.Context, text string) error {
	if text = strings.TrimSpace(text); len(text) > longestRequest {
		return &scheduler.Refusal{Reason: "That message is too long. The limit is 32 KB."}
	}
	topic, err := t.findTopic(ctx)
	if err != nil {
		return err
	}
	t.row.Conversation, t.row.Text = t.caller.Place.Conversation, text
	if topic.reply.ActionID != 0 {
		// A reply to a question is its answer, unless it has had one.
		if _, err := t.Jobs.Answer(ctx, t.caller, topic.reply.ActionID, text); !errors.Is(err, scheduler.ErrAnswered) {
			return err
		}
	}
	model, noModel := t.Models.ForChat(ctx, models.Payer{PersonID: t.caller.Person.ID, TurnID: t.row.ID})
	if when, message, ok := schedule.ReadReminder(text, t.grammar(true)); ok && t.row.Steps == "" && !t.in.Forwarded && !t.AgentOnly {
		// The agent is better at asking for a zone and then carrying on.
		if err := t.saveReminder(ctx, when, message); !errors.Is(err, scheduler.ErrNeedsZone) || noModel != nil {
			return err
		}
	}
	if errors.Is(noModel, models.ErrNoModel) {
		t.show(t.helpCard("No model is set up, so I understand only commands and simple reminders."))
		return nil
	} else if noModel != nil {
		return noModel
	}
	return t.consult(ctx, model, topic)
}

func (t *turn) saveReminder(ctx context.Context, when, message string) error {
	receipt, err := t.add(ctx, scheduler.Draft{Schedule: when, Message: message, BareIsOnce: true})
	if err != nil {
		return err
	}
	steps, err := tools.ReminderSteps(t.row.Text, when, receipt)
	if err != nil {
		return err
	}
	return t.keepSteps(steps)
}

func (t *turn) keepSteps(steps []llm.Message) error {
	encoded, err := json.Marshal(steps)
	t.row.Steps = string(encoded)
	return err
}

// consult runs the agent, from where an earlier try at this turn had come to.
func (t *turn) consult(ctx context.Context, model llm.Model, topic topic) error {
	defer t.showTyping(ctx)()
	earlier, err := t.Store.Read(ctx).LatestTurns(t.caller.Person.ID, t.row.Conversation, historyTurns)
	if err != nil {
		return err
	}
	limits := t.Settings.Get().Limits
	loop := agent.Loop{Model: model, MaxSteps: limits.Steps, MaxTokens: limits.TurnTokens}
	if loop.History, err = tools.History(earlier); err != nil {
		return err
	}
	forgetOthersWords(loop.History)
	session := &tools.Chat{Jobs: t.Jobs, Caller: t.caller, Model: model, Request: t.row.Text}
	if err := session.Follow(earlier); err != nil {
		return err
	}
	if t.row.Steps != "" {
		loop.Steps, err = tools.History([]storage.Turn{t.row})
	} else {
		loop.Steps, err = t.opening(ctx, session, topic, earlier, model.ContextSize())
	}
	if err != nil {
		return err
	}

	if err := t.equip(ctx, session, &loop, earlier); err != nil {
		return err
	}
	steps := loop.Steps
	loop.Record = func(ctx context.Context, recorded []llm.Message) error {
		steps = recorded
		if err := t.keepSteps(steps); err != nil {
			return err
		}
		return t.Store.Write(ctx, func(tx *storage.Tx) error { return tx.SaveTurn(&t.row) })
	}
	nudged := slices.ContainsFunc(steps[1:], isQuestion)
	loop.Review = func(string) string {
		if nudged || !leftUndone(t.row.Text, steps) || session.IsSmallTalk() {
			return ""
		}
		nudged = true
		return prompts.Text("chat_nudge")
	}

	outcome, err := loop.Run(ctx)
	failure, explained := errors.AsType[*scheduler.Failure](models.Explain(err, false))
	if err != nil && !explained {
		return err
	}
	t.row.InputTokens, t.row.OutputTokens = outcome.Usage.Input+session.Usage.Input, outcome.Usage.Output+session.Usage.Output
	if card := closing(t.row.Text, outcome, failure); len(card.Blocks) > 0 {
		t.show(card)
	}
	return t.keepSteps(forHistory(t.row.Text, outcome.Steps))
}

// equip gives the loop the tools and instructions of this caller, in this place.
func (t *turn) equip(ctx context.Context, session *tools.Chat, loop *agent.Loop, earlier []storage.Turn) (err error) {
	kit := &tools.Kit{Reach: t.Reach, PersonID: t.caller.Person.ID, Key: t.caller.Key}
	// The first step holds the person's words, and the reports that they may be about.
	kit.Recall(loop.Steps[0].Text, slices.Concat(loop.History, loop.Steps))
	for _, before := range earlier {
		kit.Know(before.Text)
	}
	session.Kit = kit
	session.Caller.Tainted = slices.ContainsFunc(slices.Concat(loop.History, loop.Steps), holdsOthersWords) || tools.ReadOutside(loop.Steps)
	session.Options, err = t.Jobs.ChoicesFor(ctx, t.caller)
	loop.Tools, loop.System = session.Tools(), session.Instructions()
	return err
}

// opening writes the turn's first message: what the person may be referring to, their words, and the time.
func (t *turn) opening(ctx context.Context, session *tools.Chat, topic topic, earlier []storage.Turn, contextSize int) ([]llm.Message, error) {
	tx := t.Store.Read(ctx)
	jobs, glance, err := t.glance(tx, contextSize)
	if err != nil {
		return nil, err
	}
	heard, err := t.background(tx, topic, earlier, contextSize)
	options := t.grammar(false)
	zone := "UTC; the person's zone is not known"
	if options.Zone != nil {
		zone = options.Zone.String()
	}
	now := fmt.Sprintf("[Now: %s, %s", options.Now.In(cmp.Or(options.Zone, time.UTC)).Format("Mon 2 Jan 2006 15:04"), zone)
	if t.caller.InRoom() {
		now += ". This is a group chat"
	}
	said, hint := tools.AsData(forwarded, t.row.Text), ""
	if !t.in.Forwarded {
		said, hint = t.row.Text, session.Hint(jobs)
	}
	return []llm.Message{{Role: llm.User, Text: strings.Join(slices.Concat(glance, heard, []string{said, now + "]" + hint}), "\n\n")}}, err
}

// showTyping keeps the platform's indicator up until stop is called. A quick answer costs no call.
func (t *turn) showTyping(ctx context.Context) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	if typist, ok := t.platform.(chat.Typist); ok {
		go func() {
			for pause := typingDelay; ; pause = typingInterval {
				select {
				case <-ctx.Done():
					return
				case <-time.After(pause):
					_ = typist.Typing(ctx, t.in.Place) // it is only a courtesy
				}
			}
		}()
	}
	return stop
}
