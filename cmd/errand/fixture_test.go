package main

import (
	"bytes"
	"compress/gzip"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/models"
	"errand/bot/telegram/telegramtest"
	"errand/storage"
	"errand/storage/storagetest"
)

// A fixture is a SQLite database and a backup of it, made by one version. Once that version is released, they never change.
const (
	fixtures   = "testdata/formats"
	fixtureKey = "the made-up key of the fixtures"
)

var fixtureName = flag.String("fixture", "", "have TestMakeFixture write this version's fixture under this name")

func TestEveryVersionsDataOpensWhole(t *testing.T) {
	databases, err := filepath.Glob(filepath.Join(fixtures, "*.db.gz"))
	require.NoError(t, err)
	require.NotEmpty(t, databases)
	for _, database := range databases {
		name := strings.TrimSuffix(database, ".db.gz")
		t.Run(filepath.Base(name)+" database", func(t *testing.T) {
			w := newWorld(t)
			w.env["ERRAND_SECRET_KEY"], w.env["ERRAND_DATABASE_URL"], w.env["ERRAND_DATA_DIR"] = fixtureKey, "", unpackFixture(t, database)
			w.requireFixture(database)
		})
		t.Run(filepath.Base(name)+" backup", func(t *testing.T) {
			w := newWorld(t)
			w.env["ERRAND_SECRET_KEY"] = fixtureKey
			assert.NotContains(t, w.mustErrand("restore", name+".backup"), "left out")
			w.requireFixture(database)
		})
	}
}

func unpackFixture(t *testing.T, database string) (dataDir string) {
	packed, err := os.ReadFile(database)
	require.NoError(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	file, err := io.ReadAll(reader)
	require.NoError(t, err)
	dataDir = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dataDir, "errand.db"), file, 0o600))
	return dataDir
}

// requireFixture requires that the installation has every value of a fixture, and carries on where that stopped.
func (w *world) requireFixture(database string) {
	copied := w.process()
	copied.environment["ERRAND_DATABASE_URL"], copied.environment["ERRAND_DATA_DIR"] = "", w.t.TempDir()
	require.NoError(w.t, run(copied, []string{"restore", w.backUp()}))
	original := storagetest.OpenFile(w.t, unpackFixture(w.t, database))
	require.Equal(w.t, original.Contents(), storagetest.OpenFile(w.t, copied.environment["ERRAND_DATA_DIR"]).ContentsAsIn(original))

	w.setClock("2027-03-01T11:00:00Z")
	w.one(w.start().unread(), "Not yet sent")
	w.one(w.advance(time.Hour), "Lunch")
	assert.Contains(w.t, w.member.history("Digest"), "08:10: reported")
	assert.Contains(w.t, w.member.history("Tidy"), "waiting")
	w.one(w.member.say("/files"), "flats.csv")
	assert.Equal(w.t, "made-up-mail-password", w.service.settings.Get().Mail.SMTPPassword)
}

func TestMakeFixture(t *testing.T) {
	if *fixtureName == "" {
		t.Skip("before a release: go test ./cmd/errand -run TestMakeFixture -v -fixture VERSION")
	}
	w := newWorld(t)
	dataDir := t.TempDir()
	w.env["ERRAND_SECRET_KEY"], w.env["ERRAND_DATABASE_URL"], w.env["ERRAND_DATA_DIR"] = fixtureKey, "", dataDir
	w.telegram.RestartUpdateIDs() // so that a later test's messages are not taken for repeats of these
	w.start()
	w.configureEverything()
	w.useEverything()
	w.stop()

	file := storagetest.OpenFile(t, dataDir)
	t.Log("tables with made-up rows:", file.Fill())
	compact, name := filepath.Join(t.TempDir(), "errand.db"), filepath.Join(fixtures, *fixtureName)
	_, err := file.Exec("UPDATE connections SET command = 'tracker-server'; VACUUM INTO ?", compact) // it was a path of this machine
	require.NoError(t, err)
	database, err := os.ReadFile(compact)
	require.NoError(t, err)
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = writer.Write(database)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	require.NoError(t, os.MkdirAll(fixtures, 0o755))
	require.NoError(t, os.WriteFile(name+".db.gz", packed.Bytes(), 0o644))
	w.mustErrand("backup", name+".backup")
}

func (w *world) configureEverything() {
	ctx, owner := w.t.Context(), w.owner.caller()
	w.storeSecrets()
	w.mustErrand("token")
	w.owner.say("/bridge laptop")
	w.connectTracker()
	require.NoError(w.t, w.service.connections.Grant(ctx, owner, "tracker", false, []int64{w.member.caller().Person.ID}))
	require.NoError(w.t, w.member.saveAssistant(storage.Assistant{Name: "editor", State: "private", Instructions: "Be brief."}, true))
	require.NoError(w.t, w.service.jobs.Administer(ctx, owner, func(tx *storage.Tx) error {
		return models.ListModel(tx, owner.Person.ID, storage.ListedModel{Name: "stand-in", InputPrice: 0.15, OutputPrice: 0.6})
	}))
}

// useEverything ends at 10:00, with a message unsent and a run that waits for an approval.
func (w *world) useEverything() {
	w.telegram.AddGroup(-1001, "Team", true)
	w.telegram.Invite(w.owner.number, -1001)
	w.member.sendFile("flats.csv", "street,rent\nLípová,900\n", "")
	w.member.say("/remind daily 12:00 Lunch")
	w.importJobs(`{"name": "Digest", "schedule": "daily 08:10", "prompt": "Find flats", "quiet": true}`,
		`{"name": "Team news", "owner": "telegram:100", "schedule": "daily 08:20", "prompt": "Work", "notifyChannelId": "telegram:-1001"}`,
		`{"name": "Price", "schedule": "daily 08:30", "watch": "`+w.site.serve("/kettle", "<p>40</p>")+`"}`,
		`{"schedule": "at 10:00", "message": "Not yet sent"}`)
	w.model.Script(calls("Report", `{"text": "Three new flats", "keys": ["flat-1"], "note": "Up to flat 1", "files": ["flats.csv"]}`), reports("All is well"))
	w.advance(40 * time.Minute)
	w.member.say("/pause Price")

	w.addWriter(`"mode": "propose"`)
	w.model.Script(opensDraft("acme/site"))
	w.one(w.advanceTo("2027-03-01T09:00:00Z"), "wants to call")
	w.failSends(always, telegramtest.Fault{Status: 502})
	w.none(w.advance(time.Hour))
}
