package scheduler

import (
	"syscall"
	"time"
)

// sleepExactly blocks its thread, and may return early.
func sleepExactly(d time.Duration) { _ = syscall.Nanosleep(new(syscall.NsecToTimespec(int64(d))), nil) }
