// Package check runs the shell commands that decide whether a job has anything to look at.
package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

const (
	// UsualOutputKB is what a check may print on a bridge, and by default on the server.
	UsualOutputKB = 64
	maxStderr     = 500
	// drainTime is how long output is awaited from a process that has left the group.
	drainTime = time.Second
)

// Limits bound a check.
type Limits struct {
	Time     time.Duration
	OutputKB int
	Hidden   []string // as in Start
}

// Run runs a shell command in an empty folder, with no input and none of the service's environment
// beyond a few harmless variables. Its process group is ended at the time limit, on cancellation
// and when the shell exits.
//
// Empty output with a nil error means quiet: status 0 with only whitespace, or status 1 with nothing
// on either stream, as with grep. Output is trimmed, valid UTF-8 and free of NULs.
func Run(ctx context.Context, command string, limits Limits) (output string, err error) {
	if strings.TrimSpace(command) == "" {
		return "", errors.New("the check has no command")
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, limits.Time, fmt.Errorf("it ran past its time limit of %gs", limits.Time.Seconds()))
	defer cancel()

	// A command saved with Windows line ends would pass a carriage return to each line's last word.
	cmd, err := Shell(ctx, strings.ReplaceAll(command, "\r\n", "\n"))
	if err != nil {
		return "", err
	}
	if cmd.Dir, err = os.MkdirTemp("", "errand-check-"); err != nil {
		return "", fmt.Errorf("the check has no folder to run in: %w", err)
	}
	defer os.RemoveAll(cmd.Dir)
	cmd.Env = Environment()

	stdout := &head{limit: limits.OutputKB << 10, overflow: func() {
		stop(fmt.Errorf("it printed more than the limit of %d KB", limits.OutputKB))
	}}
	stderr := &head{limit: maxStderr, overflow: func() {}}
	err = execute(cmd, limits.Hidden, stdout, stderr)
	if ctx.Err() != nil {
		return "", fmt.Errorf("the check was stopped: %w", context.Cause(ctx))
	}
	output, err = outcome(err, stdout.text(), stderr.text())
	// A script may go on past a file that it could not read, and its silence would then say that nothing is new.
	if output == "" && len(limits.Hidden) > 0 && strings.Contains(stderr.text(), "Permission denied") && CanConfine() {
		return "", fmt.Errorf("the check was refused a file: %s. %s", stderr.text(), confinedHint)
	}
	return output, err
}

const confinedHint = "It cannot read Errand's own files, or a file that it has just made in a folder above them; keep such files in a subfolder"

func outcome(err error, stdout, stderr string) (string, error) {
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return stdout, nil
	case !ran:
		return "", fmt.Errorf("the check could not start: %w", err)
	case exit.ExitCode() == 1 && stdout == "" && stderr == "":
		return "", nil
	case stderr == "":
		return "", fmt.Errorf("the check failed with %w", exit)
	}
	return "", fmt.Errorf("the check failed with %w: %s", exit, stderr)
}

// execute makes its own pipes, because with those of os/exec it would wait for the shell's
// background processes instead of ending them.
func execute(cmd *exec.Cmd, hidden []string, stdout, stderr io.Writer) error {
	outPipe, finishOut, err := pipeTo(stdout)
	if err != nil {
		return err
	}
	defer finishOut()
	errPipe, finishErr, err := pipeTo(stderr)
	if err != nil {
		return err
	}
	defer finishErr()
	cmd.Stdout, cmd.Stderr = outPipe, errPipe
	if err := Start(cmd, hidden); err != nil {
		return err
	}
	err = cmd.Wait()
	_ = cmd.Cancel() // fails when nothing is left of the group
	return err
}

// pipeTo returns a file whose content is copied to w, and a function that completes the copy.
func pipeTo(w io.Writer) (file *os.File, finish func(), err error) {
	reader, file, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(w, reader) })
	return file, func() {
		file.Close()
		_ = reader.SetReadDeadline(time.Now().Add(drainTime))
		copying.Wait()
		reader.Close()
	}, nil
}

// Environment is the few harmless variables that the service passes on to a command.
func Environment() []string {
	env := []string{} // nil would pass on everything
	for _, name := range []string{"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// head keeps the start of a stream.
type head struct {
	limit    int
	overflow func()
	kept     []byte
}

func (h *head) Write(p []byte) (int, error) {
	room := h.limit - len(h.kept)
	if len(p) > room {
		h.overflow()
	}
	h.kept = append(h.kept, p[:min(len(p), room)]...)
	return len(p), nil
}

// text turns NULs into line ends, since commands such as find -print0 separate items with them.
func (h *head) text() string {
	return strings.TrimSpace(strings.ToValidUTF8(string(bytes.ReplaceAll(h.kept, []byte{0}, []byte{'\n'})), "\uFFFD"))
}
