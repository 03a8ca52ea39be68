package connections

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/scheduler/check"
)

const (
	// exitTime is how long a server has to leave by itself once its input is closed.
	exitTime = time.Second

	keptStderr  = 16 << 10
	shownStderr = 600
)

// process is a server on standard streams, in a process group of its own.
type process struct {
	cmd           *exec.Cmd
	kill          context.CancelFunc
	stdin, stdout *os.File
	scrub         func(string) string
	stderr        tail
	wrote         atomic.Bool
	killed        atomic.Bool
	gone          chan struct{}
}

func startProcess(endpoint Endpoint) (_ *process, err error) {
	p := &process{gone: make(chan struct{}), scrub: endpoint.scrubber()}
	ctx, kill := context.WithCancel(context.Background())
	p.kill = kill
	if p.cmd, err = check.Shell(ctx, endpoint.Command); err != nil {
		return nil, err
	}
	p.cmd.Env = check.Environment()
	for name, value := range endpoint.Secrets {
		p.cmd.Env = append(p.cmd.Env, name+"="+value)
	}
	// The service's own folder may hold its .env file.
	if p.cmd.Dir, err = os.MkdirTemp("", "errand-server-"); err != nil {
		return nil, err
	}
	// With the pipes of os/exec, the process's last words could be lost as it exits.
	input, stdin, inErr := os.Pipe()
	stdout, output, outErr := os.Pipe()
	defer input.Close()
	defer output.Close()
	p.stdin, p.stdout = stdin, stdout
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = input, output, &p.stderr, exitTime/4
	if err = errors.Join(inErr, outErr); err == nil {
		err = check.Start(p.cmd, endpoint.Hidden)
	}
	if err != nil {
		p.cut()
		return nil, errors.Join(err, os.Remove(p.cmd.Dir))
	}
	go p.reap()
	return p, nil
}

func (p *process) reap() {
	_ = p.cmd.Wait()
	_ = p.cmd.Cancel() // ends what the server started; fails when there is nothing
	_ = p.stdout.SetReadDeadline(time.Now().Add(exitTime))
	_ = os.RemoveAll(p.cmd.Dir)
	close(p.gone)
}

func (p *process) transport() mcp.Transport {
	return &mcp.IOTransport{Reader: io.NopCloser(p.stdout), Writer: p, MaxLineLength: maxMessage}
}

func (p *process) Write(data []byte) (int, error) {
	n, err := p.stdin.Write(data)
	if n > 0 {
		p.wrote.Store(true)
	}
	return n, err
}

// Close closes the server's input, which asks it to leave.
func (p *process) Close() error { return p.stdin.Close() }

// begin also forgets the error output so far, which may be about someone else's call.
func (p *process) begin() {
	p.wrote.Store(false)
	p.stderr.take()
}

func (p *process) sent() bool { return p.wrote.Load() }

func (p *process) broken() bool {
	select {
	case <-p.gone:
		return true
	default:
		return false
	}
}

func (p *process) explain(err error) string {
	p.close()
	reason := err.Error()
	switch {
	case strings.Contains(reason, "maximum line length"): // the SDK does not export this error
		return tooLarge
	case !p.killed.Load() && (errors.Is(err, io.EOF) || errors.Is(err, mcp.ErrConnectionClosed) && !p.cmd.ProcessState.Success() || errors.Is(err, syscall.EPIPE)):
		reason = "the server ended with " + p.cmd.ProcessState.String()
	}
	// Secrets go first, or the cut could leave half of one.
	if words := []rune(strings.TrimSpace(p.scrub(p.stderr.take()))); len(words) > 0 {
		reason += ": " + string(words[max(0, len(words)-shownStderr):])
	}
	return reason
}

func (p *process) cut() {
	_ = p.stdin.Close()
	_ = p.stdout.Close()
}

func (p *process) close() {
	p.cut()
	select {
	case <-p.gone:
	case <-time.After(exitTime):
		p.killed.Store(true)
	}
	p.kill()
	<-p.gone
}

// tail keeps the end of a stream.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, data...)
	t.kept = t.kept[max(0, len(t.kept)-keptStderr):]
	return len(data), nil
}

func (t *tail) take() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.kept)
	t.kept = nil
	return text
}
