package storage

import (
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
)

// Money is an amount in billionths of the currency in which prices were entered, so that sums are exact.
type Money int64

// MoneyUnit is one of that currency.
const MoneyUnit Money = 1e9

// Day is a date in the instance's zone, such as "2027-03-01".
type Day string

// DayOf returns the day on which an instant falls.
func DayOf(at time.Time, zone *time.Location) Day { return Day(at.In(zone).Format(time.DateOnly)) }

// Month is the day's month, such as "2027-03".
func (d Day) Month() string { return string(d[:len("2006-01")]) }

// Amount is spending in the two measures that budgets have.
type Amount struct {
	Tokens int64
	Cost   Money
}

// Plus adds two amounts.
func (a Amount) Plus(b Amount) Amount { return Amount{a.Tokens + b.Tokens, a.Cost + b.Cost} }

// Minus takes b from a.
func (a Amount) Minus(b Amount) Amount { return Amount{a.Tokens - b.Tokens, a.Cost - b.Cost} }

// Charge is the tokens and cost of one or more model requests.
type Charge struct {
	Input  int64
	Cached int64 // the part of Input that came from the provider's cache
	Output int64
	Cost   Money
}

// Amount is what the charge takes from a budget.
func (c Charge) Amount() Amount { return Amount{c.Input + c.Output, c.Cost} }

// Request is one request to a model. While it is open, its charge is what was reserved for it.
type Request struct {
	ID       int64
	Day      Day
	PersonID int64 // zero for the service itself
	JobID    string
	RunID    int64
	TurnID   int64
	Model    string
	Charge
	// LostAt is nil once the request is settled. An open request is in flight before it, and a hold from then on.
	LostAt    *time.Time
	CreatedAt time.Time
}

// Everyone stands for the whole instance where a person's id is asked for.
const Everyone int64 = -1

// Total is a running sum of settled requests. Each day has one for each person and one for Everyone,
// which the budgets use. Each month has one for each job, and one with no job for each person's chat.
type Total struct {
	Period   string // a day or a month
	PersonID int64
	JobID    string
	Requests int64
	Charge
	Avoided  int64  // runs of a watch with a prompt that asked no model
	Reserved Amount `gorm:"embedded;embeddedPrefix:reserved_"` // by open requests, holds included
	Refused  Amount `gorm:"embedded;embeddedPrefix:refused_"`  // the least that the last refused request needed
}

// Plus adds up the settled requests and avoided calls of two totals.
func (t Total) Plus(u Total) Total {
	return Total{Requests: t.Requests + u.Requests, Avoided: t.Avoided + u.Avoided,
		Charge: Charge{t.Input + u.Input, t.Cached + u.Cached, t.Output + u.Output, t.Cost + u.Cost}}
}

// Reserve stores open requests, and returns their days' totals with them counted. Those stay locked until
// the transaction ends, so a caller that finds a budget exceeded can fail it and no other has seen the excess.
func (tx *Tx) Reserve(requests []*Request) ([]Total, error) {
	var changes []Total
	for _, request := range requests {
		request.ID = 0 // it may have had one in a transaction that failed
		storable(&request.Model)
		for _, personID := range []int64{Everyone, request.PersonID} {
			changes = append(changes, Total{Period: string(request.Day), PersonID: personID, Reserved: request.Amount()})
		}
	}
	if err := tx.db.Create(requests).Error; err != nil {
		return nil, err
	}
	statement, rows := changeTotals(changes)
	return all[Total](tx.db.Raw(statement+" RETURNING person_id, input, output, cost, reserved_tokens, reserved_cost", rows...))
}

// Settlement is an open request and what it was charged.
type Settlement struct {
	Request Request
	Charge  Charge
}

// Settle replaces the reservations of those requests that are still open with their charges, and counts them.
func (tx *Tx) Settle(settlements ...Settlement) (settled int, err error) {
	var changes []Total
	for _, s := range settlements {
		// The person is read back because accounts may have been linked meanwhile.
		payers, err := all[int64](tx.db.Raw(`
			UPDATE requests SET input = ?, cached = ?, output = ?, cost = ?, lost_at = NULL WHERE id = ? AND lost_at IS NOT NULL RETURNING person_id`,
			s.Charge.Input, s.Charge.Cached, s.Charge.Output, s.Charge.Cost, s.Request.ID))
		if err != nil {
			return 0, err
		}
		for _, payer := range payers {
			day, count, freed := string(s.Request.Day), min(s.Charge.Input, 1), Amount{}.Minus(s.Request.Amount())
			settled, changes = settled+1, append(changes,
				Total{Period: day, PersonID: Everyone, Requests: count, Charge: s.Charge, Reserved: freed},
				Total{Period: day, PersonID: payer, Requests: count, Charge: s.Charge, Reserved: freed},
				Total{Period: s.Request.Day.Month(), PersonID: payer, JobID: s.Request.JobID, Requests: count, Charge: s.Charge})
		}
	}
	if settled == 0 {
		return 0, nil
	}
	statement, rows := changeTotals(changes)
	return settled, tx.db.Exec(statement, rows...).Error
}

// changeTotals returns one statement that adds all the changes to their totals.
func changeTotals(changes []Total) (statement string, rows []any) {
	var sums []Total
	for _, change := range changes {
		at := slices.IndexFunc(sums, func(sum Total) bool {
			return sum.PersonID == change.PersonID && sum.Period == change.Period && sum.JobID == change.JobID
		})
		if at < 0 {
			sums = append(sums, change)
			continue
		}
		sum := sums[at].Plus(change)
		sums[at].Requests, sums[at].Charge, sums[at].Reserved = sum.Requests, sum.Charge, sums[at].Reserved.Plus(change.Reserved)
	}
	for _, t := range sums {
		rows = append(rows, []any{t.Period, t.PersonID, t.JobID, t.Requests, t.Input, t.Cached, t.Output, t.Cost, t.Reserved.Tokens, t.Reserved.Cost})
	}
	return `INSERT INTO totals (period, person_id, job_id, requests, input, cached, output, cost, reserved_tokens, reserved_cost) VALUES ?` +
		strings.Repeat(", ?", len(rows)-1) + addToTotals, rows
}

const addToTotals = `
	ON CONFLICT (period, person_id, job_id) DO UPDATE SET requests = totals.requests + excluded.requests, input = totals.input + excluded.input,
		cached = totals.cached + excluded.cached, output = totals.output + excluded.output, cost = totals.cost + excluded.cost,
		avoided = totals.avoided + excluded.avoided,
		reserved_tokens = totals.reserved_tokens + excluded.reserved_tokens, reserved_cost = totals.reserved_cost + excluded.reserved_cost`

// Lose makes holds of those of the requests that are open.
func (tx *Tx) Lose(ids ...int64) error {
	return tx.db.Model(&Request{}).Where("id IN ? AND lost_at IS NOT NULL", ids).Update("lost_at", tx.Now).Error
}

// NoteRefusal records how much a request needed that a day's budget had no room for.
func (tx *Tx) NoteRefusal(day Day, personID int64, needed Amount) error {
	return tx.db.Exec(`
		INSERT INTO totals (period, person_id, job_id, refused_tokens, refused_cost) VALUES (?, ?, '', ?, ?)
		ON CONFLICT (period, person_id, job_id) DO UPDATE SET refused_tokens = excluded.refused_tokens, refused_cost = excluded.refused_cost`,
		day, personID, needed.Tokens, needed.Cost).Error
}

// CountAvoidedCall records that a watch with a prompt ran and did not need the model.
func (tx *Tx) CountAvoidedCall(job Job, zone *time.Location) error {
	return tx.db.Exec(`INSERT INTO totals (period, person_id, job_id, avoided) VALUES (?, ?, ?, 1)`+addToTotals,
		DayOf(tx.Now, zone).Month(), job.OwnerID, job.ID).Error
}

// MergeSpending gives one person's requests and totals to another.
func (tx *Tx) MergeSpending(from, into int64) error {
	if err := tx.db.Model(&Request{}).Where("person_id = ?", from).Update("person_id", into).Error; err != nil {
		return err
	}
	const sums = "job_id, requests, input, cached, output, cost, avoided, reserved_tokens, reserved_cost"
	err := tx.db.Exec(`INSERT INTO totals (period, person_id, `+sums+`) SELECT period, ?, `+sums+` FROM totals WHERE person_id = ?`+addToTotals, into, from).Error
	if err != nil {
		return err
	}
	return tx.db.Where("person_id = ?", from).Delete(&Total{}).Error
}

// Standing is a day's total, with the part of its reservations that is in flight and may yet be freed.
type Standing struct {
	Total
	InFlight Amount `gorm:"embedded;embeddedPrefix:flying_"`
}

// Standings returns a day's standing for Everyone and for a person, in that order, as of one moment.
// One for which nothing was ever asked is left out.
func (tx *Tx) Standings(day Day, personID int64) ([]Standing, error) {
	const flying = ` FROM requests WHERE day = totals.period AND lost_at > ? AND totals.person_id IN (-1, requests.person_id))`
	return all[Standing](tx.db.Raw(`
		SELECT *, (SELECT coalesce(sum(input + output), 0)`+flying+` AS flying_tokens, (SELECT coalesce(sum(cost), 0)`+flying+` AS flying_cost
		FROM totals WHERE period = ? AND person_id IN (-1, ?) ORDER BY person_id`, tx.Now, tx.Now, day, personID))
}

// RequestsOf returns the requests of a run or a turn; the other id is zero.
func (tx *Tx) RequestsOf(runID, turnID int64) ([]Request, error) {
	return all[Request](tx.db.Where("run_id = ? AND turn_id = ?", runID, turnID))
}

// Holds returns a day's newest holds, of one person or of Everyone.
func (tx *Tx) Holds(day Day, personID int64, limit int) ([]Request, error) {
	return all[Request](ofPerson(tx.holds(day), personID).Order("lost_at DESC, id DESC").Limit(limit))
}

// Hold returns one of a day's holds.
func (tx *Tx) Hold(day Day, id int64) (Request, error) {
	return one[Request](tx.holds(day).Where("id = ?", id))
}

func (tx *Tx) holds(day Day) *gorm.DB { return tx.db.Where("day = ? AND lost_at <= ?", day, tx.Now) }

func ofPerson(query *gorm.DB, personID int64) *gorm.DB {
	if personID == Everyone {
		return query
	}
	return query.Where("person_id = ?", personID)
}
