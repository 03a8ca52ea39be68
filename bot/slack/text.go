package slack

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	// bracketed is how Slack writes a link, a channel or a mention: <target> or <target|label>.
	bracketed = regexp.MustCompile(`<([^<>|]+)(?:\|([^<>]*))?>`)
	// userMention takes in the punctuation and space with which someone is addressed.
	userMention = regexp.MustCompile(`<@(\w+)(?:\|[^<>]*)?>[:,]?\p{Zs}*`)
)

// withoutMention removes the mentions of a user from Slack's text, and reports whether there were any.
func withoutMention(text, user string) (rest string, mentioned bool) {
	rest = userMention.ReplaceAllStringFunc(text, func(mention string) string {
		if userMention.FindStringSubmatch(mention)[1] == user {
			return ""
		}
		return mention
	})
	return rest, rest != text
}

// asTyped turns Slack's text back into what the person meant.
func asTyped(text string) string {
	text = bracketed.ReplaceAllStringFunc(text, func(code string) string {
		match := bracketed.FindStringSubmatch(code)
		target, label := match[1], match[2]
		switch sigil, id := target[:1], target[1:]; {
		case sigil == "!":
			return cmp.Or(label, "@"+id)
		case sigil != "#" && sigil != "@":
			return typedLink(target, label)
		case label == "":
			return "slack:" + id
		default:
			return sigil + label + " (slack:" + id + ")"
		}
	})
	return strings.TrimSpace(strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(text))
}

func typedLink(target, label string) string {
	scheme, address, _ := strings.Cut(target, ":")
	address = strings.TrimPrefix(address, "//")
	shown, _, shortened := strings.Cut(label, "…")
	switch {
	case label == "":
		return target
	case scheme == "tel", label == address && scheme != "https":
		return label // Slack made the link itself, from a number, an email address or a bare host name
	case label == target, label == strings.TrimSuffix(address, "/"), label == address,
		shortened && shown != "" && (strings.HasPrefix(address, shown) || strings.HasPrefix(target, shown)):
		return target // a pasted URL, which Slack shows in short
	}
	return label + " (" + target + ")"
}
