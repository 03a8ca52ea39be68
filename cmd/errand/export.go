package main

import "errand/scheduler/jobfile"

type exportCommand struct{}

func (exportCommand) Run(p *process) error {
	return withInstance(p, func(in *instance) error {
		file := jobfile.NewWriter(p.stdout)
		if err := in.jobs.Export(p.ctx, file.Write); err != nil {
			return err
		}
		return file.Close()
	})
}
