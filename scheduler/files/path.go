package files

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"errand/scheduler"
)

const (
	longestPath = 250 // characters
	longestName = 120 // of a name that CleanName makes
)

// elsewhere matches the start of a path on some machine, or of a URL.
var elsewhere = regexp.MustCompile(`^(/|~\w*/|~$|[A-Za-z][A-Za-z0-9+.-]*:/)`)

// CleanPath returns the one spelling of a file's path. A path that points outside the person's files is a *scheduler.Refusal.
func CleanPath(typed string) (string, error) {
	if typed = withSlashes(typed); elsewhere.MatchString(typed) {
		return "", outside(typed)
	}
	cleaned, err := CleanFolder(typed)
	if err == nil && (cleaned == "" || strings.HasSuffix(typed, "/")) {
		return "", scheduler.Refuse("path", "The path needs a file name, as in reports/sales.csv.")
	}
	return cleaned, err
}

// CleanFolder is CleanPath for a folder. The top folder is "", and may be typed as "/" or ".".
func CleanFolder(typed string) (string, error) {
	typed = withSlashes(typed)
	if !utf8.ValidString(typed) || strings.ContainsFunc(typed, isHidden) {
		return "", scheduler.Refuse("path", "A path cannot hold line breaks or other control characters.")
	}
	if utf8.RuneCountInString(typed) > longestPath {
		return "", scheduler.Refuse("path", "A path can be at most %d characters long.", longestPath)
	}
	parts := strings.Split(norm.NFC.String(typed), "/")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	if slices.Contains(parts, "..") || typed != "/" && elsewhere.MatchString(typed) {
		return "", outside(typed)
	}
	if cleaned := path.Join(parts...); elsewhere.MatchString(cleaned) {
		return "", outside(typed)
	} else if cleaned != "." {
		return cleaned, nil
	}
	return "", nil
}

// CleanName makes a name that CleanPath accepts out of whatever an upload was called, so that no file is lost to its name.
func CleanName(given string) string {
	name := strings.Map(func(r rune) rune {
		if isHidden(r) {
			return '_'
		}
		return r
	}, norm.NFC.String(strings.TrimSpace(path.Base(withSlashes(given)))))
	if strings.Trim(name, "./~") == "" {
		return "file"
	}
	if letters := []rune(name); len(letters) > longestName {
		const ending = 20 // enough for the extension
		name = string(letters[:longestName-ending-1]) + "…" + string(letters[len(letters)-ending:])
	}
	return name
}

func withSlashes(typed string) string { return strings.ReplaceAll(strings.TrimSpace(typed), `\`, "/") }

// isHidden reports a character that breaks a line, or makes a name look like another.
func isHidden(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

func outside(typed string) error {
	return scheduler.Refuse("path", "%q is outside your files. Give a path within them, such as reports/sales.csv.", scheduler.Shorten(typed, 80))
}
