// Errand runs scheduled work that people ask for in chat, and reports when something is new.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"errand/configs"
)

// commandLine lists the subcommands.
type commandLine struct {
	Serve  serveCommand  `cmd:"" default:"1" help:"Run the service."`
	Next   nextCommand   `cmd:"" help:"Say a schedule in words and list its next times."`
	Export exportCommand `cmd:"" help:"Print every job that has not ended, as a job file."`
	Import importCommand `cmd:"" help:"Store a job file's jobs, all or none."`
	Token  tokenCommand  `cmd:"" help:"Print a new API token for the owner, or a webhook token for a job."`
	Login  loginCommand  `cmd:"" help:"Print a one-time link that signs the owner in to the web page."`
	Doctor doctorCommand `cmd:"" help:"Check the database, the chat platforms and the model, and say how to mend each fault."`
	Bridge bridgeCommand `cmd:"" help:"Lend this machine's checks and tools to a server."`

	Backup  backupCommand    `cmd:"" help:"Write a consistent copy of everything but the secret key, also while the service runs."`
	Restore restoreCommand   `cmd:"" help:"Fill an empty installation from a backup, on SQLite or PostgreSQL."`
	Version kong.VersionFlag `help:"Print the version."`
}

// process is all that a command knows of the world outside, so that tests can supply their own.
type process struct {
	ctx            context.Context
	environment    configs.Values
	stdout, stderr io.Writer
	now            func() time.Time
	// unpaced lifts the waits between messages to a chat and between requests to a host.
	unpaced bool
	// onlyHost, if set, is the one host that may be fetched, whatever address a model makes up.
	onlyHost string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	environment, err := configs.Environment()
	if err == nil {
		err = run(&process{ctx: ctx, environment: environment, stdout: os.Stdout, stderr: os.Stderr, now: time.Now}, os.Args[1:])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "errand:", err)
		os.Exit(1)
	}
}

func run(p *process, args []string) error {
	parser, err := kong.New(&commandLine{}, kong.Name("errand"), kong.Writers(p.stdout, p.stderr), kong.Vars{"version": version()},
		kong.Description("Runs scheduled work that people ask for in chat. Settings come from the environment, a .env file and the web page."))
	if err != nil {
		return err
	}
	command, err := parser.Parse(args)
	if err != nil {
		return fmt.Errorf("%w; see errand --help", err)
	}
	return command.Run(p)
}
