package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"errand/bot/chat"
	"errand/scheduler"
	"errand/scheduler/schedule"
)

// Command is something that people can ask for with no model.
type Command struct {
	Name, Arguments, Purpose string
	AdminsOnly               bool
	example                  string
	run                      func(t *turn, ctx context.Context, text string) error
}

// Commands lists the commands, in the order of the help.
func Commands() []Command {
	return []Command{
		{Name: "jobs", Purpose: "List your jobs", run: (*turn).jobs},
		{Name: "remind", Arguments: "WHEN TEXT", Purpose: "Set a reminder", example: "in 20 minutes call the supplier", run: (*turn).remind},
		{Name: "add", Arguments: "SCHEDULE PROMPT", Purpose: "Schedule a task", example: "weekdays 09:00 Summarise https://example.com", run: (*turn).addTask},
		{Name: "watch", Arguments: "URL SCHEDULE", Purpose: "Report when a page or feed changes", example: "https://example.com/news every 1h", run: (*turn).watch},
		{Name: "job", Arguments: "ID", Purpose: "Show a job with its buttons", run: (*turn).job},
		{Name: "pause", Arguments: "ID", Purpose: "Pause a job, or add \"until monday\"", run: (*turn).pause},
		{Name: "resume", Arguments: "ID", Purpose: "Resume a job", run: (*turn).resume},
		{Name: "run", Arguments: "ID", Purpose: "Run a job now", run: (*turn).runNow},
		{Name: "remove", Arguments: "ID", Purpose: "Remove a job", run: (*turn).remove},
		{Name: "history", Arguments: "ID", Purpose: "Show a job's latest runs", run: (*turn).history},
		{Name: "inbox", Purpose: "Show proposals, failures and undelivered reports", run: (*turn).inbox},
		{Name: "answer", Arguments: "NUMBER TEXT", Purpose: "Answer a job's question", example: "12 the second one", run: (*turn).answerQuestion},
		{Name: "files", Purpose: "List your files", run: (*turn).files},
		{Name: "assistants", Purpose: "List the assistants and connections that your jobs can use", run: (*turn).assistants},
		{Name: "bridge", Arguments: "NAME", Purpose: "Lend your own machine to your jobs", example: "laptop", run: (*turn).inviteBridge},
		{Name: "timezone", Arguments: "[ZONE]", Purpose: "Show or set your time zone", run: (*turn).timezone},
		{Name: "settings", Purpose: "Get a link to the web page", run: (*turn).signIn},
		{Name: "link", Purpose: "Link your Telegram and Slack accounts", run: (*turn).link},
		{Name: "ask", Arguments: "TEXT", Purpose: "Ask in your own words, as in a group", example: "remind me at noon to book the room", run: (*turn).ask},
		{Name: "help", Purpose: "Show what I can do", run: (*turn).help},
		{Name: "scheduling", Arguments: "on|off", Purpose: "Switch all scheduling on or off", AdminsOnly: true, example: "off", run: (*turn).scheduling},
		{Name: "alljobs", Arguments: "[ACCOUNT]", Purpose: "List everyone's jobs, or one person's", AdminsOnly: true, run: (*turn).allJobs},
		{Name: "people", Purpose: "List people and their roles", AdminsOnly: true, run: (*turn).people},
		{Name: "role", Arguments: "ACCOUNT ROLE", Purpose: "Make someone an admin or member, or remove them", AdminsOnly: true, example: "telegram:123456789 admin", run: (*turn).role},
	}
}

// errUsage is a command whose arguments are missing.
var errUsage = errors.New("wrong usage")

func (t *turn) command(ctx context.Context) error {
	name, text := t.in.Command, strings.TrimSpace(t.in.Text)
	switch name {
	case "start": // its argument comes from a link that anyone can make, so a member's is ignored
		name = "help"
	case "claim":
		name = "link"
	}
	commands := Commands()
	at := slices.IndexFunc(commands, func(c Command) bool { return c.Name == name })
	// After a slash command that takes any text, a subcommand may be just a sentence's first word.
	mayBeTalk := t.in.Unseen && t.Settings.Get().Model.Name != ""
	if at < 0 && t.in.Unseen {
		return t.talk(ctx, name+" "+text)
	} else if at < 0 {
		t.show(t.helpCard("I do not know that command."))
		return nil
	}
	if name != "link" { // a code is not for keeping
		t.row.Conversation, t.row.Text = t.caller.Place.Conversation, strings.TrimSpace(t.platform.Spell(name)+" "+text)
	}
	command, err := commands[at], errUsage
	switch takesText := command.Arguments != "" || name == "link"; {
	case mayBeTalk && !takesText && strings.Contains(text, " "):
		return t.talk(ctx, name+" "+text)
	case text != "" || command.Arguments == "" || command.Arguments[0] == '[':
		err = command.run(t, ctx, text)
	}
	refusal, refused := errors.AsType[*scheduler.Refusal](err)
	switch {
	case mayBeTalk && refused && (refusal == scheduler.ErrNoSuchJob && strings.Contains(text, " ") || refusal.Field == unreadable):
		return t.talk(ctx, name+" "+text)
	case errors.Is(err, errUsage):
		usage := fmt.Sprintf("Write %s %s", t.platform.Spell(name), command.Arguments)
		if command.example == "" {
			t.say(fmt.Sprintf("%s. %s shows the ids.", usage, t.platform.Spell("jobs")))
		} else {
			t.say(fmt.Sprintf("%s, as in:\n%s %s", usage, t.platform.Spell(name), command.example))
		}
		return nil
	}
	return err
}

// unreadable marks the refusal of words that the grammar could not take apart.
const unreadable = "words"

func cutWord(text string) (word, rest string) {
	if at := strings.IndexFunc(text, unicode.IsSpace); at >= 0 {
		return text[:at], strings.TrimSpace(text[at:])
	}
	return text, ""
}

// grammar is how the caller's words for times are read.
func (t *turn) grammar(bareIsOnce bool) schedule.Options {
	options := t.Jobs.Grammar(t.caller.Person, "")
	options.BareIsOnce = bareIsOnce
	return options
}

func (t *turn) cutSchedule(text string, bareIsOnce bool) (when, rest string, err error) {
	if when, rest, err = schedule.Cut(text, t.grammar(bareIsOnce)); err != nil {
		err = &scheduler.Refusal{Field: unreadable, Reason: "Nothing was saved. " + Sentence(err.Error())}
	}
	return when, rest, err
}

// add saves a job, and makes plain that a refusal saved nothing.
func (t *turn) add(ctx context.Context, draft scheduler.Draft) (scheduler.Notice, error) {
	receipt, err := t.Jobs.Add(ctx, t.caller, draft)
	if refusal, ok := errors.AsType[*scheduler.Refusal](err); ok && refusal != scheduler.ErrNeedsZone {
		err = &scheduler.Refusal{Field: refusal.Field, Reason: "Nothing was saved. " + Sentence(refusal.Reason)}
	}
	return receipt, err
}

func (t *turn) remind(ctx context.Context, text string) error {
	if word, rest := cutWord(text); strings.EqualFold(word, "me") {
		text = rest
	}
	when, message, err := t.cutSchedule(text, true)
	if err != nil {
		var ok bool // perhaps the time comes last
		if when, message, ok = schedule.ReadReminder("remind me to "+strings.TrimPrefix(text, "to "), t.grammar(true)); !ok {
			return err
		}
	}
	if message == "" {
		return errUsage
	}
	_, err = t.add(ctx, scheduler.Draft{Schedule: when, Message: message, BareIsOnce: true})
	return err
}

func (t *turn) addTask(ctx context.Context, text string) error {
	when, prompt, err := t.cutSchedule(text, false)
	if err != nil {
		return err
	} else if prompt == "" {
		return errUsage
	}
	_, err = t.add(ctx, scheduler.Draft{Schedule: when, Prompt: prompt})
	return err
}

// watch takes a condition after the schedule, too.
func (t *turn) watch(ctx context.Context, text string) error {
	address, rest := cutWord(text)
	when, prompt, err := t.cutSchedule(cmp.Or(rest, "every 1h"), false)
	if err != nil {
		return err
	}
	_, err = t.add(ctx, scheduler.Draft{Schedule: when, Watch: address, Prompt: prompt})
	return err
}

func (t *turn) pause(ctx context.Context, text string) error {
	update := scheduler.Update{Enabled: new(false)}
	if at := strings.LastIndex(text, " until "); at >= 0 {
		text, update.ResumeAt = text[:at], text[at+len(" until "):]
	}
	_, err := t.Jobs.Update(ctx, t.caller, text, update)
	return err
}

func (t *turn) resume(ctx context.Context, reference string) error {
	_, err := t.Jobs.Update(ctx, t.caller, reference, scheduler.Update{Enabled: new(true)})
	return err
}

func (t *turn) runNow(ctx context.Context, reference string) error {
	_, err := t.Jobs.RunNow(ctx, t.caller, reference)
	return err
}

func (t *turn) remove(ctx context.Context, reference string) error {
	_, err := t.Jobs.Remove(ctx, t.caller, reference)
	return err
}

func (t *turn) timezone(ctx context.Context, zone string) error {
	if zone != "" {
		_, err := t.Jobs.SetTimezone(ctx, t.caller, zone)
		return err
	}
	known := "I do not know your time zone yet."
	if current := t.Jobs.ZoneOf(t.caller.Person); current != "" {
		known = "Your time zone is " + current + "."
	}
	t.say(fmt.Sprintf("%s Set it with %s Europe/Prague (or your own).", known, t.platform.Spell("timezone")))
	return nil
}

func (t *turn) scheduling(ctx context.Context, state string) error {
	if err := t.Keeper.Set(ctx, t.caller, "ERRAND_SCHEDULING", state); err != nil {
		return err
	}
	if t.Settings.Get().Scheduling {
		t.say("Scheduling is on. Times that passed meanwhile count as downtime.")
	} else {
		t.say("Scheduling is off. No job starts until an admin switches it on.")
	}
	return nil
}

func (t *turn) help(context.Context, string) error {
	t.show(t.helpCard(""))
	return nil
}

func (t *turn) helpCard(opening string) (card chat.Card) {
	card.Add(chat.Plain, opening)
	card.Add(chat.Plain, "Tell me what to do and when. I report on time, and say nothing when nothing is new.")
	examples := "“Remind me in 20 minutes to call the supplier”"
	if t.Settings.Get().Model.Name != "" {
		examples += "\n“Every weekday at 9, send me the top five stories from example.com”\n“Tell me when this page shows a price under 40”"
	}
	card.Add(chat.Plain, examples)
	for _, command := range Commands() {
		if !command.AdminsOnly || t.caller.Admin() {
			card.AddField(strings.TrimSpace(t.platform.Spell(command.Name)+" "+command.Arguments), command.Purpose)
		}
	}
	card.Buttons = []chat.Button{newJobButton}
	return card
}
