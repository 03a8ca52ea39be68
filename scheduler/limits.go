package scheduler

import (
	"strings"
	"time"

	"errand/storage"
)

// shortestRepeat keeps a member's unanswered reminder from flooding a chat.
const shortestRepeat = time.Minute

// checkLimits refuses a job that would take its owner past a limit. The instance's owner has none.
func (s *Service) checkLimits(tx *storage.Tx, job storage.Job) error {
	owner, err := tx.LockPerson(job.OwnerID)
	if err != nil || owner.Role == storage.Owner {
		return err
	}
	limits := s.Settings.Get().Limits
	t, err := timingOf(job)
	if err != nil {
		return err
	}
	if job.Spec.Kind() != storage.Reminder {
		if gap := t.ShortestGap(); gap > 0 && gap < limits.MinInterval {
			return Refuse("schedule", "This would run %s apart. The limit for tasks and watches is at least %s between runs, as in \"every %[2]s\".",
				duration(gap), duration(limits.MinInterval))
		}
	} else if pause, _ := repeatPause(job.Spec); pause < shortestRepeat {
		return Refuse("repeatEvery", "The limit is at least %s between repeats.", duration(shortestRepeat))
	}
	others, err := tx.CountJobs(job.OwnerID, job.ID)
	switch {
	case err != nil:
		return err
	case job.Once && others.Wakeups >= limits.Wakeups:
		return Refuse("", "The limit is %s a person. Remove one first.", Plural(limits.Wakeups, "pending wake-up"))
	case !job.Once && others.Recurring >= limits.Jobs:
		return Refuse("", "The limit is %s a person, paused ones included. Remove one first.", Plural(limits.Jobs, "recurring job"))
	case !job.Once && (job.State == storage.Active || job.ResumeAt != nil) && others.Active >= limits.ActiveJobs:
		return Refuse("", "The limit is %s a person. Pause or remove one first.", Plural(limits.ActiveJobs, "active recurring job"))
	}
	return nil
}

// duration writes "15m" where Go would write "15m0s".
func duration(d time.Duration) string {
	text := strings.Replace(d.String(), "m0s", "m", 1)
	return strings.Replace(text, "h0m", "h", 1)
}
