package scheduler

import (
	"slices"

	"errand/storage"
)

// ListedRun is a run as one person may see it.
type ListedRun struct {
	Entry
	Job      Summary // with no timing in words
	Readable bool    // otherwise it has only its state, times and cost
}

// FindRuns returns runs of the jobs that the query's viewer may see, newest first.
func FindRuns(tx *storage.Tx, query storage.RunQuery) ([]ListedRun, error) {
	runs, err := tx.FindRuns(query)
	if err != nil {
		return nil, err
	}
	return listRuns(tx, query.Viewer, runs)
}

// VisibleRun returns one run, with its trace if the caller may read it, and its job.
func VisibleRun(tx *storage.Tx, caller Caller, runID int64) (ListedRun, error) {
	run, err := findRun(tx, runID)
	if err != nil {
		return ListedRun{}, err
	}
	listed, err := listRuns(tx, caller.Person, []storage.Run{run})
	if err == nil && len(listed) == 0 {
		err = ErrNoSuchJob
	}
	if err != nil {
		return ListedRun{}, err
	}
	return listed[0], nil
}

func listRuns(tx *storage.Tx, viewer storage.Person, runs []storage.Run) (listed []ListedRun, err error) {
	runIDs, jobIDs := make([]int64, len(runs)), make([]string, len(runs))
	for i, run := range runs {
		runIDs[i], jobIDs[i] = run.ID, run.JobID
	}
	jobs, err := tx.JobsWithIDs(jobIDs)
	if err != nil {
		return nil, err
	}
	deliveries, err := tx.Deliveries(runIDs...)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		job := jobs[slices.IndexFunc(jobs, func(job storage.Job) bool { return job.ID == run.JobID })]
		if !May(viewer, job, See) {
			continue
		}
		entry := ListedRun{Run: run, Job: Glance(job, viewer), Readable: May(viewer, job, Read) && run.ID >= job.ResultsFrom}
		for _, delivery := range deliveries {
			if delivery.RunID == run.ID {
				entry.Delivery, entry.Delivery.Body = delivery, ""
			}
		}
		if !entry.Job.Mine { // sharing a job shares its reports, not all that its runs read
			entry.Trace, entry.Data, entry.Progress = "", "", ""
		}
		if !entry.Readable {
			entry.Entry = Entry{Run: withoutResults(run), Delivery: storage.Outgoing{State: entry.Delivery.State}}
		}
		listed = append(listed, entry)
	}
	return listed, nil
}

// Glance is the part of a Summary that costs nothing: the job's name and state, and the viewer's rights.
func Glance(job storage.Job, viewer storage.Person) Summary {
	summary := brief(job)
	summary.Hidden, summary.Mine, summary.Managed = !May(viewer, job, Read), May(viewer, job, Edit), May(viewer, job, Manage)
	if summary.Hidden {
		summary.Spec.Name = ""
	}
	return summary
}

// withoutResults copies what may be seen, so that a field which runs gain later starts out private.
func withoutResults(run storage.Run) storage.Run {
	return storage.Run{ID: run.ID, JobID: run.JobID, OwnerID: run.OwnerID, Kind: run.Kind, Cause: run.Cause, Revision: run.Revision,
		Timezone: run.Timezone, DueAt: run.DueAt, NotBefore: run.NotBefore, State: run.State, Attempts: run.Attempts, Errors: run.Errors,
		StartedAt: run.StartedAt, FinishedAt: run.FinishedAt, CreatedAt: run.CreatedAt,
		ModelCalls: run.ModelCalls, InputTokens: run.InputTokens, OutputTokens: run.OutputTokens}
}
