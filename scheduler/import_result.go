package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"errand/storage"
)

const importTime = "Mon 2 Jan 2006 15:04 MST"

// ImportResult says what an import did, or would do.
type ImportResult struct {
	Added, Updated, Unchanged, LeftOut int
	// Lines name each job that did not go in just as it was. A dry run has one for every job.
	Lines []string
}

type importOutcome string

const (
	importAdd       importOutcome = "add"
	importUpdate    importOutcome = "update"
	importUnchanged importOutcome = "already there"
	importLeaveOut  importOutcome = "left out"
)

// record counts an entry, and words its line if it gets one.
func (im *importer) record(outcome importOutcome, entry ImportEntry, job storage.Job) {
	var remarks []string
	switch outcome {
	case importUnchanged:
		im.result.Unchanged++
	case importUpdate:
		im.result.Updated++
	case importLeaveOut:
		im.result.LeftOut++
		remarks = []string{entry.LeftOut}
	case importAdd:
		im.result.Added++
		if remarks = entry.Notes; entry.Foreign && job.Reason != "" {
			remarks = append([]string{job.Reason}, remarks...)
		}
	}
	if im.dryRun || remarks != nil {
		verdict := string(outcome)
		if outcome == importAdd || outcome == importUpdate {
			verdict = im.describeImported(outcome, job)
		}
		line := fmt.Sprintf("%s: %s. %s", entryName(im.done, cmp.Or(job.Spec.Name, entry.Name)), verdict, strings.Join(remarks, " "))
		im.result.Lines = append(im.result.Lines, strings.TrimSpace(strings.Map(dropControls, line)))
	}
	im.done++
}

func (im *importer) describeImported(outcome importOutcome, job storage.Job) string {
	if !im.dryRun {
		return fmt.Sprintf("added, %s", job.State)
	}
	t, _ := timingOf(job) // it was read a moment ago
	words := fmt.Sprintf("%s, %s; %s to %s, %s", outcome, job.State, job.Spec.Kind(), cmp.Or(job.Spec.Room, job.Home), t.describe())
	if job.NextRunAt != nil {
		words += "; next " + job.NextRunAt.In(t.zone).Format(importTime)
	}
	return words
}

func entryName(index int, name string) string {
	if name == "" {
		return fmt.Sprintf("job %d", index+1)
	}
	return fmt.Sprintf("job %d (%q)", index+1, Shorten(name, MaxName))
}

// NameEntry says which of a file's jobs, and which field, an error is about.
func NameEntry(index int, name string, err error) error {
	where := entryName(index, name)
	if errors.Is(err, ErrNeedsZone) {
		err = Refuse("timezone", "Its schedule needs a time zone. Give the job one, or pass --timezone.")
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Field != "" {
		where += ", field " + refusal.Field
	}
	return fmt.Errorf("%s: %w", where, err)
}
