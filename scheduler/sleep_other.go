//go:build !linux

package scheduler

import "time"

func sleepExactly(d time.Duration) { time.Sleep(d) }
