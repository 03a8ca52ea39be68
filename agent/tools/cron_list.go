package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"errand/agent"
	"errand/scheduler"
	"errand/storage"
)

// fullListSize is the most bytes that a list may take with each job's whole text. A longer one has
// none of it, since a model that rewrote a prompt from half of it would lose the rest.
const fullListSize = 8000

type listArguments struct {
	ID string `json:"id,omitempty"`
}

func (c *Chat) list(ctx context.Context, args listArguments) (agent.Result, error) {
	jobs, withheld, err := c.Jobs.List(ctx, c.Caller)
	if err != nil {
		return agent.Result{}, err
	}
	if at := slices.IndexFunc(jobs, func(job scheduler.Summary) bool { return job.ID == args.ID }); at >= 0 {
		return agent.Result{Text: DescribeJob(jobs[at], true)}, nil
	}
	text := describeJobs(jobs, true)
	if len(text) > fullListSize {
		text = describeJobs(jobs, false) + "\nPass an id to see that job's text."
	}
	switch {
	case withheld > 0:
		text += "\nPrivate jobs are not shown in a shared room. The person can ask in a direct chat."
	case len(jobs) == 0:
		text = "There are no jobs."
	}
	return agent.Result{Text: text}, nil
}

func describeJobs(jobs []scheduler.Summary, full bool) string {
	lines := make([]string, len(jobs))
	for i, job := range jobs {
		lines[i] = DescribeJob(job, full)
	}
	return strings.Join(lines, "\n")
}

// DescribeJob is a job as a model reads it, on one line. Other people's jobs never come in full,
// so that nobody can write instructions to someone else's model.
func DescribeJob(job scheduler.Summary, full bool) string {
	line := struct {
		ID string `json:"id"`
		storage.Spec
		State storage.JobState `json:"state"`
		Why   string           `json:"why,omitempty"`
		Next  string           `json:"next,omitempty"`
		Last  string           `json:"lastRun,omitempty"`
		Owner string           `json:"owner,omitempty"`
	}{ID: job.ID, Spec: job.Spec, State: job.State, Why: job.Reason, Owner: job.Owner}
	if !full || !job.Mine {
		line.Spec = storage.Spec{Name: job.Title(), Schedule: job.Spec.Schedule, Timezone: job.Spec.Timezone}
	}
	line.Thread, line.Watch = "", scheduler.WithoutLogin(line.Watch)
	if len(job.Next) > 0 {
		line.Next = job.Clock(job.Next[0])
	}
	if job.LastRunAt != nil {
		line.Last = fmt.Sprint(job.LastState, " ", job.Clock(*job.LastRunAt))
	}
	if job.Once && line.Next != "" {
		line.Schedule, line.Next = line.Next, "" // it is stored in UTC
	}
	return jsonLine(line)
}

// glanceSize is the most bytes that a glance may take with each job's text.
const glanceSize = 1500

// Glance lists the person's jobs beside their request, so that changing one takes no look at CronList.
// A name that only one job has serves as its id, since small models mix random ids up.
func Glance(jobs []storage.Job) string {
	type line struct {
		ID       string           `json:"id"`
		Name     string           `json:"name,omitempty"`
		Schedule string           `json:"schedule"`
		Message  string           `json:"message,omitempty"`
		Prompt   string           `json:"prompt,omitempty"`
		State    storage.JobState `json:"state,omitempty"`
	}
	var full, short []string
	for _, job := range jobs {
		l := line{ID: job.Name, Schedule: job.Spec.Schedule}
		if slices.ContainsFunc(jobs, func(other storage.Job) bool { return other.ID != job.ID && other.FoldedName == job.FoldedName }) {
			l.ID, l.Name = job.ID, job.Name
		}
		if at, once := onceAt(job); once {
			l.Schedule = at
		}
		if job.State != storage.Active {
			l.State = job.State
		}
		short = append(short, jsonLine(l))
		l.Message, l.Prompt = job.Spec.Message, job.Spec.Prompt
		full = append(full, jsonLine(l))
	}
	if text := strings.Join(full, "\n"); len(text) <= glanceSize {
		return text
	}
	return strings.Join(short, "\n")
}

// onceAt words the time of a one-off job, whose schedule may be a delay from a moment now past.
func onceAt(job storage.Job) (at string, once bool) {
	if !job.Once || job.NextRunAt == nil {
		return "", false
	}
	return scheduler.Summary{Spec: job.Spec}.Clock(*job.NextRunAt), true
}

var copiedJobs = regexp.MustCompile("(?m)(?:^```\\w*\n)?(?:^[ \t]*\\{\"id\": ?\".*\"schedule\":.*\\},?[ \t]*(?:\n|$))+(?:```$)?")

// WithoutJobLines takes out of a model's text the lines that it has copied from a list of jobs.
func WithoutJobLines(text string) (rest string, copied bool) {
	return strings.TrimSpace(copiedJobs.ReplaceAllString(text, "")), copiedJobs.MatchString(text)
}

func jsonLine(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // a model would copy \u0026 into an address
	_ = encoder.Encode(value)    // strings and numbers always encode
	return strings.TrimSpace(text.String())
}
