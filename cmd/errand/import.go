package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mattn/go-isatty"

	"errand/scheduler"
	"errand/scheduler/jobfile"
)

// largeImport is the number of jobs from which an import takes long enough to show its progress.
const largeImport = 2000

type importCommand struct {
	DryRun   bool   `help:"Check the file and list what would happen, but store nothing."`
	Owner    string `help:"The owner of jobs that name none, such as telegram:100." placeholder:"ID"`
	Timezone string `help:"The zone of jobs that name none." placeholder:"ZONE"`
	LimitMB  uint16 `help:"The largest file to read, in MB." default:"100" name:"limit-mb"`
	File     string `arg:"" help:"A job file of Errand, PicoClaw, nanobot, OpenClaw or Hermes."`
}

func (c *importCommand) Run(p *process) error {
	file, err := jobfile.Read(c.File, int(c.LimitMB))
	if err != nil {
		return fmt.Errorf("nothing was imported: %w", err)
	}
	return withInstance(p, func(in *instance) error {
		bar := progressBar{out: io.Discard, total: file.Count}
		if terminal, ok := p.stderr.(*os.File); ok && isatty.IsTerminal(terminal.Fd()) && file.Count >= largeImport {
			bar.out = terminal
		}
		result, err := in.jobs.Import(p.ctx, file.Entries(), scheduler.ImportOptions{Owner: c.Owner, Timezone: c.Timezone, DryRun: c.DryRun, Progress: bar.show})
		bar.erase()
		if err != nil {
			return fmt.Errorf("nothing was imported: %w", err)
		}
		return c.report(p.stdout, result)
	})
}

func (c *importCommand) report(stdout io.Writer, result scheduler.ImportResult) error {
	out := bufio.NewWriter(stdout)
	for _, line := range result.Lines {
		fmt.Fprintln(out, line)
	}
	if c.DryRun {
		fmt.Fprint(out, "Dry run, so nothing was stored. It would be: ")
	}
	fmt.Fprintf(out, "%d added, %d updated, %d already there", result.Added, result.Updated, result.Unchanged)
	if result.LeftOut > 0 {
		fmt.Fprintf(out, ", %d left out", result.LeftOut)
	}
	fmt.Fprintln(out, ".")
	return out.Flush()
}

// progressBar draws over one line of a terminal.
type progressBar struct {
	out   io.Writer
	total int
}

func (b progressBar) show(done int) {
	const width = 30
	fmt.Fprintf(b.out, "\r[%-*s] %d of %d jobs", width, strings.Repeat("#", width*done/max(b.total, 1)), done, b.total)
}

func (b progressBar) erase() { fmt.Fprint(b.out, "\r\x1b[K") }
