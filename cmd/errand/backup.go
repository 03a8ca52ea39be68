package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"errand/configs"
	"errand/scheduler"
	"errand/storage"
)

type backupCommand struct {
	File string `arg:"" help:"The file to write, or - for standard output."`
}

func (c *backupCommand) Run(p *process) error {
	return withInstance(p, func(in *instance) (err error) {
		var summary storage.BackupSummary
		write := func(out io.Writer) (err error) {
			buffered := bufio.NewWriterSize(out, 1<<16)
			summary, err = in.store.Backup(p.ctx, buffered)
			return errors.Join(err, buffered.Flush())
		}
		report := p.stdout
		if c.File == "-" {
			report, err = p.stderr, write(p.stdout)
		} else {
			err = writeBackupFile(c.File, write)
		}
		if err != nil {
			return fmt.Errorf("no backup was made: %w", err)
		}
		key := "ERRAND_SECRET_KEY"
		if settings := in.settings.Get(); settings.SecretKey == "" {
			key = filepath.Join(settings.DataDir, configs.KeyFile)
		}
		_, err = fmt.Fprintf(report, "Backed up %s.\nThe backup leaves out the secret key. Keep %s somewhere else: "+
			"without it, a restore brings back everything but the stored secrets.\n", describeBackup(summary), key)
		return err
	})
}

// writeBackupFile puts the file in place only once it is whole, and replaces nothing but a backup.
func writeBackupFile(path string, write func(io.Writer) error) error {
	if err := checkReplaceable(path); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial") // with mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(write(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

func checkReplaceable(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file", path)
	}
	former, err := os.Open(path)
	if err != nil {
		return err
	}
	defer former.Close()
	if info.Size() > 0 && !storage.IsBackup(former) {
		return fmt.Errorf("%s exists and is not a backup", path)
	}
	return nil
}

func describeBackup(summary storage.BackupSummary) string {
	return fmt.Sprintf("%s, %s and all else as of %s", scheduler.Plural(summary.Rows["jobs"], "job"),
		scheduler.Plural(summary.Rows["runs"], "run"), summary.TakenAt.Format("2006-01-02 15:04:05 MST"))
}
