//go:build linux

// Package faults runs real processes of the built binary under load, does them harm, and then
// checks that nothing was lost. All that they talk to is on the loopback interface.
package faults

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	seed     = flag.Uint64("seed", 1, "chooses the faults and their order")
	kills    = flag.Int("kills", 5, "how often a node is killed; the other faults grow with it")
	jobCount = flag.Int("jobs", 40, "how many recurring jobs there are, each due every five seconds")
	imports  = flag.Int("imports", 2000, "how many jobs are imported beside a running service")
	soak     = flag.Duration("soak", 0, "how long TestSoak runs; without this it is skipped")
	binary   = flag.String("binary", "", "the errand to test; by default one is built")
	logDir   = flag.String("logs", "", "a folder in which to keep the nodes' logs")
)

// patience is how long a wait lasts before it fails the test.
const patience = 3 * time.Minute

func TestMain(m *testing.M) {
	flag.Parse()
	if err := withBinary(func() { m.Run() }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withBinary(run func()) error {
	if *binary == "" {
		folder, err := os.MkdirTemp("", "errand")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		*binary = filepath.Join(folder, "errand")
		if output, err := exec.Command("go", "build", "-race=false", "-o", *binary, "errand/cmd/errand").CombinedOutput(); err != nil {
			return fmt.Errorf("building errand: %w\n%s", err, output)
		}
	}
	run()
	return nil
}

// onBoth runs a test with one node on SQLite, and with three on PostgreSQL.
func onBoth(t *testing.T, test func(*world)) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) { t.Parallel(); test(newWorld(t, nil, 1)) })
	t.Run("ThreeNodes", func(t *testing.T) { t.Parallel(); test(newWorld(t, newPostgres(t), 3)) })
}

// eventually polls until done, and reports false if patience runs out first.
func eventually(pause time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(pause) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// until waits for a condition in another process, which sends no signal.
func until(t *testing.T, what string, done func() bool) {
	t.Helper()
	require.True(t, eventually(100*time.Millisecond, done), "gave up waiting for %s", what)
}
