package telegram

import (
	"bytes"
	"image"
	"image/png"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/chat"
	"errand/bot/telegram/telegramtest"
)

func download(t *testing.T, a *Adapter, file chat.File) (string, error) {
	body, err := a.Download(t.Context(), file)
	if err != nil {
		return "", err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	return string(data), err
}

func picture(t *testing.T, name string, width, height int) chat.Attachment {
	var data bytes.Buffer
	require.NoError(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height))))
	return chat.Attachment{Name: name, MediaType: "image/png", Data: data.Bytes()}
}

func TestPeopleSendFiles(t *testing.T) {
	server, a := setUp(t)
	host := listening(t, server, a)
	server.SendFile(user, "sales.csv", []byte("a,b"), "for Monday")
	server.SendPhoto(user, []byte("full size"), "")
	server.SendVoice(user, []byte("OggS"))
	events := host.take(t)
	require.Len(t, events, 3)
	for i, want := range []struct{ text, name, content string }{
		{"for Monday", `^sales\.csv$`, "a,b"}, {"", `^photo-[\d-]+\.jpg$`, "full size"}, {"", `^voice-[\d-]+\.ogg$`, "OggS"},
	} {
		assert.Equal(t, chat.Said, events[i].Kind)
		assert.Equal(t, want.text, events[i].Text)
		require.Len(t, events[i].Files, 1)
		file := events[i].Files[0]
		assert.Regexp(t, want.name, file.Name)
		assert.EqualValues(t, len(want.content), file.Size)
		assert.Equal(t, i == 2, file.Voice)
		content, err := download(t, a, file)
		require.NoError(t, err)
		assert.Equal(t, want.content, content)
	}
}

func TestFailedDownloadsAreSortedAndHoldNoToken(t *testing.T) {
	server, a := setUp(t)
	host := listening(t, server, a)
	server.SendFile(user, "small", []byte("content"), "")
	server.SendFile(user, "large", make([]byte, 20<<20+1), "")
	events := host.take(t)

	for _, fault := range []telegramtest.Fault{{DropAnswer: true}, {Status: http.StatusBadGateway, Description: "no route to /file/bot" + telegramtest.Token}} {
		server.Fail(failing("download", 1, fault))
		_, err := download(t, a, events[0].Files[0])
		assert.Equal(t, chat.Unavailable, failureOf(t, err).Kind)
	}
	_, err := download(t, a, events[1].Files[0])
	assert.Equal(t, chat.Rejected, failureOf(t, err).Kind)
	assert.ErrorContains(t, err, "20 MB")
}

func TestAttachmentsFollowTheTextIntoItsTopic(t *testing.T) {
	server, a := setUp(t)
	topic := server.AddTopic(forum, "Sales")
	card := chat.Text("This week")
	card.Attachments = []chat.Attachment{
		picture(t, "chart.png", 30, 20), {Name: `tržby "Q1".csv`, MediaType: "text/csv", Data: []byte("a,b")}, picture(t, "strip.png", 300, 2), {Name: "none.txt"},
	}
	sent, err := deliver(t, a, chat.Place{Chat: idText(forum), Thread: idText(topic)}, card)
	require.NoError(t, err)
	assert.Equal(t, idText(topic), sent.Thread)

	messages := server.Messages()
	require.Len(t, messages, 5)
	assert.Equal(t, "This week", messages[0].Text)
	for i, file := range card.Attachments[:3] {
		assert.Equal(t, &telegramtest.Upload{Name: file.Name, Data: file.Data, Photo: i == 0}, messages[i+1].Upload)
		assert.Equal(t, topic, messages[i+1].Thread)
	}
	assert.Equal(t, "The file none.txt was not attached: it is empty.", messages[4].Text)
}

func TestACardOfOnlyAFile(t *testing.T) {
	server, a := setUp(t)
	card := chat.Card{Attachments: []chat.Attachment{{Name: "a.csv", Data: []byte("a")}}}
	messages := shown(t, server, a, card)
	require.Len(t, messages, 1)
	assert.Equal(t, "a.csv", messages[0].Upload.Name)

	server.Fail(failing("sendDocument", 1, telegramtest.Fault{Status: 400, Description: "Bad Request: not enough rights to send documents to the chat"}))
	assert.Contains(t, shown(t, server, a, card)[0].Text, "a.csv was not attached")

	server.Block(user)
	_, err := deliver(t, a, private, card)
	assert.Equal(t, chat.Gone, failureOf(t, err).Kind)
}
