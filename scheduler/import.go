package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"errand/configs"
	"errand/storage"
)

// ImportOptions supply what a job file leaves out.
type ImportOptions struct {
	Owner, Timezone string
	DryRun          bool
	Progress        func(done int) // may be nil
}

// ImportCounts say what an import did, or would do.
type ImportCounts struct{ Added, Updated, Unchanged int }

var (
	errDryRun = errors.New("dry run")
	idForm    = regexp.MustCompile(`^[a-z0-9]{1,32}$`)
	roomForm  = regexp.MustCompile(`^(telegram:-[0-9]{1,18}|slack:[CG][A-Z0-9]{1,30}|new)$`)
)

// Import stores a file's jobs, all or none. It sends nothing, fetches nothing and knows no
// per-person limits. An entry that was imported before adds nothing; one with the id of a stored
// job becomes that job's next revision, if it differs.
func (s *Service) Import(ctx context.Context, entries []FileJob, options ImportOptions) (counts ImportCounts, err error) {
	if options.Owner != "" {
		if options.Owner, err = configs.ParseAccount(options.Owner); err != nil {
			return counts, err
		}
	}
	keys := importKeys(entries, options)
	err = s.Store.Write(ctx, func(tx *storage.Tx) error {
		if _, err := s.enrol(tx); err != nil {
			return err
		}
		im := importer{Service: s, tx: tx, options: options, people: map[string]storage.Person{}, ids: map[string]bool{}}
		const batch = 500
		for first := 0; first < len(entries); first += batch {
			last := min(first+batch, len(entries))
			if err := cmp.Or(ctx.Err(), im.store(first, entries[first:last], keys[first:last])); err != nil {
				return err
			}
			if options.Progress != nil {
				options.Progress(last)
			}
		}
		if counts = im.counts; options.DryRun {
			return errDryRun
		}
		return nil
	})
	if errors.Is(err, errDryRun) {
		err = nil
	}
	return counts, err
}

// importKeys identify entries by what they say, so that a second import knows them. Twins stay two jobs.
func importKeys(entries []FileJob, options ImportOptions) []string {
	keys, seen := make([]string, len(entries)), make(map[string]int, len(entries))
	for i, entry := range entries {
		if entry.ID == "" {
			key := digest(cmp.Or(entry.Owner, options.Owner) + mustJSON(entry.Spec))
			seen[key]++
			keys[i] = fmt.Sprint(key, seen[key])
		}
	}
	return keys
}

type importer struct {
	*Service
	tx      *storage.Tx
	options ImportOptions
	people  map[string]storage.Person
	ids     map[string]bool
	counts  ImportCounts
}

func (im *importer) store(offset int, entries []FileJob, keys []string) error {
	var ids []string
	for _, entry := range entries {
		if entry.ID != "" {
			ids = append(ids, entry.ID)
		}
	}
	stored, err := im.tx.JobsWithIDs(ids)
	if err != nil {
		return err
	}
	known, err := im.tx.KnownImportKeys(keys)
	if err != nil {
		return err
	}
	var added []*storage.Job
	for i, entry := range entries {
		if slices.Contains(known, keys[i]) {
			im.counts.Unchanged++
			continue
		}
		at := slices.IndexFunc(stored, func(job storage.Job) bool { return job.ID == entry.ID })
		job, err := im.read(entry, at >= 0)
		switch {
		case err == nil && at >= 0:
			err = im.update(stored[at], job)
		case err == nil:
			job.ImportKey, added = keys[i], append(added, &job)
		}
		if err != nil {
			return NameEntry(offset+i, entry, err)
		}
	}
	im.counts.Added += len(added)
	if err := im.tx.AddJobs(added...); err != nil {
		return err
	}
	for _, job := range added {
		if err := im.reopenProposal(*job); err != nil {
			return err
		}
	}
	return nil
}

// NameEntry says which of a file's jobs, and which field, an error is about.
func NameEntry(index int, entry FileJob, err error) error {
	where := fmt.Sprintf("job %d", index+1)
	if entry.Name != "" {
		where += fmt.Sprintf(" (%q)", Shorten(entry.Name, MaxName))
	}
	if errors.Is(err, ErrNeedsZone) {
		err = refuse("timezone", "Its schedule needs a time zone. Give the job one, or pass --timezone.")
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Field != "" {
		where += ", field " + refusal.Field
	}
	return fmt.Errorf("%s: %w", where, err)
}

// read checks an entry and makes the job that it describes.
func (im *importer) read(entry FileJob, exists bool) (job storage.Job, err error) {
	if job.ID = entry.ID; entry.ID != "" && (!idForm.MatchString(entry.ID) || im.ids[entry.ID]) {
		return job, refuse("id", "An id has up to 32 lower-case letters and digits, and appears once in a file.")
	} else if entry.ID != "" {
		im.ids[entry.ID] = true
	}
	if job.Home, err = configs.ParseAccount(cmp.Or(entry.Owner, im.options.Owner)); err != nil {
		return job, refuse("owner", "%s, or pass --owner.", err)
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
	exported := exists || entry.State != "" || !entry.NextRun.IsZero()
	if err := define(&job, entry.Spec, reading{now: now, zone: cmp.Or(im.options.Timezone, im.ZoneOf(owner)), allowPast: exported}); err != nil {
		return job, err
	}
	if err := checkImportedRoom(&job); err != nil {
		return job, err
	}
	if (job.Spec.Check != "" && job.Spec.Bridge == "" || job.Spec.Scope != "") && owner.Role == storage.Member && !exported {
		return job, refuse("owner", "Only an admin's job can have a check or be an instance job, and %s is a member.", job.Home)
	}
	job.Fired = entry.Fired
	if !owner.Role.AtLeast(storage.Member) {
		entry.State = storage.Stopped
	}
	err = setImportedState(&job, entry, now)
	if errors.Is(err, errNoTimesLeft) && exported {
		job.WakeAt, err = &now, nil // the clock announces its end
	}
	return job, err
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
		return refuse("notifyChannelId", "%q is not a group or channel. Write it as slack:C012AB3CD or telegram:-100123.", spec.Room)
	}
	return nil
}

func setImportedState(job *storage.Job, entry FileJob, now time.Time) error {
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
		return refuse("state", "The state is active, paused, proposed or stopped.")
	}
	if !entry.NextRun.IsZero() && !job.Once {
		t, err := timingOf(*job)
		if err != nil {
			return err
		}
		next := entry.NextRun.UTC().Truncate(time.Millisecond)
		job.Anchor, now = t.AnchorFor(next).UTC(), next.Add(-time.Millisecond)
	}
	return start(job, now)
}

// update makes a stored job what the file says, unless it is that already.
func (im *importer) update(stored, job storage.Job) error {
	same := mustJSON(stored.Spec) == mustJSON(job.Spec)
	switch {
	case stored.OwnerID != job.OwnerID:
		return refuse("id", "Job %s exists and is someone else's. Leave the id out to add a new job.", job.ID)
	case same && (stored.State == job.State || stored.State == storage.Ended):
		im.counts.Unchanged++
		return nil
	}
	im.counts.Updated++
	old := stored.Spec
	stored.Spec, stored.Home, stored.Once, stored.Listens, stored.Anchor = job.Spec, job.Home, job.Once, job.Listens, job.Anchor
	halt(&stored, job.State, job.Reason)
	stored.NextRunAt, stored.ResumeAt, stored.WakeAt = job.NextRunAt, job.ResumeAt, job.WakeAt
	if !same {
		if err := errors.Join(im.tx.AddRevision(&stored, job.OwnerID), forgetOtherSource(im.tx, stored, old)); err != nil {
			return err
		}
	}
	return errors.Join(im.tx.SaveJob(&stored), im.tx.CloseProposal(stored.ID, storage.Discarded), im.reopenProposal(stored))
}

// reopenProposal lets someone activate a job that was imported as a proposal.
func (im *importer) reopenProposal(job storage.Job) error {
	if job.State != storage.Proposed {
		return nil
	}
	return im.tx.AddProposal(new(newProposal(job, job.OwnerID, reproposal.Change, reproposal.Reason)))
}
