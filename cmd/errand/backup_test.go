package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/models"
	"errand/storage"
)

// backUp returns the path of a new backup.
func (w *world) backUp() string {
	w.t.Helper()
	path := filepath.Join(w.t.TempDir(), "errand.backup")
	require.Contains(w.t, w.mustErrand("backup", path), "leaves out the secret key")
	return path
}

// moveTo restores a backup into a new installation, and returns what that printed.
func (w *world) moveTo(backup string) string {
	w.t.Helper()
	w.stop()
	w.useEmptyDatabase()
	return w.mustErrand("restore", backup)
}

func (w *world) storeSecrets() {
	ctx, owner := w.t.Context(), w.owner.caller()
	require.NoError(w.t, w.service.keeper.Set(ctx, owner, "ERRAND_SMTP_PASSWORD", "made-up-mail-password"))
	require.NoError(w.t, w.service.jobs.Administer(ctx, owner, func(tx *storage.Tx) error {
		return w.service.models.SaveProvider(tx, owner.Person.ID, models.ProviderDraft{Name: "local", URL: w.model.URL, Key: "made-up-provider-key"})
	}))
}

func TestRestoreTakesUpTheWorkInHand(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"name": "Digest", "schedule": "every 1h", "prompt": "Work"}`)
	answer, release := held(reports("Never sent"))
	defer release()
	w.model.Script(answer)
	w.jump(time.Hour)
	w.until("the run to begin", func() bool { return w.modelCalls() == 1 })

	assert.Contains(t, w.moveTo(w.backUp()), "1 job, 1 run")
	w.modelAlways(reports("Done here"))
	w.one(w.start().unread(), "Done here")
	w.one(w.advance(time.Hour), "Done here")
}

func TestRestoreWithoutTheKeyNamesTheSecretsToEnter(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_SECRET_KEY"] = "the first made-up key"
	w.start().storeSecrets()
	w.importJobs(`{"name": "sealed1:notASecret", "schedule": "every 1h", "message": "Tea"}`)
	backup := w.backUp()

	assert.NotContains(t, w.moveTo(backup), "left out")
	assert.Equal(t, "made-up-mail-password", w.start().service.settings.Get().Mail.SMTPPassword)

	delete(w.env, "ERRAND_SECRET_KEY")
	assert.Regexp(t, `(?s)Enter them again.*\n  providers: local\n  settings: ERRAND_SMTP_PASSWORD$`, w.moveTo(backup))
	assert.Empty(t, w.start().service.settings.Get().Mail.SMTPPassword)
	w.one(w.advance(time.Hour), "Tea")
	assert.Equal(t, "Tea", w.job("sealed1:notASecret").Message)
}

func TestRestoreOverwritesNothing(t *testing.T) {
	w := newWorld(t).start()
	backup := w.backUp()
	w.importJobs(`{"schedule": "every 1h", "message": "Newer than the backup"}`)

	_, err := w.errand("restore", backup)
	require.ErrorContains(t, err, "a service is running")
	w.stop()
	_, err = w.errand("restore", backup)
	require.ErrorContains(t, err, "not empty")
	assert.Len(t, w.jobs(), 1)
}

func TestBackupIsPrivateAndReplacesOnlyABackup(t *testing.T) {
	w := newWorld(t)
	folder := t.TempDir()
	_, err := w.errand("backup", filepath.Join(folder, "empty.backup"))
	require.ErrorContains(t, err, "is empty")
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, left)

	w.importJobs(`{"schedule": "every 1h", "message": "Tea"}`)
	backup := w.backUp()
	w.mustErrand("backup", backup)
	info, err := os.Stat(backup)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	_, err = w.errand("backup", w.file("A letter"))
	require.ErrorContains(t, err, "is not a backup")

	piped, err := w.errand("backup", "-")
	require.NoError(t, err)
	assert.Contains(t, w.moveTo(w.file(piped)), "1 job")
}
