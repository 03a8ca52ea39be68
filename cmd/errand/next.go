package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"errand/configs"
	"errand/scheduler/schedule"
	"errand/storage"
)

type nextCommand struct {
	Timezone string    `help:"The zone of clock times. Default: the instance's." placeholder:"ZONE"`
	From     time.Time `help:"Count from this time, not from now." placeholder:"RFC3339"`
	Count    int       `help:"How many times to list." default:"5"`
	JSON     bool      `help:"Print JSON."`
	Schedule []string  `arg:"" help:"Such as \"weekdays 09:00\"."`
}

const (
	mostTimesListed = 10_000
	zoneVariable    = "ERRAND_TIMEZONE"
)

func (c *nextCommand) Run(p *process) (err error) {
	if c.Count < 1 || c.Count > mostTimesListed {
		return fmt.Errorf("--count must be from 1 to %d", mostTimesListed)
	}
	options := schedule.Options{Now: cmp.Or(c.From, p.now().Truncate(time.Second))}
	name := cmp.Or(c.Timezone, p.environment[zoneVariable])
	if name == "" {
		if name, err = savedZone(p); err != nil {
			fmt.Fprintln(p.stderr, "errand: going on without the zone of the settings page:", err)
		}
	}
	if name != "" {
		if options.Zone, err = schedule.ParseZone(name); err != nil {
			return err
		}
	}
	parsed, err := schedule.Parse(strings.Join(c.Schedule, " "), options)
	if errors.Is(err, schedule.ErrNeedsZone) {
		return errors.New("this schedule needs a time zone; pass one, as in --timezone Europe/Prague")
	} else if err != nil {
		return err
	}
	zone := cmp.Or(parsed.Zone(), time.UTC)
	preview := struct {
		Description string      `json:"description"`
		Caveat      string      `json:"caveat,omitempty"`
		Times       []time.Time `json:"times"`
	}{parsed.Describe(), parsed.Caveat(), []time.Time{}}
	for _, at := range parsed.Upcoming(options.Now, c.Count) {
		preview.Times = append(preview.Times, at.In(zone))
	}
	if c.JSON {
		return json.NewEncoder(p.stdout).Encode(preview)
	}
	lines := []string{strings.TrimSpace(fmt.Sprintf("%s (%s). %s", preview.Description, zone, preview.Caveat))}
	for _, at := range preview.Times {
		lines = append(lines, at.Format("Mon 2 Jan 2006 15:04:05 -07:00"))
	}
	_, err = fmt.Fprintln(p.stdout, strings.Join(lines, "\n"))
	return err
}

// savedZone returns the zone that was set on the settings page, if any. Where there is no installation, it makes none.
func savedZone(p *process) (string, error) {
	given, err := configs.Parse(p.environment)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(given.DataDir, "errand.db")); given.DatabaseURL == "" && errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	store, err := storage.Open(p.ctx, storage.Options{DataDir: given.DataDir, DatabaseURL: given.DatabaseURL, Now: p.now, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return "", errors.New(configs.NewLive(given).Scrub(err.Error()))
	}
	defer store.Close()
	saved, err := store.Read(p.ctx).Settings()
	for _, setting := range saved {
		if setting.Name == zoneVariable {
			return setting.Value, nil
		}
	}
	return "", err
}
