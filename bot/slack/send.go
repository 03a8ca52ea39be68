package slack

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"errand/bot/chat"
)

// Draw renders a card in Block Kit, as one or more messages, and then its attachments.
func (a *Adapter) Draw(card chat.Card) []chat.Part {
	var parts []chat.Part
	for _, p := range paginate(card) {
		parts = append(parts, func(ctx context.Context, to chat.Destination) (chat.Sent, error) {
			if to.OnlyFor != "" {
				return a.whisper(ctx, p, to)
			}
			return a.post(ctx, p, to)
		})
	}
	for _, file := range card.Attachments {
		parts = append(parts, func(ctx context.Context, to chat.Destination) (chat.Sent, error) { return a.upload(ctx, file, to) })
	}
	return parts
}

// ThreadUnder returns the thread in which replies to a message go.
func (*Adapter) ThreadUnder(sent chat.Sent) string { return cmp.Or(sent.Thread, sent.Message) }

// Revise redraws one of the bot's messages as a card's last part.
func (a *Adapter) Revise(ctx context.Context, in chat.Place, message string, card chat.Card) error {
	pages := paginate(card)
	if len(pages) == 0 {
		return &chat.Failure{Kind: chat.Rejected, Reason: "a message cannot be made empty"}
	}
	channel, err := a.channelOf(ctx, in.Chat)
	if err != nil {
		return err
	}
	return a.send(ctx, pages[len(pages)-1], func(ctx context.Context, body slack.MsgOption) error {
		_, _, _, err := a.api.UpdateMessageContext(ctx, channel, message, body)
		return err
	})
}

// AnswerPress shows text to the person who pressed a button, and to nobody else.
// The home tab has no response URL, so presses there are answered in the direct chat.
func (a *Adapter) AnswerPress(ctx context.Context, press chat.Event, text string) error {
	for _, p := range paginate(chat.Text(text)) {
		if _, err := a.whisper(ctx, p, chat.Destination{Place: press.Place, OnlyFor: press.User, Ticket: press.Ticket}); err != nil {
			return err
		}
	}
	return nil
}

// channelOf is for the methods that do not take a user's id for their direct chat.
func (a *Adapter) channelOf(ctx context.Context, chatID string) (string, error) {
	if isUser(chatID) {
		return a.directChannel(ctx, chatID)
	}
	return chatID, nil
}

func (a *Adapter) post(ctx context.Context, p page, to chat.Destination) (sent chat.Sent, err error) {
	request := func(ctx context.Context, body slack.MsgOption) error {
		if to.Thread != "" {
			body = slack.MsgOptionCompose(body, slack.MsgOptionTS(to.Thread))
		}
		_, ts, message, err := a.api.PostMessageWithResponseContext(ctx, to.Chat, body)
		if err != nil || ts == "" {
			return cmp.Or(err, errEmptyAnswer)
		}
		sent = chat.Sent{Message: ts, Thread: to.Thread}
		if message.Timestamp != "" { // a reply to a deleted message lands in the main flow
			sent.Thread = message.ThreadTimestamp
		}
		return nil
	}
	err = a.inTurn(ctx, to, func() error { return a.send(ctx, p, request) })
	return sent, err
}

// inTurn sends within the rate limits, and holds the chat back if Slack asks.
func (a *Adapter) inTurn(ctx context.Context, to chat.Destination, send func() error) error {
	if err := a.pacer.Wait(ctx, to.Chat, to.Urgency); err != nil {
		return err
	}
	err := send()
	if failure, ok := errors.AsType[*chat.Failure](err); ok && failure.RetryAfter > 0 {
		a.pacer.Hold(to.Chat, failure.RetryAfter)
	}
	return err
}

// whisper sends to one person by the first route that works: the response URL, an ephemeral
// message in the room, or their direct chat. It stops where a message may have arrived.
func (a *Adapter) whisper(ctx context.Context, p page, to chat.Destination) (chat.Sent, error) {
	if isSlacks(a.apiURL, to.Ticket) {
		if err := a.respond(ctx, p, to); err == nil || failedAs(err, chat.Uncertain) {
			return chat.Sent{}, err
		}
	}
	if to.Chat == to.OnlyFor {
		return a.post(ctx, p, to)
	}
	// This goes to the main flow, since Slack hides an ephemeral message in a thread that has no replies yet.
	err := a.send(ctx, p, func(ctx context.Context, body slack.MsgOption) error {
		ts, err := a.api.PostEphemeralContext(ctx, to.Chat, to.OnlyFor, body)
		if err == nil && ts == "" {
			return errEmptyAnswer
		}
		return err
	})
	if err == nil || failedAs(err, chat.Uncertain) || failedAs(err, chat.Unavailable) {
		return chat.Sent{}, err
	}
	// This message is not in the destination's chat, so its id would mislead.
	_, err = a.post(ctx, p, chat.Destination{Chat: to.OnlyFor, Urgency: to.Urgency})
	return chat.Sent{}, err
}

// respond tries only the page's best form: a response URL does not say why it refuses.
func (a *Adapter) respond(ctx context.Context, p page, to chat.Destination) error {
	body := p.forms()[0]
	return a.call(ctx, func(ctx context.Context) error {
		return slack.PostWebhookCustomHTTPContext(ctx, to.Ticket, a.http, &slack.WebhookMessage{
			ResponseType: slack.ResponseTypeEphemeral, ThreadTimestamp: to.Thread,
			Text: slackutilsx.EscapeMessage(body.text), Blocks: &slack.Blocks{BlockSet: body.blocks},
			Parse: "none", UnfurlLinks: new(false), UnfurlMedia: new(false),
		})
	})
}

// isSlacks reports whether an address is Slack's own, or on the configured API's host.
func isSlacks(api *url.URL, address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	host := "." + strings.ToLower(u.Hostname())
	return u.Scheme == api.Scheme && u.Host == api.Host ||
		u.Scheme == "https" && (strings.HasSuffix(host, ".slack.com") || strings.HasSuffix(host, ".slack-gov.com"))
}

// send makes a request with the first form of a page whose blocks Slack takes.
func (a *Adapter) send(ctx context.Context, p page, request func(context.Context, slack.MsgOption) error) (err error) {
	for _, form := range p.forms() {
		body := slack.MsgOptionCompose(
			slack.MsgOptionText(form.text, true), slack.MsgOptionBlocks(form.blocks...),
			slack.MsgOptionParse(false), slack.MsgOptionLinkNames(false), slack.MsgOptionDisableMarkdown(),
			slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl(),
		)
		err = a.call(ctx, func(ctx context.Context) error { return request(ctx, body) })
		switch code := errorCode(err); code {
		case "invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long":
			a.log.Warn("Slack refused a message's blocks; sending it plainer", "code", code)
		default:
			return err
		}
	}
	return err
}
