package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"errand/agent"
	"errand/agent/llm"
	"errand/scheduler"
	"errand/scheduler/schedule"
	"errand/storage"
)

// wish is one request, as a model has written it down after prompts/plan.md.
type wish struct {
	Do    string `json:"do"`
	Job   string `json:"job"`
	When  string `json:"when"`
	Text  string `json:"text"`
	URL   string `json:"url"`
	Until string `json:"until"`

	alone bool              // the request has no other wish
	said  *schedule.Mention // the person's own words for When, if code can tell which they are
}

// The values of wish.Do.
const (
	wishRemind = "remind"
	wishTask   = "task"
	wishWatch  = "watch"
	wishMove   = "move"
	wishReword = "reword"
	wishPause  = "pause"
	wishResume = "resume"
	wishDelete = "delete"
	wishAsk    = "ask"
	wishChat   = "chat"
)

func (w wish) adds() bool  { return w.Do == wishRemind || w.Do == wishTask || w.Do == wishWatch }
func (w wish) edits() bool { return w.Do == wishMove || w.Do == wishReword }
func (w wish) changes() bool {
	return w.edits() || w.Do == wishPause || w.Do == wishResume || w.Do == wishDelete
}

// Standing is the jobs that a request may be about.
type Standing struct {
	Jobs   []storage.Job // all of the person's
	Latest string        // the id of the job that the chat last heard of
	// Reported says that it heard a report, which has since taken the place of whatever was said before.
	Reported bool
	Topic    string // the id of the job whose message or thread the request answers
}

// planContext is the least context, in tokens, that holds the examples, the jobs and an answer.
const planContext = 4096

// beyondPlans finds what a wish has no field for.
var beyondPlans = regexp.MustCompile(`(?i)#\pL|\b(?:slack|telegram|channel|inbox|webhook|criteri\w+|time ?zone|rename|visib\w+|command|(?:run|do|send) .*\bnow)\b|\bgroup chat\b`)

// Plan has a small model write down what the request asks for, and returns the calls for that, or a question,
// as the turn's only answer. With no plan, the turn is the model's own.
func (c *Chat) Plan(ctx context.Context, standing Standing) (answer llm.Message, planned bool, err error) {
	c.latest = cmp.Or(standing.Topic, standing.Latest)
	standing.Latest = c.latest
	if _, listed := standing.latest(); !c.Small || !c.mayPlan() || standing.Topic != "" && !listed {
		return answer, false, nil
	}
	wishes, err := c.wishes(ctx, standing)
	if err != nil || len(wishes) == 0 {
		return answer, false, err
	}
	if len(wishes) == 1 && wishes[0].changes() {
		if wishes, err = c.secondOpinion(ctx, wishes, standing); err != nil {
			return answer, false, err
		}
	}
	c.Wished = slices.ContainsFunc(wishes, func(w wish) bool { return w.adds() || w.changes() }) && !c.IsSmallTalk()
	kept, questions := c.grounded(wishes, standing)
	plan := plan{questions: questions}
	for _, wish := range c.withOwnTimes(kept) {
		if !plan.take(c, wish, standing) {
			return answer, false, nil
		}
	}
	return agent.Planned(strings.Join(slices.Compact(plan.questions), " "), plan.calls), len(wishes) > 0, nil
}

// mayPlan is false where the request may need what only the tools can express.
func (c *Chat) mayPlan() bool {
	words := strings.ToLower(withoutAddresses(c.Request))
	named := func(name string) bool { return strings.Contains(words, strings.ToLower(name)) }
	return c.Model.ContextSize() >= planContext && len(c.Request) <= longestRequest &&
		!c.Caller.InRoom() && c.Jobs.ZoneOf(c.Caller.Person) != "" &&
		!beyondPlans.MatchString(words) && !AboutFiles(words) && !AboutSelectors(words) &&
		!slices.ContainsFunc(c.Options.Connections, func(c storage.Connection) bool { return named(c.Name) }) &&
		!slices.ContainsFunc(c.Options.Bridges, func(b storage.Bridge) bool { return named(b.Name) }) &&
		!slices.ContainsFunc(c.Options.Assistants, func(a storage.Assistant) bool { return named(a.Name) })
}

// wishes asks the model what the request is for.
func (c *Chat) wishes(ctx context.Context, standing Standing) ([]wish, error) {
	var background []string
	for _, job := range standing.Jobs {
		background = append(background, planLine(job))
	}
	if len(background) > 0 {
		background = slices.Insert(background, 0, "Jobs:")
	}
	switch latest, heard := standing.latest(); {
	case heard && (standing.Reported || standing.Topic != "" || c.before == ""):
		background = append(background, "Earlier: about "+latest.Name)
	case (heard || c.unfinished) && len(c.before) <= longestRequest:
		background = append(background, "Earlier: "+singleLine(c.before))
	}
	text, err := c.ask(ctx, "plan", background, singleLine(c.Request))
	return wishesIn(text), err
}

// wishesIn returns none unless the whole text is wishes.
func wishesIn(text string) (wishes []wish) {
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		var next wish
		if decoder.Decode(&next) != nil {
			return nil
		}
		wishes = append(wishes, next)
	}
	return wishes
}

func singleLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// longestShown is the most characters of a job's text that a plan sees, and so may reword.
const longestShown = 200

// planLine is a job as the examples list it.
func planLine(job storage.Job) string {
	spec := job.Spec
	line := job.Name + ": " + spec.Schedule
	if at, once := onceAt(job); once {
		line = job.Name + ": on " + at
	}
	if spec.Watch != "" {
		line += ", watches " + scheduler.WithoutLogin(spec.Watch)
	}
	if text := spec.Message + spec.Prompt; text != "" {
		line += `, "` + scheduler.Shorten(singleLine(text), longestShown) + `"`
	}
	if job.State != storage.Active {
		line += ", " + string(job.State)
	}
	return line
}

// plan is what code makes of a request's wishes.
type plan struct {
	calls     []llm.Call
	questions []string
}

// take reports whether a wish could be added.
func (p *plan) take(c *Chat, w wish, standing Standing) bool {
	switch {
	case w.adds():
		return standing.Topic == "" && p.add(c, w) // else it may take the report, which a plan has not seen
	case w.changes():
		job, found := standing.named(w.Job)
		return found && p.change(c, w, job)
	case w.Do == wishAsk && !c.IsSmallTalk() && !asksForFacts.MatchString(c.Request):
		p.questions = append(p.questions, w.Text)
		return Asks(w.Text)
	case w.Do == wishAsk, w.Do == wishChat:
		c.onlyTalks = w.alone && (!c.givesTime() || !namesReminder.MatchString(c.Request))
	}
	return false
}

// asksForFacts finds a question that wants an answer, and no job.
var asksForFacts = regexp.MustCompile(`(?i)(?:^|[,.:!] )(?:what|why|who|which|where|how(?: many| much| long| do)|(?:have|do|did|am) i|is|are)\b[^?]*\?`)

func (p *plan) call[A any](tool string, arguments A) {
	p.calls = append(p.calls, llm.Call{ID: fmt.Sprintf("plan%05d", len(p.calls)), Name: tool, Arguments: jsonLine(arguments)})
}
