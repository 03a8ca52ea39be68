package watch

import (
	"fmt"
	"os"
	"syscall"
)

// limitGrowth has the kernel refuse this process more than so many further bytes of address space.
func limitGrowth(bytes uint64) error {
	status, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var pages uint64
	if _, err := fmt.Sscan(string(status), &pages); err != nil {
		return err
	}
	limit := pages*uint64(os.Getpagesize()) + bytes
	return syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit})
}
