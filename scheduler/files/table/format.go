// Package table reads a CSV file as spreadsheets save it, and answers queries on it with exact decimals.
// Where a file has two readings it stops, and names the line, the value and the fix. Every error is meant for people.
package table

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
)

// Format settles what a file leaves open.
type Format struct {
	Encoding encoding.Encoding // of a file with no byte order mark

	ways       map[*kind]way
	headerLine int
	noHeader   bool
}

var headerLine = regexp.MustCompile(`^header (?:line )?(\d{1,6})$`)

// ParseFormat reads hints with commas between, such as "decimal comma, day first".
func ParseFormat(hints string) (Format, error) {
	format := Format{Encoding: unicode.UTF8, ways: map[*kind]way{}}
	for hint := range strings.SplitSeq(hints, ",") {
		if hint = strings.Trim(fold(hint), `"'`); hint != "" && !format.take(hint) {
			return format, fmt.Errorf(`the format %s is unknown; leave it out, or give "decimal point", "decimal comma", "day first", "month first", `+
				`"header line 3", "no header" or an encoding such as "windows-1252"`, quote(hint))
		}
	}
	return format, nil
}

func (f *Format) take(hint string) bool {
	for _, k := range kinds {
		for w, name := range k.ways {
			if hint == name {
				f.ways[k] = way(w)
				return true
			}
		}
	}
	if line := headerLine.FindStringSubmatch(hint); line != nil {
		f.headerLine, _ = strconv.Atoi(line[1])
	} else if named, err := htmlindex.Get(hint); err == nil {
		f.Encoding = named
	} else if hint == "no header" {
		f.noHeader = true
	} else {
		return hint == "csv" || hint == "tsv" // true, and of no consequence
	}
	return true
}

// fold makes texts equal that differ only in letter case and spacing.
func fold(text string) string { return norm.NFC.String(strings.ToLower(oneLine(text))) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func quote(text string) string { return strconv.Quote(clip(text, 40)) }

func clip(text string, limit int) string {
	for at := range text {
		if limit--; limit < 0 {
			return text[:at] + "…"
		}
	}
	return text
}
