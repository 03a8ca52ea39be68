package table

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
)

// Table is the rows of a file, without what a spreadsheet puts around them.
type Table struct {
	format  Format
	columns []*column
	rows    []record
	shown   map[*kind][2]bool // see waysShown
	notes   []string          // what was left out or decided; every answer ends with them
}

// Read finds the table in a file's text.
func Read(text string, format Format) (*Table, error) {
	records, err := split(prepare(text))
	if err != nil {
		return nil, err
	} else if len(records) == 0 {
		return nil, errors.New("the file is empty")
	}
	t := &Table{format: format, shown: map[*kind][2]bool{}}
	if strings.Contains(text, "\uFFFD") {
		t.note(`Some characters are not UTF-8 and show as �. Give the file's encoding as format, such as "windows-1252", or have it saved as CSV UTF-8.`)
	}
	header := record{cells: make([]string, commonest(records, func(r record) int { return len(r.cells) }))}
	if !format.noHeader {
		at, err := findHeader(records, format)
		if err != nil {
			return nil, err
		}
		if header = records[at]; at > 0 {
			t.note(`Line %d is the header, and the lines above it are left out. If that is wrong, give format "header line N".`, header.line)
		}
		records = records[at+1:]
	}
	if err := t.takeRows(header, records); err != nil {
		return nil, err
	}
	t.dropTotals()
	return t, nil
}

func (t *Table) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(t.notes, note) {
		t.notes = append(t.notes, note)
	}
}

// findHeader passes over titles and lines such as "Exported:, 2027-03-01", which are narrower than the table.
func findHeader(records []record, format Format) (int, error) {
	if format.headerLine > 0 {
		if at := slices.IndexFunc(records, func(r record) bool { return r.line >= format.headerLine }); at >= 0 {
			return at, nil
		}
		return 0, fmt.Errorf("the file has no line %d", format.headerLine)
	}
	sample := records[:min(len(records), sampleSize)]
	usual := commonest(sample, record.filled)
	for _, r := range sample { // there may be more title lines than rows
		if r.figures() == 0 && r.filled() > usual && usual <= 2 {
			usual = r.filled()
		}
	}
	for i, r := range sample {
		var next record
		if i+1 < len(sample) {
			next = sample[i+1]
		}
		headerIsNext := next.filled() >= usual && next.figures() == 0
		switch filled := r.filled(); {
		case filled*2 < usual || filled == 1 && usual > 1 && (r.cells[0] != "" || headerIsNext):
		case filled < usual && (r.figures() > 0 || headerIsNext):
		case filled <= 2 && next.filled() >= usual && (strings.HasSuffix(r.cells[0], ":") || headerIsNext && next.line > r.line+1 && hasFigures(sample[i+1:])):
		case r.figures() > 0:
			return 0, fmt.Errorf(`line %d may be the header or a row, as it holds %s; give format "header line %d" or "no header"`,
				r.line, quote(r.cells[slices.IndexFunc(r.cells, isFigure)]), r.line)
		default:
			return i, nil
		}
	}
	return 0, errors.New(`no line looks like a header; give format "header line N" or "no header"`)
}

func hasFigures(records []record) bool {
	return slices.ContainsFunc(records, func(r record) bool { return r.figures() > 0 })
}

// takeRows leaves out repeated headers and the remarks under the table, and makes the columns.
func (t *Table) takeRows(header record, records []record) error {
	if len(header.cells)*len(records) > mostCells {
		return errTooManyCells
	}
	isRemark := func(r record) bool {
		return r.filled() == 1 && r.cells[0] != "" && r.figures() == 0 && header.filled() > 1
	}
	end := len(records)
	for end > 0 && isRemark(records[end-1]) {
		end--
	}
	// In a narrow table, a row that lacks its value looks the same, unless it stands apart.
	if end > 0 && end < len(records) && (header.filled() > 2 || records[end].line > records[end-1].line+1) {
		t.note("From line %d on, the file holds remarks such as %s, which are left out.", records[end].line, quote(records[end].cells[0]))
		records = records[:end]
	}
	t.rows = slices.DeleteFunc(records, func(r record) bool { return slices.Equal(r.cells, header.cells) })

	used := make([]bool, len(header.cells))
	for _, r := range t.rows {
		for i, cell := range r.cells {
			if cell == "" {
				continue
			} else if i >= len(used) {
				return fmt.Errorf("line %d has %d cells where the header has %d, so %s belongs to no column; a cell that holds the delimiter needs quotation marks",
					r.line, len(r.cells), len(used), quote(cell))
			}
			used[i] = true
		}
	}
	taken := map[string]int{}
	for i, title := range header.cells {
		if title == "" && !used[i] {
			continue
		}
		name := cmp.Or(clip(oneLine(title), 80), fmt.Sprint("column ", i+1))
		if taken[fold(name)]++; taken[fold(name)] > 1 {
			name = fmt.Sprint(name, " ", taken[fold(name)])
		}
		t.columns = append(t.columns, &column{table: t, name: name, index: i})
	}
	return nil
}

const totalWords = `(?:grand |sub-? ?|sous-)?totals?|sum|summe|gesamt(?:summe|ergebnis)?|zwischensumme|totale|totaal|totalt|total général|total general|` +
	`celkem|součet|spolu|razem|suma|summa|összesen|toplam|итого|всего|合計|合计|总计|總計|합계`

var (
	totalLabel    = regexp.MustCompile(`^(?i:` + totalWords + `)\s*:?$`)
	subtotalLabel = regexp.MustCompile(`(?i)^(?:total|sum)\b.|. (?:sub)?total:?$`) // "North Total", "Total (EUR)"
)

// dropTotals leaves out the rows that a spreadsheet computed, which would count twice.
func (t *Table) dropTotals() {
	var dropped []record
	t.rows = slices.DeleteFunc(t.rows, func(r record) bool {
		if t.isLabelledTotal(r) {
			dropped = append(dropped, r)
			return true
		}
		return false
	})
	if last := len(t.rows) - 1; len(dropped) == 0 && last >= 2 && t.addsUp(t.rows[last], t.rows[:last]) {
		dropped, t.rows = append(dropped, t.rows[last]), t.rows[:last]
	}
	clear(t.shown) // what addsUp found may have come from the total
	for _, c := range t.columns {
		c.survey, c.told = nil, false
	}
	if len(dropped) == 1 {
		t.note("Line %d is a total (%s), and is left out.", dropped[0].line, quote(strings.Join(dropped[0].cells, " ")))
	} else if len(dropped) > 1 {
		t.note("%d lines of totals are left out, starting with line %d (%s).", len(dropped), dropped[0].line, quote(strings.Join(dropped[0].cells, " ")))
	}
}

// isLabelledTotal wants nothing beside the label but numbers, since Total may also be a customer's name.
func (t *Table) isLabelledTotal(r record) bool {
	label := r.cells[slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })]
	gaps := r.filled() < len(t.columns)
	return (totalLabel.MatchString(label) || gaps && subtotalLabel.MatchString(label)) && r.count(isNumber) == r.filled()-1
}

// addsUp knows a total with no label, or one in any language, by its being the sum of the rows above.
func (t *Table) addsUp(last record, above []record) bool {
	const noCoincidence = 5 // rows; among fewer, a complete row may equal the sum by chance
	if last.count(isNumber) < last.filled()-1 || last.count(isDate) > 0 || last.filled() == len(t.columns) && len(above) < noCoincidence {
		return false
	}
	defer func(notes []string) { t.notes = notes }(t.notes) // about columns that nobody asked for
	return slices.ContainsFunc(t.columns, func(c *column) bool {
		total, err := c.read(last, numbers)
		if err != nil || total.number.IsZero() {
			return false
		}
		sum, terms := decimal.Zero, 0
		for _, r := range above {
			if v, _ := c.read(r, numbers); !v.number.IsZero() {
				sum, terms = sum.Add(v.number), terms+1
			}
		}
		return terms > 1 && sum.Equal(total.number)
	})
}
