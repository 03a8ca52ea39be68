package storage_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/storage"
	"errand/storage/secrets"
	"errand/storage/storagetest"
)

// filledInstallation is on SQLite, and has rows in every table.
func filledInstallation(t *testing.T) (*storage.Store, storagetest.File) {
	t.Parallel()
	options := storagetest.SQLiteOptions(t)
	store, file := storagetest.Open(t, options), storagetest.OpenFile(t, options.DataDir)
	file.Fill()
	return store, file
}

func backUp(t *testing.T, store *storage.Store) []byte {
	var backup bytes.Buffer
	_, err := store.Backup(t.Context(), &backup)
	require.NoError(t, err)
	return backup.Bytes()
}

func restore(t *testing.T, store *storage.Store, backup []byte) error {
	box, err := secrets.Open("", "a made-up key for tests")
	require.NoError(t, err)
	_, err = store.Restore(t.Context(), bytes.NewReader(backup), box)
	return err
}

// carried restores a backup into the database under test, and from there into SQLite.
func carried(t *testing.T, backup []byte) storagetest.File {
	between := storagetest.Open(t, storagetest.Options(t))
	require.NoError(t, restore(t, between, backup))
	options := storagetest.SQLiteOptions(t)
	require.NoError(t, restore(t, storagetest.Open(t, options), backUp(t, between)))
	return storagetest.OpenFile(t, options.DataDir)
}

func unzipped(t *testing.T, backup []byte) string {
	reader, err := gzip.NewReader(bytes.NewReader(backup))
	require.NoError(t, err)
	text, err := io.ReadAll(reader)
	require.NoError(t, err)
	return string(text)
}

func zipped(t *testing.T, text string) []byte {
	var backup bytes.Buffer
	writer := gzip.NewWriter(&backup)
	_, err := io.WriteString(writer, text)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return backup.Bytes()
}

func TestEveryTableSurvivesBackupAndRestore(t *testing.T) {
	store, file := filledInstallation(t)
	_, err := file.Exec("UPDATE installation SET settings_version = 4; UPDATE sqlite_sequence SET seq = 1000")
	require.NoError(t, err)

	after := carried(t, backUp(t, store))
	assert.Equal(t, file.Contents(), after.Contents())
	const sequences = "SELECT name || ' ' || seq FROM sqlite_sequence WHERE name NOT LIKE 'river%' ORDER BY 1"
	assert.Equal(t, file.Texts(sequences), after.Texts(sequences), "no id is given out twice, not even a deleted one")
}

// interrupting is a backup's destination that has something happen when the first bytes arrive.
type interrupting struct {
	bytes.Buffer
	happen func()
}

func (i *interrupting) Write(p []byte) (int, error) {
	if i.Len() == 0 {
		i.happen()
	}
	return i.Buffer.Write(p)
}

func TestBackupIsOfOneInstantAndHoldsUpNoWriter(t *testing.T) {
	source, file := filledInstallation(t)
	store := storagetest.Open(t, storagetest.Options(t))
	require.NoError(t, restore(t, store, backUp(t, source)))

	backup := &interrupting{happen: func() {
		require.NoError(t, store.Write(t.Context(), func(tx *storage.Tx) error {
			return tx.AddPerson(&storage.Person{Role: storage.Member}, "telegram:1")
		}))
	}}
	summary, err := store.Backup(t.Context(), backup)
	require.NoError(t, err)
	assert.Equal(t, 2, summary.Rows["people"])
	assert.Equal(t, file.Contents(), carried(t, backup.Bytes()).Contents())
}

func TestBadBackupLeavesTheInstallationEmpty(t *testing.T) {
	source, _ := filledInstallation(t)
	backup := backUp(t, source)
	text := unzipped(t, backup)
	store := storagetest.Open(t, storagetest.Options(t))

	for _, at := range []int{len(backup) / 2, len(backup) - 30, len(backup) - 8, len(backup) - 1} {
		require.ErrorContains(t, restore(t, store, backup[:at]), "cut short or damaged")
		flipped := slices.Clone(backup)
		flipped[at] ^= 0x10
		require.Error(t, restore(t, store, flipped))
	}
	for reason, bad := range map[string][]byte{
		"not a backup":   []byte(`{"version": 1, "jobs": []}`),
		"cut short":      zipped(t, text[:strings.LastIndex(text, `{"table"`)]),
		"goes on after":  slices.Concat(backup, backup),
		"newer version":  zipped(t, strings.Replace(text, `"migrations":[`, `"migrations":["9999_future",`, 1)),
		"upgrade Errand": zipped(t, strings.Replace(text, `"errandBackup":1`, `"errandBackup":2`, 1)),
	} {
		require.ErrorContains(t, restore(t, store, bad), reason)
	}
	_, err := store.Backup(t.Context(), io.Discard)
	require.ErrorContains(t, err, "is empty")

	require.NoError(t, restore(t, store, backup))
	assert.ErrorContains(t, restore(t, store, backup), "not empty")
}

func TestOlderBackupGoesThroughTheMigrations(t *testing.T) {
	t.Parallel()
	first := storagetest.OpenFile(t, t.TempDir())
	_, err := first.Exec(storage.FirstMigration())
	require.NoError(t, err)
	first.Fill()
	var backup bytes.Buffer
	require.NoError(t, storage.BackUpFirstVersion(t.Context(), first.DB, &backup))

	after := carried(t, backup.Bytes())
	revisions := after.Contents()["revisions"]
	require.Len(t, revisions, len(first.Contents()["revisions"]))
	for i, row := range first.Contents()["revisions"] {
		assert.Contains(t, revisions[i], row, "later columns only add to a row")
	}
	assert.Equal(t, []string{"", ""}, after.Texts("SELECT name FROM tokens"), "a later column has its default")
	assert.Len(t, after.Contents()["installation"], 1)
}

func TestNewerDatabaseIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	const future = "INSERT INTO migrations (id) VALUES ('9999_future')"
	if options := storagetest.Options(t); options.DatabaseURL != "" {
		storagetest.Open(t, options)
		db, err := sql.Open("pgx", options.DatabaseURL)
		require.NoError(t, err)
		defer db.Close()
		_, err = db.Exec(future)
		require.NoError(t, err)
		_, err = storage.Open(t.Context(), options)
		require.ErrorContains(t, err, "newer version")
	}

	// The copy is as a crash leaves it, with changes in the write-ahead log.
	running, crashed := storagetest.SQLiteOptions(t), storagetest.SQLiteOptions(t)
	storagetest.Open(t, running)
	_, err := storagetest.OpenFile(t, running.DataDir).Exec(future)
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(crashed.DataDir, os.DirFS(running.DataDir)))

	_, err = storage.Open(t.Context(), crashed)
	require.ErrorContains(t, err, "newer version")
	for _, name := range []string{"errand.db", "errand.db-wal"} {
		before, err := os.ReadFile(filepath.Join(running.DataDir, name))
		require.NoError(t, err)
		after, err := os.ReadFile(filepath.Join(crashed.DataDir, name))
		require.NoError(t, err)
		assert.True(t, bytes.Equal(before, after), "%s has changed", name)
	}
}
