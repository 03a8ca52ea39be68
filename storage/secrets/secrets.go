// Package secrets encrypts the secrets that are kept in the database.
package secrets

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"errand/configs"
)

// Prefix starts every sealed value, so that a restore without the key can find them all.
const Prefix = "sealed1:"

const shortestKey = 16

// ErrWrongKey means that a value was sealed with another key.
var ErrWrongKey = errors.New("the secret was stored with another ERRAND_SECRET_KEY")

// Box seals and unseals with one key. It is safe for concurrent use.
type Box struct{ cipher cipher.AEAD }

// Open uses key or, if that is empty, the one in the data folder, which is made on first use.
func Open(dataDir, key string) (*Box, error) {
	var err error
	if key == "" {
		if key, err = keyInFolder(dataDir); err != nil {
			return nil, err
		}
	}
	if len(key) < shortestKey {
		return nil, fmt.Errorf("ERRAND_SECRET_KEY: the key must have at least %d characters", shortestKey)
	}
	derived, err := hkdf.Key(sha256.New, []byte(key), nil, "errand secrets", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived)
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	return &Box{gcm}, err
}

func keyInFolder(dataDir string) (string, error) {
	path := filepath.Join(dataDir, configs.KeyFile)
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = makeKey(path); err == nil || errors.Is(err, fs.ErrExist) {
			key, err = os.ReadFile(path)
		}
	}
	return strings.TrimSpace(string(key)), err
}

// makeKey links a finished file into place, so that two processes that start together agree on one whole key.
func makeKey(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "key")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintln(draft, rand.Text()+rand.Text())
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Link(draft.Name(), path)
}

// Seal encrypts a secret. The empty secret stays empty.
func (b *Box) Seal(secret string) string {
	if secret == "" {
		return ""
	}
	return Prefix + base64.RawStdEncoding.EncodeToString(b.cipher.Seal(nil, nil, []byte(secret), nil))
}

// Unseal is the reverse of Seal.
func (b *Box) Unseal(sealed string) (string, error) {
	if sealed == "" {
		return "", nil
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimPrefix(sealed, Prefix))
	if err == nil {
		data, err = b.cipher.Open(nil, nil, data, nil)
	}
	if err != nil {
		return "", ErrWrongKey
	}
	return string(data), nil
}
