//go:build linux

package faults

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"

	"errand/storage"
)

// mostComplaints keeps a failed audit readable.
const mostComplaints = 30

// audit compares what was asked for with the history, and the history with what the platforms got.
type audit struct {
	*load
	jobs   []storage.Job
	runs   map[string][]storage.Run // by job, oldest first
	outbox []storage.Outgoing

	complaints                        int
	due, ran, missed, failed          int
	requests, refused, calls, entries int
	messages, uncertain, copies       int
}

// check audits a finished load.
func (l *load) check() *audit {
	a := &audit{load: l, runs: map[string][]storage.Run{}}
	a.jobs = rows(l.world, `SELECT id, home, once, state, reason, spec, next_run_at FROM jobs WHERE name <> '`+importedName+`'`, func(j *storage.Job) []any {
		return []any{&j.ID, &j.Home, &j.Once, &j.State, &j.Reason, &j.Spec.Message, &j.NextRunAt} // the whole spec, for its marker
	})
	for _, run := range rows(l.world, `SELECT id, job_id, due_at, state, reason, data, report FROM runs ORDER BY id`, func(r *storage.Run) []any {
		return []any{&r.ID, &r.JobID, &r.DueAt, &r.State, &r.Reason, &r.Data, &r.Report}
	}) {
		a.runs[run.JobID] = append(a.runs[run.JobID], run)
	}
	a.outbox = rows(l.world, `SELECT id, lane, chat, job_id, run_id, body, state, uncertain FROM outbox ORDER BY id`, func(m *storage.Outgoing) []any {
		return []any{&m.ID, &m.Lane, &m.Chat, &m.JobID, &m.RunID, &m.Body, &m.State, &m.Uncertain}
	})

	a.checkDueTimes()
	a.checkTriggers()
	a.checkRequests()
	a.checkReports()
	a.checkDeliveries()
	assert.Zero(l.t, a.complaints, "complaints of the audit")
	for _, refusal := range append(l.telegram.Rejected(), l.slack.Rejected()...) {
		assert.Contains(l.t, refusal, "not a forum", "a platform refused a call") // topics are tried for when getMe fails
	}
	l.t.Logf("%d due times: %d ran, %d of them failed with a reason; %d recorded as missed", a.due, a.ran, a.failed, a.missed)
	l.t.Logf("%d chat requests, %d of them refused in words; %d webhook calls; %d feed entries", a.requests, a.refused, a.calls, a.entries)
	l.t.Logf("%d messages, %d marked as uncertain, %d extra copies", a.messages, a.uncertain, a.copies)
	l.t.Logf("calls to the platforms and the model: %v", &l.weather)
	return a
}

func (a *audit) expect(holds bool, format string, args ...any) {
	if !holds {
		if a.complaints++; a.complaints <= mostComplaints {
			a.t.Errorf(format, args...)
		}
	}
}

var missedTimes = regexp.MustCompile(`^Missed (\d+) times?\. \S`)

// checkDueTimes finds each of a job's times in exactly one entry of its history.
func (a *audit) checkDueTimes() {
	for _, job := range a.jobs {
		next, recurring := a.firstDue[job.ID]
		if !recurring {
			continue
		}
		for _, run := range a.runs[job.ID] {
			a.expect(run.DueAt.Equal(next), "%s: the time %v should be next in the history, but run %d is for %v", job.ID, next, run.ID, run.DueAt)
			times := 1
			if found := missedTimes.FindStringSubmatch(run.Reason); run.State == storage.Missed && found != nil {
				times, _ = strconv.Atoi(found[1])
				a.missed += times
			} else {
				a.ran++
				a.checkEnd(run)
			}
			a.due, next = a.due+times, run.DueAt.Add(time.Duration(times)*interval)
		}
		a.expect(job.State == storage.Active && job.NextRunAt.Equal(next), "%s: its history ends before %v, but it is %s %s and next due at %v",
			job.ID, next, job.State, job.Reason, job.NextRunAt)
	}
}

func (a *audit) checkEnd(run storage.Run) {
	if run.State == storage.Failed && run.Reason != "" {
		a.failed++
		return
	}
	watches := strings.HasPrefix(run.JobID, "feed")
	a.expect(run.State == storage.Reported || watches && run.State == storage.Quiet, "%s: run %d is %s: %s", run.JobID, run.ID, run.State, run.Reason)
}

// checkTriggers finds each webhook call in one run, and each entry of a feed in one report.
func (a *audit) checkTriggers() {
	for i := range hooks {
		var got []string
		for _, run := range a.runs[hookJob(i)] {
			a.checkEnd(run)
			got = append(got, marker.FindString(run.Data))
		}
		a.expectSame("the calls of "+hookJob(i), a.acts[hookJob(i)], got)
		a.calls += len(got)
	}
	for i := range feeds {
		var got []string
		for _, run := range a.runs[feedJob(i)] {
			got = append(got, markersIn(run.Report)...)
		}
		a.expectSame("the entries of "+feedJob(i), a.acts[feedJob(i)], got)
		a.entries += len(got)
	}
}

// checkRequests finds one job with one run for each request, and its receipt in the order of asking.
// Only a request that the model would not answer may have none, and then the person was told.
func (a *audit) checkRequests() {
	made := map[string]int{}
	for _, job := range a.jobs {
		if runs := a.runs[job.ID]; job.Once {
			made[marker.FindString(job.Spec.Message)]++
			a.expect(len(runs) == 1 && runs[0].State == storage.Reported, "the wake-up %s has the runs %+v", job.ID, runs)
		}
	}
	for account, asked := range a.acts {
		if !strings.Contains(account, ":") {
			continue
		}
		var saved, receipts []string
		for _, mark := range asked {
			a.expect(made[mark] <= 1, "%s made %d jobs", mark, made[mark])
			if made[mark] > 0 {
				saved = append(saved, mark)
			}
		}
		refusals := 0
		for _, message := range a.outbox {
			if message.Chat == account && message.Lane == storage.AnswerLane {
				receipts = append(receipts, markersIn(message.Body)...)
				if strings.Contains(message.Body, "The model provider is not answering") && strings.Contains(message.Body, "Nothing was saved") {
					refusals++
				}
			}
		}
		a.expectSame("the receipts of "+account, saved, receipts)
		a.expect(len(saved)+refusals == len(asked), "%s asked %d times: %d were saved and %d refused", account, len(asked), len(saved), refusals)
		a.requests, a.refused = a.requests+len(asked), a.refused+refusals
	}
}

// checkReports finds each report in one outgoing message.
func (a *audit) checkReports() {
	sent := map[string][]string{}
	for _, message := range a.outbox {
		if message.RunID != 0 {
			sent[message.JobID] = append(sent[message.JobID], fmt.Sprint(message.RunID, markersIn(message.Body)))
		}
	}
	for job, runs := range a.runs {
		var reports []string
		for _, run := range runs {
			if run.State == storage.Reported {
				reports = append(reports, fmt.Sprint(run.ID, markersIn(run.Report)))
			}
		}
		a.expectSame("the reports of "+job, reports, sent[job])
	}
}

// letter identifies a message by what both the outbox and its reader can see of it.
type letter struct {
	chat     string
	reminder bool
	content  string // its markers or, for a recurring reminder, its run; empty for other notices
}

func letterOf(chat, text string, reminder bool, run string) letter {
	content := strings.Join(markersIn(text), " ")
	if reminder && content == "" {
		content = "run " + run
	}
	return letter{chat, reminder, content}
}

// diskAlarm is part of the one message that is sent past the outbox.
const diskAlarm = "my database is full"

// arrivals returns, for each letter, the places in its platform's order at which it came.
func (a *audit) arrivals() map[letter][]int {
	arrived := map[letter][]int{}
	for place, m := range a.telegram.Messages() {
		if strings.Contains(m.Text, diskAlarm) {
			continue
		}
		run, reminder := "", false
		if len(m.Buttons) > 0 {
			run, reminder = strings.CutPrefix(m.Buttons[0].Data, "done:")
		}
		l := letterOf(telegramAccount(int(m.Chat)), m.Text, reminder, run)
		arrived[l] = append(arrived[l], place)
	}
	for place, m := range a.slack.Messages() {
		if strings.Contains(m.Text, diskAlarm) {
			continue
		}
		l := letterOf("slack:"+m.Channel, m.Text, slices.Contains(m.Buttons, "Done"), "")
		arrived[l] = append(arrived[l], place)
	}
	return arrived
}

// checkDeliveries finds each message at its platform: in order, and once unless it is marked as uncertain.
func (a *audit) checkDeliveries() {
	arrived := a.arrivals()
	stored, doubted, lastPlace := map[letter]int{}, map[letter]bool{}, map[string]int{}
	for _, message := range a.outbox {
		l := letterOf(message.Chat, message.Body, message.Lane == storage.ReminderLane, fmt.Sprint(message.RunID))
		stored[l]++
		a.messages++
		if message.Uncertain {
			doubted[l] = true
			a.uncertain++
		}
		a.expect(message.State == storage.Delivered && len(arrived[l]) >= stored[l], "message %d, %+v, is %s and came %d times", message.ID, l, message.State, len(arrived[l]))
		if l.content == "" || len(arrived[l]) == 0 {
			continue
		}
		series := "the answers to " + message.Chat
		if message.RunID != 0 {
			series = "the reports of " + message.JobID
		}
		a.expect(arrived[l][0] >= lastPlace[series], "message %d overtook one of %s", message.ID, series)
		lastPlace[series] = arrived[l][0]
	}
	for l, places := range arrived {
		if extra := len(places) - stored[l]; extra > 0 {
			a.expect(doubted[l], "%+v came %d times, is %d times in the outbox, and is not marked as uncertain", l, len(places), stored[l])
			a.copies += extra
		}
	}
}

// expectSame complains of the first difference.
func (a *audit) expectSame(what string, want, got []string) {
	at := 0
	for at < min(len(want), len(got)) && want[at] == got[at] {
		at++
	}
	a.expect(slices.Equal(want, got), "%s differ from number %d on: want %q, got %q", what, at+1, want[at:min(at+3, len(want))], got[at:min(at+3, len(got))])
}

func markersIn(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(marker.FindAllString(text, -1))))
}
