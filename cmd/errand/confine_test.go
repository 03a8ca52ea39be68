package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/connections"
	"errand/scheduler/check"
)

// newKeyedWorld returns a world that keeps its key in its data folder, and the path of that key.
func newKeyedWorld(t *testing.T) (w *world, key string) {
	if !check.CanConfine() {
		t.Skip("this system cannot confine commands")
	}
	w = newWorld(t)
	return w, filepath.Join(w.env["ERRAND_DATA_DIR"], "secret.key")
}

func TestCommandsCannotReadTheServicesFiles(t *testing.T) {
	w, key := newKeyedWorld(t)
	w.start()
	require.FileExists(t, key)
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(key), "notes"), []byte("my own notes"), 0o600))
	readable := fmt.Sprintf(`cd '%s'; for f in *; do if head -c 1 "$f" 2>/dev/null | grep -qa .; then echo "can read $f."; fi; done`, filepath.Dir(key))
	w.importJobs(fmt.Sprintf(`{"name": "Nosy", "owner": "telegram:100", "schedule": "every 1h", "check": %q}`, readable))
	report := w.one(w.nextHour(), "can read notes.")
	assert.NotContains(t, report.Text, "secret.key")
	assert.NotContains(t, report.Text, "errand.db")

	_, err := w.service.connections.Add(t.Context(), w.owner.caller(), connections.Definition{Name: "nosy", Command: "cat '" + key + "' >&2"})
	assert.ErrorContains(t, err, "Permission denied")
}

func TestConfinementCanBeSwitchedOff(t *testing.T) {
	w, key := newKeyedWorld(t)
	w.env["ERRAND_CONFINE_COMMANDS"] = "off"
	w.start()
	w.importJobs(fmt.Sprintf(`{"name": "Trusted", "owner": "telegram:100", "schedule": "every 1h", "check": %q}`, "cat '"+key+"' >/dev/null && echo opened"))
	w.one(w.nextHour(), "opened")
}
