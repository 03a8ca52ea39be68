package web

import (
	"cmp"
	"crypto/rand"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"time"

	"errand/bot/markup"
	"errand/scheduler"
	"errand/storage"
)

func conversationsSection() Section {
	return Section{Nav: Nav{Label: "Conversations", Path: "/conversations", Icon: "chat"}, Routes: []Route{
		{Pattern: "GET /conversations", Handle: listConversations},
		{Pattern: "GET /conversations/new", Handle: newConversation},
		{Pattern: "GET /conversations/{id}", Handle: showConversation},
		{Pattern: "POST /conversations/{id}", Handle: say, TakesFiles: true},
		{Pattern: "POST /conversations/{id}/press", Handle: pressInConversation},
	}}
}

func conversationPath(id string) string { return "/conversations/" + url.PathEscape(id) }

func newConversation(r *Request) error {
	return r.Redirect(conversationPath(scheduler.ConversationIn(r.Caller.Account, strings.ToLower(rand.Text()[:8]))), "")
}

// listed is a conversation in the list.
type listed struct {
	ID, Title, Icon, Gist string
	At                    time.Time // of its latest line; zero if it has none
	Ago                   template.HTML
	Filed                 []*listed
}

// Path is the conversation's page.
func (l *listed) Path() string { return conversationPath(l.ID) }

type conversationList struct {
	Own, OfJobs []*listed
	Paging      Paging
}

func listConversations(r *Request) (err error) {
	var page conversationList
	if page.Own, err = r.ownConversations(); err != nil {
		return err
	}
	jobs, err := r.Tx.FindJobs(storage.JobQuery{Viewer: r.Caller.Person, Whose: storage.OwnAndShared, Recurring: true, After: r.FormValue("after"),
		States: []storage.JobState{storage.Active, storage.Paused, storage.Ended, storage.Removed}, Limit: jobsPerPage + 1})
	if err != nil {
		return err
	}
	jobs, page.Paging = r.pageOfJobs(jobs, jobsPerPage)
	jobs = slices.DeleteFunc(jobs, func(job storage.Job) bool { return job.LastRunAt == nil && !job.State.Listed() })
	entries, unfiled := make([]*listed, len(jobs)), slices.Clone(page.Own)
	for i, job := range jobs {
		if entries[i] = r.jobConversation(job); job.Spec.Conversation == "" {
			unfiled = append(unfiled, entries[i])
		}
	}
	for i, job := range jobs {
		if at := slices.IndexFunc(unfiled, func(l *listed) bool { return l.ID == job.Spec.Conversation }); at >= 0 {
			unfiled[at].Filed = append(unfiled[at].Filed, entries[i])
		} else {
			page.OfJobs = append(page.OfJobs, entries[i])
		}
	}
	for _, list := range [][]*listed{page.Own, page.OfJobs} {
		slices.SortStableFunc(list, func(a, b *listed) int { return b.At.Compare(a.At) })
	}
	return r.Render("conversations", page)
}

func (r *Request) jobConversation(job storage.Job) *listed {
	entry := &listed{ID: scheduler.ConversationOf(job.ID), Title: job.Name, Icon: kindIcon(job.Kind), Gist: "It has not run yet"}
	if job.LastRunAt != nil {
		clock := r.clock()
		entry.At, entry.Ago, entry.Title = *job.LastRunAt, clock.Ago(*job.LastRunAt), dayTitle(job.Name, job.LastRunAt.In(clock.Zone))
		entry.Gist = cmp.Or(map[storage.RunState]string{storage.Quiet: "Checked, nothing new"}[job.LastState], runBadge(job.LastState).Words)
	}
	if !job.State.Listed() {
		entry.Gist += " · job " + string(job.State)
	}
	return entry
}

// dayTitle names one day of a job's conversation.
func dayTitle(name string, day time.Time) string { return name + " · " + day.Format("Jan 2") }

// ownConversations lists where a person has talked or been written to, apart from their jobs' conversations.
func (r *Request) ownConversations() (own []*listed, err error) {
	ids, err := r.Tx.Conversations(r.Caller.Person.ID, scheduler.MostConversations)
	if err != nil {
		return nil, err
	}
	accounts, err := r.Tx.Accounts(r.Caller.Person.ID)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(append(ids, accounts...)))) {
		if _, ofJob := scheduler.JobOfConversation(id); ofJob {
			continue
		}
		latest, err := r.Tx.MessagesBefore(r.Caller.Person.ID, id, 0, 1)
		if err != nil {
			return nil, err
		}
		entry := &listed{ID: id, Icon: "chat", Gist: "Nothing has been said yet"}
		if len(latest) > 0 {
			entry.At, entry.Ago, entry.Gist = latest[0].CreatedAt, r.clock().Ago(latest[0].CreatedAt), gistOf(latest[0])
		} else if id != r.Caller.Account && !slices.Contains(ids, id) {
			continue
		}
		if entry.Title, err = r.conversationTitle(id); err != nil {
			return nil, err
		}
		own = append(own, entry)
	}
	return own, nil
}

func gistOf(message storage.Outgoing) string {
	source, _ := cardIn(message)
	source.Blocks = source.Blocks[:min(len(source.Blocks), 1)]
	for i, block := range source.Blocks {
		source.Blocks[i].Text = scheduler.Shorten(block.Text, 300)
	}
	return scheduler.Shorten(markup.Render(source).String(), 140)
}

// conversationTitle names a conversation that is the viewer's. One begun on the page goes by its first words.
func (r *Request) conversationTitle(id string) (string, error) {
	chat, thread := scheduler.SplitConversation(id)
	if platform, _ := scheduler.SplitAddress(chat); platform != scheduler.WebPlatform {
		return scheduler.ConversationName(r.Tx, id)
	} else if thread == "" {
		return "Web chat", nil
	}
	words, err := r.Tx.FirstWords(r.Caller.Person.ID, id)
	return cmp.Or(scheduler.Shorten(words, 60), "New chat"), err
}
