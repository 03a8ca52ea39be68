package main

import (
	"fmt"

	"errand/scheduler"
	"errand/scheduler/jobfile"
)

type importCommand struct {
	DryRun   bool   `help:"Check the file and say what would happen, but store nothing."`
	Owner    string `help:"The owner of jobs that name none, such as telegram:100." placeholder:"ID"`
	Timezone string `help:"The zone of jobs that name none." placeholder:"ZONE"`
	File     string `arg:"" help:"A job file."`
}

func (c *importCommand) Run(p *process) error {
	entries, err := jobfile.Read(c.File)
	if err != nil {
		return fmt.Errorf("nothing was imported: %w", err)
	}
	return withInstance(p, func(in *instance) error {
		counts, err := in.jobs.Import(p.ctx, entries, scheduler.ImportOptions{Owner: c.Owner, Timezone: c.Timezone, DryRun: c.DryRun})
		if err != nil {
			return fmt.Errorf("nothing was imported: %w", err)
		}
		summary := fmt.Sprintf("%d added, %d updated, %d already there.", counts.Added, counts.Updated, counts.Unchanged)
		if c.DryRun {
			summary = "Dry run, so nothing was stored. It would be: " + summary
		}
		_, err = fmt.Fprintln(p.stdout, summary)
		return err
	})
}
