package scheduler

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"errand/storage"
)

// Runner carries out prompts. The scheduler knows nothing else of models.
type Runner interface {
	// Run returns a *Failure for what people should be told, or the gate's *Waiting. Usage is filled in either way.
	Run(ctx context.Context, assignment Assignment) (Result, error)
	// Probe reports whether a model answers again; the empty name is the default one.
	Probe(ctx context.Context, model string) error
	// BudgetSpent reports, at no cost, whether a day's budget still refuses a person's requests.
	BudgetSpent(ctx context.Context, personID int64) (bool, error)
}

// Assignment is everything that a run's model may know. None of it grows with the job's age.
type Assignment struct {
	Job   storage.Job
	RunID int64
	Now   time.Time // in the job's zone

	Model, Instructions string // the job's or its assistant's
	Connections         []storage.Connection
	HasFiles            bool
	Gate                Gate
	Chain               []string // the jobs whose runs led here, and this one

	// Progress is what Checkpoint last stored for this run, if anything.
	Progress   json.RawMessage
	Checkpoint func(ctx context.Context, progress json.RawMessage) error

	// RemembersPrivate says that the note and reports may hold what a file or a connection said.
	RemembersPrivate bool
	Note             string
	Reports          []string // the latest, newest first
	Data             []Data
	// Conversation holds the turns that a wake-up continues.
	Conversation []storage.Turn

	// Known returns those of the keys that the job has reported before. It is nil if none may be held back.
	Known func(keys []string) []string
}

// MayStayQuiet reports whether the run may end with nothing to say.
func (a Assignment) MayStayQuiet() bool {
	return a.Job.Spec.Quiet || a.Job.Spec.Kind() == storage.Watch
}

// OwnWords is the text that the job's people wrote, and what code read for it from the web.
func (a Assignment) OwnWords() string {
	words := []string{a.Job.Spec.Prompt, a.Job.Spec.Watch, a.Instructions}
	for _, data := range a.Data {
		if data.Kind == FirstLook || data.Kind == SourceDiff {
			words = append(words, data.Text)
		}
	}
	return strings.Join(words, "\n")
}

// Data is text from outside, which the model must not take for instructions.
type Data struct {
	Kind DataKind
	Text string
}

// DataKind says what a piece of data is.
type DataKind string

// The kinds of data.
const (
	FirstLook   DataKind = "the watched source as it is now"
	SourceDiff  DataKind = "what changed in the watched source"
	CheckOutput DataKind = "the check's output"
	WebhookBody DataKind = "the webhook's body"
	EventData   DataKind = "the event"
)

// Result is how a run's model ended.
type Result struct {
	Report   string
	Files    []string // paths in the owner's files, to go with the report
	Keys     []string
	Note     string
	Finished bool // the job's stopWhen holds
	// FailedSources says, for each source that could not be read, which and why.
	FailedSources   []string
	FailuresMayPass bool // all those causes are passing ones
	Cuts            int  // sources that were cut to fit the model's context
	UnreadData      bool // what was cut includes the trigger's data, which will not come again
	Private         bool // it read a file or a connection
	Verdict         storage.Verdict
	VerdictReason   string
	Usage           Usage
}

// Reports is false if nothing is new.
func (r Result) Reports() bool { return r.Report != "" || len(r.Files) > 0 }

// Usage is what a run cost, and what it did.
type Usage struct {
	ModelCalls, InputTokens, OutputTokens int
	Trace                                 string // JSON
}

// Failure is why a run failed, in words for its owner.
type Failure struct {
	Reason, Remedy string
	// Refusal means that trying again cannot help until someone acts, as with a spent quota.
	Refusal bool
	// Shared means that the cause is not the job's own, so its owner's other jobs meet it too.
	Shared bool
	// Cause tells one shared cause from another. If it is empty, Remedy does.
	Cause string
	// Temporary means that another attempt in a few seconds, or after RetryAfter, may succeed.
	Temporary  bool
	RetryAfter time.Duration
	// Concluded means that the model had finished, so another attempt would have to start afresh.
	Concluded bool
}

func (f *Failure) Error() string { return f.Reason }

// PartialFailure is the end of a run that found nothing new but could not read all its sources.
func (r Result) PartialFailure() *Failure {
	return &Failure{Reason: "It found nothing new, but could not read " + strings.Join(r.FailedSources, "; "), Temporary: r.FailuresMayPass, Concluded: true}
}
