package mail

import (
	"fmt"
	"strings"
	"time"

	"errand/bot"
	"errand/bot/markup"
	"errand/scheduler"
	"errand/storage"
)

const (
	mostNotices   = 1000 // that one mail stands for
	mostShown     = 20
	noticeLength  = 4000
	subjectLength = 90
)

// waiting returns the notices to mail, newest first, and the ids of these and of those that need no mail any more.
func waiting(tx *storage.Tx, personID int64, since time.Time) (notices []scheduler.Notice, ids []int64, err error) {
	items, err := tx.UnmailedInbox(personID, since, mostNotices)
	if err != nil {
		return nil, nil, err
	}
	for _, item := range items {
		ids = append(ids, item.ID)
		notice, err := scheduler.DecodeNotice(item.Body)
		if err != nil {
			return nil, nil, err
		}
		if closed, err := tx.ProposalIsClosed(notice.ProposalID); err != nil {
			return nil, nil, err
		} else if !closed {
			notices = append(notices, notice)
		}
	}
	return notices, ids, nil
}

// digest words notices as one mail. Its links carry no token, so a forwarded mail lets nobody in.
func digest(to string, notices []scheduler.Notice, baseURL string) letter {
	var parts []string
	for _, notice := range notices[:min(len(notices), mostShown)] {
		parts = append(parts, scheduler.Shorten(markup.Render(bot.CardOf(notice)).Unstyled().String(), noticeLength))
	}
	subject, _, _ := strings.Cut(parts[0], "\n")
	if len(notices) > 1 {
		subject = fmt.Sprintf("%d notices wait in your inbox", len(notices))
	}
	if more := len(notices) - mostShown; more > 0 {
		parts = append(parts, fmt.Sprintf("And %d more.", more))
	}
	parts = append(parts, "Read and answer in your inbox: "+baseURL+"/inbox\nChange or stop these emails: "+baseURL+"/email")
	return letter{to: to, subject: "Errand: " + scheduler.Shorten(subject, subjectLength), body: strings.Join(parts, "\n\n----\n\n") + "\n"}
}
