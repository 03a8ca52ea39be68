package scheduler

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"errand/storage"
)

func reportOf(job storage.Job, ran storage.Spec, run storage.Run, end outcome) Notice {
	notice := Notice{Kind: Report, Job: brief(job), Text: run.Report, RunID: run.ID}
	if ran.Kind() == storage.Reminder {
		notice.Kind = Reminding
	}
	if run.StartedAt.Sub(run.DueAt) >= punctual || run.Cause == storage.BySchedule && run.CreatedAt.Sub(run.DueAt) >= lateAfterDowntime {
		notice.Time = run.DueAt
	}
	for _, source := range end.FailedSources {
		notice.Notes = append(notice.Notes, "Could not read "+source)
	}
	if end.Cuts > 0 {
		notice.Notes = append(notice.Notes, cutNote(end.Cuts))
	}
	return notice
}

func cutNote(cuts int) string {
	return Plural(cuts, "source") + " had to be cut, being too long to read whole."
}

// annotate attaches a report's files, and adds what code knows of the run that its text may not say.
func annotate(tx *storage.Tx, job storage.Job, run storage.Run, end outcome, notice *Notice) error {
	if job.Spec.Prompt == "" {
		return nil
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(end.Files))) {
		file, err := tx.File(job.OwnerID, path)
		if errors.Is(err, storage.ErrNotFound) {
			notice.Notes = append(notice.Notes, "The file "+path+" was deleted before it could be attached.")
			continue
		}
		if err := errors.Join(err, tx.Attach(run.ID, file)); err != nil {
			return err
		}
		notice.Count++
	}
	if run.Verdict == storage.NotVerified {
		notice.Notes = append(notice.Notes, strings.TrimSpace("Not verified. "+run.VerdictReason))
	}
	notes, err := handOffNotes(tx, job, run.Report)
	notice.Notes = append(notice.Notes, notes...)
	return err
}

// lateAfterDowntime is how late the clock may find a job before its message says when it was due.
const lateAfterDowntime = 10 * time.Second

// reportMessage addresses a report. Its job decides where it goes, never the model.
func reportMessage(job storage.Job, notice Notice) storage.Outgoing {
	message := notice.to(job.OwnerID, destination(job))
	message.Lane, message.RunID, message.Thread = storage.ReportLane, notice.RunID, job.Spec.Thread
	if notice.Kind == Reminding {
		message.Lane = storage.ReminderLane
	}
	message.OwnThread = notice.Kind == Report && !job.Once && message.Thread == ""
	if message.Conversation = ConversationOf(job.ID); job.Once || notice.Kind == Reminding {
		message.Conversation = cmp.Or(job.Origin, job.Home)
	}
	return message
}

func destination(job storage.Job) string { return cmp.Or(job.Spec.Room, job.Home) }
