package web

import (
	"fmt"

	"errand/scheduler"
	"errand/storage"
)

const noticesPerPage = 20

func inboxSection() Section {
	unread := func(r *Request) (int, error) { return r.Tx.CountUnread(r.Caller.Person.ID, 100) }
	return Section{Nav: Nav{Label: "Inbox", Path: "/inbox", Icon: "inbox", Count: unread}, Routes: []Route{
		{Pattern: "GET /inbox", Handle: showInbox},
		{Pattern: "POST /inbox/read", Handle: markRead},
		{Pattern: "POST /inbox/{id}/press", Handle: pressInInbox},
	}}
}

type inboxPage struct {
	Notices []inboxNotice
	Unread  bool
	Paging  Paging
}

type inboxNotice struct {
	storage.InboxItem
	Card  card
	JobID string
}

func showInbox(r *Request) error {
	items, err := r.Tx.InboxBefore(r.Caller.Person.ID, r.Number("before"), noticesPerPage+1)
	if err != nil {
		return err
	}
	var page inboxPage
	items, page.Paging = Newest(r, items, noticesPerPage, func(item storage.InboxItem) int64 { return item.ID })
	for _, item := range items {
		notice, err := scheduler.DecodeNotice(item.Body)
		if err != nil {
			return err
		}
		shown := inboxNotice{InboxItem: item, JobID: notice.Job.ID}
		if shown.Card, err = r.drawNotice(notice, fmt.Sprintf("/inbox/%d/press", item.ID)); err != nil {
			return err
		}
		if closed, err := r.Tx.ProposalIsClosed(notice.ProposalID); err != nil {
			return err
		} else if closed {
			shown.Card.Buttons = nil
		}
		page.Notices, page.Unread = append(page.Notices, shown), page.Unread || item.ReadAt == nil
	}
	return r.Render("inbox", page)
}

// markRead marks one notice, or all up to the newest that the page showed. It approves nothing.
func markRead(r *Request) error {
	err := r.Store.Write(r.Context(), func(tx *storage.Tx) error {
		if id := r.Number("id"); id != 0 {
			return tx.MarkRead(r.Caller.Person.ID, id)
		}
		return tx.MarkReadUpTo(r.Caller.Person.ID, r.Number("upTo"))
	})
	if err != nil {
		return err
	}
	return r.Back("")
}

// pressInInbox leads to the web chat, where the bot answers the press.
func pressInInbox(r *Request) error {
	err := r.Store.Write(r.Context(), func(tx *storage.Tx) error { return tx.MarkRead(r.Caller.Person.ID, r.ID("id")) })
	if err != nil {
		return err
	}
	return r.press(r.Caller.Account)
}
