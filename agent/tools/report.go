package tools

import (
	"context"
	"strings"

	"errand/agent"
	"errand/scheduler"
)

// Ending is the tools that end one run, and what the model said through them.
type Ending struct {
	Assignment scheduler.Assignment
	Kit        *Kit
	WithFiles  bool // the run has the file tools
	Result     scheduler.Result
	sentBack   bool
}

// Tools returns Report and, for a job that may stay quiet, NothingNew. Both ignore arguments that they
// do not have, such as another chat: where a report goes is not the model's to say.
func (e *Ending) Tools() []agent.Tool {
	spec := e.Assignment.Job.Spec
	report, nothingNew := newTool(Report, e.report).Lenient().Final(), newTool(NothingNew, e.nothingNew).Lenient().Final()
	if !e.WithFiles {
		report = report.Without("files")
	}
	if spec.StopWhen == "" {
		report = report.Without("finished")
	}
	if spec.Watch != "" {
		report = report.Without("keys") // code has seen to it that only news gets here
	}
	if e.Assignment.Job.Once {
		report = report.Without("keys", "note")
	}
	if !e.Assignment.MayStayQuiet() {
		return []agent.Tool{report.Without("conditionMet")}
	}
	// Small models judge well once they have said what they found, and badly when they must first pick a tool.
	return []agent.Tool{report.Urging("text", "conditionMet"), nothingNew}
}

const mostAttachments = 10

type reportArguments struct {
	Text         string   `json:"text,omitempty"`
	ConditionMet *bool    `json:"conditionMet,omitempty"`
	Files        []string `json:"files,omitempty"`
	Keys         []string `json:"keys,omitempty"`
	Note         string   `json:"note,omitempty"`
	Finished     bool     `json:"finished,omitempty"`
}

func (e *Ending) report(ctx context.Context, args reportArguments) (agent.Result, error) {
	text := ForPeople(args.Text)
	switch {
	case args.ConditionMet != nil && !*args.ConditionMet && e.Assignment.MayStayQuiet():
		return e.nothingNew(ctx, noteArgument{Note: args.Note})
	case text == "" && len(args.Files) == 0:
		return agent.Result{}, agent.Mistakef("The argument `text` is missing or empty.")
	case len(args.Files) > 0 && !e.WithFiles:
		return agent.Result{}, agent.Mistakef("This job has no files.")
	case len(args.Files) > mostAttachments:
		return agent.Result{}, agent.Mistakef("The limit is %d files a report.", mostAttachments)
	}
	for i, path := range args.Files {
		file, err := e.Kit.Files.Find(ctx, e.Kit.PersonID, path)
		if err != nil {
			return agent.Result{}, asMistake(err)
		}
		args.Files[i] = file.Path
	}
	if known := e.repeats(args.Keys); len(known) > 0 {
		e.sentBack = true
		return agent.Result{Text: "Not sent. These were reported before: " + strings.Join(known, ", ") + ". Call Report again without them."}, nil
	}
	e.Result = scheduler.Result{Report: text, Files: args.Files, Keys: args.Keys, Note: args.Note, Finished: args.Finished && e.Assignment.Job.Spec.StopWhen != ""}
	return agent.Result{Text: "Sent.", End: true}, nil
}

// repeats returns the known keys for which a report goes back, which it does once. A quiet job's
// report that has nothing else is not worth another request: the scheduler holds it back.
func (e *Ending) repeats(keys []string) []string {
	if e.sentBack || e.Assignment.Known == nil {
		return nil
	}
	known := e.Assignment.Known(keys)
	if len(known) == len(keys) && e.Assignment.MayStayQuiet() {
		return nil
	}
	return known
}

type noteArgument struct {
	Note string `json:"note,omitempty"`
}

func (e *Ending) nothingNew(_ context.Context, args noteArgument) (agent.Result, error) {
	e.Result = scheduler.Result{Note: args.Note}
	return agent.Result{Text: "Nothing was sent.", End: true}, nil
}
