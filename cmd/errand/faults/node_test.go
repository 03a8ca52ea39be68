//go:build linux

package faults

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	servingLine = regexp.MustCompile(`msg=serving address=(\S+)`)
	joinedLine  = regexp.MustCompile(`msg="joined as a node" node=(\S+)`)
	rescueLine  = regexp.MustCompile(`msg="resuming interrupted work" lanes=(\d+)`)
)

// node is one machine, on which one process after another serves.
type node struct {
	w      *world
	number int

	mu      sync.Mutex
	process *os.Process // nil unless it is running
	exited  chan struct{}
	exit    error
	began   time.Time
	address string // empty until it serves
	id      string // in the database
}

// start returns once the node serves.
func (n *node) start() {
	n.launch()
	n.await("serve", func() bool { return n.serves() != "" })
}

func (n *node) await(what string, done func() bool) {
	require.True(n.w.t, eventually(5*time.Millisecond, func() bool {
		n.requireAlive()
		return done()
	}), "node %d did not %s", n.number, what)
}

func (n *node) launch() {
	command := n.w.command("serve")
	output, err := command.StderrPipe()
	require.NoError(n.w.t, err)
	began, exited := time.Now(), make(chan struct{})
	require.NoError(n.w.t, command.Start())
	n.mu.Lock()
	n.process, n.exited, n.began = command.Process, exited, began
	n.mu.Unlock()
	go func() {
		n.follow(output)
		n.exit = command.Wait()
		close(exited)
	}()
}

func (n *node) follow(log io.Reader) {
	lines := bufio.NewScanner(log)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		n.w.log.add(fmt.Sprintf("node %d: %s", n.number, lines.Text()))
		n.mu.Lock()
		if found := servingLine.FindStringSubmatch(lines.Text()); found != nil {
			n.address = found[1]
		} else if found := joinedLine.FindStringSubmatch(lines.Text()); found != nil {
			n.id = found[1]
		}
		n.mu.Unlock()
	}
}

func (n *node) logged(text string) bool {
	return slices.ContainsFunc(n.w.log.all(), func(line string) bool {
		return strings.HasPrefix(line, fmt.Sprintf("node %d:", n.number)) && strings.Contains(line, text)
	})
}

func (n *node) serves() (address string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.address
}

func (n *node) identity() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.id
}

func (n *node) requireAlive() {
	select {
	case <-n.exited:
		n.process = nil
		require.FailNow(n.w.t, "a node ended by itself", "node %d: %v", n.number, n.exit)
	default:
	}
}

func (n *node) signal(signal syscall.Signal) {
	n.requireAlive()
	require.NoError(n.w.t, n.process.Signal(signal))
}

// end takes the node out of the balancer first, since its port may soon be someone else's.
func (n *node) end(signal syscall.Signal) {
	n.mu.Lock()
	n.address = ""
	n.mu.Unlock()
	n.signal(signal)
	select {
	case <-n.exited:
		n.process = nil
	case <-time.After(patience):
		require.FailNow(n.w.t, "a node does not end", "node %d, after %v", n.number, signal)
	}
}

func (n *node) kill() { n.end(syscall.SIGKILL) }

func (n *node) stop() {
	n.end(syscall.SIGTERM)
	require.NoError(n.w.t, n.exit, "node %d did not stop cleanly", n.number)
}

// journal holds the nodes' logs, with the faults among their lines.
type journal struct {
	mu    sync.Mutex
	lines []string
}

func (j *journal) add(line string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, line)
}

func (j *journal) note(format string, args ...any) {
	j.add(time.Now().Format("test: 15:04:05.000 ") + fmt.Sprintf(format, args...))
}

func (j *journal) all() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.lines
}
