package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
)

// kind is numbers or dates. People write each in two ways, which some cells do not tell apart.
type kind struct {
	name string
	ways [2]string // as a format names them
	read func(cell string) readings
}

// way is an index into a kind's ways.
type way int

var (
	numbers = &kind{"number", [2]string{"decimal point", "decimal comma"}, readNumber}
	dates   = &kind{"date", [2]string{"day first", "month first"}, readDate}
	kinds   = []*kind{numbers, dates}
)

// readings are what a cell means in each way; empty where it cannot be read that way.
type readings struct {
	as    [2]string
	usual bool // the first way holds unless something speaks against it
	unit  string
}

func (r readings) valid() bool { return r.as != [2]string{} }

func isFigure(cell string) bool { return isNumber(cell) || isDate(cell) }

// isBlank also knows what people write for a figure that is missing.
func isBlank(cell string) bool {
	return len(cell) <= 4 && slices.Contains([]string{"", "-", "–", "—", "n/a", "na", "null", "none", "nan"}, strings.ToLower(cell))
}

// value is a cell or a result. The zero value is a blank.
type value struct {
	text    string // a date or a number in its one spelling
	number  decimal.Decimal
	numeric bool
	unit    string
}

func numberValue(number decimal.Decimal, unit string) value {
	return value{text: number.StringFixed(max(-number.Exponent(), 0)), number: number, numeric: true, unit: unit}
}

func (v value) String() string { return strings.TrimSpace(v.text + " " + v.unit) }

func (v value) compare(other value) int {
	if v.numeric && other.numeric {
		return v.number.Cmp(other.number)
	}
	return cmp.Compare(strings.ToLower(v.text), strings.ToLower(other.text))
}

type column struct {
	table  *Table
	name   string
	index  int
	survey *survey // nil until it is needed
	told   bool    // a note says how its doubtful cells are read
}

// survey is what all of a column's cells show.
type survey struct {
	kind  *kind             // what most of them are; nil for text
	shown map[*kind][2]bool // the ways that some cell can only be read in
}

func (c *column) surveyed() *survey {
	if c.survey != nil {
		return c.survey
	}
	c.survey = &survey{shown: map[*kind][2]bool{}}
	filled, counts := 0, map[*kind]int{}
	for _, r := range c.table.rows {
		cell := r.cell(c.index)
		if isBlank(cell) {
			continue
		}
		filled++
		for _, k := range kinds {
			if read := k.read(cell); read.valid() {
				shown := c.survey.shown[k]
				c.survey.shown[k] = [2]bool{shown[0] || read.as[1] == "", shown[1] || read.as[0] == ""}
				counts[k]++
				break
			}
		}
	}
	for k, n := range counts {
		if n*2 > filled {
			c.survey.kind = k
		}
	}
	return c.survey
}

func (c *column) kind() *kind { return c.surveyed().kind }

// read returns a row's cell as a number or a date, or as text for no kind.
func (c *column) read(r record, k *kind) (value, error) {
	cell := r.cell(c.index)
	if k == nil {
		return value{text: cell}, nil
	} else if isBlank(cell) {
		return value{}, nil
	}
	read := k.read(cell)
	text := cmp.Or(read.as[0], read.as[1])
	if text == "" {
		return value{}, fmt.Errorf("line %d has %s in %s, which is not a %s; mend the file, or leave the row out with a first condition %s",
			r.line, quote(cell), c.name, k.name, quote(c.name+" != "+cell))
	}
	if read.as[1] != "" && text != read.as[1] {
		w, settled := c.way(k, read.usual)
		if !settled {
			return value{}, fmt.Errorf("line %d has %s in %s, which may be %s or %s; give format %q or %q, and if you cannot tell which, ask or say so",
				r.line, quote(cell), c.name, read.as[0], read.as[1], k.ways[0], k.ways[1])
		}
		if text = read.as[w]; !c.told {
			c.told = true
			c.table.note("In %s, %s is read as %s.", c.name, quote(cell), text)
		}
	}
	if k != numbers {
		return value{text: text}, nil
	}
	number, err := decimal.NewFromString(text)
	return value{text: text, number: number, numeric: true, unit: read.unit}, err
}

// way decides a doubtful cell: by the rest of its column, else by the format, else by the other columns.
func (c *column) way(k *kind, usual bool) (_ way, settled bool) {
	shown := c.surveyed().shown[k]
	if given, is := c.table.format.ways[k]; is && shown[0] == shown[1] {
		return given, true
	}
	if shown == [2]bool{} {
		if usual {
			return 0, true
		}
		shown = c.table.waysShown(k)
	}
	return way(slices.Index(shown[:], true)), shown[0] != shown[1]
}

// waysShown gathers what all the columns of a kind show.
func (t *Table) waysShown(k *kind) [2]bool {
	shown, known := t.shown[k]
	if known {
		return shown
	}
	for _, c := range t.columns {
		if c.kind() == k {
			shown = [2]bool{shown[0] || c.survey.shown[k][0], shown[1] || c.survey.shown[k][1]}
		}
	}
	t.shown[k] = shown
	return shown
}

// column finds a column by its name, in any letter case and with or without quotes.
func (t *Table) column(name string) (*column, error) {
	var names []string
	for _, c := range t.columns {
		if fold(c.name) == fold(name) {
			return c, nil
		}
		names = append(names, c.name)
	}
	loose := func(name string) string { return fold(strings.ReplaceAll(strings.Trim(name, " \"'`[]"), "_", " ")) }
	if at := slices.IndexFunc(names, func(known string) bool { return loose(known) == loose(name) }); at >= 0 {
		return t.columns[at], nil
	}
	return nil, fmt.Errorf("there is no column %s; the columns are %s", quote(strings.TrimSpace(name)), clip(strings.Join(names, ", "), 1000))
}
