package bot

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"errand/bot/chat"
	"errand/scheduler"
	"errand/storage"
	"errand/storage/queue"
)

// heldUp is how long a report may wait in the outbox before it says when it was due.
const heldUp = time.Minute

// stuckAttempts is how many failures of one message show that its chat is stuck, and not just busy.
const stuckAttempts = 5

// sender drains one chat's lane in order. A message that must wait holds up those behind it.
func (b *Bot) sender(urgency chat.Urgency) queue.Handler {
	return func(ctx context.Context, work queue.Work) (time.Time, error) {
		for inDoubt := work.Rescued; ; inDoubt = false {
			tx := b.Store.Read(ctx)
			message, err := tx.NextOutgoing(work.Lane)
			switch {
			case errors.Is(err, storage.ErrNotFound):
				return time.Time{}, nil
			case err != nil:
				return time.Time{}, err
			case message.NotBefore != nil && message.NotBefore.After(tx.Now):
				return *message.NotBefore, nil
			}
			if err := b.Store.Queue.Proceed(ctx); err != nil {
				return time.Time{}, err
			}
			// A node that died holding the lane may have sent this, and not lived to say so.
			message.Uncertain = message.Uncertain || inDoubt
			d := delivery{Bot: b, message: message, urgency: urgency}
			if err := d.attempt(ctx); err != nil {
				return time.Time{}, err
			}
		}
	}
}

// delivery is one attempt at one message.
type delivery struct {
	*Bot
	message  storage.Outgoing
	urgency  chat.Urgency
	platform chat.Platform
	notice   scheduler.Notice // zero if the message is a card
	thread   storage.Thread   // the job's own, if the message belongs there
}

// attempt sends the parts that are left, and stores how far it came. Its errors are the database's.
func (d *delivery) attempt(ctx context.Context) error {
	name, chatID := scheduler.SplitAddress(d.message.Chat)
	if d.platform = d.Platforms.Named(name); d.platform == nil {
		return d.fail(ctx, &chat.Failure{Reason: scheduler.PlatformName(d.message.Chat) + " is not connected"})
	}
	card, err := d.card(ctx, chatID)
	if failure, ok := errors.AsType[*chat.Failure](err); ok {
		return d.fail(ctx, failure)
	} else if err != nil {
		return err
	}
	parts := d.platform.Draw(card)
	if d.message.PartsSent >= len(parts) {
		return d.fail(ctx, &chat.Failure{Kind: chat.Rejected, Reason: "it has no visible text"})
	}
	if err := d.Store.Sync(ctx); err != nil {
		return err
	}
	for _, send := range parts[d.message.PartsSent:] {
		sent, err := send(ctx, chat.Destination{Chat: chatID, Thread: d.message.Thread,
			Urgency: d.urgency, OnlyFor: d.message.OnlyFor, Ticket: d.message.Ticket})
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			failure, ok := errors.AsType[*chat.Failure](err)
			if !ok {
				failure = &chat.Failure{Kind: chat.Uncertain, Reason: err.Error()}
			}
			return d.fail(ctx, failure)
		}
		if err := d.recordPart(ctx, sent, len(parts)); err != nil {
			return err
		}
	}
	return nil
}

// card decodes the message, and finds or makes its job's thread, which decides whether it needs a header.
func (d *delivery) card(ctx context.Context, chatID string) (card chat.Card, err error) {
	if d.message.Form == storage.NoticeForm {
		d.notice, err = scheduler.DecodeNotice(d.message.Body)
		if d.message.RunID != 0 && d.notice.Time.IsZero() && d.message.PartsSent == 0 && d.Store.Now().Sub(d.message.CreatedAt) >= heldUp {
			d.notice.Time = d.message.CreatedAt
		}
		card = CardOf(d.notice)
	} else {
		err = json.Unmarshal([]byte(d.message.Body), &card)
	}
	if err != nil {
		return card, &chat.Failure{Kind: chat.Rejected, Reason: "it cannot be read: " + err.Error()}
	}
	if d.message.OwnThread {
		if err := d.enterThread(ctx, chatID); err != nil {
			return card, err
		}
	}
	if _, topics := d.platform.(chat.TopicMaker); topics && d.message.OwnThread {
		card = reportCard(d.notice, false)
	}
	if d.notice.Kind != scheduler.Report || d.notice.Count == 0 {
		return card, nil
	}
	files, err := d.Store.Read(ctx).Attachments(d.notice.RunID)
	for _, file := range files {
		card.Attachments = append(card.Attachments, chat.Attachment{Name: file.Name, MediaType: file.MediaType, Data: file.Data})
	}
	return card, err
}

// enterThread points the message at its job's topic, or at its thread of the day. Where the day has
// no thread yet, the message goes to the chat itself and starts one.
func (d *delivery) enterThread(ctx context.Context, chatID string) (err error) {
	maker, topics := d.platform.(chat.TopicMaker)
	day := ""
	if _, threads := d.platform.(chat.Threader); threads {
		day = d.notice.Job.Day(d.message.CreatedAt)
	} else if !topics {
		d.message.OwnThread = false
		return nil
	}
	if d.thread, err = d.Store.Read(ctx).ThreadOf(d.message.JobID, d.message.Chat, day); err != nil {
		return err
	}
	if d.thread.Thread == "" && topics {
		if err := d.Store.Sync(ctx); err != nil {
			return err
		}
		if d.thread.Thread, err = maker.MakeTopic(ctx, chatID, d.notice.Job.Title()); err != nil {
			return err
		}
		if d.message.OwnThread = d.thread.Thread != ""; d.message.OwnThread {
			err = d.Store.Persist(ctx, func(tx *storage.Tx) error { return scheduler.KeepTopic(tx, d.thread, d.notice.Job.Title()) })
		}
	}
	d.message.Thread = d.thread.Thread
	return err
}

func (d *delivery) recordPart(ctx context.Context, sent chat.Sent, parts int) error {
	message, threadBefore := &d.message, d.thread
	if message.PartsSent++; message.PartsSent == parts {
		message.State, message.SentAt, message.Error = storage.Delivered, new(d.Store.Now()), ""
	}
	threader, threads := d.platform.(chat.Threader)
	switch {
	case !message.OwnThread:
	case threads && sent.Thread == "":
		d.thread.Thread, d.thread.Proven = threader.ThreadUnder(sent), true
		message.Thread, sent.Thread = d.thread.Thread, d.thread.Thread
	case sent.Thread == message.Thread:
		d.thread.Proven = true
	case d.thread.Proven: // the topic is gone, and the platform put the message in the chat itself
		d.thread.Thread, d.thread.Proven = "", false
	}
	return d.Store.Persist(ctx, func(tx *storage.Tx) (err error) {
		if message.JobID != "" && sent.Message != "" {
			post := storage.Post{Chat: message.Chat, Message: sent.Message, Thread: sent.Thread, JobID: message.JobID, RunID: message.RunID}
			if d.notice.Kind == scheduler.QuestionAsked {
				post.ActionID = d.notice.ActionID
			}
			err = tx.AddPost(post)
		}
		if err == nil && d.thread != threadBefore {
			err = tx.SaveThread(d.thread)
		}
		return errors.Join(err, tx.SaveDelivery(message))
	})
}

// fail stores what follows from a platform's refusal. The lane then goes on from the stored state.
func (d *delivery) fail(ctx context.Context, failure *chat.Failure) error {
	message := &d.message
	message.Attempts++
	message.Error = failure.Reason
	var also func(*storage.Tx) error
	switch {
	case failure.Kind == chat.Moved:
		also = func(tx *storage.Tx) error {
			return tx.MoveRoom(message.Chat, scheduler.Address(d.platform.Name(), failure.MovedTo))
		}
	case failure.Kind == chat.ThreadGone && message.Thread != "":
		// A topic that once worked is made anew. One that never did is not, or a platform's fault would
		// leave a new topic behind for every report. The parts in a lost topic are lost with it.
		message.Thread, message.PartsSent = "", 0
		if message.OwnThread = message.OwnThread && d.thread.Proven; message.OwnThread {
			d.thread.Thread, d.thread.Proven = "", false
			also = func(tx *storage.Tx) error { return tx.SaveThread(d.thread) }
		}
	case failure.MayPass():
		message.Uncertain = message.Uncertain || failure.Kind == chat.Uncertain
		message.NotBefore = new(d.Store.Now().Add(max(failure.RetryAfter, retryPause(message.Attempts))))
		if message.Attempts >= stuckAttempts {
			also = func(tx *storage.Tx) error { return scheduler.KeepOverdueReports(tx, message.Chat, failure.Reason) }
		}
	default:
		if message.State = storage.Undelivered; failure.Kind == chat.Rejected {
			message.State = storage.Rejected
		}
		also = func(tx *storage.Tx) error { return scheduler.Undeliverable(tx, *message) }
	}
	if message.Attempts == 1 || message.State != storage.Pending {
		d.Logger.Warn("a message was not sent", "message", message.ID, "chat", message.Chat, "state", message.State, "reason", failure.Reason)
	}
	return d.Store.Persist(ctx, func(tx *storage.Tx) (err error) {
		if also != nil {
			err = also(tx)
		}
		return errors.Join(err, tx.SaveDelivery(message))
	})
}

// retryPause grows to 15 s, and to a minute once an outage has lasted. A message is never given up on.
func retryPause(attempts int) time.Duration {
	if attempts > 240 {
		return time.Minute
	}
	return min(time.Second<<min(attempts-1, 4), 15*time.Second)
}
