package telegram

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"errand/bot/chat"
)

const howToInvite = "add the bot to the group, or make it an admin of the channel, and let it post"

// failure sorts the error of a call into a *chat.Failure that holds no secret. It keeps nil.
func (a *Adapter) failure(err error) error {
	if err == nil {
		return nil
	}
	failure := sorted(err)
	failure.Reason = a.client.scrub(failure.Reason)
	return failure
}

func sorted(err error) *chat.Failure {
	if failure, is := errors.AsType[*chat.Failure](err); is {
		return failure
	}
	if refused, is := errors.AsType[refusal](err); is {
		return refused.failure()
	}
	cause := "it could not be read" // the library's error would quote the whole page
	if transport, is := errors.AsType[*url.Error](err); is {
		cause = transport.Err.Error()
	}
	if errors.Is(err, errNotConnected) {
		return &chat.Failure{Kind: chat.Unavailable, Reason: "Telegram cannot be reached: " + cause}
	}
	return &chat.Failure{Kind: chat.Uncertain, Reason: "Telegram's answer was lost: " + cause}
}

func (r refusal) failure() *chat.Failure {
	f := &chat.Failure{Reason: "Telegram answered: " + r.Error()}
	switch {
	case r.status == http.StatusGatewayTimeout:
		f.Kind = chat.Uncertain
	case r.status == http.StatusTooManyRequests:
		f.Kind, f.RetryAfter = chat.Unavailable, time.Duration(max(r.Parameters.RetryAfter, 1))*time.Second
	case r.Code == http.StatusUnauthorized:
		f.Kind, f.Reason = chat.Unavailable, ErrBadToken.Error()
	case r.Code == http.StatusRequestEntityTooLarge:
		f.Kind = chat.Rejected
	case r.Code != http.StatusBadRequest && r.Code != http.StatusForbidden:
		f.Kind = chat.Unavailable
	case r.Parameters.MigrateTo != 0:
		f.Kind, f.MovedTo = chat.Moved, strconv.FormatInt(r.Parameters.MigrateTo, 10)
	case r.says("message thread not found", "topic_deleted", "topic_closed", "topic_id_invalid") || r.noTopics():
		f.Kind = chat.ThreadGone
	case r.says("blocked by the user", "user_is_blocked", "can't initiate conversation"):
		f.Kind, f.Reason = chat.Gone, f.Reason+"; open the chat with the bot and press Start"
	case r.says("kicked", "not a member", "not enough rights", "have no rights", "need administrator rights",
		"chat_write_forbidden", "chat_send_plain_forbidden", "chat_admin_required", "chat_restricted", "channel_private"):
		f.Kind, f.Reason = chat.Gone, f.Reason+"; "+howToInvite
	case r.Code == http.StatusForbidden || r.says("chat not found", "peer_id_invalid", "deactivated", "was upgraded"):
		f.Kind = chat.Gone
	default:
		f.Kind = chat.Rejected
	}
	return f
}

// noTopics reports that the chat has no topics, or that the bot may not make one.
func (r refusal) noTopics() bool {
	return r.says("not a forum", "not a supergroup forum", "rights to create a topic", "forum_missing")
}

// badMarkup reports that the same words might pass as plain text.
func (r refusal) badMarkup() bool {
	return r.says("can't parse entities", "entities_too_long", "text is too long")
}
