package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
)

// condition reports whether a row is wanted.
type condition func(r record) (bool, error)

var (
	operator    = regexp.MustCompile(`(?i)>=|<=|!=|<>|==|[=<>]| (?:contains|in) `)
	conjunction = regexp.MustCompile(`(?i) and | or |[,;] `)
	isoPeriod   = regexp.MustCompile(`^\d{4}(-\d\d)?$`)
)

// filter returns the rows that meet all the conditions.
func (t *Table) filter(where []string) ([]record, error) {
	rows := t.rows
	for _, text := range where {
		wanted, err := t.conditions(text)
		if err != nil {
			return nil, err
		}
		var kept []record
		for _, r := range rows {
			if keep, err := wanted(r); err != nil {
				return nil, err
			} else if keep {
				kept = append(kept, r)
			}
		}
		rows = kept
	}
	return rows, nil
}

// conditions also takes several in one text. It splits only where another condition follows, as a value may hold "and" too.
func (t *Table) conditions(text string) (condition, error) {
	for _, either := range []bool{true, false} { // "or" binds less than "and"
		for _, at := range conjunction.FindAllStringIndex(text, -1) {
			if _, _, _, err := t.cut(text[at[1]:]); err != nil || either != strings.EqualFold(text[at[0]:at[1]], " or ") {
				continue
			}
			first, err := t.conditions(text[:at[0]])
			if err != nil {
				return nil, err
			}
			second, err := t.conditions(text[at[1]:])
			return func(r record) (bool, error) {
				if met, err := first(r); err != nil || met == either {
					return met, err
				}
				return second(r)
			}, err
		}
	}
	c, op, operand, err := t.cut(text)
	if err != nil {
		return nil, err
	}
	return c.condition(op, operand)
}

// cut splits a condition at the first operator that follows a column's name.
func (t *Table) cut(text string) (c *column, op, operand string, err error) {
	var first error
	for _, at := range operator.FindAllStringIndex(text, -1) {
		if c, err = t.column(text[:at[0]]); err == nil {
			return c, fold(text[at[0]:at[1]]), strings.TrimSpace(text[at[1]:]), nil
		}
		first = cmp.Or(first, err)
	}
	return nil, "", "", cmp.Or(first, fmt.Errorf("the condition %s needs a column, one of = != < <= > >= contains in, and a value", quote(text)))
}

func (c *column) condition(op, operand string) (condition, error) {
	unquoted := func(text string) string { return strings.Trim(text, ` "'`) }
	switch op {
	case "contains":
		part := fold(unquoted(operand))
		return func(r record) (bool, error) { return strings.Contains(fold(r.cell(c.index)), part), nil }, nil
	case "in":
		var choices []string
		for choice := range strings.SplitSeq(strings.Trim(operand, "()[]"), ",") {
			choices = append(choices, unquoted(choice))
		}
		return c.equals(choices, true)
	case "=", "==":
		return c.equals([]string{unquoted(operand)}, true)
	case "!=", "<>":
		return c.equals([]string{unquoted(operand)}, false)
	}
	k := c.kind()
	bound, ok := literal(k, unquoted(operand))
	if !ok {
		return nil, fmt.Errorf("%s compares numbers such as 1234.5 in a column of numbers, or dates such as 2027-03-31 in a column of dates, and not %s in %s", op, quote(operand), c.name)
	}
	return func(r record) (bool, error) {
		v, err := c.read(r, k)
		if err != nil || v.text == "" {
			return false, err
		}
		return strings.Contains(op, [...]string{"<", "=", ">"}[against(v, bound)+1]), nil
	}, nil
}

// equals compares figures as figures, and anything else as text in any letter case.
func (c *column) equals(choices []string, wanted bool) (condition, error) {
	k := c.kind()
	var texts []string
	var figures []value
	for _, choice := range choices {
		if figure, ok := literal(k, choice); ok {
			figures = append(figures, figure)
		} else if k != nil && k.read(choice).valid() {
			return nil, fmt.Errorf("write %s as a plain number such as 1234.5, or a date such as 2027-03-31", quote(choice))
		}
		texts = append(texts, fold(choice))
	}
	return func(r record) (bool, error) {
		cell := r.cell(c.index)
		if len(figures) == 0 || !k.read(cell).valid() {
			return slices.Contains(texts, fold(cell)) == wanted, nil
		}
		v, err := c.read(r, k)
		return slices.ContainsFunc(figures, func(figure value) bool { return against(v, figure) == 0 }) == wanted, err
	}, nil
}

// literal reads a condition's value, which is written the same whatever the file's own spelling.
func literal(k *kind, text string) (_ value, ok bool) {
	if k == nil {
		return value{}, false
	} else if k == dates && isoPeriod.MatchString(text) {
		return value{text: text}, true
	}
	read := k.read(text)
	if k == dates {
		date := cmp.Or(read.as[0], read.as[1])
		return value{text: date}, date != "" && (read.usual || read.as[1] == "" || read.as[1] == date)
	}
	number, err := decimal.NewFromString(read.as[0])
	return numberValue(number, ""), err == nil && !strings.Contains(text, ",")
}

// against compares a date only as finely as the bound is given, so that "<= 2027-03-31" includes that evening.
func against(v, bound value) int {
	if !v.numeric {
		v.text = (v.text + " 00:00:00")[:len(bound.text)]
	}
	return v.compare(bound)
}
