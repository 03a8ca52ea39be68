package fetch

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCleanURL(t *testing.T) {
	for typed, want := range map[string]string{
		"example.com/Kettle":                            "https://example.com/Kettle",
		"example.com:8080/a:b":                          "https://example.com:8080/a:b",
		"\u00a0 <HTTP://Example.COM:80/a> \n":           "http://example.com/a",
		"<https://example.com/?a=1&amp;b=2|the kettle>": "https://example.com/?a=1&b=2",
		"[kettle](https://example.com/a_(b))":           "https://example.com/a_(b)",
		`"//example.com/a b?q=blå mugg"`:                "https://example.com/a%20b?q=bl%C3%A5%20mugg",
		"example.com/?next=https://example.org":         "https://example.com/?next=https://example.org",
		"[::1]:8080/a":                                  "https://[::1]:8080/a",
		"https://example.com/50% off":                   "https://example.com/50%25%20off",
		"https://bücher.example/":                       "https://b%C3%BCcher.example/",
	} {
		got, err := CleanURL(typed)
		assert.NoError(t, err, typed)
		assert.Equal(t, want, got)
	}
	for typed, cause := range map[string]string{
		" <> ":                     "empty",
		"file:///notes.txt":        "only http and https",
		"mailto:ann@example.com":   "only http and https",
		"the kettle page":          "not a web address",
		"https://":                 "no host",
		"example.com:99999":        "port",
		"example.com/a\nHost: b":   "line break",
		strings.Repeat("a", 5_000): "limit",
	} {
		_, err := CleanURL(typed)
		assert.ErrorContains(t, err, cause)
	}
}

func TestCanonicalKey(t *testing.T) {
	for _, same := range [][2]string{
		{"https://example.com/flat/7", " HTTPS://Example.com:443/flat/7/?utm_source=1&fbclid=x#xtor=RSS-1 "},
		{"https://example.com/?a=1&b=x+y", "https://example.com?b=x%20y&UTM_Medium=m&a=1&ref=rss"},
		{"https://example.com/7 EUR39", "https://example.com/7?gclid=1  eur39"},
		{"Elm Street", " elm\tSTREET\x00"},
	} {
		assert.Equal(t, CanonicalKey(same[0]), CanonicalKey(same[1]))
		assert.Equal(t, CanonicalKey(same[1]), CanonicalKey(CanonicalKey(same[1])))
	}
	for _, different := range [][2]string{
		{"https://example.com/a", "https://example.com/A"},
		{"https://example.com/?id=1", "https://example.com/?id=2"},
		{"https://example.com/?ref=main", "https://example.com/?ref=next"},
		{"https://example.com/log#v1", "https://example.com/log#v2"},
		{"https://example.com/7?utm_source=a EUR49", "https://example.com/7?utm_source=a EUR39"},
	} {
		assert.NotEqual(t, CanonicalKey(different[0]), CanonicalKey(different[1]))
	}
}
