package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/configs"
)

func TestNextKnowsTheZoneOfTheSettingsPage(t *testing.T) {
	w := newWorld(t).without("ERRAND_TIMEZONE").start()
	w.saveSettings(configs.Values{"ERRAND_TIMEZONE": "Asia/Tokyo"})
	assert.Contains(t, w.mustErrand("next", "daily 09:00"), "Tue 2 Mar 2027 09:00:00 +09:00")
	assert.Contains(t, w.mustErrand("next", "--timezone", "Europe/Prague", "daily 09:00"), "Europe/Prague")
	w.env["ERRAND_TIMEZONE"] = "America/Lima"
	assert.Contains(t, w.mustErrand("next", "daily 09:00"), "America/Lima")
}

func TestNextNeedsNoDatabase(t *testing.T) {
	w := newWorld(t).without("ERRAND_TIMEZONE", "ERRAND_DATABASE_URL")
	folder := t.TempDir()
	w.env["ERRAND_DATA_DIR"] = folder
	_, err := w.errand("next", "daily 09:00")
	require.ErrorContains(t, err, "needs a time zone")
	made, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, made)

	require.NoError(t, os.WriteFile(filepath.Join(folder, "errand.db"), []byte("This is not a database."), 0o600))
	assert.Contains(t, w.mustErrand("next", "in 1h"), "09:00:00")
	assert.Contains(t, w.log.String(), "without the zone of the settings page")
}
