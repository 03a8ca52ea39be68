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
		"Jobs, reminders and answers are waiting. "
	adminsRemedy  = "Free some space there or enlarge the disk, and I carry on by myself."
	membersRemedy = "I carry on by myself once an admin has freed some space."
	diskRoomyText = "My database's disk has room again, and what was waiting is under way."
	alarmPause    = 5 * time.Second
)

// WatchDisk tells the instance's owner, and those whose jobs it holds up, once when the database's disk
// is full and once when it has room again.
func (b *Bot) WatchDisk(ctx context.Context) {
	told := map[int64]string{} // in which chat; empty for someone who cannot be reached
	b.Store.WatchDisk(ctx, func(full context.Context) {
		clear(told)
		for pause := time.Duration(0); queue.Sleep(full, pause); pause = alarmPause {
			if err := b.soundAlarm(full, told); err != nil && full.Err() == nil {
				b.Logger.Warn("not everyone could be told of the full disk", "error", err)
			}
		}
	}, func(ctx context.Context) {
		_ = b.Store.Persist(ctx, func(tx *storage.Tx) error { return sendAllClear(tx, told) }) // it fails only at a stop
	})
}

// soundAlarm tells those who wait and are not yet in told, and adds them to it.
func (b *Bot) soundAlarm(ctx context.Context, told map[int64]string) error {
	people, err := b.Store.Read(ctx).PeopleWaitingForWork()
	for _, person := range people {
		if _, done := told[person.ID]; done {
			continue
		}
		if account, failure := b.alarm(ctx, person); failure != nil {
			err = failure
		} else {
			told[person.ID] = account
		}
	}
	return err
}

// alarm writes to the first of a person's chats that takes it, past the outbox, which needs the disk.
// An error means that another try may reach them.
func (b *Bot) alarm(ctx context.Context, person storage.Person) (reached string, err error) {
	text := diskFullText + membersRemedy
	if person.Role.AtLeast(storage.Admin) {
		text = diskFullText + adminsRemedy
	}
	accounts, err := b.Store.Read(ctx).Accounts(person.ID)
	for _, account := range scheduler.ChatAccounts(accounts) {
		sendErr := b.sendAtOnce(ctx, account, chat.Text(text))
		if sendErr == nil {
			return account, nil
		}
		if failure, known := errors.AsType[*chat.Failure](sendErr); !known || failure.MayPass() {
			err = sendErr
		}
	}
	return "", err
}

func sendAllClear(tx *storage.Tx, told map[int64]string) error {
	for personID, account := range told {
		if account == "" {
			continue
		}
		message := outgoing(chat.Text(diskRoomyText), storage.CardForm)
		message.Lane, message.PersonID, message.Chat, message.Conversation = storage.AnswerLane, personID, account, account
		if err := tx.Send(message); err != nil {
			return err
		}
	}
	return nil
}

// sendAtOnce sends a card that is short enough for one message.
func (b *Bot) sendAtOnce(ctx context.Context, account string, card chat.Card) error {
	name, user := scheduler.SplitAddress(account)
	platform := b.Platforms.Named(name)
	if platform == nil {
		return errors.New(scheduler.PlatformName(account) + " is not connected")
	}
	_, err := platform.Draw(card)[0](ctx, chat.Destination{Chat: user, Urgency: chat.Answering})
	return err
}
