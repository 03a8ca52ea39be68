package web

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"
	"github.com/dustin/go-humanize"

	"errand/scheduler"
	"errand/storage"
)

const (
	// calendarJobs is how many jobs are shown at once, which is more than the limits let a member have.
	calendarJobs  = 250
	entriesPerDay = 20
	feedDays      = 28
	feedEvents    = 400
	feedPath      = "/calendar/feed/"
)

func calendarSection() Section {
	return Section{Nav: Nav{Label: "Calendar", Path: "/calendar", Icon: "calendar"}, Routes: []Route{
		{Pattern: "GET /calendar", Handle: showCalendar},
		{Pattern: "GET " + feedPath + "{token}", Who: Anyone, Handle: serveFeed},
	}}
}

// coming is a job's run, or its many runs of one day.
type coming struct {
	scheduler.Stretch
	Job *scheduler.Summary
}

// agenda returns the coming runs on some days, in order.
func agenda(jobs []storage.Job, viewer storage.Person, midnight time.Time, days int) (entries []coming, err error) {
	for _, job := range jobs {
		stretches, err := scheduler.Agenda(job, midnight, days)
		if err != nil {
			return nil, err
		}
		summary := scheduler.Glance(job, viewer)
		for _, stretch := range stretches {
			entries = append(entries, coming{stretch, &summary})
		}
	}
	slices.SortFunc(entries, func(a, b coming) int { return cmp.Or(a.First.Compare(b.First), cmp.Compare(a.Job.ID, b.Job.ID)) })
	return entries, nil
}

// When writes the time of a run, or the span and number of a day's many.
func (c clock) When(entry coming) string {
	if entry.Count == 1 {
		return c.Hour(entry.First)
	}
	return fmt.Sprintf("%s–%s · %s×", c.Hour(entry.First), c.Hour(entry.Last), humanize.Comma(int64(entry.Count)))
}

func (r *Request) calendarJobs(whose storage.Whose) ([]storage.Job, Paging, error) {
	jobs, err := r.Tx.FindJobs(storage.JobQuery{Viewer: r.Caller.Person, Whose: whose, States: []storage.JobState{storage.Active, storage.Paused},
		After: r.FormValue("after"), Limit: calendarJobs + 1})
	jobs, paging := r.pageOfJobs(jobs, calendarJobs)
	return jobs, paging, err
}

func (c clock) midnight(daysAhead int) time.Time {
	noon := time.Date(c.Now.Year(), c.Now.Month(), c.Now.Day()+daysAhead, 12, 0, 0, 0, c.Zone)
	start := time.Date(noon.Year(), noon.Month(), noon.Day(), 0, 0, 0, 0, c.Zone)
	if !sameDay(start, noon) { // a clock change skips this midnight
		start = start.Add(time.Hour)
	}
	return start
}

type calendarDay struct {
	Date    time.Time
	Entries []coming
	More    int // entries that are left out
	Offset  int
}

type calendarPage struct {
	Days           []calendarDay
	Previous, Next string
	Everyone       bool
	Jobs           int
	OtherJobs      Paging
}

// furthestDay bounds how far ahead the calendar pages.
const furthestDay = 371

func showCalendar(r *Request) error {
	page := calendarPage{Everyone: r.Caller.Admin() && r.FormValue("whose") == "all"}
	first, length, whose, clock := int(min(r.Number("from"), furthestDay)), 7, storage.OwnAndShared, r.clock()
	if r.FormValue("day") != "" {
		length = 1
	}
	if page.Everyone {
		whose = ""
	}
	jobs, others, err := r.calendarJobs(whose)
	if err != nil {
		return err
	}
	page.Jobs, page.OtherJobs = len(jobs), others
	entries, err := agenda(jobs, r.Caller.Person, clock.midnight(first), length)
	if err != nil {
		return err
	}
	for offset := first; offset < first+length; offset++ {
		end, _ := slices.BinarySearchFunc(entries, clock.midnight(offset+1), func(entry coming, at time.Time) int { return entry.First.Compare(at) })
		day := calendarDay{Date: clock.midnight(offset), Entries: entries[:end], Offset: offset}
		if entries = entries[end:]; length > 1 && end > entriesPerDay {
			day.Entries, day.More = day.Entries[:entriesPerDay], end-entriesPerDay
		}
		page.Days = append(page.Days, day)
	}
	if first > 0 {
		page.Previous = r.With("from", strconv.Itoa(max(first-length, 0)))
	}
	if first < furthestDay {
		page.Next = r.With("from", strconv.Itoa(first+length))
	}
	return r.Render("calendar", page)
}

// serveFeed lists the coming weeks' runs, and each job's next one however far off that is.
func serveFeed(r *Request) (err error) {
	r.Caller.Person, err = r.holder(storage.CalendarToken, strings.TrimSuffix(r.PathValue("token"), ".ics"))
	if err != nil {
		r.Caller.Person = storage.Person{}
		return err
	}
	jobs, others, err := r.calendarJobs(storage.OwnAndShared)
	if err != nil {
		return err
	}
	entries, err := agenda(jobs, r.Caller.Person, r.clock().midnight(0), feedDays)
	if err != nil {
		return err
	}
	entries = entries[:min(len(entries), feedEvents)]
	for _, job := range jobs {
		if next := job.NextRunAt; next != nil && !slices.ContainsFunc(entries, func(entry coming) bool { return entry.Job.ID == job.ID }) {
			entries = append(entries, coming{scheduler.Stretch{First: *next, Last: *next, Count: 1}, new(scheduler.Glance(job, r.Caller.Person))})
		}
	}
	feed := ics.NewCalendarFor("Errand")
	name := "Errand"
	if others.Next != "" {
		name = fmt.Sprintf("Errand (newest %d jobs)", calendarJobs)
	}
	feed.SetXWRCalName(name)
	feed.SetRefreshInterval("PT1H")
	for _, entry := range entries {
		event, title := feed.AddEvent(fmt.Sprintf("%s-%d@errand", entry.Job.ID, entry.Last.Unix())), entry.Job.Title()
		if entry.Count > 1 {
			title += fmt.Sprintf(" (%d runs)", entry.Count)
		}
		event.SetDtStampTime(r.Tx.Now)
		event.SetStartAt(entry.First)
		event.SetEndAt(entry.Last.Add(time.Minute))
		event.SetSummary(title)
		event.SetURL(r.Settings.Get().BaseURL() + jobPath(entry.Job.ID))
		event.SetTimeTransparency(ics.TransparencyTransparent)
	}
	r.Writer.Header().Set("Content-Type", "text/calendar; charset=utf-8")
	_ = feed.SerializeTo(r.Writer, ics.WithNewLineWindows) // a reader that has left needs no answer
	return nil
}
