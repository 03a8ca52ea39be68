package fetch

import (
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"
)

const (
	maxRedirects = 10
	userAgent    = "Errand/1 (self-hosted assistant; reads pages that its users name)"
	accept       = "text/html, application/xhtml+xml, application/rss+xml, application/atom+xml, application/json, */*;q=0.8"
)

// follow fetches an address through its redirects, each of which waits for its host's turn.
// It calls known as late as it can, since callers may join while the first request waits.
func (c *Client) follow(ctx context.Context, address string, known func() Validators) (*Response, error) {
	target, err := parseTyped(address)
	if err != nil {
		return nil, err
	}
	jar, _ := cookiejar.New(nil) // never fails; some sites redirect until their cookie comes back
	left, via := c.timeout, ""
	for range maxRedirects + 1 {
		if err := c.pacer.wait(ctx, strings.TrimSuffix(target.Hostname(), ".")); err != nil {
			return nil, err
		}
		// Validators hold only where they came from: "latest" may now lead to another, older file.
		validators := known()
		if validators.Via != via {
			validators = Validators{}
		}
		start := time.Now()
		response, location, err := c.ask(ctx, left, jar, target, validators)
		if err != nil {
			return nil, err
		}
		if response != nil {
			if response.Validators != (Validators{}) {
				response.Validators.Via = via
			}
			return response, nil
		}
		left -= time.Since(start)
		next, err := target.Parse(location)
		if err != nil || normalize(next) != nil {
			return nil, Errorf("%s redirects to something that is not an http or https address", target.Hostname())
		}
		target, via = next, fingerprint(next)
	}
	return nil, Errorf("%s redirects more than %d times", target.Hostname(), maxRedirects)
}

// ask makes one request, and returns either its response or the location that it redirects to.
func (c *Client) ask(ctx context.Context, limit time.Duration, jar http.CookieJar, target *url.URL, known Validators) (*Response, string, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	host := target.Hostname()
	answer, err := c.transport.RoundTrip(newRequest(target, known, jar.Cookies(target)).WithContext(ctx))
	if err != nil {
		return nil, "", c.transportError(ctx, host, err)
	}
	defer answer.Body.Close()

	status, location := answer.StatusCode, answer.Header.Get("Location")
	switch encoding := strings.ToLower(answer.Header.Get("Content-Encoding")); {
	case status == http.StatusNotModified && known != Validators{}:
		return &Response{URL: withoutUser(target), Validators: known, NotModified: true}, "", nil
	case status/100 == 3 && location != "":
		jar.SetCookies(target, answer.Cookies())
		return nil, location, nil
	case status/100 != 2 || status == http.StatusPartialContent:
		return nil, "", statusError(host, status)
	case encoding == "br" || encoding == "zstd" || encoding == "deflate":
		return nil, "", Errorf("%s compressed its answer with %s, which was not asked for", host, encoding)
	case answer.ContentLength > c.maxBody:
		return nil, "", c.tooLarge(host)
	}
	body, err := io.ReadAll(io.LimitReader(answer.Body, c.maxBody+1))
	if err != nil {
		return nil, "", c.transportError(ctx, host, err)
	}
	if int64(len(body)) > c.maxBody {
		return nil, "", c.tooLarge(host)
	}
	return newResponse(target, answer.Header, body), "", nil
}

func newRequest(target *url.URL, known Validators, cookies []*http.Cookie) *http.Request {
	request := &http.Request{Method: http.MethodGet, URL: target, Header: http.Header{"User-Agent": {userAgent}, "Accept": {accept}}}
	if target.User != nil {
		password, _ := target.User.Password()
		request.SetBasicAuth(target.User.Username(), password)
	}
	if known.ETag != "" {
		request.Header.Set("If-None-Match", known.ETag)
	}
	if known.LastModified != "" {
		request.Header.Set("If-Modified-Since", known.LastModified)
	}
	for _, cookie := range cookies {
		request.AddCookie(cookie)
	}
	return request
}

func (c *Client) tooLarge(host string) *Error {
	return Errorf("the answer from %s is larger than the limit of %d MB", host, c.maxBody>>20)
}
