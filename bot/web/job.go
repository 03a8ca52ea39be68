package web

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"errand/bot"
	"errand/scheduler"
	"errand/storage"
)

const (
	runsOnJobPage  = 10
	revisionsShown = 20
)

// job returns the job that the path names, if the viewer has a right to it.
func (r *Request) job(right scheduler.Right) (storage.Job, error) {
	return r.jobWithID(r.PathValue("id"), right)
}

func (r *Request) jobWithID(id string, right scheduler.Right) (storage.Job, error) {
	job, err := r.Tx.Job(id)
	switch {
	case err != nil:
	case !scheduler.May(r.Caller.Person, job, scheduler.See):
		err = scheduler.ErrNoSuchJob
	case !scheduler.May(r.Caller.Person, job, right):
		err = forbidden("Only that job's owner can do that.")
	}
	return job, err
}

type jobPage struct {
	jobRow
	Facts     []fact
	Cost      []fact
	Reports   string // where to
	Review    *review
	Recent    []runRow
	Revisions []revision
	Webhook   *webhook
}

type webhook struct {
	Address  string
	HasToken bool
}

func showJob(r *Request) error {
	job, err := r.job(scheduler.See)
	if err != nil {
		return err
	}
	rows, err := r.jobRows(job)
	if err != nil {
		return err
	}
	page := jobPage{jobRow: rows[0]}
	if !page.Hidden {
		page.Facts, page.Reports = factsOf(job.Spec), cmp.Or(page.RoomName, "Direct chat on "+scheduler.PlatformName(job.Home))
	}
	if page.Mine && scheduler.RequireWebhook(job) == nil {
		page.Webhook = &webhook{Address: r.Settings.Get().BaseURL() + "/hooks/" + job.ID}
		if page.Webhook.HasToken, err = r.Tx.HasWebhookToken(job.ID); err != nil {
			return err
		}
	}
	cost, err := bot.CostOf(r.Tx, job)
	if err != nil {
		return err
	}
	for _, field := range cost {
		page.Cost = append(page.Cost, fact{field.Label, field.Text})
	}
	if page.Review, err = r.review(job); err != nil {
		return err
	}
	if page.Recent, err = r.runRows(storage.RunQuery{JobID: job.ID, Limit: runsOnJobPage}); err != nil {
		return err
	}
	if page.Revisions, err = r.revisions(job); err != nil {
		return err
	}
	return r.Render("job", page)
}

// review is a proposal, for someone who made it or may decide it.
type review struct {
	ID          int64
	Card        card
	Changes     []change
	MayActivate bool
}

func (r *Request) review(job storage.Job) (*review, error) {
	proposal, err := r.Tx.OpenProposal(job.ID)
	if errors.Is(err, storage.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	found := &review{ID: proposal.ID, MayActivate: scheduler.MayActivate(r.Caller.Person, proposal, job)}
	if !found.MayActivate && !scheduler.May(r.Caller.Person, job, scheduler.Edit) {
		return nil, nil
	}
	if proposal.Change.Spec != nil && scheduler.May(r.Caller.Person, job, scheduler.Read) {
		found.Changes = changes(job.Spec, *proposal.Change.Spec)
	}
	notice, err := scheduler.ReviewOf(r.Tx, proposal, job, r.Caller.Person)
	found.Card = drawCard(bot.CardOf(notice), "")
	return found, err
}

type revision struct {
	Number  int
	Author  string
	At      time.Time
	Changes []change
}

// mayReadRevision goes by a revision's own visibility too, so sharing a job shares none of its earlier wordings.
func (r *Request) mayReadRevision(job storage.Job, then storage.Revision) bool {
	asItWas := job
	asItWas.Spec = then.Spec
	return scheduler.May(r.Caller.Person, job, scheduler.Read) && scheduler.May(r.Caller.Person, asItWas, scheduler.Read)
}

func (r *Request) revisions(job storage.Job) (shown []revision, err error) {
	stored, err := r.Tx.Revisions(job.ID, revisionsShown+1)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(stored, func(then storage.Revision) bool { return !r.mayReadRevision(job, then) }); at >= 0 {
		stored = stored[:at]
	}
	for i, then := range stored[:min(len(stored), revisionsShown)] {
		entry := revision{Number: then.Number, At: then.CreatedAt}
		if entry.Author, err = r.nameOf(then.AuthorID); err != nil {
			return nil, err
		}
		if i+1 < len(stored) {
			entry.Changes = changes(stored[i+1].Spec, then.Spec)
		}
		shown = append(shown, entry)
	}
	return shown, nil
}

func (r *Request) nameOf(personID int64) (string, error) {
	if personID == r.Caller.Person.ID {
		return "you", nil
	}
	person, err := r.Tx.Person(personID)
	return cmp.Or(person.Name, "someone else"), err
}
