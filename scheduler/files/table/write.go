package table

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"strings"
)

// Append returns a CSV file with more rows at its end, written so that a spreadsheet runs none of them as a formula.
// For a new file, old is empty.
func Append(old, rows string) (string, error) {
	rows, delimiter := prepare(rows)
	if strings.TrimSpace(old) != "" {
		var known string
		if known, delimiter = prepare(old); strings.ContainsRune(known, delimiter) && !strings.ContainsRune(rows, delimiter) {
			return "", fmt.Errorf("the file has %q between its cells, so new rows need that too", delimiter)
		}
		if !strings.HasSuffix(old, "\n") {
			old += "\n"
		}
	}
	records, err := split(rows, delimiter)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	writer := csv.NewWriter(&out)
	writer.Comma, writer.UseCRLF = delimiter, strings.Contains(old, "\r\n")
	for _, r := range records {
		for i, cell := range r.cells {
			r.cells[i] = defuse(cell)
		}
		if err := writer.Write(r.cells); err != nil {
			return "", err
		}
	}
	writer.Flush()
	return old + out.String(), nil
}

const formulaStarts = "=+-@＝＋－＠"

func startsFormula(text string) bool { return strings.IndexAny(text, formulaStarts) == 0 }

// laterFormula matches where a cell would start a formula for a spreadsheet that expects another delimiter.
var laterFormula = regexp.MustCompile(`([,;\t\r\n|][ "]*)([-=+@＝＋－＠])`)

// defuse puts an apostrophe before whatever a spreadsheet would run. A negative amount stays a number.
func defuse(cell string) string {
	if isNumber(cell) || isBlank(cell) {
		return cell
	}
	if startsFormula(strings.TrimLeft(cell, `" `)) || strings.HasPrefix(strings.ToLower(cell), "sep=") {
		cell = "'" + cell
	}
	if !strings.ContainsAny(cell, "=＝(|!") { // without these, a sign starts no more than arithmetic
		return cell
	}
	return laterFormula.ReplaceAllString(cell, "$1'$2")
}
