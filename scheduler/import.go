package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"errand/configs"
	"errand/scheduler/schedule"
	"errand/storage"
)

// ImportEntry is a job as it was read from a file.
type ImportEntry struct {
	FileJob
	// Foreign marks another assistant's job. If Errand cannot take it, it is left out and the rest go in.
	Foreign bool
	LeftOut string   // why it has no match here
	Notes   []string // what will differ
}

// Pause has the job imported paused, for a reason.
func (e *ImportEntry) Pause(reason string) {
	e.State, e.Reason = storage.Paused, strings.TrimSpace(e.Reason+" "+reason)
}

// ImportOptions supply what a job file leaves out.
type ImportOptions struct {
	Owner, Timezone string
	DryRun          bool
	Progress        func(done int) // may be nil
}

const importBatch = 500

var errDryRun = errors.New("dry run")

// Import stores a file's jobs, all or none, with a batch of them in memory at a time. It sends
// nothing, fetches nothing and knows no per-person limits. An entry that was imported before adds
// nothing; one with the id of a stored job becomes that job's next revision, if it differs.
func (s *Service) Import(ctx context.Context, entries iter.Seq2[ImportEntry, error], options ImportOptions) (result ImportResult, err error) {
	if options.Owner != "" {
		if options.Owner, err = configs.ParseAccount(options.Owner); err != nil {
			return result, fmt.Errorf("--owner: %w", err)
		}
	}
	if options.Timezone != "" {
		if _, err := schedule.ParseZone(options.Timezone); err != nil {
			return result, fmt.Errorf("--timezone: %w", err)
		}
	}
	err = s.Store.Write(ctx, func(tx *storage.Tx) error {
		if err := tx.InBulk(); err != nil {
			return err
		}
		if _, err := s.enrol(tx); err != nil {
			return err
		}
		im := importer{Service: s, tx: tx, owner: options.Owner, zone: options.Timezone, dryRun: options.DryRun,
			people: map[string]storage.Person{}, ids: map[string]bool{}, twins: map[string]int{}}
		for batch, err := range inBatches(entries) {
			if err == nil {
				err = cmp.Or(ctx.Err(), im.store(batch))
			}
			if err != nil {
				return err
			}
			if options.Progress != nil {
				options.Progress(im.done)
			}
		}
		if err := im.checkSources(); err != nil {
			return err
		}
		if result = im.result; options.DryRun {
			return errDryRun
		}
		return nil
	})
	if errors.Is(err, errDryRun) {
		err = nil
	}
	return result, err
}

func inBatches(entries iter.Seq2[ImportEntry, error]) iter.Seq2[[]ImportEntry, error] {
	return func(yield func([]ImportEntry, error) bool) {
		var batch []ImportEntry
		for entry, err := range entries {
			if batch = append(batch, entry); err == nil && len(batch) < importBatch {
				continue
			}
			if !yield(batch, err) {
				return
			}
			batch = batch[:0]
		}
		yield(batch, nil)
	}
}

type importer struct {
	*Service
	tx          *storage.Tx
	owner, zone string
	dryRun      bool

	people  map[string]storage.Person
	ids     map[string]bool
	twins   map[string]int
	waiting []waitingEntry
	done    int // entries so far
	result  ImportResult
}

// ownerOf is empty if the entry names no account, which read refuses.
func (im *importer) ownerOf(entry ImportEntry) string {
	account, _ := configs.ParseAccount(cmp.Or(entry.Owner, im.owner))
	return account
}

// addOwners makes members of the unknown owners in a few statements, not a few for each.
func (im *importer) addOwners(entries []ImportEntry) error {
	var accounts []string
	for _, entry := range entries {
		account := im.ownerOf(entry)
		if _, met := im.people[account]; !met && account != "" && !slices.Contains(accounts, account) {
			accounts = append(accounts, account)
		}
	}
	added, err := im.tx.AddMembers(accounts)
	maps.Copy(im.people, added)
	return err
}

// key identifies an entry that has no id by what it says, so that a second import knows it. Twins stay two jobs.
func (im *importer) key(entry ImportEntry) string {
	if entry.ID != "" || entry.LeftOut != "" {
		return ""
	}
	key := digest(im.ownerOf(entry) + mustJSON(entry.Spec))
	im.twins[key]++
	return fmt.Sprint(key, im.twins[key])
}

func (im *importer) store(entries []ImportEntry) error {
	var ids []string
	keys := make([]string, len(entries))
	for i, entry := range entries {
		if keys[i] = im.key(entry); entry.ID != "" {
			ids = append(ids, entry.ID)
		}
	}
	stored, err := im.tx.JobsWithIDs(ids)
	if err != nil {
		return err
	}
	known, err := im.tx.KnownImportKeys(slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key == "" }))
	if err != nil {
		return err
	}
	if len(known) < len(entries) {
		if err := im.addOwners(entries); err != nil {
			return err
		}
	}
	storedByID := map[string]*storage.Job{}
	for i := range stored {
		storedByID[stored[i].ID] = &stored[i]
	}
	var added []*storage.Job
	for i, entry := range entries {
		var job storage.Job
		outcome := importUnchanged
		if !slices.Contains(known, keys[i]) {
			if outcome, job, err = im.take(&entry, storedByID[entry.ID]); err != nil {
				return NameEntry(im.done, entry.Name, err)
			}
		}
		if outcome == importAdd {
			job.ImportKey, added = keys[i], append(added, &job)
		}
		im.record(outcome, entry, job)
	}
	return im.add(added)
}

// take decides what becomes of an entry, and makes the change if it is to a stored job.
func (im *importer) take(entry *ImportEntry, stored *storage.Job) (importOutcome, storage.Job, error) {
	if entry.LeftOut != "" {
		return importLeaveOut, storage.Job{}, nil
	}
	job, err := im.read(entry, stored != nil)
	refusal, refused := errors.AsType[*Refusal](err)
	switch mendedByOption := job.Home == "" || errors.Is(err, ErrNeedsZone); {
	case refused && entry.Foreign && !mendedByOption:
		entry.LeftOut = refusal.Reason
		return importLeaveOut, job, nil
	case err != nil || stored == nil:
		return importAdd, job, err
	}
	changed, err := im.update(*stored, job)
	if changed {
		return importUpdate, job, err
	}
	return importUnchanged, job, err
}

func (im *importer) add(jobs []*storage.Job) error {
	if im.dryRun {
		return nil
	}
	if err := im.tx.AddJobs(jobs...); err != nil {
		return err
	}
	for _, job := range jobs {
		if err := im.reopenProposal(*job); err != nil {
			return err
		}
	}
	return nil
}
