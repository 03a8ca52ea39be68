//go:build !unix

package check

import (
	"context"
	"errors"
	"os/exec"
)

// Shell refuses, since there is none.
func Shell(context.Context, string) (*exec.Cmd, error) {
	return nil, errors.New("checks and commands need a Unix shell, so they run only on Linux and macOS")
}
