package main

import (
	"errors"
	"fmt"

	"errand/bot"
	"errand/bot/doctor"
	"errand/configs"
	"errand/scheduler/settings"
)

type doctorCommand struct{}

var errFaults = errors.New("something needs mending")

func (doctorCommand) Run(p *process) error {
	healthy := true
	say := func(findings ...doctor.Finding) {
		healthy = healthy && doctor.Healthy(findings)
		for _, finding := range findings {
			fmt.Fprintf(p.stdout, "%-8s %s: %s\n", finding.Level, finding.Subject, finding.Text)
			if finding.Remedy != "" {
				fmt.Fprintf(p.stdout, "%-8s %s\n", "", finding.Remedy)
			}
		}
	}
	err := withInstance(p, func(in *instance) error {
		say(in.checkDatabase(), doctor.Confinement(in.settings.Get()))
		for _, group := range configs.Groups() {
			say(doctor.Doctor{Models: in.models}.Check(p.ctx, group.Key, in.settings.Get())...)
		}
		return nil
	})
	if faults := configs.FaultsOf(err); faults != nil {
		for _, fault := range faults {
			say(doctor.Finding{Subject: "Settings", Level: doctor.Fault, Text: fault.Error() + ".", Remedy: "Mend it in the environment, or in .env."})
		}
	} else if err != nil {
		say(doctor.Finding{Subject: "Database", Level: doctor.Fault, Text: bot.Sentence(err.Error()),
			Remedy: "Check ERRAND_DATABASE_URL and its server, or the rights on ERRAND_DATA_DIR. The other checks need the stored settings."})
	}
	if !healthy {
		return errFaults
	}
	return nil
}

// checkDatabase reads, writes and tries the secret key.
func (in *instance) checkDatabase() doctor.Finding {
	fault := doctor.Finding{Subject: "Database", Level: doctor.Fault, Remedy: "Restore a backup."}
	description, err := in.store.Inspect(in.ctx)
	if err == nil {
		err, fault.Remedy = in.keeper.CheckKey(in.ctx), "Check that its disk has room, and that Errand may write to it."
	}
	if errors.Is(err, settings.ErrOtherKey) {
		fault.Remedy = "Until then the stored tokens and keys cannot be read."
	}
	if err != nil {
		fault.Text = bot.Sentence(in.settings.Scrub(err.Error()))
		return fault
	}
	return doctor.Finding{Subject: "Database", Level: doctor.Fine, Text: description + " can be read and written, and the secret key fits."}
}
