package telegramtest

import (
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
)

var (
	tagPattern    = regexp.MustCompile(`^<(/?)([a-z-]+)((?: [a-z-]+(?:="[^"]*")?)*)>`)
	entityPattern = regexp.MustCompile(`&(lt|gt|amp|quot|#\d+|#x[0-9a-fA-F]+);`)
	knownTag      = regexp.MustCompile(`^(b|strong|i|em|u|ins|s|strike|del|span|tg-spoiler|a|code|pre|blockquote|tg-emoji|tg-time)$`)
	// webLink is a target that Telegram keeps; it drops the link from any other label.
	webLink = regexp.MustCompile(`^a href="(?i:https?)://[\pL\d-]+\.`)
)

// parsed is a message's text without its markup.
type parsed struct {
	text     string
	open     string // text with the "@" and "/" in code and links masked, as nothing there becomes tappable
	entities int
}

// parseHTML follows Telegram: only its own tags, all closed in order, and only four named entities.
// Any other named entity stays as it was written.
func parseHTML(source string) (parsed, error) {
	var text, open strings.Builder
	var stack []string // names with their attributes
	entities := 0
	for {
		before, _, found := strings.Cut(source, "<")
		chunk := entityPattern.ReplaceAllStringFunc(before, html.UnescapeString)
		text.WriteString(chunk)
		if slices.ContainsFunc(stack, shields) {
			chunk = strings.NewReplacer("@", "%", "/", "%").Replace(chunk)
		}
		open.WriteString(chunk)
		if !found {
			break
		}

		source = source[len(before):]
		tag := tagPattern.FindStringSubmatch(source)
		switch {
		case tag == nil || !knownTag.MatchString(tag[2]):
			return parsed{}, fmt.Errorf("unsupported start tag at %.20q", source)
		case tag[1] == "":
			if tag[2] != "code" || !slices.Contains(stack, "pre") {
				entities++
			}
			stack = append(stack, tag[2]+tag[3])
		case len(stack) == 0 || strings.Fields(stack[len(stack)-1])[0] != tag[2]:
			return parsed{}, fmt.Errorf("unmatched end tag %q", tag[2])
		default:
			stack = stack[:len(stack)-1]
		}
		source = source[len(tag[0]):]
	}
	if len(stack) > 0 {
		return parsed{}, errors.New("can't find end tag corresponding to start tag " + stack[0])
	}
	return parsed{text: text.String(), open: open.String(), entities: entities}, nil
}

func shields(tag string) bool { return tag == "code" || tag == "pre" || webLink.MatchString(tag) }
