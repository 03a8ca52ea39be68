package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/connections/mcptest"
)

// asErrand, in the environment, makes the test binary be the program itself.
const asErrand = "TEST_AS_ERRAND"

func TestMain(m *testing.M) {
	mcptest.Main()
	if os.Getenv(asErrand) != "" {
		main()
		return
	}
	m.Run()
}

// spawn starts the service as a process of its own, on the real clock, and returns the function that kills it.
func (w *world) spawn() (kill func()) {
	w.t.Helper()
	binary, err := os.Executable()
	require.NoError(w.t, err)
	child := exec.Command(binary, "serve")
	child.Dir, child.Env, child.Stdout, child.Stderr = w.t.TempDir(), []string{asErrand + "=1"}, &w.stdout, &w.log
	for name, value := range w.env {
		child.Env = append(child.Env, name+"="+value)
	}
	require.NoError(w.t, child.Start())
	kill = func() {
		_ = child.Process.Kill()
		_ = child.Wait()
	}
	w.t.Cleanup(kill)
	return kill
}

func TestKilledWhileTheModelIsThinking(t *testing.T) {
	w := newWorld(t)
	w.clock.Store(time.Now().Add(-time.Minute).UnixMilli())
	w.importJobs(`{"id": "once", "schedule": "in 1m", "prompt": "Work"}`)
	never, _ := held(reports("Lost."))
	w.model.Script(never, reports("Finished."))

	kill := w.spawn()
	w.model.Await(t, 1)
	kill()
	w.clock.Store(time.Now().UnixMilli())

	w.one(w.start().unread(), "Finished.")
	assert.Equal(t, 2, w.modelCalls())
	history := w.member.history("once")
	assert.Equal(t, 1, strings.Count(history, ": reported"), history)
	assert.Len(t, strings.Split(strings.ReplaceAll(history, "\n\n", "\n"), "\n"), 3, "a heading, one entry and a note")
}
