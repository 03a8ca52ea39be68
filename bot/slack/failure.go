package slack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"

	"errand/bot/chat"
)

// defaultPause is the wait after a rate limit that names none.
const defaultPause = 10 * time.Second

// errEmptyAnswer stands for a 200 with no result in it, which the library takes for success.
var errEmptyAnswer = errors.New("the answer was empty")

// refusal is a failure for which Slack gave one of its error codes.
type refusal struct {
	*chat.Failure
	code string
}

func (r refusal) Unwrap() error { return r.Failure }

// errorCode returns Slack's code for an error, or "".
func errorCode(err error) string {
	refused, _ := errors.AsType[refusal](err)
	return refused.code
}

func failedAs(err error, kind chat.FailureKind) bool {
	failure, ok := errors.AsType[*chat.Failure](err)
	return ok && failure.Kind == kind
}

// call makes one request. Its error is or wraps a *chat.Failure.
func (a *Adapter) call(ctx context.Context, request func(context.Context) error) error {
	var connected atomic.Bool
	err := request(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}))
	if err == nil {
		return nil
	}
	if answer, ok := errors.AsType[slack.SlackErrorResponse](err); ok {
		failure := a.sortCode(answer.Err)
		failure.Reason = a.scrub(fmt.Sprintf("%s (%s)", failure.Reason, answer.Err))
		return refusal{&failure, answer.Err}
	}
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return new(rateLimited(limited.RetryAfter))
	}
	if status, ok := errors.AsType[slack.StatusCodeError](err); ok {
		return new(sortStatus(status.Code))
	}
	if connected.Load() {
		return &chat.Failure{Kind: chat.Uncertain, Reason: "Slack's answer was lost: " + a.describe(err)}
	}
	return &chat.Failure{Kind: chat.Unavailable, Reason: "Slack cannot be reached: " + a.describe(err)}
}

func rateLimited(pause time.Duration) chat.Failure {
	return chat.Failure{Kind: chat.Unavailable, Reason: "Slack asked for a pause", RetryAfter: pause}
}

func sortStatus(status int) chat.Failure {
	failure := chat.Failure{Kind: chat.Unavailable, Reason: fmt.Sprintf("Slack answered with status %d", status)}
	switch status {
	case http.StatusTooManyRequests:
		return rateLimited(defaultPause)
	case http.StatusGatewayTimeout:
		failure.Kind = chat.Uncertain
	case http.StatusRequestEntityTooLarge:
		failure.Kind = chat.Rejected
	}
	return failure
}

func (a *Adapter) sortCode(code string) chat.Failure {
	if refusesToken(code) {
		return chat.Failure{Kind: chat.Unavailable, Reason: "Slack refuses the bot's token; an admin must reinstall the app and set SLACK_BOT_TOKEN"}
	}
	switch code {
	case "missing_scope":
		return chat.Failure{Kind: chat.Unavailable, Reason: "the Slack app lacks a permission; an admin must update its manifest and reinstall it"}
	case "ratelimited", "rate_limited", "message_limit_exceeded":
		return rateLimited(defaultPause)
	case "service_unavailable", "request_timeout", "team_added_to_org", "org_login_required", "accesslimited", "ekm_access_denied":
		return chat.Failure{Kind: chat.Unavailable, Reason: "Slack is not taking the bot's calls at the moment"}
	case "fatal_error", "internal_error":
		return chat.Failure{Kind: chat.Uncertain, Reason: "Slack failed part of the way through"}
	case "not_in_channel", "channel_not_found":
		return *a.notInvited("that channel")
	case "is_archived":
		return *archived("that channel")
	case "messages_tab_disabled":
		return chat.Failure{Kind: chat.Gone, Reason: "the app's Messages tab is off; an admin can switch it on under App Home"}
	case "restricted_action", "restricted_action_read_only_channel":
		return chat.Failure{Kind: chat.Gone, Reason: "the workspace's settings do not let the bot do that there"}
	case "user_disabled", "user_not_found", "user_not_visible", "user_not_in_channel", "cannot_dm_bot":
		return chat.Failure{Kind: chat.Gone, Reason: "the bot cannot reach that person in Slack"}
	case "cannot_reply_to_message", "thread_not_found", "restricted_action_thread_locked", "restricted_action_non_threadable_channel":
		return chat.Failure{Kind: chat.ThreadGone, Reason: "that thread takes no replies"}
	case "restricted_action_thread_only_channel":
		// There is no main flow to fall back to.
		return chat.Failure{Kind: chat.Gone, Reason: "that channel lets the bot post only in threads"}
	}
	return chat.Failure{Kind: chat.Rejected, Reason: "Slack refused the request"}
}

func refusesToken(code string) bool {
	switch code {
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type":
		return true
	}
	return false
}

func (a *Adapter) notInvited(channel string) *chat.Failure {
	name := "Errand"
	if self := a.identity.Load(); self != nil {
		name = self.User
	}
	return &chat.Failure{Kind: chat.Gone, Reason: fmt.Sprintf("the bot is not in %s; type /invite @%s there", channel, name)}
}

func archived(channel string) *chat.Failure {
	return &chat.Failure{Kind: chat.Gone, Reason: channel + " is archived; unarchive it and invite the bot again, or choose another"}
}

// describe words an error without the request's URL, since a response URL is a secret.
func (a *Adapter) describe(err error) string {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return a.scrub(err.Error())
}

func (a *Adapter) scrub(text string) string {
	for _, secret := range []string{a.config.BotToken, a.config.AppToken, a.config.SigningSecret} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return text
}
