package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"errand/storage"
)

// Summary is a job as one person may see it, with its timing in words.
type Summary struct {
	ID       string           `json:"id"`
	Kind     storage.Kind     `json:"kind,omitempty"`
	Once     bool             `json:"once,omitempty"`
	State    storage.JobState `json:"state,omitempty"`
	Reason   string           `json:"reason,omitempty"`
	Revision int              `json:"revision,omitempty"`

	Spec    storage.Spec `json:"spec"`
	Hidden  bool         `json:"hidden,omitempty"`  // Spec has only the timing
	Mine    bool         `json:"mine,omitempty"`    // the viewer may edit and run it
	Managed bool         `json:"managed,omitempty"` // the viewer may pause and remove it
	Owner   string       `json:"owner,omitempty"`   // their name, if it is not the viewer

	Words    string      `json:"words,omitempty"`
	Caveat   string      `json:"caveat,omitempty"`
	Next     []time.Time `json:"next,omitempty"` // up to three
	ResumeAt *time.Time  `json:"resumeAt,omitempty"`
	Home     string      `json:"home,omitempty"`
	RoomName string      `json:"roomName,omitempty"`

	LastRunAt *time.Time       `json:"lastRunAt,omitempty"`
	LastState storage.RunState `json:"lastState,omitempty"`
}

// Title is the job's name, for those who may read it.
func (j Summary) Title() string { return cmp.Or(j.Spec.Name, "Private job "+j.ID) }

// Clock writes a time as the job's zone shows it.
func (j Summary) Clock(at time.Time) string {
	return at.In(zoneOrUTC(j.Spec.Timezone)).Format("Mon 2 Jan 2006, 15:04")
}

// Day is the date of a time in the job's zone.
func (j Summary) Day(at time.Time) string {
	return at.In(zoneOrUTC(j.Spec.Timezone)).Format(time.DateOnly)
}

// ZoneName is the zone in which Clock writes.
func (j Summary) ZoneName() string { return zoneOrUTC(j.Spec.Timezone).String() }

// brief is all that reports and alerts need of a job.
func brief(job storage.Job) Summary {
	return Summary{ID: job.ID, Kind: job.Spec.Kind(), Once: job.Once, State: job.State, Mine: true,
		Spec: storage.Spec{Name: job.Spec.Name, Timezone: job.Spec.Timezone, Plain: job.Spec.Plain}}
}

// Summarise describes a job for someone who may at least see it.
func Summarise(tx *storage.Tx, job storage.Job, viewer storage.Person) (Summary, error) {
	return summarise(tx, job, viewer, May(viewer, job, Read))
}

func summarise(tx *storage.Tx, job storage.Job, viewer storage.Person, readable bool) (Summary, error) {
	summary := Summary{ID: job.ID, Kind: job.Spec.Kind(), Once: job.Once, State: job.State, Reason: job.Reason, Revision: job.Revision,
		Spec: job.Spec, Hidden: !readable, Mine: May(viewer, job, Edit), Managed: May(viewer, job, Manage), Home: job.Home,
		ResumeAt: job.ResumeAt, LastRunAt: job.LastRunAt, LastState: job.LastState}
	if job.State == storage.Removed {
		job.ResumeAt, summary.ResumeAt = nil, nil
	}
	if summary.Hidden {
		summary.Spec = storage.Spec{Schedule: job.Spec.Schedule, Timezone: job.Spec.Timezone, Hours: job.Spec.Hours, Until: job.Spec.Until, Times: job.Spec.Times}
		summary.Reason = ""
	}
	if t, err := timingOf(job); err == nil {
		summary.Words, summary.Caveat = t.describe(), t.Caveat()
		summary.Next = t.upcoming(job, tx.Now, 3)
	}
	if summary.Spec.Room != "" {
		room, err := tx.Room(job.Spec.Room)
		if err != nil {
			return summary, err
		}
		summary.RoomName = cmp.Or(room.Name, room.ID)
	}
	if job.OwnerID == viewer.ID {
		return summary, nil
	}
	owner, err := tx.Person(job.OwnerID)
	summary.Owner = cmp.Or(owner.Name, job.Home)
	return summary, err
}

// mostShared bounds the jobs of other people in a list.
const mostShared = 50

// List returns the caller's own jobs, then those that everyone may see. Where a room can read the
// answer, it leaves out the private ones, and counts them.
func (s *Service) List(ctx context.Context, caller Caller) (jobs []Summary, withheld int, err error) {
	tx := s.Store.Read(ctx)
	own, err := tx.JobsOf(caller.Person.ID)
	if err != nil {
		return nil, 0, err
	}
	public, err := tx.PublicJobs(mostShared)
	if err != nil {
		return nil, 0, err
	}
	public = slices.DeleteFunc(public, func(job storage.Job) bool { return job.OwnerID == caller.Person.ID })
	for _, job := range append(own, public...) {
		if !caller.CanShow(job) {
			withheld++
			continue
		}
		summary, err := Summarise(tx, job, caller.Person)
		if err != nil {
			return nil, 0, err
		}
		jobs = append(jobs, summary)
	}
	return jobs, withheld, nil
}

// ListAll returns to an admin the newest jobs of the person with an account, or of everyone if it is
// empty. Of those that they may not read, they get the owner, schedule and state.
func (s *Service) ListAll(ctx context.Context, caller Caller, account string) (jobs []Summary, more bool, err error) {
	if !caller.Admin() {
		return nil, false, ErrAdminsOnly
	}
	tx, query := s.Store.Read(ctx), storage.JobQuery{Viewer: caller.Person, Limit: mostShared + 1}
	if account != "" {
		owner, err := tx.PersonWith(account)
		if errors.Is(err, storage.ErrNotFound) {
			return nil, false, Refuse("", "Nobody here has the account %s.", account)
		} else if err != nil {
			return nil, false, err
		}
		query.OwnerID = owner.ID
	}
	found, err := tx.FindJobs(query)
	if err != nil {
		return nil, false, err
	}
	jobs = make([]Summary, min(len(found), mostShared))
	for i := range jobs {
		if jobs[i], err = Summarise(tx, found[i], caller.Person); err != nil {
			return nil, false, err
		}
	}
	return jobs, len(found) > mostShared, nil
}

// CanShow reports whether a job's text may appear where the caller asked.
func (c Caller) CanShow(job storage.Job) bool {
	if c.InRoom() && job.Spec.Room != c.Place.Chat && job.Spec.Audience() != storage.ToEveryone {
		return false
	}
	return May(c.Person, job, Read)
}

// Entry is one line of a job's history.
type Entry struct {
	storage.Run
	Delivery storage.Outgoing // of its report; zero if it had none
}

// History returns a job with its newest runs. Those who may not read it get states and times only.
func (s *Service) History(ctx context.Context, caller Caller, reference string, limit int) (Summary, []Entry, error) {
	tx := s.Store.Read(ctx)
	job, err := findJob(tx, caller, reference, See)
	if err != nil {
		return Summary{}, nil, err
	}
	runs, err := tx.LatestRuns(job.ID, limit)
	if err != nil {
		return Summary{}, nil, err
	}
	listed, err := listRuns(tx, caller.Person, runs)
	if err != nil {
		return Summary{}, nil, err
	}
	entries := make([]Entry, len(listed))
	for i, run := range listed {
		entries[i] = run.Entry
	}
	summary, err := Summarise(tx, job, caller.Person)
	return summary, entries, err
}

// Plural writes a count with its noun.
func Plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
