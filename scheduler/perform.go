package scheduler

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"errand/storage"
)

const (
	recentReports      = 2
	recentReportLength = 600
	noteLength         = 1000
	// wakeupTurns is how much of its conversation a wake-up sees.
	wakeupTurns = 8
)

// work is one attempt at a task or watch.
type work struct {
	*Service
	job    storage.Job
	run    storage.Run
	means  means
	memory storage.Memory // as it will be if the run succeeds
	checkpoint
}

// checkpoint is where a run goes on from. It holds the look that the model was shown, so that the
// baseline never moves past a change that the model did not see.
type checkpoint struct {
	Seen     sight           `json:"seen"`
	Baseline string          `json:"baseline,omitempty"`
	Steps    json.RawMessage `json:"steps"` // the runner's own
}

// perform lets code look first, and asks the model only if needed.
func (w *work) perform(ctx context.Context, end *outcome) error {
	before, err := w.Store.Read(ctx).Memory(w.job.ID)
	if err != nil {
		return err
	}
	w.memory = before
	if err := w.see(ctx); err != nil {
		return err
	}
	end.change = w.Seen.Report

	switch {
	case w.job.Kind == storage.Watch && w.Seen.Kind == "" && w.Steps == nil:
		end.quietReason = "Nothing has changed."
	case w.job.Spec.Prompt == "":
		end.Report, end.quietReason = w.Seen.Report, "Noted what is there now."
	default:
		if err := w.ask(ctx, end); err != nil {
			return err
		}
	}
	if after := w.memory; len(end.Keys) > 0 || w.Seen.Kind == CheckOutput ||
		after.Note != before.Note || after.Baseline != before.Baseline || after.LastText != before.LastText || after.Private != before.Private {
		end.memory = &after
	}
	return nil
}

// see looks at the job's source, or takes up the look that an earlier attempt was acting on.
func (w *work) see(ctx context.Context) (err error) {
	spec := w.job.Spec
	switch {
	case w.run.Progress != "":
		return w.resume(ctx)
	case spec.Watch != "":
		w.Seen, err = w.look(ctx, spec, &w.memory)
	case spec.Check != "":
		w.Seen, err = w.check(ctx, w.job, &w.memory)
	}
	w.Baseline = w.memory.Baseline
	return err
}

// resume takes up the checkpoint. Its baseline is dropped if an edit since calls for a new first look.
func (w *work) resume(ctx context.Context) error {
	if err := json.Unmarshal([]byte(w.run.Progress), &w.checkpoint); err != nil {
		return err
	}
	if w.run.Revision != w.job.Revision {
		began, err := w.Store.Read(ctx).Revision(w.job.ID, w.run.Revision)
		if err != nil || !sameLook(began.Spec, w.job.Spec) {
			return err
		}
	}
	w.memory.Baseline, w.memory.CheckOutput = w.Baseline, ""
	return nil
}

// ask has the model carry out the prompt, and holds back a report that only repeats.
func (w *work) ask(ctx context.Context, end *outcome) error {
	assignment, err := w.assign(w.Store.Read(ctx))
	if err != nil {
		return err
	}
	if end.Result, err = w.Runner.Run(ctx, assignment); err != nil {
		return err
	}
	memory := &w.memory
	end.quietReason, memory.Private = "Nothing new.", memory.Private || end.Private
	if end.Cuts > 0 {
		end.quietReason += " " + cutNote(end.Cuts)
	}
	if end.Note != "" {
		memory.Note = Shorten(end.Note, noteLength)
	}
	text := ""
	if end.Report != "" && len(end.Files) == 0 { // the same words may come with a new file
		text = digest(strings.Join(strings.Fields(end.Report), " "))
	}
	allKnown := len(end.Keys) > 0 && len(ledger(memory.Ledger).known(end.Keys)) == len(end.Keys)
	if assignment.MayStayQuiet() && !w.Seen.Changed && end.Reports() && (allKnown || text != "" && text == memory.LastText) {
		if len(end.FailedSources) > 0 {
			return end.PartialFailure()
		}
		end.Report, end.Files, end.quietReason = "", nil, "It found only what it had reported before."
	}
	if assignment.MayStayQuiet() {
		memory.LastText = text
	}
	memory.Ledger = ledger(memory.Ledger).with(end.Keys)
	return nil
}

func (w *work) assign(tx *storage.Tx) (Assignment, error) {
	job, run := w.job, w.run
	a := Assignment{Job: job, RunID: run.ID, Now: tx.Now.In(zoneOrUTC(job.Spec.Timezone)),
		Model: cmp.Or(job.Spec.Model, w.means.assistant.Model), Instructions: w.means.assistant.Instructions,
		Connections: w.means.connections, Gate: Gate{w.Store, job, run.ID}, Chain: append(strings.Fields(run.Chain), job.ID),
		Progress: w.Steps, Checkpoint: w.saveProgress, Note: w.memory.Note, RemembersPrivate: w.memory.Private}
	switch run.Cause {
	case storage.ByWebhook:
		a.Data = append(a.Data, Data{WebhookBody, run.Data})
	case storage.ByEvent:
		a.Data = append(a.Data, Data{EventData, run.Data})
	}
	if w.Seen.Kind != "" {
		a.Data = append(a.Data, Data{w.Seen.Kind, w.Seen.Data})
	}
	if !w.Seen.Changed {
		a.Known = ledger(w.memory.Ledger).known
	}
	files, err := tx.FileUsage(job.OwnerID)
	if err != nil {
		return a, err
	}
	if a.HasFiles = files.Files > 0; job.RunCount > 0 {
		reports, err := tx.LatestReports(job, recentReports)
		if err != nil {
			return a, err
		}
		for _, earlier := range reports {
			a.Reports = append(a.Reports, Shorten(earlier.Report, recentReportLength))
		}
	}
	// What was said in private stays out of a report that others can read.
	if job.Once && job.Origin != "" && job.Spec.Room == "" && job.Spec.Audience() == "" {
		a.Conversation, err = tx.LatestTurns(job.OwnerID, job.Origin, wakeupTurns)
	}
	return a, err
}

func (w *work) saveProgress(ctx context.Context, progress json.RawMessage) error {
	w.Steps = progress
	return w.Store.Persist(ctx, func(tx *storage.Tx) error { return tx.SaveRunProgress(w.run.ID, mustJSON(w.checkpoint)) })
}
