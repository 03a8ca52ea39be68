package telegramtest_test

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/telegram/telegramtest"
)

func call(t *testing.T, server *telegramtest.Server, method string, form url.Values) string {
	t.Helper()
	response, err := http.PostForm(server.URL+"/bot"+telegramtest.Token+"/"+method, form)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}

func htmlMessage(text string) url.Values {
	return url.Values{"chat_id": {"7"}, "parse_mode": {"HTML"}, "text": {text}}
}

func TestBadTextIsRefused(t *testing.T) {
	server := telegramtest.New(t)
	for _, c := range [][2]string{
		{"a < b", "can't parse"}, {"<p>a</p>", "can't parse"}, {"<b>a", "can't parse"}, {"<b><i>a</b></i>", "can't parse"},
		{"<b> </b>", "is empty"},
		{strings.Repeat("😀", 2049), "message is too long"},
		{`<a href="` + strings.Repeat("a", 33000) + `">a</a>`, "text is too long"},
		{strings.Repeat("<b>a</b> ", 101), "ENTITIES_TOO_LONG"},
	} {
		assert.Contains(t, call(t, server, "sendMessage", htmlMessage(c[0])), c[1])
	}
	assert.Empty(t, server.Messages())
	assert.Len(t, server.Rejected(), 8)
}

func TestTextIsAsTheReaderSeesIt(t *testing.T) {
	server := telegramtest.New(t)
	call(t, server, "sendMessage", htmlMessage("&lt;&#39;&nbsp; <b>@some</b>one <code>@other</code> /jobs a@mail.test"))
	m := server.Await(t, "/jobs")
	assert.Equal(t, "<'&nbsp; @someone @other /jobs a@mail.test", m.Text)
	assert.Equal(t, []string{"@someone", "/jobs"}, m.Tappable)
	assert.True(t, m.Previews)
}

func TestOffsetsConfirm(t *testing.T) {
	server := telegramtest.New(t)
	for _, text := range []string{"one", "two", "three"} {
		server.Say(7, text)
	}
	for _, c := range []struct {
		offset string
		left   int
	}{{"0", 3}, {"0", 3}, {"5001", 2}, {"0", 2}, {"-1", 1}, {"5003", 0}} {
		assert.Equal(t, c.left, strings.Count(call(t, server, "getUpdates", url.Values{"offset": {c.offset}}), "update_id"))
	}
}
