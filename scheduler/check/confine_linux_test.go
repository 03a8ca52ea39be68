package check

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withSecret makes a folder that holds data/key, which is to be hidden, among other things.
func withSecret(t *testing.T) (run func(command string) (string, error), key string) {
	if !CanConfine() {
		t.Skip("this kernel has no Landlock")
	}
	home := t.TempDir()
	key = filepath.Join(home, "data", "key")
	for _, name := range []string{"data/key", "data/script", "data/cache/old", "notes"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte("text of "+name), 0o600))
	}
	require.NoError(t, os.Symlink("data", filepath.Join(home, "alias")))
	require.NoError(t, os.Link(key, filepath.Join(home, "twin")))
	limits := usual
	limits.Hidden = []string{filepath.Join(home, "alias", "key"), filepath.Join(home, "missing")}
	return func(command string) (string, error) { return Run(t.Context(), "cd '"+home+"' && "+command, limits) }, key
}

func TestHiddenFileCannotBeRead(t *testing.T) {
	run, key := withSecret(t)
	for _, command := range []string{
		"cat data/key", "cat alias/key", "cat twin", "sh -c 'cp data/key data/cache/copy'", "grep -r 'of data/key' .",
		"ln data/key data/cache/link && cat data/cache/link",
	} {
		output, err := run(command)
		assert.Error(t, err, command)
		assert.Empty(t, output, command)
	}
	text, err := os.ReadFile(key)
	require.NoError(t, err, "the service itself still reads it")
	assert.Equal(t, "text of data/key", string(text))
}

func TestConfinedCommandKeepsEverythingElse(t *testing.T) {
	run, _ := withSecret(t)
	for _, step := range [][2]string{
		{"cat notes", "text of notes"},
		{"cat data/script", "text of data/script"},
		{"cd data/cache; mkdir sub; echo new >new; ln new sub/; cat sub/new", "new"},
		{"echo kept >state", ""},
		{"cat state", "kept"}, // from the next run on
	} {
		output, err := run(step[0])
		assert.NoError(t, err, step[0])
		assert.Equal(t, step[1], output, step[0])
	}
}

func TestRefusedFileIsAFailureAndNeverSilence(t *testing.T) {
	run, _ := withSecret(t)
	const compare = "echo changed >new; LC_ALL=C diff %s new; mv new latest"
	_, err := run(fmt.Sprintf(compare, "notes"))
	assert.ErrorContains(t, err, "keep such files in a subfolder")

	output, err := run("cd data/cache; " + fmt.Sprintf(compare, "old"))
	require.NoError(t, err)
	assert.Contains(t, output, "> changed")
}
