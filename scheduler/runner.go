package scheduler

import (
	"context"
	"strings"
	"time"

	"errand/storage"
)

// Runner carries out prompts. The scheduler knows nothing else of models.
type Runner interface {
	// Run returns a *Failure for what people should be told. Usage is filled in either way.
	Run(ctx context.Context, assignment Assignment) (Result, error)
	// Probe reports whether the model answers again.
	Probe(ctx context.Context) error
}

// Assignment is everything that a run's model may know. None of it grows with the job's age.
type Assignment struct {
	Job   storage.Job
	RunID int64
	Now   time.Time // in the job's zone

	Note    string
	Reports []string // the latest, newest first
	Data    []Data
	// Conversation holds the turns that a wake-up continues.
	Conversation []storage.Turn

	// Known returns those of the keys that the job has reported before. It is nil if none may be held back.
	Known func(keys []string) []string
}

// MayStayQuiet reports whether the run may end with nothing to say.
func (a Assignment) MayStayQuiet() bool {
	return a.Job.Spec.Quiet || a.Job.Spec.Kind() == storage.Watch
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
	Report   string // empty if nothing is new
	Keys     []string
	Note     string
	Finished bool // the job's stopWhen holds
	// FailedSources says, for each source that could not be read, which and why.
	FailedSources []string
	Cuts          int // sources that were cut to fit the model's context
	Usage         Usage
}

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
	// Temporary means that another attempt in a few seconds, or after RetryAfter, may succeed.
	Temporary  bool
	RetryAfter time.Duration
}

func (f *Failure) Error() string { return f.Reason }

// PartialFailure is the end of a run that found nothing new but could not read all its sources.
func PartialFailure(failedSources []string) *Failure {
	return &Failure{Reason: "It found nothing new, but could not read " + strings.Join(failedSources, "; ")}
}
