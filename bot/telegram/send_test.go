package telegram

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/chat"
	"errand/bot/markup"
	"errand/bot/telegram/telegramtest"
)

var parseError = telegramtest.Fault{Status: 400, Description: "Bad Request: can't parse entities: unsupported start tag"}

func markdown(text string, buttons ...chat.Button) chat.Card {
	return chat.Card{Blocks: []chat.Block{{Style: chat.Markdown, Text: text}}, Buttons: buttons}
}

func deliver(t testing.TB, a *Adapter, to chat.Place, card chat.Card) (last chat.Sent, err error) {
	for _, part := range a.Draw(card) {
		if last, err = part(t.Context(), chat.Destination{Place: to}); err != nil {
			break
		}
	}
	return last, err
}

// shown delivers a card and returns the messages that it became.
func shown(t *testing.T, server *telegramtest.Server, a *Adapter, card chat.Card) []telegramtest.Message {
	t.Helper()
	before := len(server.Messages())
	_, err := deliver(t, a, private, card)
	require.NoError(t, err)
	return server.Messages()[before:]
}

func TestMarkdownBecomesHTMLInOneCall(t *testing.T) {
	server, a := setUp(t)
	sent, err := deliver(t, a, private, markdown(
		"**a < b** [c](https://x.test/?d=1&e=\") <i>&copy;\n\n> *f* ~~g~~ `h`\n\n```go\ni\n```\n\nj|k\n-|-\n1|2"))
	require.NoError(t, err)
	m := server.Messages()[0]
	assert.Equal(t, `<b>a &lt; b</b> <a href="https://x.test/?d=1&amp;e=&#34;">c</a> &lt;i&gt;©`+
		"\n\n<blockquote><i>f</i> <s>g</s> <code>h</code></blockquote>"+
		"\n\n<pre><code class=\"language-go\">i</code></pre>\n\n<pre>j | k\n--+--\n1 | 2</pre>", m.HTML)
	assert.False(t, m.Previews)
	assert.Equal(t, chat.Sent{Message: idText(m.ID)}, sent)
	assert.Equal(t, []string{"sendMessage"}, server.Calls())
}

func TestLongReportArrivesWholeWithButtonsLast(t *testing.T) {
	server, a := setUp(t)
	var source, want []string
	for i := range 400 {
		line := fmt.Sprintf("row %d 🎉 **x < y** & a few more words", i)
		source = append(source, line)
		if i <= 50 || i > 250 {
			line = strings.ReplaceAll(line, "**", "")
		}
		want = append(want, strings.Fields(line)...)
		if i == 50 || i == 250 {
			source = append(source, "```")
		}
	}
	messages := shown(t, server, a, markdown(strings.Join(source, "\n"), chat.Button{Label: "Pause", Action: "p"}))
	var got []string
	for i, m := range messages {
		got = append(got, strings.Fields(m.Text)...)
		assert.True(t, strings.HasPrefix(m.Text, "row "), "parts begin with a line")
		assert.Equal(t, i == len(messages)-1, len(m.Buttons) > 0)
	}
	assert.Equal(t, want, got)
	assert.Empty(t, server.Rejected())
}

func TestManyLongLinksStayWithinTheByteLimit(t *testing.T) {
	server, a := setUp(t)
	links := 0
	for _, m := range shown(t, server, a, markdown(strings.Repeat("[a](https://x.test/"+strings.Repeat("b", 900)+") ", 60))) {
		links += strings.Count(m.HTML, "<a ")
	}
	assert.Equal(t, 60, links)
	assert.Empty(t, server.Rejected())
}

func TestNothingPingsOrCommands(t *testing.T) {
	server, a := setUp(t)
	for source, want := range map[string]string{
		"ask @someone, or /remove 3":        "ask <code>@someone</code>, or <code>/remove</code> 3",
		"@**someone**":                      "<code>@</code><b><code>someone</code></b>",
		"&#64;someone":                      "<code>@someone</code>",
		"/run@errand_bot":                   "<code>/run@errand_bot</code>",
		"a@mail.test and/or /usr/bin 1/2":   "a@mail.test and/or /usr/bin 1/2",
		"https://x.test/@someone?a=/b":      `<a href="https://x.test/@someone?a=/b">https://x.test/@someone?a=/b</a>`,
		"(x.test/@someone)":                 `(<a href="https://x.test/@someone">x.test/@someone</a>)`,
		"[@someone](http://nowhere)":        "<a href=\"http://nowhere\">@\u2060someone</a>",
		"[a](tg://user?id=1)":               "a (tg://user?id=1)",
		"```\n@someone /run x.test/@b\n```": "<pre>@someone /run x.test/@b</pre>",
	} {
		m := shown(t, server, a, markdown(source))[0]
		assert.Equal(t, want, m.HTML)
		assert.Empty(t, m.Tappable, source)
	}

	m := shown(t, server, a, chat.Text("Send /jobs to see @someone"))[0]
	assert.Equal(t, []string{"/jobs"}, m.Tappable, "the bot's own words may offer a command")

	for _, m := range shown(t, server, a, markdown(strings.Repeat("a", longestText)+"@someone")) {
		assert.Empty(t, m.Tappable, "a cut uncovers no mention")
	}
}

func TestRandomMarkdownIsAcceptedAndInert(t *testing.T) {
	server, a := setUp(t)
	pieces := []string{
		" ", "\n", "\n\n", "**", "_", "`", "\n```\n", "\n> ", "\n- ", "[", "](https://x.test/a)", "](http://nowhere)", "<", "&", "😀",
		"@", "/", ".", "name", "@name", "/run", "x.test/", "https://x.test/", "http://", strings.Repeat("a", 700),
	}
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 150 {
		var source strings.Builder
		source.WriteString("a ")
		for range random.IntN(200) {
			source.WriteString(pieces[random.IntN(len(pieces))])
		}
		card, plain := markdown(source.String()), round%3 == 0
		if plain {
			server.Fail(failing("sendMessage", 1, parseError))
		}
		var got strings.Builder
		for _, m := range shown(t, server, a, card) {
			require.Empty(t, m.Tappable, "%q", cmp.Or(m.HTML, m.Text))
			got.WriteString(m.Text)
		}
		if visible := strings.NewReplacer(" ", "", "\n", "", wordJoiner, "").Replace; !plain {
			require.Equal(t, visible(markup.Render(card).String()), visible(got.String()))
		}
	}
	assert.Empty(t, server.Rejected())
}

func TestPlainTextThatWasSentInPartIsUncertain(t *testing.T) {
	server, a := setUp(t)
	faults := []*telegramtest.Fault{&parseError, nil, {Status: 502}}
	server.Fail(func(string) (next *telegramtest.Fault) {
		next, faults = faults[0], faults[1:]
		return next
	})
	_, err := deliver(t, a, private, markdown(strings.Repeat("[a](https://x.test/"+strings.Repeat("b", 200)+") ", 30)))
	assert.Equal(t, chat.Uncertain, failureOf(t, err).Kind)
	assert.Len(t, server.Messages(), 1)
}

func TestParseErrorFallsBackToPlainText(t *testing.T) {
	server, a := setUp(t)
	server.Fail(failing("sendMessage", 1, parseError))
	m := shown(t, server, a, markdown("**a < b** [c](https://x.test/@name) `@someone`", chat.Button{Label: "Pause", Action: "p"}))[0]
	assert.Equal(t, "a < b c (https://x.test/@name) @\u2060someone", m.Text)
	assert.Empty(t, m.HTML)
	assert.Empty(t, m.Tappable)
	assert.Len(t, m.Buttons, 1)

	server.Fail(failing("sendMessage", 1, parseError))
	messages := shown(t, server, a, markdown(strings.Repeat("a", 4090)+" [b](https://x.test/c)"))
	require.Len(t, messages, 2)
	assert.Equal(t, "(https://x.test/c)", messages[1].Text)
}

func TestButtonRows(t *testing.T) {
	server, a := setUp(t)
	var card chat.Card
	for _, label := range []string{"Run", "Pause", "Edit", "Remove", "History", "Snooze until tomorrow", "Yes", "No"} {
		card.Buttons = append(card.Buttons, chat.Button{Label: label, Action: "do:" + label, OpensForm: label == "Edit"})
	}
	rows := map[int][]string{}
	for _, button := range shown(t, server, a, card)[0].Buttons {
		rows[button.Row] = append(rows[button.Row], button.Label)
	}
	assert.Equal(t, map[int][]string{0: {"Run", "Pause", "Remove"}, 1: {"History"}, 2: {"Snooze until tomorrow"}, 3: {"Yes", "No"}}, rows)
	assert.Empty(t, shown(t, server, a, markdown("a", card.Buttons[2]))[0].Buttons)
}

func TestWhereMessagesLand(t *testing.T) {
	server, a := setUp(t)
	for _, place := range []chat.Place{{Chat: idText(forum), Thread: "1"}, {Chat: idText(group), Thread: "55"}} {
		sent, err := deliver(t, a, place, chat.Text("main flow"))
		require.NoError(t, err)
		assert.Empty(t, sent.Thread)
	}
	_, err := a.Draw(chat.Text("for one"))[0](t.Context(), chat.Destination{Chat: idText(group), OnlyFor: private.Chat})
	require.NoError(t, err)
	assert.EqualValues(t, user, server.Await(t, "for one").Chat)
}

func TestRevise(t *testing.T) {
	server, a := setUp(t)
	sent, err := deliver(t, a, private, markdown("before", chat.Button{Label: "Undo", Action: "u"}))
	require.NoError(t, err)
	for range 2 { // the second changes nothing, which is no failure
		require.NoError(t, a.Revise(t.Context(), private, sent.Message, markdown(strings.Repeat("a", longestText)+"\n\n**after**")))
	}
	assert.Equal(t, "<b>after</b>", server.Messages()[0].HTML)
	assert.Empty(t, server.Messages()[0].Buttons)

	server.Fail(failing("editMessageText", 1, parseError))
	require.NoError(t, a.Revise(t.Context(), private, sent.Message, markdown("**plain**")))
	assert.Equal(t, "plain", server.Messages()[0].Text)
	assert.Equal(t, chat.Rejected, failureOf(t, a.Revise(t.Context(), private, "9999", chat.Text("a"))).Kind)
}

func TestTyping(t *testing.T) {
	server, a := setUp(t)
	topic := server.AddTopic(forum, "News")
	place := chat.Place{Chat: idText(forum), Thread: idText(topic)}
	require.NoError(t, a.Typing(t.Context(), place))
	server.DeleteTopic(topic)
	assert.Equal(t, chat.ThreadGone, failureOf(t, a.Typing(t.Context(), place)).Kind)
}

func BenchmarkDrawManyMentions(b *testing.B) {
	mentions := strings.Repeat("@name ", 8000)
	card := markdown(mentions + "[" + mentions + "](https://x.test/a)")
	for b.Loop() {
		layOut(card)
	}
}

func BenchmarkDrawAndSend(b *testing.B) {
	_, a := setUp(b)
	card := markdown("**Copper** rose 3 percent; see [the chart](https://x.test/copper).", chat.Button{Label: "Pause", Action: "p"})
	for b.Loop() {
		_, err := deliver(b, a, private, card)
		require.NoError(b, err)
	}
}
