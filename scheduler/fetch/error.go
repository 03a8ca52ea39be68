package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"unicode"

	"code.dny.dev/ssrf"
)

// Error is a failure to read a source.
type Error struct {
	Reason    string // for people; holds no userinfo or query string
	Temporary bool   // worth another attempt in a few seconds

	cause error
}

// Errorf returns an Error that another attempt would not cure. Its reason is one line of valid UTF-8.
func Errorf(format string, args ...any) *Error {
	return &Error{Reason: strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf(format, args...))}
}

func (e *Error) Error() string { return e.Reason }

// Unwrap gives the context's error when the caller gave up.
func (e *Error) Unwrap() error { return e.cause }

func (e *Error) temporary(is bool) *Error {
	e.Temporary = is
	return e
}

func statusError(host string, status int) *Error {
	again := status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
	return Errorf("%s answered %s", host, strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))).temporary(again)
}

// transportError words a failure itself, because net/http's errors quote whole addresses.
func (c *Client) transportError(ctx context.Context, host string, err error) *Error {
	if errors.Is(err, ssrf.ErrProhibitedIP) {
		return Errorf("%s is a private address, and only public ones are read unless an admin lists it in ERRAND_FETCH_ALLOW", host)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return Errorf("the name %s could not be found", host).temporary(!lookup.IsNotFound)
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return Errorf("the certificate of %s is not trusted: %.200s", host, certificate.Err)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return Errorf("%s does not speak HTTPS there; try the address with http://", host)
	}
	if network, ok := errors.AsType[net.Error](err); ctx.Err() != nil || ok && network.Timeout() {
		return Errorf("%s timed out: it did not finish answering within %s", host, c.timeout).temporary(true)
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return Errorf("%s refused the connection", host).temporary(true)
	}
	return Errorf("the connection to %s failed before its answer was complete", host).temporary(true)
}
