// Package doctor tries what Errand depends on, and says how to mend each fault. The command and the
// settings page's Test buttons share it.
package doctor

import (
	"context"
	"slices"
	"time"

	"errand/agent/models"
	"errand/configs"
)

// Level is how a check ended.
type Level string

// The levels. Only a Fault keeps Errand from working.
const (
	Fine    Level = "ok"
	Off     Level = "off" // it is not set up
	Warning Level = "warning"
	Fault   Level = "fault"
)

// Finding is the result of one check. It holds no secret.
type Finding struct {
	Subject      string
	Level        Level
	Text, Remedy string
	// Refused is the variable whose value can never work, as opposed to a service that is away.
	Refused string
}

// patience is how long anything but a model may take to answer.
const patience = 10 * time.Second

// Doctor checks settings, which need not be those in force.
type Doctor struct{ Models *models.Models }

type check func(context.Context, *configs.Settings) []Finding

func (d Doctor) checkOf(group string) check {
	return map[string]check{"model": d.checkModel, "telegram": checkTelegram, "slack": checkSlack, "mail": checkMail, "search": checkSearch}[group]
}

// CanCheck reports whether a group of settings names something to try.
func (d Doctor) CanCheck(group string) bool { return d.checkOf(group) != nil }

// Check tries what a group of settings names.
func (d Doctor) Check(ctx context.Context, group string, settings *configs.Settings) []Finding {
	if !d.CanCheck(group) {
		return nil
	}
	findings := d.checkOf(group)(ctx, settings)
	for i := range findings {
		findings[i].Text = configs.NewLive(settings).Scrub(findings[i].Text)
	}
	return findings
}

// Healthy reports whether no finding is a Fault.
func Healthy(findings []Finding) bool {
	return !slices.ContainsFunc(findings, func(finding Finding) bool { return finding.Level == Fault })
}
