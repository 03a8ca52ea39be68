package web

import (
	"math"

	"github.com/dustin/go-humanize"

	"errand/agent/models"
	"errand/storage"
)

// dayChart is a bar for each day of a month. Its coordinates are percentages, so that it fills any width and its text keeps its size.
type dayChart struct {
	Bars  []dayBar
	Lines []gridLine
	Width float64 // of a bar
}

type dayBar struct {
	usageRow
	Day          int
	Labelled     bool
	X, Middle    float64
	Top, Height  float64
	OutputHeight float64 // the part at its top that is the answers'
}

type gridLine struct {
	Y     float64
	Label string
}

const gridSteps = 2

func chartDays(days []usageRow, byCost bool) dayChart {
	top, slot := roundUp(largest(days, byCost)), 100/float64(len(days))
	chart := dayChart{Width: slot * 0.7}
	for i, day := range days {
		bar := dayBar{usageRow: day, Day: i + 1, Labelled: i == 0 || (i+1)%5 == 0, X: slot * (float64(i) + 0.15), Middle: slot * (float64(i) + 0.5), Height: percent(day.size(byCost), top)}
		if bar.Top = 100 - bar.Height; !byCost {
			bar.OutputHeight = percent(day.Output, top)
		}
		chart.Bars = append(chart.Bars, bar)
	}
	for step := range int64(gridSteps + 1) {
		value := top * step / gridSteps
		scaled, prefix := humanize.ComputeSI(float64(value))
		line := gridLine{Y: 100 - percent(step, gridSteps), Label: humanize.FtoaWithDigits(scaled, 1) + prefix}
		if byCost {
			line.Label = models.FormatMoney(storage.Money(value))
		}
		chart.Lines = append(chart.Lines, line)
	}
	return chart
}

// roundUp returns a round number, with a round half, that is at least n.
func roundUp(n int64) int64 {
	unit := int64(math.Pow10(int(math.Log10(float64(max(n, 10))))))
	return max((n+unit-1)/unit, 1) * unit
}

func percent(part, whole int64) float64 { return min(100*float64(part)/float64(max(whole, 1)), 100) }

func largest(rows []usageRow, byCost bool) (size int64) {
	for _, row := range rows {
		size = max(size, row.size(byCost))
	}
	return size
}

func withShares(rows []usageRow, byCost bool) []usageRow {
	whole := largest(rows, byCost)
	for i := range rows {
		rows[i].Share = percent(rows[i].size(byCost), whole)
	}
	return rows
}

// budgetGauge is how much of one of today's limits is used.
type budgetGauge struct {
	Label, Used, Limit, Held string
	SpentShare, UsedShare    float64
}

func budgetGauges(r *Request, m *models.Models, whose int64) (gauges []budgetGauge, err error) {
	if whose == storage.Everyone {
		whose = r.Caller.Person.ID
	}
	budgets, err := m.BudgetsToday(r.Context(), whose)
	if err != nil {
		return nil, err
	}
	for _, budget := range budgets {
		owner := "Their"
		switch {
		case budget.Scope == models.OfInstance && !r.Caller.Admin():
			continue
		case budget.Scope == models.OfInstance:
			owner = "The instance's"
		case whose == r.Caller.Person.ID:
			owner = "Your"
		}
		gauges = append(gauges, gauge(owner+" tokens", budget, false, humanize.Comma))
		if budget.Limit.Cost > 0 {
			gauges = append(gauges, gauge(owner+" cost", budget, true, func(n int64) string { return models.FormatMoney(storage.Money(n)) }))
		}
	}
	return gauges, nil
}

func gauge(label string, budget models.Budget, byCost bool, format func(int64) string) budgetGauge {
	spent, held, limit := measure(budget.Spent, byCost), measure(budget.Held, byCost), measure(budget.Limit, byCost)
	g := budgetGauge{Label: label, Used: format(spent + held)}
	if held > 0 {
		g.Held = format(held)
	}
	if limit > 0 {
		g.Limit, g.SpentShare, g.UsedShare = format(limit), percent(spent, limit), percent(spent+held, limit)
	}
	return g
}
