package storage

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"errand/storage/secrets"
)

// sealedForm tells a sealed value from a person's text that merely starts like one.
var sealedForm = regexp.MustCompile(`^` + secrets.Prefix + `[A-Za-z0-9+/]{39,}$`)

func (r *restorer) loadTable(ctx context.Context, t table) error {
	header, err := r.backup.begin(t)
	if err != nil {
		return err
	}
	if err := r.exec(ctx, "DELETE FROM "+t.name); err != nil { // what a migration put there
		return err
	}
	insert := r.insertRows
	if r.postgres {
		insert = r.copyRows
	}
	if err := insert(ctx, t); err != nil {
		return fmt.Errorf("table %s: %w", t.name, err)
	}
	switch {
	case header.LastID == 0:
		return nil
	case r.postgres:
		return r.exec(ctx, "SELECT setval(pg_get_serial_sequence($1, $2), $3)", t.name, t.serial, header.LastID)
	}
	return r.exec(ctx, "DELETE FROM sqlite_sequence WHERE name = $1; INSERT INTO sqlite_sequence VALUES ($1, $2)", t.name, header.LastID)
}

func (r *restorer) insertRows(ctx context.Context, t table) error {
	insert, err := r.tx.PrepareContext(ctx, "INSERT INTO "+t.name+" ("+t.columnList()+") VALUES (?"+strings.Repeat(", ?", len(t.columns)-1)+")")
	if err != nil {
		return err
	}
	defer insert.Close()
	for {
		row, err := r.nextRow(t)
		if row == nil {
			return err
		}
		// An ended ctx rolls the transaction back, so no statement needs to watch it.
		if _, err := insert.Exec(row...); err != nil {
			return err
		}
	}
}

func (r *restorer) copyRows(ctx context.Context, t table) error {
	err := r.conn.Raw(func(conn any) error {
		rows := pgx.CopyFromFunc(func() ([]any, error) { return r.nextRow(t) })
		_, err := conn.(*stdlib.Conn).Conn().CopyFrom(ctx, pgx.Identifier{t.name}, t.columns, rows)
		return err
	})
	// Statistics that call a table tiny make worse plans than none, once it grows.
	if err != nil || r.Rows[t.name] < 1000 {
		return err
	}
	return r.exec(ctx, "ANALYZE "+t.name)
}

// nextRow is the backup's next row, less the secrets that this installation's key cannot unseal.
func (r *restorer) nextRow(t table) ([]any, error) {
	row, err := r.backup.row(t)
	if row == nil {
		return nil, err
	}
	r.Rows[t.name]++
	for i, value := range row {
		text, isText := value.(string)
		switch {
		case !isText:
		case strings.HasPrefix(text, secrets.Prefix) && sealedForm.MatchString(text):
			if _, err := r.box.Unseal(text); err != nil {
				row[i] = ""
				r.noteLost(t, row, i)
			}
		case r.postgres && strings.ContainsRune(text, 0): // which only SQLite can hold
			row[i] = strings.ReplaceAll(text, "\x00", "")
		}
	}
	return row, nil
}

func (r *restorer) noteLost(t table, row []any, column int) {
	if t.name == (Installation{}).TableName() {
		return // the next start seals a new key check
	}
	var name any = t.columns[column]
	if i := slices.Index(t.columns, "name"); i >= 0 {
		name = row[i]
	}
	r.Lost = append(r.Lost, fmt.Sprintf("%s: %v", t.name, name))
}
