package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"errand/agent/models"
	"errand/bot/chat"
	"errand/scheduler"
	"errand/storage"
)

const (
	historyLength = 10
	inboxLength   = 5
	// mostJobButtons is how many of a list's jobs get a button that opens them.
	mostJobButtons = 8
)

// privateCaller is the caller for what will be sent to them alone.
func (t *turn) privateCaller() scheduler.Caller {
	caller := t.caller
	caller.Place = nil
	return caller
}

func (t *turn) jobs(ctx context.Context, _ string) error {
	jobs, _, err := t.Jobs.List(ctx, t.privateCaller())
	if err != nil {
		return err
	}
	card := t.jobList(jobs)
	if len(jobs) == 0 {
		card.Add(chat.Plain, fmt.Sprintf("You have no jobs yet. %s shows how to make one.", t.platform.Spell("help")))
	}
	card.Buttons = append(card.Buttons, newJobButton)
	t.showPrivately(card)
	return nil
}

func (t *turn) allJobs(ctx context.Context, typed string) (err error) {
	var account string
	if typed != "" && t.caller.Admin() {
		if account, err = t.accountIn(typed); err != nil {
			return err
		}
	}
	jobs, more, err := t.Jobs.ListAll(ctx, t.caller, account)
	if err != nil {
		return err
	}
	card := t.jobList(jobs)
	if len(jobs) == 0 {
		card.Add(chat.Plain, "There are no jobs.")
	} else if more {
		card.Add(chat.Note, fmt.Sprintf("These are the newest %d. %s ACCOUNT lists one person's, and the web page has them all.", len(jobs), t.platform.Spell("alljobs")))
	}
	t.showPrivately(card)
	return nil
}

func (t *turn) jobList(jobs []scheduler.Summary) (card chat.Card) {
	for _, job := range jobs {
		card.Add(chat.Heading, job.Title())
		card.AddField(job.ID, job.Words+" · "+standing(job))
		card.AddField("Owner", job.Owner)
		if len(jobs) <= mostJobButtons {
			card.Buttons = append(card.Buttons, button(scheduler.Shorten(job.Title(), 24), showAction, job.ID))
		}
	}
	if len(jobs) > mostJobButtons {
		card.Add(chat.Note, t.platform.Spell("job")+" ID shows one with its buttons.")
	}
	return card
}

func (t *turn) job(ctx context.Context, reference string) error {
	job, err := t.Jobs.Job(ctx, t.caller, reference, scheduler.See)
	if err != nil {
		return err
	}
	tx := t.Store.Read(ctx)
	card, err := currentCard(tx, job, t.caller.Person)
	if err != nil {
		return err
	}
	cost, err := CostOf(tx, job)
	if card.Blocks = append(card.Blocks, cost...); err == nil {
		t.showPrivately(card)
	}
	return err
}

// CostOf says what a job has used in all its life.
func CostOf(tx *storage.Tx, job storage.Job) ([]chat.Block, error) {
	var card chat.Card
	total, err := tx.JobTotal(job.ID)
	if tokens := total.Amount().Tokens; tokens > 0 {
		card.AddField("Tokens", humanize.Comma(tokens))
	}
	if total.Cost > 0 {
		card.AddField("Cost", models.FormatMoney(total.Cost))
	}
	return card.Blocks, err
}

// currentCard shows a job as it stands or, if one waits for this person, its proposal.
func currentCard(tx *storage.Tx, job storage.Job, viewer storage.Person) (chat.Card, error) {
	proposal, err := tx.OpenProposal(job.ID)
	if err == nil && (scheduler.MayActivate(viewer, proposal, job) || scheduler.May(viewer, job, scheduler.Edit)) {
		review, err := scheduler.ReviewOf(tx, proposal, job, viewer)
		return CardOf(review), err
	} else if err != nil && !errors.Is(err, storage.ErrNotFound) {
		return chat.Card{}, err
	}
	summary, err := scheduler.Summarise(tx, job, viewer)
	return jobCard(summary), err
}

func (t *turn) history(ctx context.Context, reference string) error {
	job, entries, err := t.Jobs.History(ctx, t.caller, reference, historyLength)
	if err != nil {
		return err
	}
	var card chat.Card
	card.Add(chat.Heading, "History: "+job.Title())
	for _, entry := range entries {
		card.AddField(job.Clock(entry.DueAt), DescribeRun(entry))
		switch {
		case entry.FinishedAt == nil && entry.Kind != storage.Reminder && len(card.Buttons) == 0:
			card.Buttons = append(card.Buttons, button("Cancel run", cancelAction, entry.ID))
		case job.Mine && len(card.Buttons) == 0 && slices.Contains([]storage.Delivery{storage.Undelivered, storage.Rejected}, entry.Delivery.State):
			card.Buttons = append(card.Buttons, button("Send again", resendAction, entry.ID))
		}
	}
	if len(entries) == 0 {
		card.Add(chat.Plain, "It has not run yet.")
	}
	card.Add(chat.Note, fmt.Sprintf("Times are in %s. Now: %s.", job.ZoneName(), standing(job)))
	t.showPrivately(card)
	return nil
}

// DescribeRun says in one line how a run went, and where its report is.
func DescribeRun(entry scheduler.Entry) string {
	words := string(entry.State)
	if entry.Verdict != "" {
		words += ", " + string(entry.Verdict)
	}
	switch delivery := entry.Delivery; delivery.State {
	case storage.Pending:
		words += ", not delivered yet"
	case storage.Undelivered, storage.Rejected:
		words += ", undelivered: " + delivery.Error
	case storage.Delivered:
		if delivery.Uncertain {
			words += ", perhaps delivered twice since an answer was lost"
		}
	}
	return strings.TrimSpace(words + ". " + strings.TrimSpace(entry.Reason+" "+entry.VerdictReason))
}

func (t *turn) inbox(ctx context.Context, _ string) error {
	cards, ids, err := t.inboxCards(ctx, inboxLength+1)
	if err != nil {
		return err
	}
	if len(cards) > inboxLength {
		cards, ids = append(cards[:inboxLength], chat.Text(t.platform.Spell("inbox")+" again shows older ones.")), ids[:inboxLength]
	} else if len(cards) == 0 {
		cards = []chat.Card{chat.Text("Your inbox is empty.")}
	}
	for _, card := range cards {
		t.showPrivately(card)
	}
	t.atEnd = append(t.atEnd, func(tx *storage.Tx) error { return tx.MarkRead(t.caller.Person.ID, ids...) })
	return nil
}

// inboxCards draws the newest unread notices.
func (t *turn) inboxCards(ctx context.Context, limit int) (cards []chat.Card, ids []int64, err error) {
	items, err := t.Store.Read(ctx).UnreadInbox(t.caller.Person.ID, limit)
	for _, item := range items {
		notice, err := scheduler.DecodeNotice(item.Body)
		if err != nil {
			return nil, nil, err
		}
		cards, ids = append(cards, CardOf(notice)), append(ids, item.ID)
	}
	return cards, ids, err
}
