package main

import (
	"fmt"
	"os"
	"strings"
)

type restoreCommand struct {
	File string `arg:"" help:"A file that errand backup wrote."`
}

func (c *restoreCommand) Run(p *process) error {
	file, err := os.Open(c.File)
	if err != nil {
		return fmt.Errorf("nothing was restored: %w", err)
	}
	defer file.Close()
	return withInstance(p, func(in *instance) error {
		restored, err := in.store.Restore(p.ctx, file, in.box)
		if err != nil {
			return fmt.Errorf("nothing was restored: %w", err)
		}
		report := fmt.Sprintf("Restored %s.\n", describeBackup(restored.BackupSummary))
		if len(restored.Lost) > 0 {
			report += "These secrets were stored with another secret key, so they were left out. Enter them again on the web page,\n" +
				"or restore into another empty installation with ERRAND_SECRET_KEY set to that key.\n  " + strings.Join(restored.Lost, "\n  ") + "\n"
		}
		_, err = fmt.Fprint(p.stdout, report)
		return err
	})
}
