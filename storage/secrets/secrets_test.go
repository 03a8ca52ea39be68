package secrets

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSealedSecretOpensOnlyWithItsKey(t *testing.T) {
	box, err := Open("", "sixteen letters!")
	require.NoError(t, err)
	other, err := Open("", "sixteen others!!")
	require.NoError(t, err)

	sealed := box.Seal("pässword")
	assert.True(t, strings.HasPrefix(sealed, Prefix))
	assert.NotContains(t, sealed, "ssword")
	assert.NotEqual(t, sealed, box.Seal("pässword"))
	secret, err := box.Unseal(sealed)
	require.NoError(t, err)
	assert.Equal(t, "pässword", secret)

	_, err = other.Unseal(sealed)
	require.ErrorIs(t, err, ErrWrongKey)
	for _, damaged := range []string{sealed[:len(sealed)-4], Prefix, "plain text"} {
		_, err = box.Unseal(damaged)
		require.ErrorIs(t, err, ErrWrongKey)
	}

	assert.Empty(t, box.Seal(""))
	secret, err = box.Unseal("")
	require.NoError(t, err)
	assert.Empty(t, secret)
}

func TestShortKeyIsRefusedWithoutBeingQuoted(t *testing.T) {
	_, err := Open(t.TempDir(), "hunter2")
	require.ErrorContains(t, err, "ERRAND_SECRET_KEY")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestProcessesThatStartTogetherAgreeOnOnePrivateKey(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "data")
	sealed := make([]string, 8)
	var starts sync.WaitGroup
	for i := range sealed {
		starts.Go(func() {
			if box, err := Open(folder, ""); assert.NoError(t, err) {
				sealed[i] = box.Seal("secret")
			}
		})
	}
	starts.Wait()

	path := filepath.Join(folder, "secret.key")
	key, err := os.ReadFile(path)
	require.NoError(t, err)
	box, err := Open("", strings.TrimSpace(string(key)))
	require.NoError(t, err)
	for _, value := range sealed {
		secret, err := box.Unseal(value)
		require.NoError(t, err)
		assert.Equal(t, "secret", secret)
	}
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Len(t, files, 1)
	if info, err := os.Stat(path); assert.NoError(t, err) && runtime.GOOS != "windows" {
		assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	}
}
