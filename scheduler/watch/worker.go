package watch

import (
	"context"
	"encoding/gob"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

const (
	workerArgument  = "selector-worker"
	maxWorkerMemory = 256 << 20
	// addressSlack is for what Go reserves and does not fill: threads' stacks, and its heap in steps of 64 MB.
	addressSlack = 128 << 20
	// exitOverBudget is also the status with which Go ends when it is refused memory.
	exitOverBudget = 2
)

// Any program that holds this package can be its own worker, a test binary too, and main never starts.
// It leaves by syscall.Exit, since os.Exit lingers for a second under the race detector.
func init() {
	if len(os.Args) != 2 || os.Args[1] != workerArgument {
		return
	}
	debug.SetMemoryLimit(maxWorkerMemory * 3 / 4)   // so that garbage does not count
	_ = limitGrowth(maxWorkerMemory + addressSlack) // where there is no such limit, the watch below must do
	go exitWhenOverBudget()
	if work() != nil {
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

func work() error {
	var order workOrder
	if err := gob.NewDecoder(os.Stdin).Decode(&order); err != nil {
		return err
	}
	doc := &document{kind: order.Kind, text: order.Text, selector: order.Selector, base: order.Base}
	lines, err := doc.render(context.Background(), order.ForReading)
	answer := workAnswer{Lines: make([]workLine, len(lines)), Base: doc.base}
	for i, l := range lines {
		answer.Lines[i] = workLine{l.text, l.heading, l.link}
	}
	if err != nil {
		answer.Failure = err.Error()
	}
	return gob.NewEncoder(os.Stdout).Encode(answer)
}

// exitWhenOverBudget can be held up by the garbage collector while a huge value is filled, which is
// why the kernel has a limit too. It also keeps the time, for a worker whose service has died.
func exitWhenOverBudget() {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for start := time.Now(); ; time.Sleep(heapPoll) {
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > maxWorkerMemory || time.Since(start) > maxWork {
			syscall.Exit(exitOverBudget)
		}
	}
}
