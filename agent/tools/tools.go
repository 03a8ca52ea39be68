// Package tools holds what a model can call: in a chat turn, the tools that manage jobs, and in a run,
// those that read and report. The rules are the scheduler's; a tool only translates.
package tools

import (
	"context"
	"regexp"
	"strings"

	"errand/agent"
	"errand/agent/llm"
	"errand/prompts"
)

// The names of the tools that other code looks for in a turn's steps.
const (
	cronAdd        = "CronAdd"
	scheduleWakeup = "ScheduleWakeup"
	cronUpdate     = "CronUpdate"
	cronRun        = "CronRun"
	cronRemove     = "CronRemove"
	setTimezone    = "SetTimezone"
	webFetch       = "WebFetch"
)

// The names of the tools that end a run.
const (
	Report     = "Report"
	NothingNew = "NothingNew"
)

// newTool takes a tool's description from its prompt file.
func newTool[A any](name string, run func(context.Context, A) (agent.Result, error)) agent.Tool {
	return agent.NewTool(name, prompts.Text("tools/"+name), run)
}

var dataTag = regexp.MustCompile(`(?i)<(\s*/?\s*data)`)

// AsData marks outside text for the model, in a way that the text cannot undo.
func AsData(about, text string) string {
	return "<data about=\"" + about + "\">\n" + dataTag.ReplaceAllString(text, "‹$1") + "\n</data>"
}

var aboutFiles = regexp.MustCompile(`(?i)\b(?:files?|folder|attach\w*|spreadsheet|csv|xlsx?|datei\w*|fichiers?|archivos?|soubor\w*)\b|\.(?:txt|md|json|tsv)\b`)

// AboutFiles reports whether a request speaks of files.
func AboutFiles(prompt string) bool { return aboutFiles.MatchString(prompt) }

var markedData = regexp.MustCompile(`(?s)<data about="[^"]*">\s*(.*?)\s*(?:</data>|$)`)

// ForPeople takes out of a model's text its own markup, and the marks of AsData, which it may have copied.
func ForPeople(text string) string {
	return strings.TrimSpace(markedData.ReplaceAllString(llm.StripMarkup(text), "$1"))
}

// WithoutData takes out of a text the blocks that AsData made about one thing.
func WithoutData(text, about string) string {
	return strings.TrimSpace(markedData.ReplaceAllStringFunc(text, func(block string) string {
		if strings.HasPrefix(block, `<data about="`+about+`">`) {
			return ""
		}
		return block
	}))
}
