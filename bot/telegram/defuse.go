package telegram

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"errand/bot/markup"
)

// Telegram finds mentions and commands in any text by itself, except inside code and links.
var (
	mentionOrCommand = regexp.MustCompile(`@\w{3,}|/\w+(?:@\w+)?`)
	webAddress       = regexp.MustCompile(
		`(?i)(?:https?://)?(?:(?:[\pL\d-]+\.)+\pL{2,}|\d+(?:\.\d+){3})(?::\d+)?[/?#][^\s<>"]*[^\s<>".,;:!?)]`)
)

// wordJoiner is invisible. After an "@" or a "/" it keeps Telegram from seeing a name.
const wordJoiner = "\u2060"

// hazard is a stretch of text that Telegram could turn into a mention or a command.
type hazard struct {
	from, to int
	command  bool   // harmless unless the text is untrusted
	address  string // the stretch itself, if it is a web address such as example.com/@name
}

// A remedy returns a harmless form of piece, which is the part of run that h covers.
type remedy func(run markup.Run, piece string, h hazard) markup.Run

// restyle changes styles only, so that the text can still be copied. The exception is a link's
// label, which cannot hold code, and is laid bare if Telegram dislikes the target.
func restyle(run markup.Run, piece string, h hazard) markup.Run {
	switch {
	case run.Link != "":
		if !showsItsAddress(run) {
			piece = joined(piece)
		}
	case run.Code || run.Pre:
	case h.address != "" && piece == h.address:
		run.Link = withScheme(h.address)
	default:
		run.Code = true
	}
	run.Text = piece
	return run
}

// showsItsAddress reports whether a link's label is its own target, and one that Telegram accepts.
func showsItsAddress(link markup.Run) bool {
	if len(link.Text) > len(link.Link) || !strings.HasPrefix(link.Link, withScheme(link.Text)) {
		return false
	}
	at := webAddress.FindStringIndex(link.Link)
	return at != nil && at[0] == 0
}

// respell is for messages that have no styles.
func respell(run markup.Run, piece string, h hazard) markup.Run {
	if h.address != withScheme(h.address) {
		piece = joined(piece)
	}
	run.Text = piece
	return run
}

func joined(text string) string {
	return strings.NewReplacer("@", "@"+wordJoiner, "/", "/"+wordJoiner).Replace(text)
}

func withScheme(address string) string {
	if scheme, _, _ := strings.Cut(strings.ToLower(address), "://"); scheme == "http" || scheme == "https" {
		return address
	}
	return "https://" + address
}

// defuse applies cure wherever text could ping someone, or untrusted text could offer a command.
func defuse(text markup.Text, cure remedy) markup.Text {
	whole := text.String()
	hazards := hazardsIn(whole)
	var safe markup.Text
	end := 0
	for _, run := range text {
		start, rest := end, run
		end += len(run.Text)
		for len(hazards) > 0 && hazards[0].to <= start {
			hazards = hazards[1:]
		}
		done := start
		for _, h := range hazards {
			if h.from >= end {
				break
			}
			from, to := max(h.from, start), min(h.to, end)
			cured := cure(run, whole[from:to], h)
			if h.command && !run.Untrusted || cured.Style == run.Style && cured.Text == whole[from:to] {
				continue
			}
			if rest.Text = whole[done:from]; rest.Text != "" {
				safe = append(safe, rest)
			}
			safe, done = append(safe, cured), to
		}
		if rest.Text = whole[done:end]; rest.Text != "" {
			safe = append(safe, rest)
		}
	}
	return safe
}

// hazardsIn returns the hazards in order. They do not overlap.
func hazardsIn(text string) []hazard {
	var hazards []hazard
	for _, at := range mentionOrCommand.FindAllStringIndex(text, -1) {
		h := hazard{from: at[0], to: at[1], command: text[at[0]] == '/'}
		before, _ := utf8.DecodeLastRuneInString(text[:h.from])
		inWord := unicode.IsLetter(before) || unicode.IsNumber(before) || before == '_' // as in e-mail addresses
		inPath := h.command && (strings.ContainsRune("/<>", before) || strings.HasPrefix(text[h.to:], "/"))
		if !inWord && !inPath {
			hazards = append(hazards, h)
		}
	}
	if len(hazards) == 0 {
		return nil
	}
	return widenToAddresses(text, hazards)
}

// widenToAddresses replaces the hazards inside a web address by the whole address, to keep it intact.
func widenToAddresses(text string, hazards []hazard) []hazard {
	var widened []hazard
	for _, at := range webAddress.FindAllStringIndex(text, -1) {
		for len(hazards) > 0 && hazards[0].from < at[0] {
			widened, hazards = append(widened, hazards[0]), hazards[1:]
		}
		address := hazard{from: at[0], to: at[1], command: true, address: text[at[0]:at[1]]}
		overlaps := len(widened) > 0 && widened[len(widened)-1].to > address.from
		if overlaps || len(withScheme(address.address)) > markup.MaxLink || len(hazards) == 0 || hazards[0].from >= address.to {
			continue
		}
		for len(hazards) > 0 && hazards[0].from < address.to {
			address.command, hazards = address.command && hazards[0].command, hazards[1:]
		}
		widened = append(widened, address)
	}
	return append(widened, hazards...)
}
