package markup

import (
	"strings"

	"github.com/rivo/uniseg"
	gfm "github.com/yuin/goldmark/extension/ast"
)

// widestColumn bounds padding, so that one long cell does not stretch every row.
const widestColumn = 40

// table lays a table out for a monospace font.
func (d document) table(table *gfm.Table) string {
	var rows [][]string
	widths := make([]int, len(table.Alignments))
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			var w writer
			document{&w, d.source}.inlines(cell, Style{})
			text := strings.ReplaceAll(w.finish().Unstyled().String(), `\|`, "|") // as escaped inside code
			widths[len(cells)] = max(widths[len(cells)], min(uniseg.StringWidth(text), widestColumn))
			cells = append(cells, text)
		}
		rows = append(rows, cells)
	}

	underline := make([]string, len(widths))
	for i, width := range widths {
		underline[i] = strings.Repeat("-", width)
	}
	var lines []string
	for i, cells := range rows {
		for column, text := range cells {
			cells[column] = pad(text, widths[column], table.Alignments[column])
		}
		lines = append(lines, strings.TrimRight(strings.Join(cells, " | "), " "))
		if i == 0 {
			lines = append(lines, strings.Join(underline, "-+-"))
		}
	}
	return strings.Join(lines, "\n")
}

func pad(text string, width int, alignment gfm.Alignment) string {
	spare, before := max(width-uniseg.StringWidth(text), 0), 0
	switch alignment {
	case gfm.AlignRight:
		before = spare
	case gfm.AlignCenter:
		before = spare / 2
	}
	return strings.Repeat(" ", before) + text + strings.Repeat(" ", spare-before)
}
