package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/scheduler/schedule"
	"errand/storage"
)

// longestChain bounds how many jobs may start one another in a row.
const longestChain = 10

// event is something that happened, for the jobs that listen to it.
type event struct {
	names   []string // as in Job.Listens
	key     string   // the same if it is announced twice
	data    string
	chain   []string // the jobs whose runs led to it
	visible func(storage.Person) bool
	// gap is the least time between a member's tasks on this event, so that a job which may be more
	// frequent, such as a reminder, cannot lend them its pace. The jobs of the person exempt have none.
	gap    time.Duration
	exempt int64
}

func eventName(topic schedule.Topic, jobID string) string {
	if jobID == "" {
		return string(topic)
	}
	return string(topic) + " of " + jobID
}

// announce starts each listening job whose owner may see the event, unless it is already in the chain.
func announce(tx *storage.Tx, e event) error {
	listeners, err := tx.JobsListeningTo(e.names...)
	if err != nil {
		return err
	}
	for _, listener := range listeners {
		owner, err := tx.Person(listener.OwnerID)
		if err != nil {
			return err
		}
		if !e.visible(owner) {
			continue
		}
		job, err := tx.LockJob(listener.ID)
		if err != nil {
			return err
		}
		if job.State != storage.Active {
			continue
		}
		run := newRun(job, storage.ByEvent, "event "+e.key, tx.Now)
		run.Data, run.Chain = e.data, strings.Join(e.chain, " ")
		reason, err := e.whySkip(tx, job, owner)
		if err != nil {
			return err
		}
		if reason != "" {
			run.Finish(storage.Skipped, reason, tx.Now)
			_, err = tx.AddRun(&run)
		} else if err = trigger(tx, &job, run); errors.Is(err, ErrTooOften) {
			run.Finish(storage.Missed, "Too many runs were waiting.", tx.Now)
			_, err = tx.AddRun(&run)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// whySkip says why a listening job does not run on this event; "" if it does.
func (e event) whySkip(tx *storage.Tx, job storage.Job, owner storage.Person) (string, error) {
	if slices.Contains(e.chain, job.ID) || len(e.chain) >= longestChain {
		return "Running it would have made a loop, or too long a chain.", nil
	}
	if e.gap == 0 || owner.ID == e.exempt || owner.Role == storage.Owner || job.Kind == storage.Reminder {
		return "", nil
	}
	// A tenth is allowed for the source's runs taking more or less time.
	last, err := tx.LastDue(job.ID)
	if err != nil || tx.Now.Sub(last) >= e.gap-e.gap/10 {
		return "", err
	}
	return "It came sooner than the limit of " + duration(e.gap) + " after the run before.", nil
}

func (s *Service) announceRun(tx *storage.Tx, job storage.Job, run storage.Run) error {
	e := event{
		names:   []string{eventName(schedule.JobFinished, job.ID)},
		key:     fmt.Sprint("run ", run.ID),
		data:    strings.TrimSpace(fmt.Sprintf("A run of the job %q finished as %s. %s\n\n%s", job.Name, run.State, run.Reason, run.Report)),
		chain:   append(strings.Fields(run.Chain), job.ID),
		visible: func(person storage.Person) bool { return May(person, job, Read) },
	}
	if e.gap = s.Settings.Get().Limits.MinInterval; run.Kind != storage.Reminder {
		e.exempt = job.OwnerID // their own task or watch is held to the limit already
	}
	if run.State == storage.Reported {
		e.names = append(e.names, eventName(schedule.JobReported, job.ID))
	}
	return announce(tx, e)
}

func announceReview(tx *storage.Tx, topic schedule.Topic, job storage.Job, proposal storage.Proposal, what string) error {
	return announce(tx, event{
		names: []string{eventName(topic, "")},
		key:   fmt.Sprint("proposal ", proposal.ID, " ", what),
		data:  fmt.Sprintf("Review %s: a proposal for the job %q (%s). %s", what, job.Name, job.ID, proposal.Reason),
		visible: func(person storage.Person) bool {
			return May(person, job, Edit) || proposal.NeedsAdmin && person.Role.AtLeast(storage.Admin)
		},
	})
}

// AnnounceFile starts a person's jobs that wait for a file. chain holds the jobs whose runs led to it.
func AnnounceFile(tx *storage.Tx, personID int64, path, key string, chain []string) error {
	return announce(tx, event{
		names:   []string{eventName(schedule.FileAdded, "")},
		key:     "file " + key,
		data:    fmt.Sprintf("The file %q was added.", path),
		chain:   chain,
		visible: func(person storage.Person) bool { return person.ID == personID },
	})
}

func announceAction(tx *storage.Tx, topic schedule.Topic, job storage.Job, run storage.Run, action storage.Action) error {
	if action.Tool == "" {
		return nil
	}
	return announce(tx, event{
		names:   []string{eventName(topic, "")},
		key:     fmt.Sprint("action ", action.ID, " ", action.State),
		data:    fmt.Sprintf("Approval %s: the job %q (%s) wants to call %s with %s", action.State, job.Name, job.ID, action.Tool, action.Arguments),
		chain:   append(strings.Fields(run.Chain), job.ID),
		visible: func(person storage.Person) bool { return May(person, job, Edit) },
	})
}

// checkNoLoop follows a chain of event triggers back from source.
func checkNoLoop(tx *storage.Tx, job, source storage.Job) (err error) {
	for range longestChain {
		if source.ID == job.ID {
			return Refuse("schedule", "These jobs would start each other in a loop.")
		}
		_, earlier, _ := strings.Cut(source.Listens, " of ")
		if earlier == "" {
			return nil
		}
		if source, err = tx.Job(earlier); err != nil {
			return err
		}
	}
	return Refuse("schedule", "The limit is %d jobs in a chain.", longestChain)
}
