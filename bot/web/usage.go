package web

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"errand/agent/models"
	"errand/scheduler"
	"errand/storage"
)

const (
	usageRows   = 25 // of each table
	monthLayout = "2006-01"
)

// UsageSection shows what the models cost: a member their own share, an admin everyone's.
func UsageSection(m *models.Models) Section {
	return Section{Nav: Nav{Label: "Usage", Path: "/usage", Icon: "chart"}, Routes: []Route{
		{Pattern: "GET /usage", Handle: func(r *Request) error { return showUsage(r, m) }},
		{Pattern: "POST /usage/holds/{id}/release", Who: Admins, Handle: func(r *Request) error {
			return r.changeModels(r.back(), "The hold is released.", func(tx *storage.Tx) error { return m.ReleaseHold(tx, r.Caller.Person.ID, r.ID("id")) })
		}},
	}}
}

// usagePage is one month of one person's usage, or of everyone's.
type usagePage struct {
	Whose                 string // the person that an admin is looking at, if any
	Month, Earlier, Later string
	ByCost                bool
	Sum                   usageRow
	Chart                 dayChart
	Days, Jobs, People    []usageRow
	MorePeople            int
	Budgets               []budgetGauge
	Holds                 []holdRow
	MoreJobs, MoreHolds   bool
}

// usageRow is a total with its name.
type usageRow struct {
	Label, Link, Note string
	storage.Total
	Share float64 // of the table's largest, in percent
}

func (u usageRow) Tokens() string         { return humanize.Comma(u.Amount().Tokens) }
func (u usageRow) Money() string          { return models.FormatMoney(u.Cost) }
func (u usageRow) Count(n int64) string   { return humanize.Comma(n) }
func (u usageRow) size(byCost bool) int64 { return measure(u.Amount(), byCost) }

// MoneyInColumn has a fixed number of decimals, so that a table's figures line up.
func (u usageRow) MoneyInColumn() string {
	return humanize.FormatFloat("#,###.####", float64(u.Cost)/float64(storage.MoneyUnit))
}

func measure(amount storage.Amount, byCost bool) int64 {
	if byCost {
		return int64(amount.Cost)
	}
	return amount.Tokens
}

type holdRow struct {
	usageRow
	ID    int64
	Model string
	At    time.Time
}

func showUsage(r *Request, m *models.Models) error {
	whose := r.Caller.Person.ID
	if r.Caller.Admin() {
		whose = cmp.Or(r.Number("person"), storage.Everyone)
	}
	today := m.Today()
	month, err := time.Parse(monthLayout, cmp.Or(r.FormValue("month"), today.Month()))
	if err != nil {
		return errNoPage
	}
	page := usagePage{Month: month.Format("January 2006"), Earlier: month.AddDate(0, -1, 0).Format(monthLayout), ByCost: r.FormValue("by") == "cost"}
	if month.Format(monthLayout) < today.Month() {
		page.Later = month.AddDate(0, 1, 0).Format(monthLayout)
	}
	if err := page.addDays(r, month, whose); err != nil {
		return err
	}
	if err := page.addTables(r, month.Format(monthLayout), today, whose); err != nil {
		return err
	}
	if page.Budgets, err = budgetGauges(r, m, whose); err != nil {
		return err
	}
	return r.Render("usage", page)
}

func (p *usagePage) addDays(r *Request, month time.Time, whose int64) error {
	var days []storage.Day
	var rows []usageRow
	for day := month; day.Month() == month.Month(); day = day.AddDate(0, 0, 1) {
		days, rows = append(days, storage.DayOf(day, time.UTC)), append(rows, usageRow{Label: day.Format("Mon 2 Jan")})
	}
	totals, err := r.Tx.TotalsByDay(days, whose)
	for _, total := range totals {
		rows[slices.Index(days, storage.Day(total.Period))].Total = total
	}
	p.Chart = chartDays(rows, p.ByCost)
	p.Days = withShares(slices.DeleteFunc(rows, func(row usageRow) bool { return row.Requests == 0 }), p.ByCost)
	return err
}

func (p *usagePage) addTables(r *Request, month string, today storage.Day, whose int64) error {
	people, err := r.Tx.TotalsByPerson(month, whose, p.ByCost)
	if err != nil {
		return err
	}
	for _, total := range people {
		p.Sum.Total = p.Sum.Plus(total)
	}
	p.MorePeople, people = max(len(people)-usageRows, 0), people[:min(len(people), usageRows)]
	jobs, err := r.Tx.TotalsByJob(month, whose, p.ByCost, usageRows+1)
	if err != nil {
		return err
	}
	p.MoreJobs, jobs = len(jobs) > usageRows, jobs[:min(len(jobs), usageRows)]
	holds, err := r.Tx.Holds(today, whose, usageRows+1)
	if err != nil {
		return err
	}
	p.MoreHolds, holds = len(holds) > usageRows, holds[:min(len(holds), usageRows)]
	held := make([]storage.Total, len(holds))
	for i, hold := range holds {
		held[i] = storage.Total{PersonID: hold.PersonID, JobID: hold.JobID, Charge: hold.Charge}
	}

	names, err := findUsageNames(r, slices.Concat(people, jobs, held, []storage.Total{{PersonID: whose}}))
	if err != nil {
		return err
	}
	for _, total := range jobs {
		p.Jobs = append(p.Jobs, names.ofWork(total, whose))
	}
	for i, hold := range holds {
		p.Holds = append(p.Holds, holdRow{names.ofWork(held[i], whose), hold.ID, hold.Model, hold.CreatedAt})
	}
	if whose == storage.Everyone {
		for _, total := range people {
			p.People = append(p.People, names.ofPerson(total))
		}
	} else if r.Caller.Admin() {
		p.Whose = names.person(whose)
	}
	p.Jobs, p.People = withShares(p.Jobs, p.ByCost), withShares(p.People, p.ByCost)
	return nil
}

// usageNames names totals, as far as the viewer may know.
type usageNames struct {
	r      *Request
	people map[int64]string
	jobs   map[string]storage.Job
}

func findUsageNames(r *Request, totals []storage.Total) (usageNames, error) {
	names := usageNames{r, map[int64]string{0: "Errand itself"}, map[string]storage.Job{}}
	var personIDs []int64
	var jobIDs []string
	for _, total := range totals {
		personIDs, jobIDs = append(personIDs, total.PersonID), append(jobIDs, total.JobID)
	}
	people, err := r.Tx.NamesOf(personIDs)
	if err != nil {
		return names, err
	}
	for _, person := range people {
		names.people[person.ID] = person.Name
	}
	jobs, err := r.Tx.JobsWithIDs(jobIDs)
	for _, job := range jobs {
		names.jobs[job.ID] = job
	}
	return names, err
}

func (n usageNames) person(id int64) string { return cmp.Or(n.people[id], fmt.Sprint("Person ", id)) }

func (n usageNames) ofPerson(total storage.Total) usageRow {
	row := usageRow{Label: n.person(total.PersonID), Total: total}
	if total.PersonID != 0 {
		row.Link = n.r.With("person", strconv.FormatInt(total.PersonID, 10))
	}
	return row
}

func (n usageNames) ofWork(total storage.Total, whose int64) usageRow {
	row, job := usageRow{Label: "Private job " + total.JobID, Total: total}, n.jobs[total.JobID]
	switch {
	case total.PersonID == 0:
		row.Label = "Tests of models"
	case total.JobID == "":
		row.Label = "Chat"
	case scheduler.May(n.r.Caller.Person, job, scheduler.Read):
		row.Label, row.Link = job.Name, "/jobs/"+job.ID
	}
	if whose == storage.Everyone {
		row.Note = n.person(total.PersonID)
	}
	return row
}
