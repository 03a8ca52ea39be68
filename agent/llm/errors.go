package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// ErrorKind sorts failures by what a caller can do about them.
type ErrorKind string

// The kinds of failure. Only Unavailable can pass by itself within seconds.
const (
	Unavailable  ErrorKind = "unavailable"   // a server fault, a timeout, no connection or a rate limit
	Quota        ErrorKind = "quota"         // the account is out of credit
	Unauthorized ErrorKind = "unauthorized"  // the key was refused
	UnknownModel ErrorKind = "unknown model" // the provider has no model of that name
	Overflow     ErrorKind = "overflow"      // the request exceeds the model's context
	Rejected     ErrorKind = "rejected"      // anything else that would fail again
)

// Error is a failed model request.
type Error struct {
	Kind       ErrorKind
	Reason     string        // short, for people, free of the key and of HTML
	Detail     string        // the part of Reason that says more than Kind does, if there is one
	RetryAfter time.Duration // how long the provider asked to be left alone, if it did

	overloaded bool // fewer requests at once would help
}

func (e *Error) Error() string { return e.Reason }

const maxDetailRunes = 200

// How providers word their failures, in a message, a type or a code.
var (
	quotaWords    = regexp.MustCompile(`(?i)insufficient_quota|credit.balance|(spend|usage)_limit_exceeded`)
	keyWords      = regexp.MustCompile(`(?i)invalid.api.key|api key not valid`)
	overflowWords = regexp.MustCompile(`(?i)context.(length|size|window)|(prompt|input) is too long|exceeds the maximum number of tokens`)
	modelWords    = regexp.MustCompile(`(?i)model_not_found|(unknown|invalid|not a valid) model|\bmodels?\b.*(not found|not exist)|not_found_error model`)

	keyLike = regexp.MustCompile(`\S*\*{3,}\S*|\bsk-[\w-]{8,}`) // providers echo keys partly masked
	htmlTag = regexp.MustCompile(`(?i)<(!doctype|/?[a-z][a-z0-9]*)[\s>]`)
)

// failureIn returns the failure that an HTTP answer reports, or nil. A 200 can report one too.
func (p *Provider) failureIn(response *http.Response, body []byte) *Error {
	status, fault := response.StatusCode, faultIn(body)
	if status == http.StatusOK && !fault.Exists() {
		return nil
	}
	if !fault.Exists() && gjson.ValidBytes(body) {
		fault = gjson.ParseBytes(body)
	}
	message := cmp.Or(fault.Get("message").String(), fault.Get("detail").Str, fault.Str)
	code := fault.Get("code")
	if status == http.StatusOK && code.Type == gjson.Number {
		status = int(code.Int())
	}

	kind, reason := classify(status, fault.Get("type").Str+" "+message+" "+code.Str)
	if kind == Rejected && response.StatusCode == http.StatusOK {
		kind, reason = Unavailable, "the model provider failed"
	}
	var details []string
	if status != http.StatusOK {
		reason, details = reason+fmt.Sprintf(" (HTTP %d)", status), append(details, fmt.Sprint("HTTP ", status))
	}
	if said := p.presentable(message); said != "" {
		reason, details = reason+": "+said, append(details, said)
	}
	return &Error{
		Kind: kind, Reason: reason, Detail: strings.Join(details, ": "), RetryAfter: retryAfter(response.Header),
		overloaded: kind == Unavailable && status == http.StatusTooManyRequests,
	}
}

// faultIn finds the error member of a body: at its top, in an array (Gemini) or in a choice (OpenRouter).
func faultIn(body []byte) gjson.Result {
	for _, path := range []string{"error", "0.error", "choices.0.error"} {
		if fault := gjson.GetBytes(body, path); fault.IsObject() || fault.Str != "" {
			return fault
		}
	}
	return gjson.Result{}
}

func classify(status int, words string) (kind ErrorKind, reason string) {
	switch {
	case status == http.StatusPaymentRequired || quotaWords.MatchString(words):
		return Quota, "the model provider's quota or credit is used up"
	case status == http.StatusTooManyRequests:
		return Unavailable, "the model provider's rate limit was reached"
	case status == http.StatusUnauthorized || status == http.StatusForbidden || keyWords.MatchString(words):
		return Unauthorized, "the model provider refused the API key"
	case status == http.StatusRequestEntityTooLarge || overflowWords.MatchString(words):
		return Overflow, "the request is too large for the model's context"
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusConflict:
		return Unavailable, "the model provider is unavailable"
	case modelWords.MatchString(words):
		return UnknownModel, "the provider does not know this model"
	case status == http.StatusNotFound:
		return Rejected, "the model provider has nothing at that address; its base URL usually ends in /v1"
	default:
		return Rejected, "the model provider refused the request"
	}
}

func retryAfter(header http.Header) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return max(wait, 0)
	}
	if wait, err := time.ParseDuration(header.Get("Retry-After") + "s"); err == nil {
		return max(wait, 0)
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}

// presentable makes a provider's words fit to show: one short line, without keys or HTML.
func (p *Provider) presentable(text string) string {
	if key := p.config.APIKey; key != "" {
		text = strings.ReplaceAll(text, key, "[key]")
	}
	if tag := htmlTag.FindStringIndex(text); tag != nil {
		text = text[:tag[0]]
	}
	text = strings.Join(strings.Fields(keyLike.ReplaceAllString(text, "[key]")), " ")
	if runes := []rune(text); len(runes) > maxDetailRunes {
		return string(runes[:maxDetailRunes]) + "…"
	}
	return text
}

func filtered() *Error {
	return &Error{Kind: Rejected, Reason: "the model provider's content filter withheld the answer"}
}

// FailedWith reports whether err is a model's failure of one of the kinds.
func FailedWith(err error, kinds ...ErrorKind) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(kinds, failure.Kind)
}
