package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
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
	receipt, err := t.add(ctx, scheduler.Draft{Spec: storage.Spec{Schedule: when, Message: message}, BareIsOnce: true})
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
	if t.row.Steps != "" {
		loop.Steps, err = tools.History([]storage.Turn{t.row})
	} else {
		loop.Steps, err = t.opening(ctx, topic, earlier, model.ContextSize())
	}
	if err != nil {
		return err
	}

	if err := t.equip(ctx, &loop, earlier); err != nil {
		return err
	}
	// The first answer is the only one that can be asked about: any later one follows a call or that question.
	mayNudge, nudged := len(loop.Steps) == 1 && namesTime.MatchString(t.row.Text), false
	loop.Record = func(ctx context.Context, steps []llm.Message) error {
		mayNudge = false
		if err := t.keepSteps(steps); err != nil {
			return err
		}
		return t.Store.Write(ctx, func(tx *storage.Tx) error { return tx.SaveTurn(&t.row) })
	}
	loop.Review = func(string) string {
		if !mayNudge {
			return ""
		}
		mayNudge, nudged = false, true
		return prompts.Text("chat_nudge")
	}

	outcome, err := loop.Run(ctx)
	failure, explained := errors.AsType[*scheduler.Failure](models.Explain(err, false))
	if err != nil && !explained {
		return err
	}
	t.row.InputTokens, t.row.OutputTokens = outcome.Usage.Input, outcome.Usage.Output
	if card := closing(t.row.Text, outcome, failure, nudged); len(card.Blocks) > 0 {
		t.show(card)
	}
	return t.keepSteps(tools.WithoutOutside(withoutNudge(outcome.Steps)))
}

// equip gives the loop the tools and instructions of this caller, in this place.
func (t *turn) equip(ctx context.Context, loop *agent.Loop, earlier []storage.Turn) (err error) {
	kit := &tools.Kit{Reach: t.Reach, PersonID: t.caller.Person.ID, Key: t.caller.Key}
	// The first step holds the person's words, and the reports that they may be about.
	kit.Recall(loop.Steps[0].Text, slices.Concat(loop.History, loop.Steps))
	for _, before := range earlier {
		kit.Know(before.Text)
	}
	session := &tools.Chat{Jobs: t.Jobs, Caller: t.caller, Kit: kit, Request: t.row.Text}
	session.Caller.Tainted = t.in.Forwarded || strings.Contains(loop.Steps[0].Text, othersReport) || tools.ReadOutside(loop.Steps)
	session.Options, err = t.Jobs.ChoicesFor(ctx, t.caller)
	loop.Tools, loop.System = session.Tools(), session.Instructions()
	return err
}

// withoutNudge drops code's question and the answer that drew it, which a model would learn from.
func withoutNudge(steps []llm.Message) []llm.Message {
	if len(steps) > 2 && steps[2].Role == llm.User {
		return slices.Delete(steps, 1, 3)
	}
	return steps
}

// closing words a turn's end. What was saved is said by receipts, and what was not by code: the
// model's text never stands alone where it could be a promise that nothing keeps.
func closing(request string, outcome agent.Outcome, failure *scheduler.Failure, nudged bool) (card chat.Card) {
	changes, text := tools.ChangesIn(outcome.Steps), tools.ForPeople(outcome.Text)
	nothing := "Nothing was saved."
	if changes.Made > 0 {
		nothing = "Nothing more was saved."
	}
	switch {
	case changes.Refusal != "":
		card.Add(chat.Plain, nothing+" "+Sentence(changes.Refusal))
		if asks(text) {
			card.Add(chat.Markdown, text)
		}
	case failure != nil:
		card.Add(chat.Plain, strings.TrimSpace(failure.Reason+" "+nothing+" "+failure.Remedy))
		card.Add(chat.Note, "Commands and simple reminders work without the model.")
	case text == "" && changes.Made == 0:
		card.Add(chat.Plain, "The model gave no answer. Nothing was saved. Please say it another way.")
	default:
		card.Add(chat.Markdown, text)
		if outcome.Truncated {
			card.Add(chat.Note, "The model's answer was cut off here.")
		}
		if nudged && !changes.CalledTool && !asks(text) && (!asks(request) || asksForReminder.MatchString(request)) {
			card.Add(chat.Note, "No job was saved or changed.")
		}
	}
	return card
}

func asks(text string) bool { return strings.ContainsAny(text, "?？؟") }

var (
	// namesTime finds a clock time, a delay or a word of scheduling, in the languages most often met.
	namesTime = regexp.MustCompile(`(?i)\d[:h]\d\d|\d ?[ap]\.?m\b|\d ?(?:h|m|min\pL*|sec\pL*|hours?|days?|weeks?|uhr|stunden?|heures?|horas?|hodin\pL*)\b|\d ?(?:[点時时分]|мин|час)|` +
		`(?:^|\PL)(?:at \d|every|each (?:day|week|month|morning|evening)|daily|hourly|weekly|monthly|tomorrow|tonight|noon|midnight|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|remind|` +
		`jede[nrs]?|täglich|morgen|erinner\pL*|chaque|tous les|demain|rappelle|cada|todos los|mañana|recuérda\pL*|amanhã|ogni|domani|každ\pL+|zítra|připomeň|кажд\pL+|завтра|напомни)(?:\PL|$)|每|毎|明天|明日|提醒`)
	asksForReminder = regexp.MustCompile(`(?i)remind me|(?:can|could|will|would) you`)
)

// opening writes the turn's first message: what the person may be referring to, their words, and the time.
func (t *turn) opening(ctx context.Context, topic topic, earlier []storage.Turn, contextSize int) ([]llm.Message, error) {
	parts, err := t.background(t.Store.Read(ctx), topic, earlier, contextSize)
	options := t.grammar(false)
	zone := "UTC; the person's zone is not known"
	if options.Zone != nil {
		zone = options.Zone.String()
	}
	now := fmt.Sprintf("[Now: %s, %s", options.Now.In(cmp.Or(options.Zone, time.UTC)).Format("Mon 2 Jan 2006 15:04"), zone)
	if t.caller.InRoom() {
		now += ". This is a group chat"
	}
	return []llm.Message{{Role: llm.User, Text: strings.Join(append(parts, t.row.Text, now+"]"), "\n\n")}}, err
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
