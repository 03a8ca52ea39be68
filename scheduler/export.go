package scheduler

import (
	"context"
	"time"

	"errand/storage"
)

// FileJob is one job, as export writes it and import reads it.
type FileJob struct {
	ID    string `json:"id,omitempty"`
	Owner string `json:"owner"`
	storage.Spec
	Enabled  *bool            `json:"enabled,omitempty"`
	State    storage.JobState `json:"state,omitempty"`
	Reason   string           `json:"reason,omitempty"` // why it is not active
	NextRun  time.Time        `json:"nextRun,omitzero"`
	ResumeAt time.Time        `json:"resumeAt,omitzero"`
	Fired    int              `json:"timesRun,omitempty"` // how many of its times are used
}

// FileJobOf describes a stored job in the job file's terms.
func FileJobOf(job storage.Job) FileJob {
	entry := FileJob{ID: job.ID, Owner: job.Home, Spec: job.Spec, State: job.State, Reason: job.Reason}
	zone := zoneOrUTC(job.Spec.Timezone)
	if job.NextRunAt != nil {
		entry.NextRun = job.NextRunAt.In(zone)
	}
	if job.ResumeAt != nil {
		entry.ResumeAt = job.ResumeAt.In(zone)
	}
	if job.Spec.Times > 0 {
		entry.Fired = job.Fired
	}
	return entry
}

// Export calls write with every job that has not ended, a page of them in memory at a time.
func (s *Service) Export(ctx context.Context, write func(FileJob) error) error {
	for after := ""; ; {
		jobs, err := s.Store.Read(ctx).JobsAfter(after, 1000)
		if err != nil || len(jobs) == 0 {
			return err
		}
		for _, job := range jobs {
			if err := write(FileJobOf(job)); err != nil {
				return err
			}
		}
		after = jobs[len(jobs)-1].ID
	}
}
