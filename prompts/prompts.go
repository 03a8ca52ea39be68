// Package prompts holds everything that Errand says to a model, as Markdown that is reviewed as prose.
package prompts

import (
	"embed"
	"strings"
)

//go:embed *.md tools/*.md
var files embed.FS

// Text returns the prompt in name.md. Names are constants, so an unknown one is a bug and panics.
func Text(name string) string {
	text, err := files.ReadFile(name + ".md")
	if err != nil {
		panic(err)
	}
	return strings.TrimSpace(string(text))
}
