package watch

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"errand/scheduler/fetch"

	"golang.org/x/sync/semaphore"
)

// One step of a selector can take gigabytes or hours, as in `"x" * 2e9` or `a ~ * ~ * ~ *`, and Go
// cannot interrupt a step. So all but the plainest selectors run in a worker process, which can be ended.
var (
	// plainJQ is a path, which gives only parts of its input.
	plainJQ = regexp.MustCompile(`^(\.\w*\??|\[-?\d*\]\??)+$`)
	// plainCSS has names, classes and ids, and one combinator at most, so that it never backtracks.
	plainCSS = regexp.MustCompile(`^[\w#.-]{1,100}([ >]+[\w#.-]{1,100})?$`)

	// workers bounds the memory of all workers together.
	workers = semaphore.NewWeighted(2)
)

func (d *document) needsWorker() bool {
	if d.kind == JSON {
		return d.selector != "" && (!plainJQ.MatchString(d.selector) || strings.Contains(d.selector, ".."))
	}
	return d.selector != "" && !plainCSS.MatchString(d.selector)
}

// linesFromWorker is render in a process of its own, which has none of the service's environment.
func (d *document) linesFromWorker(ctx context.Context, forReading bool) ([]line, error) {
	if workers.Acquire(ctx, 1) != nil {
		return nil, &fetch.Error{Reason: "the selector was stopped while it waited behind others", Temporary: true}
	}
	defer workers.Release(1)
	ctx, cancel := context.WithTimeout(ctx, maxWork)
	defer cancel()

	answer, err := askWorker(ctx, workOrder{d.kind, d.text, d.selector, d.base, forReading})
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
	case ctx.Err() != nil || exited && exit.ExitCode() >= exitOverBudget:
		return nil, overBudget("the selector", maxWorkerMemory)
	default:
		return nil, &fetch.Error{Reason: "the process for the selector failed: " + err.Error(), Temporary: true}
	}
	if answer.Failure != "" {
		return nil, &fetch.Error{Reason: answer.Failure}
	}
	d.base = answer.Base
	lines := make([]line, len(answer.Lines))
	for i, l := range answer.Lines {
		lines[i] = line{l.Text, l.Heading, l.Link}
	}
	return lines, nil
}

// workOrder is what a worker reads from its standard input.
type workOrder struct {
	Kind           Kind
	Text, Selector string
	Base           *url.URL
	ForReading     bool
}

// workAnswer is what a worker writes to its standard output.
type workAnswer struct {
	Lines   []workLine
	Base    *url.URL // a page can name another
	Failure string
}

type workLine struct {
	Text    string
	Heading bool
	Link    string
}

func askWorker(ctx context.Context, order workOrder) (answer workAnswer, err error) {
	program, err := os.Executable()
	if err != nil {
		return answer, err
	}
	var input bytes.Buffer
	if err := gob.NewEncoder(&input).Encode(order); err != nil {
		return answer, err
	}
	worker := exec.CommandContext(ctx, program, workerArgument)
	// One thread works and one watches it. The C library would reserve address space for each.
	worker.Stdin, worker.Env = &input, []string{"GOMAXPROCS=2", "MALLOC_ARENA_MAX=1"}
	output, err := worker.Output()
	if err != nil {
		return answer, err
	}
	err = gob.NewDecoder(bytes.NewReader(output)).Decode(&answer)
	return answer, err
}
