package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const mostGroups = 100_000

// key is what rows are grouped by: a column, or a period of its dates.
type key struct {
	column *column
	period string
}

var periodShape = regexp.MustCompile(`(?i)^(day|week|month|quarter|year)\s*(?:\((.*)\))?$`)

func (t *Table) key(text string) (key, error) {
	c, err := t.column(text)
	parts := periodShape.FindStringSubmatch(strings.TrimSpace(text))
	if err == nil || parts == nil {
		return key{column: c}, err
	}
	if parts[2] == "" { // plain "month" is clear enough where only one column has dates
		dated := slices.DeleteFunc(slices.Clone(t.columns), func(c *column) bool { return c.kind() != dates })
		if len(dated) != 1 {
			return key{}, fmt.Errorf("name the column of dates, as in %s(date)", parts[1])
		}
		parts[2] = dated[0].name
	}
	c, err = t.column(parts[2])
	return key{column: c, period: fold(parts[1])}, err
}

func (k key) String() string {
	if k.period == "" {
		return k.column.name
	}
	return k.period + "(" + k.column.name + ")"
}

func (k key) of(r record) (value, error) {
	if k.period != "" {
		v, err := k.column.read(r, dates)
		if v.text != "" {
			v.text = period(k.period, v.text)
		}
		return v, err
	}
	cell, columnKind := r.cell(k.column.index), k.column.kind()
	if columnKind == nil || !columnKind.read(cell).valid() {
		return k.column.read(r, nil)
	}
	v, err := k.column.read(r, columnKind)
	if v.numeric && strings.Contains(v.text, ".") { // 1.50 is 1.5, but an id such as 007 keeps its zeros
		v.text = v.number.String()
	}
	return v, err
}

type group struct {
	keys    []value
	tallies []tally
}

// cells returns a group's keys and then its results.
func (g *group) cells(measures []measure) []value {
	cells := slices.Clone(g.keys)
	for i, m := range measures {
		cells = append(cells, g.tallies[i].result(m.function))
	}
	return cells
}

// tallyUp returns the groups in the order of their keys, and one of all the rows.
func tallyUp(rows []record, keys []key, measures []measure) (groups []*group, all *group, err error) {
	all = &group{keys: make([]value, len(keys)), tallies: make([]tally, len(measures))}
	found, values := map[string]*group{}, make([]value, len(keys))
	for _, r := range rows {
		var name strings.Builder
		for i, k := range keys {
			if values[i], err = k.of(r); err != nil {
				return nil, nil, err
			}
			name.WriteString(fold(values[i].String()) + "\n")
		}
		g := found[name.String()]
		if g == nil {
			if len(groups) == mostGroups {
				return nil, nil, fmt.Errorf("that makes more than %d groups", mostGroups)
			}
			g = &group{keys: slices.Clone(values), tallies: make([]tally, len(measures))}
			found[name.String()], groups = g, append(groups, g)
		}
		for i, m := range measures {
			term, err := m.term(r)
			g.tallies[i].add(r, term)
			if err = cmp.Or(err, g.tallies[i].mixed); err != nil {
				return nil, nil, err
			}
			all.tallies[i].add(r, term)
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return slices.CompareFunc(a.keys, b.keys, value.compare) })
	return groups, all, nil
}
