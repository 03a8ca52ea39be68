package table

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
)

const (
	firstRows     = 5
	fewValues     = 8  // a text column with no more than these has them listed
	mostDescribed = 60 // columns
)

func (t *Table) describe() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%d rows. Columns:\n", len(t.rows))
	for _, c := range t.columns[:min(len(t.columns), mostDescribed)] {
		fmt.Fprintf(&out, "- %s: %s\n", c.name, c.describe())
	}
	return out.String() + t.show(t.rows, firstRows)
}

// describe gives the range of a column's figures, or the few texts that it holds.
func (c *column) describe() string {
	k := c.kind()
	if k == nil {
		var texts []string
		for _, r := range c.table.rows {
			cell := r.cell(c.index)
			if cell != "" && !slices.Contains(texts, cell) {
				if texts = append(texts, cell); len(texts) > fewValues {
					return "text"
				}
			}
		}
		return clip("text ("+oneLine(strings.Join(texts, ", ")), longestCell) + ")"
	}
	var all tally
	for _, r := range c.table.rows {
		v, err := c.read(r, k)
		if err != nil {
			return k.name + ", but " + err.Error()
		}
		all.add(r, v)
	}
	if all.mixed != nil {
		return k.name + ", but " + all.mixed.Error()
	}
	return fmt.Sprintf("%s, %s to %s", k.name, all.least, all.most)
}

// show writes the first rows as the file spells them.
func (t *Table) show(rows []record, limit int) string {
	var header []string
	for _, c := range t.columns {
		header = append(header, c.name)
	}
	var shown [][]value
	for _, r := range rows[:min(len(rows), limit, longestAnswer/len(header)+1)] {
		var cells []value
		for _, c := range t.columns {
			cells = append(cells, value{text: r.cell(c.index)})
		}
		shown = append(shown, cells)
	}
	return render(header, shown, len(rows))
}

// render writes as many rows as fit, and says so if that is not all there are.
func render(header []string, rows [][]value, total int) string {
	var out strings.Builder
	writer := csv.NewWriter(&out)
	_ = writer.WriteAll([][]string{header}) // a Builder cannot fail
	shown := 0
	for ; shown < len(rows) && out.Len() < longestAnswer; shown++ {
		var cells []string
		for _, v := range rows[shown] {
			cells = append(cells, clip(v.String(), longestCell))
		}
		_ = writer.WriteAll([][]string{cells})
	}
	text := clip(out.String(), 2*longestAnswer)
	if shown < total {
		text += fmt.Sprintf("These are the first %d of %d.\n", shown, total)
	}
	return text
}
