package telegram

import (
	"context"
	"strconv"
	"unicode/utf16"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"github.com/rivo/uniseg"

	"errand/bot/chat"
)

const (
	generalTopic       = 1 // of a forum; Telegram wants it left out
	longestPressAnswer = 200
)

// Draw renders a card as one or more messages, with its buttons under the last, and then its attachments.
func (a *Adapter) Draw(card chat.Card) []chat.Part {
	var parts []chat.Part
	if len(card.Blocks)+len(card.Buttons) > 0 || len(card.Attachments) == 0 {
		for _, m := range layOut(card) {
			parts = append(parts, func(ctx context.Context, to chat.Destination) (chat.Sent, error) { return a.send(ctx, to, m) })
		}
	}
	for _, file := range card.Attachments {
		parts = append(parts, func(ctx context.Context, to chat.Destination) (chat.Sent, error) { return a.upload(ctx, to, file) })
	}
	return parts
}

// address returns where a message really goes, and its message_thread_id.
func address(to chat.Destination) (_ chat.Destination, thread int, err error) {
	if to.OnlyFor != "" {
		to.Place = chat.Place{Chat: to.OnlyFor} // the one place that nobody else reads
	}
	thread, err = threadID(to.Place)
	return to, thread, err
}

func (a *Adapter) send(ctx context.Context, to chat.Destination, m message) (chat.Sent, error) {
	to, thread, err := address(to)
	if err != nil {
		return chat.Sent{}, err
	}
	var sent *models.Message
	post := func(text string, mode models.ParseMode, keyboard models.ReplyMarkup) error {
		return a.inTurn(ctx, to.Chat, to.Urgency, func() (err error) {
			sent, err = a.api.SendMessage(ctx, &bot.SendMessageParams{
				ChatID: to.Chat, MessageThreadID: thread,
				Text: text, ParseMode: mode, ReplyMarkup: keyboard, LinkPreviewOptions: noPreview(),
			})
			return err
		})
	}

	err = post(toHTML(m.text), models.ParseModeHTML, m.keyboard)
	if refusalIn(err).badMarkup() {
		a.log.Warn("Telegram refused a message's markup; sending it as plain text", "error", a.failure(err))
		// With its links spelled out, the text may need more than one message.
		pieces := fit(m.text.Unstyled(), respell)
		for i, piece := range pieces {
			var keyboard models.ReplyMarkup
			if i == len(pieces)-1 {
				keyboard = m.keyboard
			}
			if err = post(piece.String(), "", keyboard); err != nil {
				if failure := sorted(err); i > 0 && failure.Kind == chat.Unavailable {
					failure.Kind, err = chat.Uncertain, failure // the next try repeats the pieces before this one
				}
				break
			}
		}
	}
	if err != nil {
		return chat.Sent{}, a.failure(err)
	}
	return chat.Sent{Message: strconv.Itoa(sent.ID), Thread: topicOf(sent)}, nil
}

// Revise redraws one of the bot's messages as the card's last part.
func (a *Adapter) Revise(ctx context.Context, in chat.Place, messageID string, card chat.Card) error {
	id, err := strconv.Atoi(messageID)
	if err != nil {
		return &chat.Failure{Kind: chat.Rejected, Reason: strconv.Quote(messageID) + " is not the id of a Telegram message"}
	}
	messages := layOut(card)
	m := messages[len(messages)-1]
	edit := func(text string, mode models.ParseMode) error {
		return a.inTurn(ctx, in.Chat, chat.Answering, func() error {
			_, err := a.api.EditMessageText(ctx, &bot.EditMessageTextParams{
				ChatID: in.Chat, MessageID: id,
				Text: text, ParseMode: mode, ReplyMarkup: m.keyboard, LinkPreviewOptions: noPreview(),
			})
			return err
		})
	}

	err = edit(toHTML(m.text), models.ParseModeHTML)
	if refusalIn(err).badMarkup() {
		pieces := fit(m.text.Unstyled(), respell)
		err = edit(pieces[len(pieces)-1].String(), "")
	}
	if refusalIn(err).says("message is not modified") {
		return nil
	}
	return a.failure(err)
}

// inTurn makes a call that counts against the rate limits, and holds the chat back if Telegram asks.
func (a *Adapter) inTurn(ctx context.Context, chatID string, urgency chat.Urgency, call func() error) error {
	if err := a.pacer.Wait(ctx, chatID, urgency); err != nil {
		return err
	}
	err := call()
	if err != nil {
		a.pacer.Hold(chatID, sorted(err).RetryAfter)
	}
	return err
}

// Typing shows that the bot is working, for about five seconds.
func (a *Adapter) Typing(ctx context.Context, in chat.Place) error {
	thread, err := threadID(in)
	if err == nil {
		_, err = a.api.SendChatAction(ctx, &bot.SendChatActionParams{ChatID: in.Chat, MessageThreadID: thread, Action: models.ChatActionTyping})
	}
	return a.failure(err)
}

// AnswerPress ends a button's spinner. It is Rejected if the press is more than some seconds old.
func (a *Adapter) AnswerPress(ctx context.Context, press chat.Event, text string) error {
	_, err := a.api.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{CallbackQueryID: press.Ticket, Text: shorten(text, longestPressAnswer)})
	return a.failure(err)
}

// threadID returns the message_thread_id for a place; zero leaves it out.
func threadID(place chat.Place) (int, error) {
	if place.Thread == "" {
		return 0, nil
	}
	id, err := strconv.Atoi(place.Thread)
	if err != nil {
		return 0, &chat.Failure{Kind: chat.ThreadGone, Reason: strconv.Quote(place.Thread) + " is not the id of a Telegram topic"}
	}
	if id == generalTopic && isRoom(place.Chat) {
		return 0, nil
	}
	return id, nil
}

func noPreview() *models.LinkPreviewOptions {
	return &models.LinkPreviewOptions{IsDisabled: new(true)}
}

// shorten cuts text down to limit UTF-16 units, with an ellipsis.
func shorten(text string, limit int) string {
	kept, units := 0, 0
	for graphemes := uniseg.NewGraphemes(text); graphemes.Next(); {
		if units += len(utf16.Encode(graphemes.Runes())); units > limit {
			return text[:kept] + "…"
		} else if units < limit {
			_, kept = graphemes.Positions()
		}
	}
	return text
}
