package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/bot"
	"errand/bot/chat"
	"errand/scheduler"
	"errand/storage"
)

const linesPerPage = 40

// transcript is one page of a conversation, oldest first.
type transcript struct {
	Lines         []line
	Working       bool // the bot has yet to answer something
	Older, Newest string
}

// line is something that the person wrote, a message of the bot's, or a run.
type line struct {
	source int
	ID     int64
	At     time.Time
	Day    string // set on the first line of each day

	Words   string
	Card    card
	Run     *runRow
	message storage.Outgoing
}

// The tables that a conversation's lines come from. Of lines with one time, those from a later source come later.
const (
	fromRuns = iota
	fromTurns
	fromOutbox
	sources
)

// Key names the line in the page.
func (l line) Key() string { return fmt.Sprintf("line-%d-%d", l.source, l.ID) }

func (r *Request) transcript(c conversation) (t transcript, err error) {
	// The place in the conversation is an id in each source.
	var before [sources]int64
	for source, id := range strings.SplitN(r.URL.Query().Get("before"), ".", sources) {
		before[source] = number(id)
	}
	var unread [sources][]line
	if unread[fromTurns], t.Working, err = r.turnLines(c, before[fromTurns]); err != nil {
		return t, err
	}
	if unread[fromRuns], err = r.runLines(c, before[fromRuns]); err != nil {
		return t, err
	}
	messages, err := r.Tx.MessagesBefore(r.Caller.Person.ID, c.ID, before[fromOutbox], linesPerPage+1)
	if err != nil {
		return t, err
	}
	for _, message := range messages {
		unread[fromOutbox] = append(unread[fromOutbox], line{source: fromOutbox, ID: message.ID, At: message.CreatedAt, message: message})
	}
	if before != [sources]int64{} {
		t.Newest = c.Path()
	}
	for source := newestOf(unread); source >= 0; source = newestOf(unread) {
		if len(t.Lines) == linesPerPage {
			t.Older = fmt.Sprintf("%s?before=%d.%d.%d", c.Path(), before[0], before[1], before[2])
			break
		}
		t.Lines, before[source], unread[source] = append(t.Lines, unread[source][0]), unread[source][0].ID, unread[source][1:]
	}
	slices.Reverse(t.Lines)
	// In a job's conversation the run stands for its report, wherever that was sent.
	t.Lines = slices.DeleteFunc(t.Lines, func(l line) bool { return c.Job != nil && l.message.RunID != 0 })
	return t, r.drawLines(c, t.Lines)
}

// newestOf returns the source whose first line is the newest, or -1 if all are empty.
func newestOf(unread [sources][]line) int {
	newest := -1
	for source, lines := range unread {
		if len(lines) > 0 && (newest < 0 || !lines[0].At.Before(unread[newest][0].At)) {
			newest = source
		}
	}
	return newest
}

// turnLines returns what the person wrote, newest first, with what is still being answered.
func (r *Request) turnLines(c conversation, before int64) (lines []line, working bool, err error) {
	open, err := r.Tx.OpenTurnsOf(r.Caller.Account)
	if err != nil {
		return nil, false, err
	}
	turns, err := r.Tx.TurnsBefore(r.Caller.Person.ID, c.ID, before, linesPerPage+1)
	if err != nil {
		return nil, false, err
	}
	for _, turn := range open {
		var event chat.Event
		if err := json.Unmarshal([]byte(turn.Event), &event); err != nil {
			return nil, false, err
		}
		if before != 0 || event.Conversation != c.ID || slices.ContainsFunc(turns, func(done storage.Turn) bool { return done.ID == turn.ID }) {
			continue
		}
		if working, turn.Text = true, event.Text; event.Command != "" {
			turn.Text = strings.TrimSpace(r.Spell(event.Command) + " " + event.Text)
		}
		if turn.Text != "" && !isLinking(event) {
			turns = slices.Insert(turns, 0, turn)
		}
	}
	for _, turn := range turns {
		lines = append(lines, line{source: fromTurns, ID: turn.ID, At: turn.CreatedAt, Words: turn.Text})
	}
	return lines, working, nil
}

func (r *Request) runLines(c conversation, before int64) (lines []line, err error) {
	if c.Job == nil {
		return nil, nil
	}
	runs, err := r.runRows(storage.RunQuery{JobID: c.Job.ID, Before: before, Limit: linesPerPage + 1})
	for _, run := range runs {
		if run.Readable {
			lines = append(lines, line{source: fromRuns, ID: run.ID, At: *cmp.Or(run.FinishedAt, &run.CreatedAt), Run: &run})
		}
	}
	return lines, err
}

// drawLines gives lines their cards, and the first of each day its heading.
func (r *Request) drawLines(c conversation, lines []line) error {
	var reported []int64
	for _, l := range lines {
		if l.Run != nil && l.Run.State == storage.Reported {
			reported = append(reported, l.ID)
		}
	}
	deliveries, err := r.Tx.Deliveries(reported...)
	clock, pressAt := r.clock(), c.Path()+"/press"
	if c.Shared {
		pressAt = ""
	}
	for i := 0; i < len(lines) && err == nil; i++ {
		l := &lines[i]
		if day := l.At.In(clock.Zone); i == 0 || !sameDay(day, lines[i-1].At.In(clock.Zone)) {
			if l.Day = clock.Day(day); c.Job != nil {
				l.Day = dayTitle(c.Title, day)
			}
		}
		switch {
		case l.source == fromOutbox:
			if source, notice := cardIn(l.message); notice.Kind != "" {
				l.Card, err = r.drawNotice(notice, pressAt)
			} else {
				l.Card = drawCard(source, pressAt)
			}
		case l.Run != nil && l.Run.State == storage.Reported:
			if l.Card = drawCard(reportOf(l.Run.ListedRun, deliveries), pressAt); !c.Job.Mine {
				l.Card.Buttons = nil
			}
		}
		runID := l.message.RunID
		if l.Run != nil && l.Run.State == storage.Reported && l.Run.Kind != storage.Reminder {
			runID = l.ID
		}
		if runID != 0 && err == nil {
			l.Card.Files, err = r.attachments(runID)
		}
	}
	return err
}

// cardIn reads a message of the outbox, and the notice that it is, if any.
func cardIn(message storage.Outgoing) (source chat.Card, notice scheduler.Notice) {
	var err error
	switch message.Form {
	case storage.NoticeForm:
		notice, err = scheduler.DecodeNotice(message.Body)
		source = bot.CardOf(notice)
	case storage.CardForm:
		err = json.Unmarshal([]byte(message.Body), &source)
	default:
		source.Add(chat.Note, "This message held a secret, which is not kept.")
	}
	if err != nil {
		return chat.Text("This message cannot be read."), scheduler.Notice{}
	}
	return source, notice
}
