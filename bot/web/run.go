package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"errand/agent/models"
	"errand/agent/tools"
	"errand/bot"
	"errand/bot/chat"
	"errand/scheduler"
	"errand/scheduler/files"
	"errand/storage"
)

type runPage struct {
	runRow
	Card     card
	Changed  card
	Actions  []card
	Timeline []moment
	Calls    []tools.TracedCall
	Cost     string
	RanWith  []fact
}

// moment is one point of a run's timeline.
type moment struct {
	At time.Time
	badge
	Detail string
}

func showRun(r *Request) error {
	run, err := scheduler.VisibleRun(r.Tx, r.Caller, r.ID("id"))
	if err != nil {
		return err
	}
	page := runPage{runRow: runRow{run}}
	deliveries, err := r.Tx.Deliveries(run.ID)
	if err != nil {
		return err
	}
	if page.Timeline, err = r.timeline(run, deliveries); err != nil {
		return err
	}
	if charge, err := r.Tx.RunCharge(run.ID); err != nil {
		return err
	} else if charge.Cost > 0 {
		page.Cost = models.FormatMoney(charge.Cost)
	}
	if run.Trace != "" {
		if err := json.Unmarshal([]byte(run.Trace), &page.Calls); err != nil {
			return err
		}
	}
	if run.Readable {
		page.Card, page.Changed = drawCard(reportOf(run, deliveries), ""), drawCard(markdown(run.Change), "")
		if err := r.addResults(&page); err != nil {
			return err
		}
	}
	return r.Render("run", page)
}

// addResults adds what only those who may read a run are shown.
func (r *Request) addResults(page *runPage) error {
	run := page.runRow
	job, err := r.Tx.Job(run.JobID)
	if err != nil {
		return err
	}
	actions, err := r.Tx.ActionsOf(run.ID)
	if err != nil {
		return err
	}
	for _, action := range actions {
		if run.Job.Mine && (action.Tool != "" || action.State == storage.Asked) { // a past question is among the tool calls
			page.Actions = append(page.Actions, drawAction(scheduler.ActionNotice(job, action), true))
		}
	}
	if page.Card.Files, err = r.attachments(run.ID); err != nil {
		return err
	}
	then, err := r.Tx.Revision(run.JobID, run.Revision)
	if err != nil {
		return err
	}
	if r.mayReadRevision(job, then) {
		page.RanWith = append(factsOf(then.Spec), fact{"Schedule", then.Spec.Schedule})
	}
	return nil
}

// reportOf is a readable run's report as it was sent, with what code noted under it, less the job's name.
func reportOf(run scheduler.ListedRun, deliveries []storage.Outgoing) chat.Card {
	if at := slices.IndexFunc(deliveries, func(message storage.Outgoing) bool { return message.RunID == run.ID }); at >= 0 {
		if notice, err := scheduler.DecodeNotice(deliveries[at].Body); err == nil {
			notice.Job.Spec.Plain = true
			return bot.CardOf(notice)
		}
	}
	return markdown(run.Report)
}

func markdown(text string) (source chat.Card) {
	source.Add(chat.Markdown, text)
	return source
}

func (r *Request) timeline(run scheduler.ListedRun, deliveries []storage.Outgoing) ([]moment, error) {
	moments := []moment{{run.DueAt, badge{"Due", "plain"}, runRow{run}.Why()}}
	if run.StartedAt != nil {
		started := moment{At: *run.StartedAt, badge: badge{"Started", "plain"}}
		if run.Attempts > 1 {
			started.Detail = "It took " + scheduler.Plural(run.Attempts, "attempt") + "."
		}
		moments = append(moments, started)
	}
	switch {
	case run.FinishedAt != nil:
		moments = append(moments, moment{*run.FinishedAt, runBadge(run.State), bot.Sentence(run.Reason)})
	case run.State == storage.Waiting && run.ExpiresAt != nil:
		moments = append(moments, moment{*run.ExpiresAt, badge{"Waits until", "info"}, run.Reason})
	case run.State == storage.Queued && run.Errors > 0:
		moments = append(moments, moment{run.NotBefore, badge{"Next attempt", "warn"}, bot.Sentence(run.Reason)})
	}
	for _, message := range deliveries {
		sending := moment{At: *cmp.Or(message.SentAt, &message.CreatedAt), badge: deliveryBadge(message.State)}
		if run.Readable {
			place, err := scheduler.ConversationName(r.Tx, message.Chat)
			if err != nil {
				return nil, err
			}
			sending.Detail = place + ". " + bot.Sentence(message.Error)
			if message.Uncertain {
				sending.Detail += " An answer was lost, so it may have arrived twice."
			}
		}
		moments = append(moments, sending)
	}
	return moments, nil
}

// attachment is a link to a file of a report.
type attachment struct{ Name, Size, Path string }

func (r *Request) attachments(runID int64) (links []attachment, err error) {
	attached, err := r.Tx.AttachedFiles(runID)
	for _, file := range attached {
		links = append(links, attachment{file.Name(), files.SizeInWords(file.Size), fmt.Sprintf("/runs/%d/files/%d", runID, file.ID)})
	}
	return links, err
}

// downloadAttachment is for whoever may read the report that the file came with.
func downloadAttachment(r *Request) error {
	run, err := scheduler.VisibleRun(r.Tx, r.Caller, r.ID("id"))
	if err != nil {
		return err
	}
	attached, err := r.Tx.AttachedFiles(run.ID)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(attached, func(file storage.File) bool { return file.ID == r.ID("file") })
	if at < 0 || !run.Readable {
		return storage.ErrNotFound
	}
	content, err := r.Tx.FileContent(attached[at])
	if err == nil {
		files.Download(r.Writer, attached[at], content)
	}
	return err
}
