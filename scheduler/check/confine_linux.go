package check

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// CanConfine reports whether Start can hide files on this system. That takes the second version of
// Landlock (Linux 5.19), since under the first no file can move between folders.
func CanConfine() bool {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return errno == 0 && version >= 2
}

// Start starts a command. If any files are hidden, neither it nor what it starts can read those files,
// look into this process, or gain rights. Without CanConfine, only this process is closed to it.
func Start(cmd *exec.Cmd, hidden []string) error {
	if len(hidden) == 0 {
		return cmd.Start()
	}
	// This closes /proc/PID/environ and /proc/PID/mem to the user's other processes.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	if !CanConfine() {
		return cmd.Start()
	}
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // for good: the thread ends with this goroutine, and its child inherits its limits
		if err := confineThread(hidden); err != nil {
			started <- fmt.Errorf("it could not be kept from Errand's own files: %w", err)
			return
		}
		started <- cmd.Start()
	}()
	return <-started
}

// confineThread allows reading everything but the hidden files, since Landlock has no rule that denies.
func confineThread(hidden []string) error {
	handled := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_REFER}
	rules, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled.Handled_access_fs), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(rules))
	err := allow(rules, "/", unix.LANDLOCK_ACCESS_FS_REFER)
	for _, path := range allBut(hidden) {
		err = errors.Join(err, allow(rules, path, unix.LANDLOCK_ACCESS_FS_READ_FILE))
	}
	if err = errors.Join(err, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// allow grants access to a file, or to all that is in a folder. A symbolic link grants nothing.
func allow(rules uintptr, path string, access uint64) error {
	file, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil //nolint:nilerr // it has gone since it was listed, or is out of reach anyway
	}
	defer unix.Close(file)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(file)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, rules, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 && errno != unix.EBADFD { // that is a mount which Landlock does not guard, such as a namespace
		return &os.PathError{Op: "allow", Path: path, Err: errno}
	}
	return nil
}

// allBut returns the files and folders that together hold everything but the hidden files: those
// beside each of them, and beside each folder above it.
func allBut(hidden []string) (paths []string) {
	var files []os.FileInfo
	closed, above := map[string]bool{}, map[string]bool{"/": true}
	for _, path := range hidden {
		path, _ = filepath.Abs(path) // if that fails, so does the next step
		path, err := filepath.EvalSymlinks(path)
		if err != nil {
			continue
		}
		if file, err := os.Stat(path); err == nil {
			files = append(files, file)
		}
		for closed[path] = true; path != "/" && path != "."; above[path] = true {
			path = filepath.Dir(path)
		}
	}
	if len(closed) == 0 {
		return []string{"/"}
	}
	for folder := range above {
		entries, _ := os.ReadDir(folder) // what cannot be listed stays closed
		for _, entry := range entries {
			if path := filepath.Join(folder, entry.Name()); !closed[path] && !above[path] && !linksTo(entry, files) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// linksTo reports whether an entry is another name of one of the files. A rule for it would open that file too.
func linksTo(entry os.DirEntry, files []os.FileInfo) bool {
	if !entry.Type().IsRegular() {
		return false
	}
	info, err := entry.Info()
	return err == nil && slices.ContainsFunc(files, func(file os.FileInfo) bool { return os.SameFile(info, file) })
}
