package watch

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const maxLink = 1000

// account is a Markdown list of at most maxChange characters.
type account struct {
	text  strings.Builder
	chars int
}

// add appends an item if it fits.
func (a *account) add(item string) bool {
	const roomForNote = 200
	if a.chars += utf8.RuneCountInString(item) + len("- \n"); a.chars > maxChange-roomForNote {
		return false
	}
	a.text.WriteString("- " + item + "\n")
	return true
}

// close returns the list, with a note on what it leaves out.
func (a *account) close(note string) string {
	return strings.TrimSpace(a.text.String() + "\n" + note)
}

// escape keeps one line of a source's text from being read as Markdown or HTML.
func escape(text string) string {
	text = strings.TrimSpace(text)
	number := len(text) - len(strings.TrimLeft(text, "0123456789"))
	var escaped strings.Builder
	for i, r := range text {
		opensList := i == 0 && (r == '-' || r == '+') || i == number && (r == '.' || r == ')') && strings.HasPrefix(text[i+1:]+" ", " ")
		if opensList || strings.ContainsRune("\\`*_[]<>~|&#", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// markdownLink returns escaped text that leads to an address, if there is one.
func markdownLink(text, address string) string {
	if address == "" || len(address) > maxLink {
		return escape(text)
	}
	return "[" + escape(text) + "](" + strings.NewReplacer("(", "%28", ")", "%29", `\`, "%5C", "`", "%60").Replace(address) + ")"
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
