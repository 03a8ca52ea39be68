package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// savedCredential is sent only to the address that issued it.
type savedCredential struct {
	URL        string `json:"url"`
	Credential string `json:"credential"`
}

// lockFolder keeps a second process from using the same credential: each would disown the other's calls.
func lockFolder(folder string) (unlock func(), err error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(folder, "lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("another errand bridge is already running from %s", folder)
	}
	return func() { _ = lock.Close() }, err
}

// credential enrols with the token if it can, and otherwise uses the saved credential, so that the
// command that enrolled a bridge also starts it again.
func (c Client) credential(ctx context.Context, hub link) (string, error) {
	path := filepath.Join(c.Folder, "credential.json")
	saved, unusable := readCredential(path, hub.base)
	if hub.secret = strings.TrimSpace(c.Token); hub.secret == "" {
		return saved, unusable
	}
	var enrolled enrolment
	switch err := hub.post(ctx, enrolPath, nil, &enrolled); {
	case err == nil:
		return enrolled.Credential, writeCredential(path, savedCredential{hub.base, enrolled.Credential})
	case unusable == nil:
		c.Logger.Info("the token was not taken, so the saved credential is used", "reason", err)
		return saved, nil
	case errors.Is(err, errRefused):
		return "", errors.New("the token is wrong, used or expired; get a new one from the Bridges page")
	default:
		return "", fmt.Errorf("cannot enrol: %w", err)
	}
}

func readCredential(path, address string) (string, error) {
	var saved savedCredential
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &saved)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", errors.New("this machine is not enrolled; get a token from the Bridges page and pass it with --token")
	case err != nil:
		return "", fmt.Errorf("cannot read %s (a new --token replaces it): %w", path, err)
	case saved.URL != address:
		return "", fmt.Errorf("this bridge is enrolled with %s; for %s, pass a --token from there and a --dir of its own", saved.URL, address)
	}
	return saved.Credential, nil
}

func writeCredential(path string, saved savedCredential) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "credential") // mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(json.NewEncoder(draft).Encode(saved), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
