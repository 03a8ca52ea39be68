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
	model, noModel := t.Models.ForChat(ctx, models.Payer{PersonID: t.caller.Person.ID, TurnID: t.row.ID, Tab: &t.tab})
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
	session := &tools.Chat{Jobs: t.Jobs, Caller: t.caller, Model: model, Small: llm.IsSmall(t.Settings.Get().Model.Name), Request: t.row.Text}
	if err := session.Follow(earlier); err != nil {
		return err
	}
	if session.Options, err = t.Jobs.ChoicesFor(ctx, t.caller); err != nil {
		return err
	}
	if t.row.Steps != "" {
		loop.Steps, err = tools.History([]storage.Turn{t.row})
	} else {
		loop.Steps, err = t.opening(ctx, session, topic, earlier)
	}
	outcome := agent.Outcome{Steps: loop.Steps}
	if err == nil {
		t.equip(session, &loop, earlier)
		outcome, err = t.run(ctx, session, loop)
	}
	failure, explained := errors.AsType[*scheduler.Failure](models.Explain(err, false))
	if err != nil && !explained {
		return err
	}
	t.row.InputTokens, t.row.OutputTokens = outcome.Usage.Input+session.Usage.Input, outcome.Usage.Output+session.Usage.Output
	if err := t.close(ctx, session, outcome, failure); err != nil {
		return err
	}
	return t.keepSteps(forHistory(t.row.Text, outcome.Steps))
}

// run stores each step that the loop takes, and asks the model once about a change that it has not tried.
func (t *turn) run(ctx context.Context, session *tools.Chat, loop agent.Loop) (agent.Outcome, error) {
	steps := loop.Steps
	loop.Record = func(ctx context.Context, recorded []llm.Message) error {
		steps = recorded
		t.tab.Settle() // tools may take long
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
	return loop.Run(ctx)
}

// equip gives the loop the tools and instructions of this caller, in this place.
func (t *turn) equip(session *tools.Chat, loop *agent.Loop, earlier []storage.Turn) {
	kit := &tools.Kit{Reach: t.Reach, PersonID: t.caller.Person.ID, Key: t.caller.Key}
	// The first step holds the person's words, and the reports that they may be about.
	kit.Recall(loop.Steps[0].Text, slices.Concat(loop.History, loop.Steps))
	for _, before := range earlier {
		kit.Know(before.Text)
	}
	session.Kit, session.Planned = kit, slices.ContainsFunc(loop.Steps, agent.IsPlanned)
	session.Caller.Tainted = slices.ContainsFunc(slices.Concat(loop.History, loop.Steps), holdsOthersWords) || tools.ReadOutside(loop.Steps)
	loop.Tools, loop.System = session.Tools(), session.Instructions()
}

// opening writes the turn's first message: what the person may be referring to, their words, and the time.
// A small model's plan follows it, if there is one.
func (t *turn) opening(ctx context.Context, session *tools.Chat, topic topic, earlier []storage.Turn) ([]llm.Message, error) {
	tx, contextSize := t.Store.Read(ctx), session.Model.ContextSize()
	jobs, glance, err := t.glance(tx, contextSize)
	if err != nil {
		return nil, err
	}
	heard, latest, err := t.background(tx, topic, earlier, contextSize)
	if err != nil {
		return nil, err
	}
	options := t.grammar(false)
	zone := "UTC; the person's zone is not known"
	if options.Zone != nil {
		zone = options.Zone.String()
	}
	now := fmt.Sprintf("[Now: %s, %s", options.Now.In(cmp.Or(options.Zone, time.UTC)).Format("Mon 2 Jan 2006 15:04"), zone)
	if t.caller.InRoom() {
		now += ". This is a group chat"
	}
	first := func(said, hint string) llm.Message {
		return llm.Message{Role: llm.User, Text: strings.Join(slices.Concat(glance, heard, []string{said, now + "]" + hint}), "\n\n")}
	}
	if t.in.Forwarded {
		return []llm.Message{first(tools.AsData(forwarded, t.row.Text), "")}, nil
	}
	standing := tools.Standing{Jobs: jobs, Latest: latest.JobID, Reported: latest.RunID != 0, Topic: cmp.Or(topic.reply.JobID, topic.threadJob)}
	answer, planned, err := session.Plan(ctx, standing)
	if planned {
		return []llm.Message{first(t.row.Text, ""), answer}, nil
	}
	return []llm.Message{first(t.row.Text, session.Hint(jobs))}, err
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
