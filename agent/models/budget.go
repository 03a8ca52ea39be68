package models

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"errand/scheduler"
	"errand/storage"
)

// Scope is what a budget bounds.
type Scope int

// The scopes.
const (
	OfRun Scope = iota
	OfTurn
	OfPerson
	OfInstance
)

// Budget is a limit and what counts against it.
type Budget struct {
	Scope    Scope
	Limit    storage.Amount // zero in a measure is no limit
	Spent    storage.Amount
	Held     storage.Amount // for requests whose outcome is unknown
	InFlight storage.Amount
}

func (b Budget) daily() bool { return b.Scope >= OfPerson }

// fits reports whether there is room for need now. What costs nothing fits any budget of money.
func (b Budget) fits(need storage.Amount) bool {
	after := b.Spent.Plus(b.Held).Plus(b.InFlight).Plus(need)
	return (b.Limit.Tokens == 0 || after.Tokens <= b.Limit.Tokens) && (b.Limit.Cost == 0 || need.Cost == 0 || after.Cost <= b.Limit.Cost)
}

// atBest is the budget if all that is in flight turns out to cost nothing.
func (b Budget) atBest() Budget {
	b.InFlight = storage.Amount{}
	return b
}

// refusal explains why there is no room for need.
func (b Budget) refusal(need storage.Amount) *scheduler.Failure {
	limit := humanize.Comma(b.Limit.Tokens) + " tokens"
	if b.atBest().fits(storage.Amount{Tokens: need.Tokens}) && b.Limit.Cost > 0 {
		limit = FormatMoney(b.Limit.Cost) + " in money"
	}
	failure := &scheduler.Failure{Refusal: true, Shared: b.daily(), Cause: "budget", Remedy: "Ask for less at once, or have an admin raise the budget."}
	whose := [...]string{OfRun: "The run's budget", OfTurn: "This message's budget", OfPerson: "Your daily budget", OfInstance: "This instance's daily budget"}
	failure.Reason = fmt.Sprintf("%s of %s is used up.", whose[b.Scope], limit)
	switch {
	case b.daily() && b.Held.Tokens > 0:
		failure.Remedy = "It renews at midnight, or an admin can raise it or release its holds on the Usage page. Reminders and plain watches go on."
	case b.daily():
		failure.Remedy = "It renews at midnight, or an admin can raise it. Reminders and plain watches go on."
	}
	return failure
}

// FormatMoney writes an amount with two decimals, or with enough more to show a small one.
func FormatMoney(amount storage.Money) string {
	units := float64(amount) / float64(storage.MoneyUnit)
	if amount == 0 || amount >= storage.MoneyUnit {
		return humanize.FormatFloat("#,###.##", units)
	}
	decimals := min(2-int(math.Floor(math.Log10(units))), 9)
	digits := strings.TrimRight(fmt.Sprintf("%.*f", decimals, units), "0")
	return digits + strings.Repeat("0", max(len("0.00")-len(digits), 0))
}

// limit returns a scope's limit in the settings in force.
func (m *Models) limit(scope Scope) storage.Amount {
	s := m.Settings.Get()
	tokens := [...]int{OfRun: s.Limits.RunTokens, OfTurn: s.Limits.TurnTokens, OfPerson: s.Budgets.PersonTokens, OfInstance: s.Budgets.InstanceTokens}
	money := [...]float64{OfRun: s.Budgets.RunMoney, OfTurn: s.Budgets.TurnMoney, OfPerson: s.Budgets.PersonMoney, OfInstance: s.Budgets.InstanceMoney}
	return storage.Amount{Tokens: int64(tokens[scope]), Cost: storage.Money(math.Round(money[scope] * float64(storage.MoneyUnit)))}
}

// Today is the day whose budgets are in force.
func (m *Models) Today() storage.Day { return storage.DayOf(m.Store.Now(), m.zone()) }

// dayBudget is the budget that a day's total counts against. The service itself has none of its own.
func (m *Models) dayBudget(standing storage.Standing) Budget {
	budget := Budget{Scope: OfPerson, Spent: standing.Amount(), Held: standing.Reserved.Minus(standing.InFlight), InFlight: standing.InFlight}
	if standing.PersonID == storage.Everyone {
		budget.Scope = OfInstance
	}
	if standing.PersonID != 0 {
		budget.Limit = m.limit(budget.Scope)
	}
	return budget
}

// dayBudgets returns a person's budget and the instance's, and what the person's last refused request needed.
func (m *Models) dayBudgets(ctx context.Context, personID int64) (budgets []Budget, refused storage.Amount, err error) {
	standings, err := m.Store.Read(ctx).Standings(m.Today(), personID)
	for _, id := range []int64{personID, storage.Everyone} {
		standing := storage.Standing{PersonID: id}
		for _, found := range standings {
			if found.PersonID == id {
				standing = found
			}
		}
		budgets, refused = append(budgets, m.dayBudget(standing)), refused.Plus(standing.Refused)
	}
	return budgets, refused, err
}

// BudgetSpent reports whether a day's budget has refused a request of this person's, and still has no room for it.
func (m *Models) BudgetSpent(ctx context.Context, personID int64) (bool, error) {
	budgets, refused, err := m.dayBudgets(ctx, personID)
	if err != nil || refused.Tokens == 0 {
		return false, err
	}
	return !budgets[0].atBest().fits(refused) || !budgets[1].atBest().fits(refused), nil
}

// BudgetsToday returns a person's budget and the instance's, in that order.
func (m *Models) BudgetsToday(ctx context.Context, personID int64) ([]Budget, error) {
	budgets, _, err := m.dayBudgets(ctx, personID)
	return budgets, err
}
