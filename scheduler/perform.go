package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"time"

	"errand/scheduler/check"
	"errand/scheduler/fetch"
	"errand/scheduler/watch"
	"errand/storage"
)

const (
	checkTimeout = time.Minute
	// mostCheckOutput bounds what is kept of the outputs that no run has yet succeeded with.
	mostCheckOutput = 128 << 10

	recentReports      = 2
	recentReportLength = 600
	noteLength         = 1000
	// wakeupTurns is how much of its conversation a wake-up sees.
	wakeupTurns = 8
)

// sight is what code found before any model was asked.
type sight struct {
	kind    DataKind // empty if there is nothing to act on
	data    string   // for the model
	report  string   // for a job with no prompt; empty if that has nothing to say
	changed bool     // code saw a change, so a report on it is never held back
}

// perform does the work of a task or watch: code looks first, and the model is asked only if needed.
func (s *Service) perform(ctx context.Context, job storage.Job, run storage.Run, end *outcome) error {
	tx := s.Store.Read(ctx)
	if err := ownerStillMay(tx, job); err != nil {
		return err
	}
	before, err := tx.Memory(job.ID)
	if err != nil {
		return err
	}
	memory := before
	var seen sight
	switch {
	case job.Spec.Watch != "":
		seen, err = s.look(ctx, job.Spec, &memory)
	case job.Spec.Check != "":
		seen, err = s.check(ctx, job, &memory)
	}
	if err != nil {
		return err
	}
	end.change = seen.report

	switch {
	case job.Kind == storage.Watch && seen.kind == "":
		end.quietReason = "Nothing has changed."
	case job.Spec.Prompt == "":
		end.Report, end.quietReason = seen.report, "Noted what is there now."
	default:
		if err := s.ask(ctx, job, run, seen, &memory, end); err != nil {
			return err
		}
	}
	if len(end.Keys) > 0 || memory.Note != before.Note || memory.Baseline != before.Baseline ||
		memory.LastText != before.LastText || job.Spec.Check != "" && seen.kind != "" {
		end.memory = &memory
	}
	return nil
}

// ownerStillMay checks a run against its owner's rights as they are now.
func ownerStillMay(tx *storage.Tx, job storage.Job) error {
	owner, err := tx.Person(job.OwnerID)
	switch {
	case err != nil:
		return err
	case !owner.Role.AtLeast(storage.Member):
		return &Failure{Refusal: true, Reason: "Its owner is no longer a member."}
	case job.Spec.Check != "" && !owner.Role.AtLeast(storage.Admin):
		return &Failure{Refusal: true, Reason: "Only an admin's job may run a check command.", Remedy: "Ask an admin to take this job over, or remove its check."}
	}
	return nil
}

func (s *Service) look(ctx context.Context, spec storage.Spec, memory *storage.Memory) (sight, error) {
	var baseline watch.Baseline
	if memory.Baseline != "" {
		if err := json.Unmarshal([]byte(memory.Baseline), &baseline); err != nil {
			return sight{}, err
		}
	}
	look, err := watch.Observe(ctx, s.Fetcher(), watch.Source{URL: spec.Watch, Select: spec.Select}, baseline)
	if fault, ok := errors.AsType[*fetch.Error](err); ok {
		return sight{}, &Failure{Reason: "I could not read the source: " + fault.Reason, Temporary: fault.Temporary}
	} else if err != nil {
		return sight{}, err
	}
	if look.Moved {
		memory.Baseline = mustJSON(look.Next)
	}
	switch {
	case look.First:
		return sight{kind: FirstLook, data: look.Content}, nil
	case look.Changed:
		return sight{kind: SourceDiff, data: look.Change, report: look.Change + "\n\n<" + withoutSecrets(spec) + ">", changed: true}, nil
	}
	return sight{}, nil
}

// withoutSecrets is a watch's address as its reports show it. A room does not see what may be a key in it.
func withoutSecrets(spec storage.Spec) string {
	address, err := url.Parse(spec.Watch)
	if err != nil {
		return ""
	}
	if address.User = nil; spec.Room != "" {
		address.RawQuery = ""
	}
	return address.String()
}

// check stores what the command printed at once, since it may not print it again.
func (s *Service) check(ctx context.Context, job storage.Job, memory *storage.Memory) (sight, error) {
	output, err := check.Run(ctx, job.Spec.Check, checkTimeout)
	if err != nil {
		return sight{}, &Failure{Reason: "The check failed: " + s.Settings.Scrub(err.Error())}
	}
	if output = s.Settings.Scrub(strings.TrimSpace(output)); !strings.HasSuffix(memory.CheckOutput, output) {
		if len(memory.CheckOutput)+len(output) > mostCheckOutput {
			memory.CheckOutput = "[Older output was cut.]\n" + memory.CheckOutput[min(len(output), len(memory.CheckOutput)):]
		}
		memory.CheckOutput = strings.TrimSpace(memory.CheckOutput + "\n" + output)
		if err := s.Store.Persist(ctx, func(tx *storage.Tx) error { return tx.SaveMemory(*memory) }); err != nil {
			return sight{}, err
		}
	}
	output, memory.CheckOutput = memory.CheckOutput, ""
	if output == "" {
		memory.Baseline, memory.LastText = "", ""
		return sight{}, nil
	}
	seen := sight{kind: CheckOutput, data: output, changed: digest(output) != memory.Baseline}
	if memory.Baseline = digest(output); seen.changed {
		seen.report = "    " + strings.ReplaceAll(output, "\n", "\n    ") // an indented code block, which its content cannot close
	}
	return seen, nil
}

// ask has the model carry out the prompt, and holds back a report that only repeats.
func (s *Service) ask(ctx context.Context, job storage.Job, run storage.Run, seen sight, memory *storage.Memory, end *outcome) error {
	assignment, err := s.assign(ctx, job, run, seen, *memory)
	if err != nil {
		return err
	}
	if end.Result, err = s.Runner.Run(ctx, assignment); err != nil {
		return err
	}
	end.quietReason = "Nothing new."
	if end.Note != "" {
		memory.Note = Shorten(end.Note, noteLength)
	}
	text := ""
	if end.Report != "" {
		text = digest(strings.Join(strings.Fields(end.Report), " "))
	}
	allKnown := len(end.Keys) > 0 && len(ledger(memory.Ledger).known(end.Keys)) == len(end.Keys)
	if assignment.MayStayQuiet() && assignment.Known != nil && end.Report != "" && (allKnown || text == memory.LastText) {
		if len(end.FailedSources) > 0 {
			return PartialFailure(end.FailedSources)
		}
		end.Report, end.quietReason = "", "It found only what it had reported before."
	}
	if assignment.MayStayQuiet() {
		memory.LastText = text
	}
	memory.Ledger = ledger(memory.Ledger).with(end.Keys)
	return nil
}

func (s *Service) assign(ctx context.Context, job storage.Job, run storage.Run, seen sight, memory storage.Memory) (Assignment, error) {
	tx := s.Store.Read(ctx)
	assignment := Assignment{Job: job, RunID: run.ID, Now: tx.Now.In(zoneOrUTC(job.Spec.Timezone)), Note: memory.Note}
	switch run.Cause {
	case storage.ByWebhook:
		assignment.Data = append(assignment.Data, Data{WebhookBody, run.Data})
	case storage.ByEvent:
		assignment.Data = append(assignment.Data, Data{EventData, run.Data})
	}
	if seen.kind != "" {
		assignment.Data = append(assignment.Data, Data{seen.kind, seen.data})
	}
	if !seen.changed {
		assignment.Known = ledger(memory.Ledger).known
	}
	if job.RunCount > 0 {
		reports, err := tx.LatestReports(job, recentReports)
		if err != nil {
			return assignment, err
		}
		for _, earlier := range reports {
			assignment.Reports = append(assignment.Reports, Shorten(earlier.Report, recentReportLength))
		}
	}
	// What was said in private stays out of a report that others can read.
	if !job.Once || job.Origin == "" || job.Spec.Room != "" || job.Spec.Audience() != "" {
		return assignment, nil
	}
	var err error
	assignment.Conversation, err = tx.LatestTurns(job.OwnerID, job.Origin, wakeupTurns)
	return assignment, err
}
