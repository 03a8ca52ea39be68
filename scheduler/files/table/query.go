package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// These bound a question and its answer.
const (
	longestQuery  = 2000 // bytes
	mostTerms     = 20   // computations and groupings
	usualRows     = 20
	usualGroups   = 100
	longestAnswer = 12_000 // bytes
	longestCell   = 200
)

// Query is a question to a table. The zero Query asks what its columns are.
type Query struct {
	Where   []string // conditions that must all hold, such as "date >= 2027-03-01"
	GroupBy []string // columns, or periods such as "month(date)"
	Compute []string // such as "count" or "sum(quantity*price)"
	Sort    string   // a column or a computation, and maybe "desc"
	Limit   int
}

// Answer returns the result as CSV, and under it what was left out or decided.
func (t *Table) Answer(q Query) (string, error) {
	terms := slices.Concat(q.Where, q.GroupBy, q.Compute, []string{q.Sort})
	if len(strings.Join(terms, "")) > longestQuery {
		return "", fmt.Errorf("a query can be at most %d characters long", longestQuery)
	}
	rows, err := t.filter(q.Where)
	var text string
	switch {
	case err != nil:
	case len(q.GroupBy)+len(q.Compute) > 0:
		text, err = t.summarise(q, rows)
	case len(q.Where) > 0 || q.Sort != "" || q.Limit > 0:
		text, err = t.list(q, rows)
	default:
		text = t.describe()
	}
	if err != nil {
		return "", fmt.Errorf("%w%s", err, clip(strings.Join(append([]string{"."}, t.notes...), "\n"), longestQuery))
	}
	if len(q.Where) > 0 {
		text += fmt.Sprintf("%d of %d rows meet the conditions.\n", len(rows), len(t.rows))
	}
	return strings.TrimSpace(text + clip(strings.Join(t.notes, "\n"), longestQuery)), nil
}

// parseAll also takes several terms in one text, with commas between.
func parseAll[T any](texts []string, parse func(string) (T, error)) (terms []T, err error) {
	for _, text := range texts {
		if term, err := parse(text); err == nil {
			terms = append(terms, term)
			continue
		}
		for part := range strings.SplitSeq(text, ",") {
			term, err := parse(part)
			if err != nil {
				return nil, err
			}
			terms = append(terms, term)
		}
	}
	if len(terms) > mostTerms {
		return nil, fmt.Errorf("a query can have at most %d computations and groupings", mostTerms)
	}
	return terms, nil
}

func (t *Table) summarise(q Query, rows []record) (string, error) {
	keys, err := parseAll(q.GroupBy, t.key)
	if err != nil {
		return "", err
	}
	measures, err := parseAll(q.Compute, t.measure)
	if err != nil {
		return "", err
	} else if len(measures) == 0 {
		measures = []measure{{function: "count"}}
	}
	var header, subjects []string
	for _, k := range keys {
		header, subjects = append(header, k.String()), append(subjects, k.column.name)
	}
	for _, m := range measures {
		header, subjects = append(header, m.String()), append(subjects, m.subject())
	}
	groups, all, err := tallyUp(rows, keys, measures)
	if err != nil {
		return "", err
	}
	for i, m := range measures {
		if blanks := all.tallies[i].blanks; blanks > 0 && m.function != "count" {
			t.note("Rows with no figure in %s are not counted in it: %d.", m.subject(), blanks)
		}
	}
	if len(keys) == 0 {
		return render(header, [][]value{all.cells(measures)}, 1), nil
	}

	var results [][]value
	for _, g := range groups {
		results = append(results, g.cells(measures))
	}
	if q.Sort != "" {
		name, descending := direction(q.Sort)
		by, err := t.resultNamed(name, header, subjects)
		if err != nil {
			return "", err
		}
		slices.SortStableFunc(results, func(a, b []value) int { return order(a[by], b[by], descending) })
	}
	var totals []string
	for i, total := range all.cells(measures)[len(keys):] {
		if total.text != "" {
			totals = append(totals, fmt.Sprint(measures[i], " = ", total))
		}
	}
	if slices.ContainsFunc(keys, func(k key) bool { return k.period == "week" }) {
		t.note("A week goes by the date of its Monday.")
	}
	return render(header, results[:min(len(results), cmp.Or(max(q.Limit, 0), usualGroups))], len(results)) +
		fmt.Sprintf("All %d groups together: %s\n", len(groups), strings.Join(totals, ", ")), nil
}

// resultNamed finds a column of the result by any spelling of its title, or by what it is computed from.
func (t *Table) resultNamed(name string, header, subjects []string) (int, error) {
	spellings := []string{name}
	if m, err := t.measure(name); err == nil {
		spellings = append(spellings, m.String())
	}
	if k, err := t.key(name); err == nil {
		spellings = append(spellings, k.String())
	}
	named := func(title string) bool {
		return slices.ContainsFunc(spellings, func(spelling string) bool { return fold(spelling) == fold(title) })
	}
	if at := slices.IndexFunc(header, named); at >= 0 {
		return at, nil
	} else if at = slices.IndexFunc(subjects, named); at >= 0 {
		return at, nil
	}
	return 0, fmt.Errorf("the result has no %s to sort by, only %s", quote(name), strings.Join(header, ", "))
}

func (t *Table) list(q Query, rows []record) (string, error) {
	if q.Sort != "" {
		name, descending := direction(q.Sort)
		c, err := t.column(name)
		if err != nil {
			return "", err
		}
		type keyed struct {
			value
			record
		}
		sorted := make([]keyed, len(rows))
		for i, r := range rows {
			if sorted[i].value, err = c.read(r, c.kind()); err != nil {
				return "", err
			}
			sorted[i].record = r
		}
		slices.SortFunc(sorted, func(a, b keyed) int { return cmp.Or(order(a.value, b.value, descending), a.line-b.line) })
		rows = make([]record, len(sorted))
		for i := range sorted {
			rows[i] = sorted[i].record
		}
	}
	return t.show(rows, cmp.Or(max(q.Limit, 0), usualRows)), nil
}

var directionShape = regexp.MustCompile(`(?is)^\s*(-?)(.*?)(?:[\s,:]+(asc|desc)(?:ending)?)?\s*$`)

func direction(sort string) (name string, descending bool) {
	parts := directionShape.FindStringSubmatch(sort)
	return parts[2], parts[1] != "" || strings.EqualFold(parts[3], "desc")
}

// order puts blanks last in either direction.
func order(a, b value, descending bool) int {
	if descending || a.text == "" || b.text == "" { // as text, a blank is the least
		return b.compare(a)
	}
	return a.compare(b)
}
