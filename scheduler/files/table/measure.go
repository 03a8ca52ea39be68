package table

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"
)

// averagePlaces is how many more decimal places an average has than its terms.
const averagePlaces = 4

// measure is one computation, such as sum(quantity*price).
type measure struct {
	function string
	factors  []*column // none for a count of rows
}

var measureShape = regexp.MustCompile(`(?i)^(sum|total|avg|average|mean|min|max|count)\s*(?:\((.*)\)|\s(?:of )?(.+))?$`)

func (t *Table) measure(text string) (measure, error) {
	parts := measureShape.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return measure{}, fmt.Errorf("%s is not count, or one of sum, avg, min and max with a column in parentheses", quote(text))
	}
	function, of := fold(parts[1]), strings.TrimSpace(parts[2]+parts[3])
	m := measure{function: cmp.Or(map[string]string{"total": "sum", "average": "avg", "mean": "avg"}[function], function)}
	if m.function == "count" && (of == "" || of == "*") {
		return m, nil
	}
	if c, err := t.column(of); err == nil {
		m.factors = []*column{c}
		return m, nil
	}
	for name := range strings.SplitSeq(of, "*") {
		c, err := t.column(name)
		if err != nil {
			return m, err
		}
		m.factors = append(m.factors, c)
	}
	return m, nil
}

// subject is what stands in the parentheses.
func (m measure) subject() string {
	var names []string
	for _, c := range m.factors {
		names = append(names, c.name)
	}
	return strings.Join(names, "*")
}

func (m measure) String() string { return strings.TrimSuffix(m.function+"("+m.subject()+")", "()") }

// term is what a row contributes. It is blank if any factor is.
func (m measure) term(r record) (value, error) {
	switch {
	case len(m.factors) == 0:
		return value{text: "row"}, nil
	case m.function == "count":
		return m.factors[0].read(r, nil)
	case len(m.factors) == 1 && (m.function == "min" || m.function == "max") && m.factors[0].kind() == dates:
		return m.factors[0].read(r, dates)
	case len(m.factors) == 1:
		return m.factors[0].read(r, numbers)
	}
	product, unit := decimal.NewFromInt(1), ""
	for _, c := range m.factors {
		factor, err := c.read(r, numbers)
		if err != nil || factor.text == "" {
			return value{}, err
		}
		if product = product.Mul(factor.number); factor.unit == "%" {
			product = product.Shift(-2)
		} else {
			unit = cmp.Or(unit, factor.unit)
		}
	}
	return numberValue(product, unit), nil
}

// tally is a measure's progress over some rows.
type tally struct {
	terms, blanks int64
	sum           decimal.Decimal
	least, most   value
	unit          string
	mixed         error // the terms have different currencies
}

func (t *tally) add(r record, v value) {
	if v.text == "" {
		t.blanks++
		return
	}
	if t.unit = cmp.Or(t.unit, v.unit); v.unit != "" && v.unit != t.unit && t.mixed == nil {
		t.mixed = fmt.Errorf("line %d has an amount in %s where earlier ones are in %s; take one at a time with a condition that uses contains", r.line, v.unit, t.unit)
	}
	if t.terms++; t.terms == 1 {
		t.sum, t.least, t.most = v.number, v, v
		return
	}
	if v.numeric {
		t.sum = t.sum.Add(v.number)
	}
	if v.compare(t.least) < 0 {
		t.least = v
	} else if v.compare(t.most) > 0 {
		t.most = v
	}
}

func (t *tally) result(function string) value {
	switch {
	case function == "count":
		return numberValue(decimal.NewFromInt(t.terms), "")
	case t.terms == 0 || t.mixed != nil:
		return value{}
	case function == "min":
		return t.least
	case function == "max":
		return t.most
	case function == "avg":
		average := t.sum.DivRound(decimal.NewFromInt(t.terms), max(-t.sum.Exponent(), 0)+averagePlaces)
		return value{text: average.String(), number: average, numeric: true, unit: t.unit}
	}
	return numberValue(t.sum, t.unit)
}
