package scheduler

import (
	"context"
	"errors"
	"strings"

	"errand/storage"
)

// Right is how much a person may do with a job. Each includes those before it, except that an
// admin may manage a job without being able to read it.
type Right int

// The rights.
const (
	See    Right = iota // its owner, schedule and state
	Read                // its name, text and results
	Manage              // pause, resume and remove it
	Edit                // change and run it
)

// May is the one place that decides what a person may do with a job.
func May(person storage.Person, job storage.Job, right Right) bool {
	admin := person.Role.AtLeast(storage.Admin)
	owns := job.OwnerID == person.ID
	if job.Spec.Scope == storage.Instance {
		owns = admin
	}
	audience := job.Spec.Audience()
	switch {
	case !person.Role.AtLeast(storage.Member):
		return false
	case owns:
		return true
	case right == Read:
		return audience == storage.ToEveryone || admin && audience == storage.ToAdmins
	case right == See:
		return admin || audience == storage.ToEveryone
	}
	return admin && right == Manage
}

// authorise answers for someone else's job as for one that does not exist.
func authorise(person storage.Person, job storage.Job, right Right) error {
	switch {
	case !May(person, job, See):
		return ErrNoSuchJob
	case May(person, job, right):
		return nil
	case job.Spec.Scope == storage.Instance:
		return ErrAdminsOnly
	}
	return Refuse("", "Only that job's owner can do that.")
}

// Job returns a job on which the caller has a right. The reference is its id or, among the caller's
// own listed jobs, its name.
func (s *Service) Job(ctx context.Context, caller Caller, reference string, right Right) (storage.Job, error) {
	return findJob(s.Store.Read(ctx), caller, reference, right)
}

func findJob(tx *storage.Tx, caller Caller, reference string, right Right) (storage.Job, error) {
	reference = undecorated(reference)
	job, err := tx.Job(strings.ToLower(reference))
	if errors.Is(err, storage.ErrNotFound) || err == nil && !May(caller.Person, job, See) {
		job, err = ownJobNamed(tx, caller, reference)
	}
	if err != nil {
		return job, err
	}
	return job, authorise(caller.Person, job, right)
}

// undecorated drops what people put around an id or a name.
func undecorated(reference string) string { return strings.Trim(reference, " \t\n\u00a0#`\"'“”.") }

func ownJobNamed(tx *storage.Tx, caller Caller, name string) (found storage.Job, err error) {
	jobs, err := tx.JobsOf(caller.Person.ID)
	if err != nil {
		return found, err
	}
	for _, job := range jobs {
		if !strings.EqualFold(undecorated(job.Name), name) {
			continue
		}
		if found.ID != "" {
			return found, Refuse("id", "Several of your jobs have that name. Use the id: %s or %s.", found.ID, job.ID)
		}
		found = job
	}
	if found.ID == "" {
		return found, ErrNoSuchJob
	}
	return found, nil
}

// lockJob is findJob for a change.
func lockJob(tx *storage.Tx, caller Caller, reference string, right Right) (storage.Job, error) {
	job, err := findJob(tx, caller, reference, right)
	if err == nil {
		job, err = tx.LockJob(job.ID)
	}
	if err != nil {
		return job, err
	}
	return job, authorise(caller.Person, job, right)
}

func findRun(tx *storage.Tx, runID int64) (storage.Run, error) {
	run, err := tx.Run(runID)
	if errors.Is(err, storage.ErrNotFound) {
		err = ErrNoSuchJob
	}
	return run, err
}

// ReadableRun returns a run whose results the caller may read, with its job.
func ReadableRun(tx *storage.Tx, caller Caller, runID int64) (storage.Run, storage.Job, error) {
	run, err := findRun(tx, runID)
	if err != nil {
		return run, storage.Job{}, err
	}
	job, err := findJob(tx, caller, run.JobID, Read)
	if err == nil && run.ID < job.ResultsFrom {
		err = ErrNoSuchJob
	}
	return run, job, err
}

// checkAuthority refuses what the caller may not put in a spec.
func checkAuthority(tx *storage.Tx, caller Caller, job storage.Job, old storage.Spec) error {
	spec := job.Spec
	switch {
	case spec.Scope != old.Scope && !caller.Admin():
		return Refuse("scope", "Only an admin can make an instance job.")
	case spec.Scope != old.Scope && job.OwnerID != caller.Person.ID:
		return Refuse("scope", "Only the admin who made an instance job can make it personal.")
	case spec.Schedule == old.Schedule || job.Listens == "":
		return nil
	}
	t, err := timingOf(job)
	if err != nil {
		return err
	}
	_, sourceID := t.Trigger()
	if sourceID == "" {
		return nil
	}
	source, err := findJob(tx, caller, sourceID, Read)
	if err != nil || source.ID != sourceID {
		return Refuse("schedule", "There is no job %s whose results you may read.", sourceID)
	}
	return checkNoLoop(tx, job, source)
}
