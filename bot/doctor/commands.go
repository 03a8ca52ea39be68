package doctor

import (
	"errand/configs"
	commands "errand/scheduler/check"
)

// Confinement says whether checks and MCP servers can read Errand's own files.
func Confinement(settings *configs.Settings) Finding {
	const open = "Checks and MCP servers can read Errand's database and key"
	switch {
	case !settings.Confine:
		return Finding{Subject: "Commands", Level: Off, Text: open + ", since ERRAND_CONFINE_COMMANDS is off."}
	case !commands.CanConfine():
		return Finding{Subject: "Commands", Level: Warning, Text: open + " on this system.",
			Remedy: "Use Linux 5.19 or later with Landlock, or run them through a bridge under another user."}
	}
	return Finding{Subject: "Commands", Level: Fine, Text: "Checks and MCP servers cannot read Errand's database, key or .env file."}
}
