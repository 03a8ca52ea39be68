//go:build unix

package check

import (
	"context"
	"os/exec"
	"syscall"
)

// Shell prepares a command whose Cancel ends its whole process group. A session of its own gives
// it that group, and keeps it from asking for a password on the service's terminal.
func Shell(ctx context.Context, command string) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd, cmd.Err
}
