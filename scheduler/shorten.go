package scheduler

import (
	"strings"
	"unicode/utf8"
)

// Shorten cuts text to at most limit characters, at a space where one is near, and shows the cut.
func Shorten(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	start := string([]rune(text)[:limit-1])
	if space := strings.LastIndexAny(start, " \n"); space > len(start)*2/3 {
		start = start[:space]
	}
	return start + "…"
}
