//go:build linux

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// smallDisk is a file system of the test's own, in memory, which it can fill.
type smallDisk struct {
	t         *testing.T
	ballast   string
	megabytes int
}

// mountSmallDisk returns nil if the test may not mount, as when it is not root.
func mountSmallDisk(t *testing.T, at string) *smallDisk {
	megabytes := 256 + *imports/400
	if err := unix.Mount("tmpfs", at, "tmpfs", 0, fmt.Sprintf("size=%dm,mode=0700", megabytes)); err != nil {
		return nil
	}
	t.Cleanup(func() { require.NoError(t, unix.Unmount(at, unix.MNT_DETACH)) })
	return &smallDisk{t: t, ballast: filepath.Join(at, "ballast"), megabytes: megabytes}
}

// smallDisk returns the disk under a world's database, or skips the test. Call it before the first start.
func (w *world) smallDisk() (disk *smallDisk) {
	if w.postgres != nil {
		disk = w.postgres.disk
	} else {
		disk = mountSmallDisk(w.t, w.folder)
	}
	if disk == nil {
		w.t.Skip("this test mounts a small disk of its own, which takes root")
	}
	return disk
}

func (d *smallDisk) fill() {
	file, err := os.Create(d.ballast)
	require.NoError(d.t, err)
	defer file.Close()
	block := make([]byte, 1<<20)
	for i := 0; i <= d.megabytes && err == nil; i++ {
		_, err = file.Write(block)
	}
	require.ErrorIs(d.t, err, syscall.ENOSPC)
}

func (d *smallDisk) free() { require.NoError(d.t, os.Remove(d.ballast)) }

// limitFiles makes every write of the node's to a file fail, as a spent quota does, until it calls lift.
func (n *node) limitFiles() (lift func()) {
	var before unix.Rlimit
	require.NoError(n.w.t, unix.Prlimit(n.process.Pid, unix.RLIMIT_FSIZE, nil, &before))
	require.NoError(n.w.t, unix.Prlimit(n.process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: before.Max}, nil))
	return func() { require.NoError(n.w.t, unix.Prlimit(n.process.Pid, unix.RLIMIT_FSIZE, &before, nil)) }
}
