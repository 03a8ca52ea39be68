package tools

import (
	"context"
	"regexp"
	"strings"
)

var (
	// conditional finds the words by which a prompt waits for something.
	conditional = regexp.MustCompile(`(?i)\b(?:if|when(?:ever)?|unless|once|as (?:soon|long) as|wenn|falls|sobald|si|quand|cuando|pokud|jakmile)\b|když|\baž `)
	// wantsMore finds a wish for more than a finding, or for an answer either way.
	wantsMore = regexp.MustCompile(`(?i)\b(?:whether|or not|always|also|list|include|attach|save)\b`)
	// compares finds a condition on the way that something moves, which takes its old value to judge.
	compares = regexp.MustCompile(`(?i)\b(?:drop|f[ae]ll|r[io]s[ei]|cheaper|dearer|lower|higher|[id][ne]creas|(?:go\w*|went) (?:up|down)|s[ia]nk|steig|baiss|baj|sub[ei]|kles)|zlevn`)
	oldValue = regexp.MustCompile(`(?m)Before: .*\n  (Now: )`)
	verdict  = regexp.MustCompile(`(?is)^\s*(\S.*?)\s*\n\W*(yes|no)\W*$`)
)

// OnlyWaits reports whether a prompt asks to hear of one thing, and for no other work.
func OnlyWaits(prompt string) bool {
	words := withoutAddresses(prompt)
	return len(prompt) <= longestRequest && conditional.MatchString(words) && !wantsMore.MatchString(words) &&
		!noCondition.MatchString(words) && !namesDigest.MatchString(words) && !regardless.MatchString(words)
}

// Links returns the web addresses in a text.
func Links(text string) []string { return link.FindAllString(text, -1) }

// Finding is what a source says of the thing that a prompt waits for.
type Finding struct {
	Text string // empty if the model gave no clear answer
	Met  bool
}

// Judge has the model quote a source and compare, before it says whether a prompt's condition holds.
func (a *Apart) Judge(ctx context.Context, source, prompt string) (Finding, error) {
	prompt = singleLine(link.ReplaceAllString(prompt, "the page"))
	if !compares.MatchString(prompt) || figures.MatchString(prompt) {
		source = oldValue.ReplaceAllString(source, "$1") // it would only be mistaken for the new one
	}
	answer, err := a.ask(ctx, "judge", []string{"Source: " + strings.TrimSpace(source)}, prompt)
	match := verdict.FindStringSubmatch(ForPeople(answer))
	if match == nil {
		return Finding{}, err
	}
	return Finding{Text: match[1], Met: strings.EqualFold(match[2], "yes")}, nil
}
