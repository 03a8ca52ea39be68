package bot

import (
	"context"
	"errors"
	"time"

	"errand/bot/chat"
	"errand/scheduler"
	"errand/storage"
	"errand/storage/queue"
)

const (
	diskFullText = "The disk that holds my database is full, or its quota is spent, so I cannot store anything. " +
		"Jobs, reminders and answers are waiting. Free some space there or enlarge the disk, and I carry on by myself."
	diskRoomyText = "My database's disk has room again, and what was waiting is under way."
	alarmPause    = 5 * time.Second
)

// WatchDisk tells the owner once when the database's disk is full, and once when it has room again.
func (b *Bot) WatchDisk(ctx context.Context) {
	var told storage.Outgoing // to whom, if anyone
	b.Store.WatchDisk(ctx, func(full context.Context) {
		for told = b.soundAlarm(full); told.Chat == "" && queue.Sleep(full, alarmPause); {
			told = b.soundAlarm(full)
		}
	}, func(ctx context.Context) {
		if told.Chat != "" {
			_ = b.Store.Persist(ctx, func(tx *storage.Tx) error { return tx.Send(told) }) // it fails only at a stop
		}
	})
}

// soundAlarm writes to the first of the owner's chats that takes it, past the outbox, which needs
// the disk. It returns the all-clear for that chat, or the zero message if none was reached.
func (b *Bot) soundAlarm(ctx context.Context) (allClear storage.Outgoing) {
	tx := b.Store.Read(ctx)
	owners, err := tx.PeopleIn(storage.Owner)
	for _, owner := range owners {
		var accounts []string
		accounts, err = tx.Accounts(owner.ID)
		for _, account := range scheduler.ChatAccounts(accounts) {
			if err = b.sendAtOnce(ctx, account, chat.Text(diskFullText)); err == nil {
				allClear = outgoing(chat.Text(diskRoomyText), storage.CardForm)
				allClear.Lane, allClear.PersonID, allClear.Chat, allClear.Conversation = storage.AnswerLane, owner.ID, account, account
				return allClear
			}
		}
	}
	if err != nil && ctx.Err() == nil {
		b.Logger.Warn("the owner could not be told of the full disk", "error", err)
	}
	return allClear
}

// sendAtOnce sends a card that is short enough for one message.
func (b *Bot) sendAtOnce(ctx context.Context, account string, card chat.Card) error {
	name, user := scheduler.SplitAddress(account)
	platform := b.Platforms.Named(name)
	if platform == nil {
		return errors.New(scheduler.PlatformName(account) + " is not connected")
	}
	_, err := platform.Draw(card)[0](ctx, chat.Destination{Place: chat.Place{Chat: user}, Urgency: chat.Answering})
	return err
}
