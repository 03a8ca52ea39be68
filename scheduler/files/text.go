package files

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"errand/scheduler"
	"errand/scheduler/files/table"
	"errand/storage"
)

// Text returns a file's content as text, or false if it is binary. It is UTF-8 unless a byte order mark says otherwise.
func Text(file storage.File, data []byte) (string, bool) { return decode(file, data, unicode.UTF8) }

func decode(file storage.File, data []byte, from encoding.Encoding) (string, bool) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(from.NewDecoder()), data)
	text := string(decoded)
	return text, err == nil && file.MediaType != "application/pdf" && !strings.Contains(text, "\x00")
}

// Query answers a question about a CSV file. hints are a table.Format in words.
func (s *Service) Query(ctx context.Context, personID int64, path, hints string, query table.Query) (string, error) {
	format, err := table.ParseFormat(hints)
	if err != nil {
		return "", unreadable(err)
	}
	file, err := s.Find(ctx, personID, path)
	if err != nil {
		return "", err
	}
	if err := s.tables.Acquire(ctx, min(file.Size, openTables)); err != nil {
		return "", err
	}
	defer s.tables.Release(min(file.Size, openTables))
	data, err := s.store.Read(ctx).FileContent(file)
	if err != nil {
		return "", err
	}
	text, isText := decode(file, data, format.Encoding)
	if !isText {
		return "", scheduler.Refuse("path", "This file is not CSV text. If it is a spreadsheet's own file, such as .xlsx, ask for it to be saved as CSV UTF-8 and sent again.")
	}
	read, err := table.Read(text, format)
	if err == nil {
		text, err = read.Answer(query)
	}
	if err != nil {
		return "", unreadable(err)
	}
	return text, nil
}

// unreadable makes a refusal of one of package table's errors.
func unreadable(err error) error { return &scheduler.Refusal{Reason: "Not done: " + err.Error()} }

// Write stores text that a model wrote, in place of a file or at its end. In a CSV file, no cell of it can run as a formula.
func (s *Service) Write(ctx context.Context, personID int64, typed, text string, appending bool, options PutOptions) (storage.File, error) {
	cleaned, err := CleanPath(typed)
	if err != nil {
		return storage.File{}, err
	}
	extension := strings.ToLower(path.Ext(strings.TrimRight(cleaned, " ."))) // Windows drops these from a name
	// A spreadsheet would open these whatever they hold, formulas included.
	if strings.HasPrefix(extension, ".xl") || slices.Contains([]string{".ods", ".fods", ".slk", ".dif", ".iqy", ".prn"}, extension) {
		return storage.File{}, scheduler.Refuse("path", "Only text can be written. Give a table a name that ends in .csv.")
	}
	return s.write(ctx, personID, cleaned, options, func(tx *storage.Tx, old storage.File) (_ []byte, err error) {
		var before string
		if appending && old.ID != 0 {
			if before, err = textToExtend(tx, old); err != nil {
				return nil, err
			}
		}
		if !slices.Contains([]string{".csv", ".tsv", ".tab"}, extension) {
			if before != "" && !strings.HasSuffix(before, "\n") && !strings.HasPrefix(text, "\n") {
				before += "\n"
			}
			return []byte(before + text), nil
		}
		rows, err := table.Append(before, text)
		if err != nil {
			return nil, unreadable(err)
		}
		if utf8.RuneCountInString(rows) != len(rows) { // Excel takes a file for UTF-8 only by this mark
			rows = "\uFEFF" + rows
		}
		return []byte(rows), nil
	})
}

func textToExtend(tx *storage.Tx, file storage.File) (string, error) {
	data, err := tx.FileContent(file)
	if err != nil {
		return "", err
	}
	text, isText := Text(file, data)
	if !isText || strings.Contains(text, "\uFFFD") && !utf8.Valid(data) {
		return "", scheduler.Refuse("path", "That file is not UTF-8 text, so adding to it would damage it. Write a new file.")
	}
	return text, nil
}
