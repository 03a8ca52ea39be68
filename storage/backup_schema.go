package storage

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/libtnb/sqlite"
)

// table is one of Errand's tables, as the migrations define it.
type table struct {
	name    string
	columns []string
	types   []string // as SQLite declares them
	serial  string   // the column that a sequence fills, if any
	parents []string
	seeded  int // rows that the migrations put there
}

// tablesAfter applies migrations to a database in memory and describes what they made, each table
// after those that it refers to. So River's tables, and another program's, are never among them.
func tablesAfter(ctx context.Context, migrations []migration) ([]table, error) {
	db, err := sql.Open(sqlite.DriverName, ":memory:")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // each connection would have a database of its own
	for _, m := range migrations {
		if _, err := db.ExecContext(ctx, m.sql(false)); err != nil {
			return nil, err
		}
	}
	tables, err := describeTables(ctx, db)
	if err != nil {
		return nil, err
	}
	for i, t := range tables {
		if err := db.QueryRowContext(ctx, "SELECT count(*) FROM "+t.name).Scan(&tables[i].seeded); err != nil {
			return nil, err
		}
	}
	return parentsFirst(tables), nil
}

func describeTables(ctx context.Context, db *sql.DB) (tables []table, err error) {
	rows, err := db.QueryContext(ctx, `
		SELECT t.name, group_concat(c.name ORDER BY c.cid), group_concat(c.type ORDER BY c.cid),
			coalesce(max(c.name) FILTER (WHERE c.pk AND t.sql LIKE '%AUTOINCREMENT%'), ''),
			(SELECT coalesce(group_concat("table"), '') FROM pragma_foreign_key_list(t.name))
		FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' GROUP BY t.name ORDER BY t.name`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var t table
		var columns, types, parents string
		if err := rows.Scan(&t.name, &columns, &types, &t.serial, &parents); err != nil {
			return nil, err
		}
		t.columns, t.types, t.parents = strings.Split(columns, ","), strings.Split(types, ","), strings.Split(parents, ",")
		tables = append(tables, t)
	}
	return tables, rows.Err()
}

func parentsFirst(tables []table) (ordered []table) {
	seen := map[string]bool{}
	var place func(t table)
	place = func(t table) {
		if seen[t.name] {
			return
		}
		seen[t.name] = true
		for _, other := range tables {
			if slices.Contains(t.parents, other.name) {
				place(other)
			}
		}
		ordered = append(ordered, t)
	}
	for _, t := range tables {
		place(t)
	}
	return ordered
}

func (t table) columnList() string { return `"` + strings.Join(t.columns, `", "`) + `"` }

// inUse reports whether any table has more rows than the migrations gave it.
func inUse(ctx context.Context, tx *sql.Tx, tables []table) (used bool, err error) {
	for _, t := range tables {
		err := tx.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM "+t.name+" LIMIT 1 OFFSET $1)", t.seeded).Scan(&used)
		if err != nil || used {
			return used, err
		}
	}
	return false, nil
}
