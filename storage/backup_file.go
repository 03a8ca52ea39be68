package storage

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

// A backup is JSON lines in gzip, whose checksum shows a cut or damaged file. After the
// backupHeader, each table has a tableHeader, an array for each row, and a null.

const backupFormat = 1

type backupHeader struct {
	Format     int       `json:"errandBackup"`
	TakenAt    time.Time `json:"takenAt"`
	Migrations []string  `json:"migrations"`
}

type tableHeader struct {
	Table   string   `json:"table"`
	Columns []string `json:"columns"`
	LastID  int64    `json:"lastId,omitempty"` // the highest ever given out, which may have been deleted
}

var errNotBackup = errors.New("the file is not a backup of Errand")

// IsBackup reports whether a file begins as a backup does.
func IsBackup(file io.Reader) bool {
	_, err := readBackup(file)
	return err == nil
}

type backupReader struct {
	backupHeader
	text  io.Reader
	lines *json.Decoder
}

func readBackup(file io.Reader) (*backupReader, error) {
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, errNotBackup
	}
	r := &backupReader{text: text, lines: json.NewDecoder(text)}
	r.lines.UseNumber()
	if r.lines.Decode(&r.backupHeader) != nil || r.Format == 0 {
		return nil, errNotBackup
	}
	return r, nil
}

func damaged(cause error) error { return fmt.Errorf("the file is cut short or damaged: %w", cause) }

// begin reads the header of the table that must come next.
func (r *backupReader) begin(t table) (header tableHeader, err error) {
	if err := r.lines.Decode(&header); err != nil {
		return header, damaged(err)
	}
	if header.Table != t.name || !slices.Equal(header.Columns, t.columns) {
		return header, damaged(fmt.Errorf("it does not have the table %s as its version made it", t.name))
	}
	return header, nil
}

// row returns a table's next row, or nil after the last.
func (r *backupReader) row(t table) (row []any, err error) {
	row = make([]any, 0, len(t.columns))
	if err := r.lines.Decode(&row); err != nil {
		return nil, damaged(err)
	}
	if row != nil && len(row) != len(t.columns) {
		return nil, damaged(fmt.Errorf("a row of %s has %d values", t.name, len(row)))
	}
	for i := range row {
		if row[i], err = fromBackup(row[i], t.types[i]); err != nil {
			return nil, damaged(err)
		}
	}
	return row, nil
}

// end reads on to the checksum.
func (r *backupReader) end() error {
	switch _, err := r.lines.Token(); {
	case errors.Is(err, io.EOF):
		return nil
	case err == nil:
		return damaged(errors.New("it goes on after its last table"))
	default:
		return damaged(err)
	}
}

// blame returns the damage, if there is any, that made a database refuse a row before the checksum was reached.
func (r *backupReader) blame(refusal error) error {
	if _, err := io.Copy(io.Discard, r.text); err != nil {
		return damaged(err)
	}
	return refusal
}

// toBackup gives a value one form, whichever database it came from.
func toBackup(value any, columnType string) any {
	switch value := value.(type) {
	case int64:
		if columnType == "BOOLEAN" {
			return value != 0
		}
	case time.Time:
		return value.UTC()
	case []byte:
		if columnType != "BLOB" {
			return string(value)
		} else if value == nil {
			return []byte{} // as SQLite's driver gives an empty one
		}
	}
	return value
}

func fromBackup(value any, columnType string) (any, error) {
	switch value := value.(type) {
	case json.Number:
		if columnType == "INTEGER" || columnType == "BIGINT" {
			return value.Int64()
		}
		return value.Float64()
	case string:
		switch columnType {
		case "DATETIME":
			return time.Parse(time.RFC3339, value)
		case "BLOB":
			return base64.StdEncoding.DecodeString(value)
		}
	}
	return value, nil
}
