package slack

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/chat"
	"errand/bot/slack/slacktest"
)

func markdown(text string) chat.Card {
	return chat.Card{Blocks: []chat.Block{{Style: chat.Markdown, Text: text}}}
}

func TestCardIsDrawnWithItsStyles(t *testing.T) {
	f := newFixture(t)
	var card chat.Card
	card.Add(chat.Heading, "Sales *today*")
	card.AddField("Page", "see https://example.com/in?t=a_b-.")
	card.Add(chat.Markdown, "~~Down~~ [up](https://example.com)\n\n> quoted\n\n```\na < b\n```\n\n```\nc\n```\n\nend")
	card.Add(chat.Code, "7")
	card.Add(chat.Note, "late")

	message := f.send(card, to("C1"))
	assert.Equal(t, "Sales *today*\nPage: see https://example.com/in?t=a_b-.\n\nDown up\n\nquoted\n\na < b\n\nc\n\nend\n\n7\n\nlate", message.Text)
	assert.Equal(t, []slacktest.Styled{
		{Style: "bold", Text: "Sales *today*"}, {Style: "bold", Text: "Page:"},
		{Style: "https://example.com/in?t=a_b-", Text: "https://example.com/in?t=a_b-"},
		{Style: "strike", Text: "Down"}, {Style: "https://example.com", Text: "up"},
		{Style: "quote", Text: "quoted"}, {Style: "preformatted", Text: "a < b"}, {Style: "preformatted", Text: "c"},
		{Style: "code", Text: "7"}, {Style: "italic", Text: "late"},
	}, message.Styled)
	assert.Empty(t, f.slack.Rejected())
	assert.Empty(t, f.adapter.Draw(chat.Text(" \n")))
}

func TestTextStaysTextOnEveryPath(t *testing.T) {
	f := overHTTP(t)
	const text = "<!channel> <@U2> <!subteam^S1> @here &amp;"
	card := chat.Card{Buttons: []chat.Button{{Label: text, Action: "x"}}}
	for _, style := range []chat.Style{chat.Heading, chat.Plain, chat.Markdown, chat.Code, chat.Note} {
		card.Add(style, text)
	}
	f.slack.Command(t, "U1", "C1", "jobs")
	invalid := slacktest.Fault{Code: "invalid_blocks"}

	require.NoError(t, f.adapter.Revise(t.Context(), chat.Place{Chat: "C1"}, f.send(chat.Text("old"), to("C1")).TS, card))
	f.send(card, to("C1"))
	f.send(card, chat.Destination{Chat: "C1", OnlyFor: "U1", Ticket: f.event().Ticket})
	f.send(card, chat.Destination{Chat: "C1", OnlyFor: "U1"})
	f.fail("chat.postMessage", invalid)
	f.send(card, to("C1"))
	f.fail("chat.postMessage", invalid, invalid)
	f.send(card, to("C1"))

	require.Len(t, f.slack.Messages(), 6)
	for _, message := range f.slack.Messages() {
		assert.Empty(t, message.Pings)
		assert.False(t, message.Unfurls)
		assert.Contains(t, message.Text, text)
	}
}

func TestRefusedBlocksAreSentPlainer(t *testing.T) {
	f := newFixture(t)
	card := markdown("**See** [this](https://example.com) " + strings.Repeat("& ", 1480))
	card.Buttons = []chat.Button{{Label: "Done", Action: "done"}}
	want := "See this (https://example.com)" + strings.Repeat(" &", 1480)

	f.fail("chat.postMessage", slacktest.Fault{Code: "msg_blocks_too_long"})
	plain := f.send(card, to("U1"))
	assert.Equal(t, want, plain.Text)
	assert.Empty(t, plain.Styled)
	assert.Equal(t, []string{"Done"}, plain.Buttons)

	invalid := slacktest.Fault{Code: "invalid_blocks"}
	f.fail("chat.postMessage", invalid, invalid)
	assert.Equal(t, want, f.send(card, to("U1")).Text)
}

func TestLongCardsArriveWholeAndInOrder(t *testing.T) {
	f := newFixture(t)
	lines := func(format string, count int) (text string) {
		for i := range count {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	prose, code := lines("😀<%d> & ", 700), lines("line %d\n", 700)
	card := markdown(prose + "\n\n```\n" + code + "```\n\n" + lines("**b%d** ", 300))
	for i := range 30 {
		card.Buttons = append(card.Buttons, chat.Button{Label: fmt.Sprint(i, prose), Action: "same"})
	}

	last := f.send(card, to("C1"))
	var shown []string
	var buttons int
	for _, message := range f.slack.Messages() {
		shown = append(shown, strings.Fields(message.Text)...)
		buttons += len(message.Buttons)
	}
	assert.Equal(t, strings.Fields(prose+code+lines("b%d ", 300)), shown)
	assert.Len(t, last.Buttons, 30)
	assert.Equal(t, 30, buttons)
	assert.Empty(t, f.slack.Rejected())
}

func TestThreads(t *testing.T) {
	f := newFixture(t)
	for _, id := range []string{"U1", "C1"} {
		root, err := f.try(chat.Text("first"), to(id))
		require.NoError(t, err)
		parent := f.last()
		assert.Equal(t, chat.Sent{Message: parent.TS}, root)

		thread := chat.Destination{Chat: id, Thread: f.adapter.ThreadUnder(root)}
		reply, err := f.try(chat.Text("second"), thread)
		require.NoError(t, err)
		assert.Equal(t, parent.TS, f.last().Thread)
		assert.Equal(t, parent.TS, f.adapter.ThreadUnder(reply))

		f.slack.Delete(parent)
		orphan, err := f.try(chat.Text("third"), thread)
		require.NoError(t, err)
		assert.Empty(t, orphan.Thread)
	}
}

func TestRevise(t *testing.T) {
	f := newFixture(t)
	for _, id := range []string{"U1", "C1"} {
		message := f.send(withButtons(chat.Button{Label: "Done", Action: "done"}), to(id))
		revised := strings.Repeat("&", maxSection)
		require.NoError(t, f.adapter.Revise(t.Context(), chat.Place{Chat: id}, message.TS, chat.Text(revised)))
		assert.Equal(t, []string{message.TS, revised}, []string{f.last().TS, f.last().Text})
		assert.Empty(t, f.last().Buttons)
	}
	requireFailure(t, f.adapter.Revise(t.Context(), chat.Place{Chat: "C1"}, "1.1", chat.Text("new")), chat.Rejected)
	requireFailure(t, f.adapter.Revise(t.Context(), chat.Place{Chat: "C1"}, f.last().TS, chat.Card{}), chat.Rejected)
}

func TestAPrivateAnswerNeverReachesTheRoom(t *testing.T) {
	overBoth(t, func(t *testing.T, f fixture) {
		// Once the response URL is used up, an ephemeral message needs the bot to be in the channel.
		for room, sixth := range map[string][]string{"C1": {"C1", "U1"}, "C2": {"U1", ""}, "D9": {"U1", ""}, "U1": {"U1", ""}} {
			f.slack.Command(t, "U1", room, "jobs")
			command := f.event()
			private := chat.Destination{Place: command.Place, OnlyFor: "U1", Ticket: command.Ticket}
			for range 5 {
				message := f.send(chat.Text("private"), private)
				assert.Equal(t, []string{room, "U1"}, []string{message.Channel, message.OnlyFor})
			}
			message := f.send(chat.Text("private"), private)
			assert.Equal(t, sixth, []string{message.Channel, message.OnlyFor})
		}
		assert.Len(t, f.slack.Messages(), 24)
	})
}

func TestALostAnswerFromAResponseURLIsUncertain(t *testing.T) {
	f := overHTTP(t)
	f.slack.Command(t, "U1", "C1", "jobs")
	command := f.event()
	f.fail("response_url", slacktest.Fault{LoseAnswer: true})
	_, err := f.try(chat.Text("once"), chat.Destination{Place: command.Place, OnlyFor: "U1", Ticket: command.Ticket})
	assert.NotContains(t, requireFailure(t, err, chat.Uncertain).Reason, "/respond/")
	assert.Len(t, f.slack.Messages(), 1)
}

func TestResponseURLMustBeSlacks(t *testing.T) {
	api := &url.URL{Scheme: "http", Host: "127.0.0.1:8000"}
	for address, allowed := range map[string]bool{
		"https://hooks.slack.com/commands/1": true,
		"https://hooks.slack-gov.com/1":      true,
		"http://127.0.0.1:8000/respond":      true,
		"http://127.0.0.1:8001/respond":      false,
		"http://hooks.slack.com/1":           false,
		"https://hooks.slack.com.example/1":  false,
		"https://notslack.com/1":             false,
		"https://slack.com@example.com/1":    false,
		"::":                                 false,
		"":                                   false,
	} {
		assert.Equal(t, allowed, isSlacks(api, address), address)
	}
}

func TestNothingIsSentToAnotherHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other host was called") }))
	defer other.Close()
	message := newFixture(t).send(chat.Text("private"), chat.Destination{Chat: "C1", OnlyFor: "U1", Ticket: other.URL})
	assert.Equal(t, "U1", message.OnlyFor)

	redirect := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer redirect.Close()
	_, err := newFixture(t, func(c *Config) { c.APIURL = redirect.URL }).try(chat.Text("hello"), to("U1"))
	requireFailure(t, err, chat.Unavailable)
}

func TestFailuresAreSortedAndNotRetried(t *testing.T) {
	codes := func(list string, faults ...slacktest.Fault) []slacktest.Fault {
		for code := range strings.FieldsSeq(list) {
			faults = append(faults, slacktest.Fault{Code: code})
		}
		return faults
	}
	for kind, faults := range map[chat.FailureKind][]slacktest.Fault{
		chat.Gone: codes(`not_in_channel channel_not_found is_archived messages_tab_disabled restricted_action
			restricted_action_read_only_channel restricted_action_thread_only_channel user_disabled`),
		chat.ThreadGone: codes("cannot_reply_to_message restricted_action_thread_locked restricted_action_non_threadable_channel"),
		chat.Unavailable: codes("invalid_auth token_revoked token_expired account_inactive missing_scope ratelimited rate_limited service_unavailable",
			slacktest.Fault{Status: 429}, slacktest.Fault{Status: 500}, slacktest.Fault{Status: 502}),
		chat.Uncertain: codes("fatal_error internal_error", slacktest.Fault{Status: 200}, slacktest.Fault{Status: 504}, slacktest.Fault{LoseAnswer: true}),
		chat.Rejected:  codes("msg_too_long echo:"+slacktest.BotToken, slacktest.Fault{Status: 413}),
	} {
		for _, fault := range faults {
			f := newFixture(t)
			f.fail("chat.postMessage", fault)
			_, err := f.try(chat.Text("hello"), to("C1"))
			assert.NotContains(t, requireFailure(t, err, kind).Reason, slacktest.BotToken)
			assert.Len(t, f.slack.Calls(), 1)
		}
	}
}

func TestLostDestinations(t *testing.T) {
	f := newFixture(t)
	_, err := f.try(chat.Text("hello"), to("C2"))
	assert.Contains(t, requireFailure(t, err, chat.Gone).Reason, "/invite @")
	_, err = f.try(chat.Text("hello"), chat.Destination{Chat: "C1", Thread: "1.1"})
	requireFailure(t, err, chat.ThreadGone)
	f.slack.Archive("C1")
	_, err = f.try(chat.Text("hello"), to("C1"))
	assert.Contains(t, requireFailure(t, err, chat.Gone).Reason, "archived")
	assert.Empty(t, f.slack.Messages())
}

func TestNoConnectionMeansNothingWasSent(t *testing.T) {
	// The client does not trust this server's certificate.
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, err := newFixture(t, func(c *Config) { c.APIURL = server.URL }).try(chat.Text("hello"), to("U1"))
	requireFailure(t, err, chat.Unavailable)
}

func TestA429HoldsOnlyItsChannel(t *testing.T) {
	f := newFixture(t)
	f.fail("chat.postMessage", slacktest.Fault{RetryAfter: time.Hour})
	_, err := f.try(chat.Text("hello"), to("C1"))
	assert.Equal(t, time.Hour, requireFailure(t, err, chat.Unavailable).RetryAfter)

	_, err = f.try(chat.Text("held"), to("C1"))
	assert.Positive(t, requireFailure(t, err, chat.Unavailable).RetryAfter)
	f.send(chat.Text("free"), to("U1"))
	assert.Len(t, f.slack.Calls(), 2)
}

func TestAChannelIsPacedAfterABurst(t *testing.T) {
	f := newFixture(t, func(c *Config) { c.ChannelRate = 1.0 / 3600 })
	for range channelBurst {
		f.send(chat.Text("burst"), to("C1"))
	}
	f.send(chat.Text("elsewhere"), to("U1"))

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := f.adapter.Draw(chat.Text("waits"))[0](ctx, to("C1"))
	assert.Contains(t, requireFailure(t, err, chat.Unavailable).Reason, "waiting")
	assert.Len(t, f.slack.Calls(), channelBurst+1)
}
