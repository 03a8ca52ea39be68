//go:build unix

package check

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var usual = Limits{Time: time.Minute, OutputKB: 64}

func TestOutputAndQuiet(t *testing.T) {
	for command, want := range map[string]string{
		"echo $((6*7)) parcels":         "42 parcels",
		"true":                          "",
		`printf ' \n\t'`:                "",
		"echo a | grep b":               "",
		"echo warning >&2":              "",
		"cat; ls -A":                    "",
		"true\r\necho saved\r\n":        "saved",
		`printf 'a\000b\377'`:           "a\nb\uFFFD",
		"seq 100000 >&2; echo finished": "finished",
	} {
		output, err := Run(t.Context(), command, usual)
		assert.NoError(t, err, command)
		assert.Equal(t, want, output, command)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	for command, cause := range map[string]string{
		"echo disk gone >&2; exit 3": "exit status 3: disk gone",
		"echo no route >&2; exit 1":  "exit status 1: no route",
		"echo half; exit 1":          "exit status 1",
		"no-such-program":            "exit status 127",
		"kill -9 $$":                 "killed",
		"yes":                        "limit of 64 KB",
		"yes | head -c 65537":        "limit of 64 KB",
		" ":                          "no command",
	} {
		output, err := Run(t.Context(), command, usual)
		assert.ErrorContains(t, err, cause, command)
		assert.Empty(t, output, command)
	}
}

func TestOutputMayReachTheLimit(t *testing.T) {
	output, err := Run(t.Context(), `yes | tr '\n' x | head -c 65536`, usual)
	require.NoError(t, err)
	assert.Len(t, output, 64<<10)
}

func TestSeesNoSecretsAndLeavesNoFolder(t *testing.T) {
	t.Setenv("ERRAND_MODEL_KEY", "made-up-key")
	t.Setenv("TZ", "Europe/Oslo")
	output, err := Run(t.Context(), "env", usual)
	require.NoError(t, err)
	assert.NotContains(t, output, "made-up-key")
	assert.Contains(t, output, "TZ=Europe/Oslo")

	folder, err := Run(t.Context(), "touch left; pwd", usual)
	require.NoError(t, err)
	assert.NoDirExists(t, folder)
}

// A background process holds a named pipe open, so the end of that pipe is the end of the process.
func TestWholeGroupIsEnded(t *testing.T) {
	for name, c := range map[string]struct {
		then   string
		limit  time.Duration
		cancel bool
		cause  string
	}{
		"shell exits": {then: "true", limit: time.Hour},
		"time limit":  {then: "wait", limit: time.Second, cause: "time limit of 1s"},
		"cancelled":   {then: "wait", limit: time.Hour, cancel: true, cause: "canceled"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "pipe")
			require.NoError(t, syscall.Mkfifo(path, 0o600))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			done := make(chan error, 1)
			go func() {
				_, err := Run(ctx, "exec 3>'"+path+"'; trap '' TERM; (sleep 60; echo survived >&3) & "+c.then, Limits{Time: c.limit, OutputKB: 1})
				done <- err
			}()
			pipe, err := os.Open(path)
			require.NoError(t, err)
			defer pipe.Close()
			if c.cancel {
				cancel()
			}
			written, err := io.ReadAll(pipe)
			require.NoError(t, err)
			assert.Empty(t, written)
			if c.cause == "" {
				assert.NoError(t, <-done)
			} else {
				assert.ErrorContains(t, <-done, c.cause)
			}
		})
	}
}
