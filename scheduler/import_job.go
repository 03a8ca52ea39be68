package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"errand/configs"
	"errand/storage"
)

var (
	idForm   = regexp.MustCompile(`^[a-z0-9]{1,32}$`)
	roomForm = regexp.MustCompile(`^(telegram:-[0-9]{1,18}|slack:[CG][A-Z0-9]{1,30}|new)$`)
)

// read checks an entry and makes the job that it describes.
func (im *importer) read(entry *ImportEntry, exists bool) (job storage.Job, err error) {
	if job.ID = entry.ID; entry.ID != "" && (!idForm.MatchString(entry.ID) || im.ids[entry.ID]) {
		return job, Refuse("id", "An id has up to 32 lower-case letters and digits, and appears once in a file.")
	} else if entry.ID != "" {
		im.ids[entry.ID] = true
	}
	if entry.Owner == "" && im.owner == "" {
		return job, Refuse("owner", "It names no owner. Pass one, as in --owner telegram:123456789.")
	}
	if job.Home, err = configs.ParseAccount(cmp.Or(entry.Owner, im.owner)); err != nil {
		return job, Refuse("owner", "%s.", err)
	}
	owner, known := im.people[job.Home]
	if !known {
		if owner, err = admit(im.tx, job.Home); err != nil {
			return job, err
		}
		im.people[job.Home] = owner
	}
	job.OwnerID = owner.ID

	now := im.tx.Now
	// An export may hold a wake-up that is overdue, or an end that has passed since.
	exported := !entry.Foreign && (exists || entry.State != "" || !entry.NextRun.IsZero())
	limits := im.Settings.Get().Limits
	if exported { // it may have been stored under higher ones
		limits.NameLength, limits.TextLength = configs.LongestName, configs.LongestText
	}
	if err := define(&job, entry.Spec, reading{now: now, zone: cmp.Or(im.zone, im.ZoneOf(owner)), allowPast: exported || entry.Foreign, limits: limits}); err != nil {
		return job, err
	}
	if err := checkImportedRoom(&job); err != nil && entry.Foreign {
		entry.Pause(fmt.Sprintf("It reported to %q, which is not its owner's chat or a group that Errand can report to; it would report to its owner.", entry.Room))
		job.Spec.Room, job.Spec.Thread = "", ""
	} else if err != nil {
		return job, err
	}
	if err := im.checkImportedTiming(job, entry, exported); err != nil {
		return job, err
	}
	if (job.Spec.Check != "" && job.Spec.Bridge == "" || job.Spec.Scope != "") && owner.Role == storage.Member && !exported {
		return job, Refuse("owner", "Only an admin's job can have a check or be an instance job, and %s is a member.", job.Home)
	}
	job.Fired = entry.Fired
	if !owner.Role.AtLeast(storage.Member) {
		entry.State = storage.Stopped
	}
	err = setImportedState(&job, *entry, now)
	if errors.Is(err, errNoTimesLeft) && exported {
		job.WakeAt, err = &now, nil // the clock announces its end
	}
	return job, err
}

// checkImportedTiming refuses another assistant's job whose one time is over, and notes a job that waits for another.
func (im *importer) checkImportedTiming(job storage.Job, entry *ImportEntry, exported bool) error {
	if exported || job.Listens == "" && !entry.Foreign {
		return nil
	}
	t, err := timingOf(job)
	if err != nil {
		return err
	}
	if at, _ := t.first(im.tx.Now); job.Once && !at.After(im.tx.Now) {
		return Refuse("schedule", "Its one time, %s, has passed.", at.In(t.zone).Format(importTime))
	}
	if _, source := t.Trigger(); source != "" {
		im.waiting = append(im.waiting, waitingEntry{index: im.done, name: entry.Name, source: source})
	}
	return nil
}

// waitingEntry is triggered by the job source, which may come later in the file.
type waitingEntry struct {
	index        int
	name, source string
}

func (im *importer) checkSources() error {
	for _, entry := range im.waiting {
		if im.ids[entry.source] {
			continue
		}
		if _, err := im.tx.Job(entry.source); errors.Is(err, storage.ErrNotFound) {
			return NameEntry(entry.index, entry.name, Refuse("schedule", "No job has the id %q, here or in the file.", entry.source))
		} else if err != nil {
			return err
		}
	}
	return nil
}

func checkImportedRoom(job *storage.Job) error {
	spec := &job.Spec
	if room, thread := SplitConversation(spec.Room); thread != "" {
		spec.Room, spec.Thread = room, thread
	}
	if spec.Room == job.Home {
		spec.Room = ""
	}
	if spec.Room != "" && !roomForm.MatchString(spec.Room) {
		return Refuse("notifyChannelId", "%q is not a group or channel. Write it as slack:C012AB3CD or telegram:-100123.", spec.Room)
	}
	return nil
}

func setImportedState(job *storage.Job, entry ImportEntry, now time.Time) error {
	state := storage.JobState(strings.ToLower(strings.TrimSpace(string(entry.State))))
	switch {
	case job.Spec.Room == NewRoom && state != storage.Stopped:
		state = storage.Proposed // its channel is made when it is activated
	case state == "" && entry.Enabled != nil && !*entry.Enabled:
		state = storage.Paused
	}
	switch state {
	case storage.Paused, storage.Proposed, storage.Stopped:
		halt(job, state, entry.Reason)
		if state == storage.Paused && !entry.ResumeAt.IsZero() {
			job.ResumeAt, job.WakeAt = new(entry.ResumeAt.UTC()), new(entry.ResumeAt.UTC())
		}
		return nil
	case storage.Active, "":
	default:
		return Refuse("state", "The state is active, paused, proposed or stopped.")
	}
	if !entry.NextRun.IsZero() && !job.Once {
		t, err := timingOf(*job)
		if err != nil {
			return err
		}
		next := entry.NextRun.UTC().Truncate(time.Millisecond)
		job.Anchor = t.AnchorFor(next).UTC()
		// Another assistant's job keeps its beat, but does not make up for a time that it missed there.
		if !entry.Foreign || next.After(now) {
			now = next.Add(-time.Millisecond)
		}
	}
	return start(job, now)
}

// update makes a stored job what the file says, and reports whether that was a change.
func (im *importer) update(stored, job storage.Job) (bool, error) {
	same := mustJSON(stored.Spec) == mustJSON(job.Spec)
	switch {
	case stored.OwnerID != job.OwnerID:
		return false, Refuse("id", "Job %s exists and is someone else's. Leave the id out to add a new job.", job.ID)
	case same && (stored.State == job.State || stored.State == storage.Ended):
		return false, nil
	}
	old := stored.Spec
	stored.Spec, stored.Home, stored.Once, stored.Listens, stored.Anchor = job.Spec, job.Home, job.Once, job.Listens, job.Anchor
	halt(&stored, job.State, job.Reason)
	stored.NextRunAt, stored.ResumeAt, stored.WakeAt = job.NextRunAt, job.ResumeAt, job.WakeAt
	if !same {
		if err := errors.Join(im.tx.AddRevision(&stored, job.OwnerID), forgetOtherSource(im.tx, stored, old)); err != nil {
			return false, err
		}
	}
	return true, errors.Join(im.tx.SaveJob(&stored), im.tx.CloseProposal(stored.ID, storage.Discarded), im.reopenProposal(stored))
}

// reopenProposal lets someone activate a job that was imported as a proposal.
func (im *importer) reopenProposal(job storage.Job) error {
	if job.State != storage.Proposed {
		return nil
	}
	return im.tx.AddProposal(new(newProposal(job, job.OwnerID, reproposal.Change, reproposal.Reason)))
}
