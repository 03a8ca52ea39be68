//go:build !linux

package check

import "os/exec"

// CanConfine reports whether Start can hide files on this system.
func CanConfine() bool { return false }

// Start starts a command. Only Linux can hide files from it.
func Start(cmd *exec.Cmd, _ []string) error { return cmd.Start() }
