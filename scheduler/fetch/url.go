package fetch

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxURL = 4000

// CleanURL returns an address, as people type or paste it, in the form that is fetched.
// One with no scheme gets https. Its errors are of type *Error.
func CleanURL(typed string) (string, error) {
	address, err := parseTyped(typed)
	if err != nil {
		return "", err
	}
	return address.String(), nil
}

func parseTyped(typed string) (*url.URL, error) {
	if len(typed) > maxURL {
		return nil, Errorf("the address is longer than the limit of %d characters", maxURL)
	}
	text := unwrap(typed)
	if text == "" {
		return nil, Errorf("the address is empty; give one such as https://example.com/page")
	}
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return nil, Errorf("the address holds a line break or another character that no address can")
	}
	if !hasScheme(text) {
		text = "https://" + strings.TrimPrefix(text, "//")
	}
	address, err := url.Parse(escapeLonePercents(text))
	if err != nil {
		return nil, Errorf("that is not a web address; give one such as https://example.com/page")
	}
	return address, normalize(address)
}

// unwrap removes what surrounds a pasted address: space, quotes, brackets, and the label of a
// Slack or Markdown link.
func unwrap(text string) string {
	text = strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	if _, target, ok := strings.Cut(text, "]("); ok && text[0] == '[' {
		return unwrap(strings.TrimSuffix(target, ")"))
	}
	for _, pair := range [][2]string{{"<", ">"}, {"(", ")"}, {`"`, `"`}, {"'", "'"}, {"`", "`"}, {"“", "”"}} {
		inner, opened := strings.CutPrefix(text, pair[0])
		if inner, closed := strings.CutSuffix(inner, pair[1]); opened && closed {
			if pair[0] == "<" {
				inner, _, _ = strings.Cut(strings.ReplaceAll(inner, "&amp;", "&"), "|")
			}
			return unwrap(inner)
		}
	}
	return text
}

// escapeLonePercents makes "50% off" parse, as it does in a browser.
func escapeLonePercents(text string) string {
	parts := strings.Split(text, "%")
	for i, part := range parts[1:] {
		if _, err := url.PathUnescape("%" + part[:min(len(part), 2)]); err != nil {
			parts[i+1] = "25" + part
		}
	}
	return strings.Join(parts, "%")
}

// hasScheme tells "mailto:a" and "http://a" from "example.com:8080" and "example.com/a:b".
func hasScheme(text string) bool {
	scheme, rest, ok := strings.Cut(text, ":")
	isPort := rest != "" && '0' <= rest[0] && rest[0] <= '9'
	return ok && !isPort && !strings.ContainsAny(scheme, "./?#[")
}

// normalize checks that an address is one of the web, and gives it one spelling.
func normalize(address *url.URL) error {
	if address.Scheme != "http" && address.Scheme != "https" {
		return Errorf("only http and https addresses can be read")
	}
	if address.Hostname() == "" {
		return Errorf("the address names no host; give one such as https://example.com/page")
	}
	port := address.Port()
	if n, err := strconv.ParseUint(port, 10, 16); port != "" && (err != nil || n == 0) {
		return Errorf("the address's port must be between 1 and 65535")
	}
	address.Host = strings.ToLower(address.Host)
	if address.Scheme == "http" && port == "80" || address.Scheme == "https" && port == "443" {
		address.Host = strings.TrimSuffix(address.Host, ":"+port)
	}
	address.RawQuery = escapeQuery(address.RawQuery)
	return nil
}

// escapeQuery encodes what a browser would, which net/url leaves alone in a query.
func escapeQuery(query string) string {
	var escaped strings.Builder
	for i := range len(query) {
		if c := query[i]; c <= ' ' || c > '~' || c == '"' || c == '<' || c == '>' {
			escaped.WriteString(url.PathEscape(query[i : i+1]))
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

// CanonicalKey gives the spellings of one item the same key. An address loses its tracking
// parameters and other noise, and any other word its letter case. Both may be in one key, as in
// an address followed by a price.
func CanonicalKey(key string) string {
	words := strings.Fields(strings.ReplaceAll(key, "\x00", ""))
	for i, word := range words {
		if address, err := parseTyped(word); err == nil && strings.Contains(word, "://") {
			words[i] = canonicalURL(address)
		} else {
			words[i] = strings.ToLower(strings.ToUpper(word))
		}
	}
	return strings.Join(words, " ")
}

// canonicalURL keeps a fragment that is not tracking, since it may be all that tells two entries
// of a changelog apart.
func canonicalURL(address *url.URL) string {
	address.User, address.ForceQuery = nil, false
	address.Path, address.RawPath = strings.TrimSuffix(address.Path, "/"), ""
	var kept []string
	for parameter := range strings.SplitSeq(address.RawQuery, "&") {
		if parameter == "" || isTracking(parameter) {
			continue
		}
		if values, err := url.ParseQuery(parameter); err == nil {
			parameter = values.Encode()
		}
		kept = append(kept, parameter)
	}
	slices.Sort(kept)
	address.RawQuery = strings.Join(kept, "&")
	address.Fragment, _, _ = strings.Cut(address.Fragment, ":~:")
	if strings.Contains(address.Fragment, "=") && isTracking(address.Fragment) {
		address.Fragment = ""
	}
	return address.String()
}

func isTracking(parameter string) bool {
	name, value, _ := strings.Cut(strings.ToLower(parameter), "=")
	switch name {
	case "fbclid", "gclid", "gclsrc", "dclid", "gbraid", "wbraid", "gad_source", "srsltid", "msclkid", "yclid", "twclid",
		"ttclid", "igshid", "igsh", "mc_cid", "mc_eid", "mkt_tok", "_ga", "_gl", "_hsenc", "_hsmi", "ref_src", "ref_url",
		"cmpid", "ocid", "ncid", "smid", "s_cid", "xtor", "spm", "wt_mc", "wt.mc_id", "at_medium", "at_campaign",
		"phpsessid", "jsessionid":
		return true
	case "ref", "source", "src", "from": // these also name branches, listings and dates
		return strings.HasPrefix(value, "rss") || slices.Contains([]string{"feed", "atom", "newsletter", "email", "twitter", "share"}, value)
	}
	return slices.ContainsFunc([]string{"utm_", "mtm_", "pk_c", "pk_kwd", "pk_source", "pk_medium", "hsa_", "vero_", "oly_"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
