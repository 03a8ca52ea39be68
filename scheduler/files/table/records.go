package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// These bound the memory and time that one table takes.
const (
	mostRows    = 1 << 20 // as in a spreadsheet
	mostColumns = 1000
	mostCells   = 5_000_000
)

var errTooManyCells = fmt.Errorf("a table can have at most %d cells", mostCells)

// The records at the top decide the delimiter and the header.
const (
	sampleSize  = 60
	sampleBytes = 256 << 10
)

// delimiters are in the order in which they win a tie.
const delimiters = "\t;,|"

// record is a row that is not empty, with its cells trimmed.
type record struct {
	line  int
	cells []string
}

func (r record) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

func (r record) count(match func(cell string) bool) (n int) {
	for _, cell := range r.cells {
		if match(cell) {
			n++
		}
	}
	return n
}

func (r record) filled() int { return r.count(func(cell string) bool { return cell != "" }) }

func (r record) figures() int { return r.count(isFigure) }

var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([^"\r\n])"?[,;\t]*(\r?\n)`)

// prepare returns text that a CSV reader takes, with its lines where they were, and its delimiter.
func prepare(text string) (_ string, delimiter rune) {
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	if at := separatorLine.FindStringSubmatchIndex(text); at != nil {
		return text[at[4]:], []rune(text[at[2]:at[3]])[0]
	}
	best := 0
	delimiter = ','
	for _, candidate := range delimiters {
		if sample, _ := scan(text[:min(len(text), sampleBytes)], candidate, true, sampleSize); plausibility(sample) > best {
			best, delimiter = plausibility(sample), candidate
		}
	}
	return text, delimiter
}

// plausibility scores one way to split a file. The right one gives rows of equal width, in which
// numbers and dates stand alone under a header, and few other delimiters are left over.
func plausibility(sample []record) (score int) {
	width := commonest(sample, func(r record) int { return len(r.cells) })
	headed := false
	for _, r := range sample {
		if len(r.cells) != width {
			continue
		}
		leftOver := r.count(func(cell string) bool { return strings.ContainsAny(cell, delimiters) && !isFigure(cell) })
		score += 3 + 3*r.figures() - min(leftOver, 2) + min(width-1, 1)
		headed = headed || r.figures() < r.filled()
	}
	if !headed {
		score /= 2
	}
	return score
}

// commonest returns the measure that most records have, or the largest of several.
func commonest(records []record, measure func(record) int) (best int) {
	votes := map[int]int{}
	for _, r := range records {
		m := measure(r)
		if votes[m]++; votes[m] > votes[best] || votes[m] == votes[best] && m > best {
			best = m
		}
	}
	return best
}

// split returns all of a file's records.
func split(text string, delimiter rune) ([]record, error) {
	if strings.Count(text, string(delimiter)) > mostCells {
		return nil, errTooManyCells
	}
	records, err := scan(text, delimiter, false, mostRows+1)
	if errors.Is(err, csv.ErrBareQuote) { // as in 5" nails
		records, err = scan(text, delimiter, true, mostRows+1)
		for _, r := range records { // now a quote that is never closed would swallow the rows after it
			if r.count(func(cell string) bool { return strings.Contains(cell, "\n") }) > 0 {
				err = &csv.ParseError{StartLine: r.line}
				break
			}
		}
	}
	if fault, is := errors.AsType[*csv.ParseError](err); is {
		return nil, fmt.Errorf("line %d has a quotation mark that is not closed where its cell ends", fault.StartLine)
	} else if len(records) > mostRows {
		return nil, fmt.Errorf("a table can have at most %d rows", mostRows)
	}
	return records, err
}

func scan(text string, delimiter rune, lenient bool, limit int) (records []record, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = delimiter, lenient, -1
	reader.TrimLeadingSpace = delimiter != '\t'
	for len(records) < limit {
		var r record
		if r.cells, err = reader.Read(); err == io.EOF {
			break
		} else if err != nil {
			return records, err
		}
		if r.line, _ = reader.FieldPos(0); len(r.cells) > mostColumns {
			return records, fmt.Errorf("line %d has more than %d cells", r.line, mostColumns)
		}
		for i, cell := range r.cells {
			r.cells[i] = bare(cell)
		}
		if r.filled() > 0 {
			records = append(records, r)
		}
	}
	return records, nil
}

// bare removes spaces, and the marks that make a spreadsheet take a cell for text: ="007" and '=1.
func bare(cell string) string {
	cell = strings.TrimSpace(strings.TrimPrefix(cell, "\uFEFF"))
	switch {
	case len(cell) > 2 && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`):
		return cell[2 : len(cell)-1]
	case strings.HasPrefix(cell, "'") && startsFormula(cell[1:]):
		return cell[1:]
	}
	return cell
}
