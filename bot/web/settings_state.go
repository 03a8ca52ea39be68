package web

import (
	"strings"

	"errand/configs"
	"errand/scheduler"
)

// PlatformState is how a chat platform stands on this node.
type PlatformState struct {
	Bot   string // its name there, if the platform has answered
	Fault string // why it is not connected, where waiting will not mend that
}

func chatPlatforms() []string { return []string{"telegram", "slack"} }

// isSetUp reports whether the settings name what a group connects to.
func isSetUp(settings *configs.Settings, group string) bool {
	return map[string]string{"model": settings.Model.Name, "telegram": settings.Telegram.Token, "slack": settings.Slack.BotToken, "zone": settings.Timezone}[group] != ""
}

func (p *SettingsPages) troubleBanner(r *Request) *Banner {
	if !r.Settings.Get().Scheduling {
		banner := &Banner{Text: "Scheduling is switched off, so no job runs."}
		if r.Caller.Admin() {
			banner.Label, banner.Path = "Switch it on", "/settings/scheduling"
		}
		return banner
	}
	for _, platform := range chatPlatforms() {
		if r.Caller.Admin() && p.Platform(platform).Fault != "" {
			return &Banner{Text: scheduler.PlatformName(platform) + " refuses Errand's token, so its messages wait.", Label: "Mend it", Path: "/settings/" + platform}
		}
	}
	return nil
}

func setupBanner(r *Request) *Banner {
	settings := r.Settings.Get()
	if !r.Caller.Admin() || isSetUp(settings, "model") || isSetUp(settings, "telegram") || isSetUp(settings, "slack") || strings.HasPrefix(r.URL.Path, "/setup") {
		return nil
	}
	return &Banner{Text: "Errand has no model and no chat platform yet.", Label: "Set it up", Path: "/setup", Landing: true}
}
