package fetch

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

const maxValidator = 256

// Validators let a server answer that nothing changed since the response that they came with.
type Validators struct {
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"lastModified,omitempty"`
	Via          string `json:"via,omitempty"` // marks where a redirect led, if there was one
}

// Response is a successful answer. Callers share it, so it is read only.
type Response struct {
	URL         string    // after redirects, without userinfo
	MediaType   string    // in lower case and without parameters; empty if the server named none
	Body        []byte    // decompressed, in its own charset
	Date        time.Time // when it was made, by the server's clock if it told
	Validators  Validators
	NotModified bool // the caller's validators still hold, and there is no body

	contentType string
}

func newResponse(from *url.URL, header http.Header, body []byte) *Response {
	r := &Response{URL: withoutUser(from), Body: body, Date: time.Now(), contentType: header.Get("Content-Type")}
	r.MediaType, _, _ = mime.ParseMediaType(r.contentType) // a malformed type counts as none
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		r.Date = date
	}
	if etag := header.Get("ETag"); len(etag) <= maxValidator && utf8.ValidString(etag) {
		r.Validators.ETag = etag
	}
	// A time in this very second would hide a second change within it.
	if modified, err := http.ParseTime(header.Get("Last-Modified")); err == nil && r.Date.Sub(modified) >= time.Second {
		r.Validators.LastModified = header.Get("Last-Modified")
	}
	return r
}

// Text returns the body as valid UTF-8 with no NULs.
func (r *Response) Text() string {
	text := r.Body
	// The library guesses from the first kilobyte only, so its guess yields to a body that is all UTF-8.
	if encoding, name, declared := charset.DetermineEncoding(text, r.contentType); declared && name != "utf-8" || !utf8.Valid(text) {
		text, _ = encoding.NewDecoder().Bytes(text)      // decoders replace what they cannot read
		text = bytes.ToValidUTF8(text, []byte("\uFFFD")) // except the one for a guess of UTF-8
	}
	return strings.TrimPrefix(strings.ReplaceAll(string(text), "\x00", ""), "\uFEFF")
}

func withoutUser(address *url.URL) string {
	public := *address
	public.User = nil
	return public.String()
}

// fingerprint stands for an address that may be long or hold a secret.
func fingerprint(address *url.URL) string {
	sum := sha256.Sum256([]byte(address.String()))
	return hex.EncodeToString(sum[:8])
}
