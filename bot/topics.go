package bot

import (
	"context"
	"errors"
	"time"

	"errand/bot/chat"
	"errand/scheduler"
	"errand/storage/queue"
)

const (
	topicSlots = 4
	// renamePause is how long a topic's new name waits for a platform that is away.
	renamePause = time.Minute
)

// renameTopic gives a job's topic the name that the job has now. It outlasts an outage, and takes a refusal as final.
func (b *Bot) renameTopic(ctx context.Context, work queue.Work) (time.Time, error) {
	tx := b.Store.Read(ctx)
	job, err := tx.Job(work.Key)
	if err != nil {
		return time.Time{}, err
	}
	topic, err := scheduler.TopicOf(tx, job)
	if err != nil || topic.Thread == "" {
		return time.Time{}, err
	}
	platform, chatID := scheduler.SplitAddress(topic.Chat)
	maker, connected := b.Platforms.Named(platform).(chat.TopicMaker)
	if !connected {
		return tx.Now.Add(renamePause), nil
	}
	err = maker.RenameTopic(ctx, chat.Place{Chat: chatID, Thread: topic.Thread}, job.Name)
	failure, failed := errors.AsType[*chat.Failure](err)
	switch {
	case !failed:
		return time.Time{}, err
	case failure.MayPass():
		return tx.Now.Add(max(failure.RetryAfter, renamePause)), nil
	}
	b.Logger.Warn("a topic was not renamed", "job", job.ID, "chat", topic.Chat, "reason", failure.Reason)
	return time.Time{}, nil
}
