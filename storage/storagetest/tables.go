package storagetest

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"errand/storage"
)

// File is an installation's SQLite file, reached with none of the code under test.
type File struct {
	t testing.TB
	*sql.DB
}

// SQLiteOptions returns options for an empty SQLite database, whatever the other tests run on.
func SQLiteOptions(t testing.TB) storage.Options {
	options := Options(t)
	options.DatabaseURL = ""
	return options
}

// OpenFile opens the SQLite file in a data folder, until the test ends.
func OpenFile(t testing.TB, dataDir string) File {
	db, err := sql.Open("sqlite", filepath.Join(dataDir, "errand.db")+"?_pragma=busy_timeout(10000)&_pragma=synchronous(OFF)")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return File{t, db}
}

// Texts returns the one column of a query's rows.
func (f File) Texts(query string, args ...any) (texts []string) {
	f.t.Helper()
	rows, err := f.Query(query, args...)
	require.NoError(f.t, err)
	defer rows.Close()
	for rows.Next() {
		var text string
		require.NoError(f.t, rows.Scan(&text))
		texts = append(texts, text)
	}
	require.NoError(f.t, rows.Err())
	return texts
}

// Tables lists the tables that hold an installation's data, oldest first. It leaves out those that
// only say which node does what.
func (f File) Tables() []string {
	return f.Texts(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name NOT LIKE 'river%'
		AND name NOT IN ('migrations', 'lanes', 'nodes', 'duties') ORDER BY rowid`)
}

// Contents returns each table's rows as SQL literals, sorted.
func (f File) Contents() map[string][]string { return f.ContentsAsIn(f) }

// ContentsAsIn is Contents for the tables and columns that another file has.
func (f File) ContentsAsIn(other File) map[string][]string {
	contents := map[string][]string{}
	for _, table := range other.Tables() {
		values := other.Texts(`SELECT 'quote([' || name || '])' FROM pragma_table_info(?)`, table)
		contents[table] = f.Texts("SELECT concat_ws(', ', " + strings.Join(values, ", ") + ") FROM " + table + " ORDER BY 1")
	}
	return contents
}

// Fill gives each empty table made-up rows: one with awkward values, and one with empty values and NULLs.
// It returns the tables that it filled.
func (f File) Fill() (filled []string) {
	for _, table := range f.Tables() {
		if f.Texts("SELECT 1 FROM "+table+" LIMIT 1") != nil {
			continue
		}
		for row := range 2 {
			values := f.Texts(`SELECT CASE
				WHEN k."table" IS NOT NULL THEN format('(SELECT %s(%s) FROM %s)', iif($2, 'min', 'max'), k."to", k."table")
				WHEN $2 AND NOT c."notnull" AND NOT c.pk THEN 'NULL'
				WHEN c.type = 'TEXT' THEN iif($2, '''''', quote(c.name || ' "é💧" <\>' || char(10, 9) || ''''))
				WHEN c.type = 'BLOB' THEN iif($2, 'x''''', 'x''00ff80''')
				WHEN c.type = 'BOOLEAN' THEN iif($2, 0, 1)
				WHEN c.type = 'DATETIME' THEN iif($2, '''0001-01-01 00:00:00+00:00''', '''2027-03-01 08:00:00.123+00:00''')
				WHEN c.type = 'DOUBLE PRECISION' THEN iif($2, 0, 0.1)
				WHEN c.type = 'BIGINT' THEN iif($2, -1, 9007199254740993)
				ELSE iif($2, 2, 7 + c.cid) END
				FROM pragma_table_info($1) c LEFT JOIN pragma_foreign_key_list($1) k ON k."from" = c.name ORDER BY c.cid`, table, row)
			_, err := f.Exec(fmt.Sprintf("INSERT OR IGNORE INTO %s VALUES (%s)", table, strings.Join(values, ", ")))
			require.NoError(f.t, err, table)
		}
		require.NotEmpty(f.t, f.Texts("SELECT 1 FROM "+table), "%s took no made-up row", table)
		filled = append(filled, table)
	}
	return filled
}
