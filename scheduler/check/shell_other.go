//go:build !unix

package check

import (
	"context"
	"errors"
	"os/exec"
)

func shell(context.Context, string) (*exec.Cmd, error) {
	return nil, errors.New("checks need a Unix shell, so they run only on Linux and macOS")
}
