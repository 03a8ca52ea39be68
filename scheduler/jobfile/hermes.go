package jobfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// hermesJob is a job of Hermes.
type hermesJob struct {
	Name     string `json:"name"`
	Prompt   string `json:"prompt"`
	Enabled  *bool  `json:"enabled"`
	State    string `json:"state"`
	Model    string `json:"model"`
	Provider string `json:"provider"`
	Schedule struct {
		Kind    string  `json:"kind"`
		RunAt   string  `json:"run_at"`
		Minutes float64 `json:"minutes"`
		Expr    string  `json:"expr"`
	} `json:"schedule"`
	NextRunAt string `json:"next_run_at"`
	Repeat    struct {
		Times     int `json:"times"`
		Completed int `json:"completed"`
	} `json:"repeat"`

	Skill         string   `json:"skill"`
	Skills        textList `json:"skills"`
	Script        string   `json:"script"`
	NoAgent       bool     `json:"no_agent"`
	MonitorURL    string   `json:"monitor_url"`
	MonitorScript string   `json:"monitor_script"`
	ContextFrom   textList `json:"context_from"`
	Workdir       string   `json:"workdir"`

	Deliver textList `json:"deliver"`
	Origin  struct {
		Platform string `json:"platform"`
		ChatID   chatID `json:"chat_id"`
		ThreadID chatID `json:"thread_id"`
		UserID   chatID `json:"user_id"`
	} `json:"origin"`
}

func (j hermesJob) translate(t *translation) error {
	if j.State == "paused" {
		j.Enabled = new(false)
	}
	t.begin(j.Name, j.Enabled)
	j.content(t)
	j.destination(t)
	return j.schedule(t)
}

func (j hermesJob) schedule(t *translation) error {
	s := j.Schedule
	if s.Kind == "once" {
		return t.once(s.RunAt, "schedule.run_at")
	}
	t.Times, t.Fired = max(j.Repeat.Times, 0), max(j.Repeat.Completed, 0)
	if t.Times > 0 && t.Fired >= t.Times {
		t.LeftOut = "It has run as many times as it was meant to."
	}
	switch s.Kind {
	case "interval":
		t.NextRun, _ = time.Parse(time.RFC3339, j.NextRunAt) // without one, the interval counts from the import
		return t.every(s.Minutes*60_000, "schedule.minutes")
	case "cron":
		return t.cron(s.Expr)
	}
	return t.otherSchedule(s.Kind)
}

func (j hermesJob) content(t *translation) {
	t.Prompt, t.Watch = j.Prompt, j.MonitorURL
	t.dropModel(cmp.Or(j.Model, j.Provider))
	var needs []string
	for _, need := range []struct{ what, which string }{
		{"the script", cmp.Or(j.Script, j.MonitorScript)},
		{"the skills", cmp.Or(strings.Join(j.Skills, ", "), j.Skill)},
		{"the output of the jobs", strings.Join(j.ContextFrom, ", ")},
		{"the folder", j.Workdir},
	} {
		if need.which != "" {
			needs = append(needs, fmt.Sprintf("%s %.80q", need.what, need.which))
		}
	}
	switch reason := "It needs " + strings.Join(needs, " and ") + ", which Errand does not have."; {
	case needs == nil:
	case j.NoAgent || j.Prompt == "":
		t.LeftOut = reason
	default:
		t.Pause(reason)
	}
}

func (j hermesJob) destination(t *translation) {
	targets := slices.DeleteFunc(slices.Clone(j.Deliver), func(target string) bool { return target == "local" })
	if len(targets) == 0 && len(j.Deliver) > 0 {
		t.reportsNowhere()
		return
	}
	if len(targets) > 1 {
		t.note("A job reports to one place here, so not also to %.200q.", strings.Join(targets[1:], ", "))
	}
	switch origin := j.Origin; {
	case len(targets) == 0 || targets[0] == "origin":
		if origin.Platform == "slack" && strings.HasPrefix(string(origin.ChatID), "D") {
			origin.ChatID = cmp.Or(origin.UserID, origin.ChatID) // Errand knows a direct chat by its person
		}
		t.reportTo(origin.Platform, string(origin.ChatID), string(origin.ThreadID))
	case targets[0] == "all":
		t.note("It reported to every platform, and will report to its owner.")
	default:
		platform, chat, _ := strings.Cut(targets[0], ":")
		t.reportTo(platform, chat, "")
	}
}

// textList is a list that a file may also hold as one text with commas.
type textList []string

func (list *textList) UnmarshalJSON(value []byte) error {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return json.Unmarshal(value, (*[]string)(list))
	}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			*list = append(*list, item)
		}
	}
	return nil
}
