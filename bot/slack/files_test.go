package slack

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/chat"
	"errand/bot/slack/slacktest"
)

func (f fixture) download(file chat.File) (string, error) {
	body, err := f.adapter.Download(f.Context(), file)
	if err != nil {
		return "", err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	return string(data), err
}

func TestPeopleSendFiles(t *testing.T) {
	overBoth(t, func(t *testing.T, f fixture) {
		sent := []slacktest.File{{Name: "sales.csv", Data: []byte("a,b")}, {Name: "audio_message.webm", Data: []byte("sound"), Voice: true}}
		f.slack.SendFiles(t, "U1", "", sent...)
		event := f.event()
		assert.Equal(t, chat.Said, event.Kind)
		require.Len(t, event.Files, 2)
		for i, file := range event.Files {
			assert.Equal(t, chat.File{ID: file.ID, Name: sent[i].Name, Size: int64(len(sent[i].Data)), Voice: sent[i].Voice}, file)
			content, err := f.download(file)
			require.NoError(t, err)
			assert.Equal(t, string(sent[i].Data), content)
		}

		f.slack.SendFilesIn(t, "U1", "C1", "", sent...)
		assert.Empty(t, f.events(), "they were not sent to the bot")
	})
}

func TestFailedDownloads(t *testing.T) {
	f := overHTTP(t)
	drive := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the token left Slack") }))
	defer drive.Close()
	f.slack.SendFiles(t, "U1", "", slacktest.File{Name: "a.csv", Data: []byte("content")}, slacktest.File{Name: "Budget", Link: drive.URL})
	files := f.event().Files

	for fault, kind := range map[slacktest.Fault]chat.FailureKind{
		{LoseAnswer: true}: chat.Unavailable, {Status: http.StatusBadGateway}: chat.Unavailable, {Status: http.StatusFound}: chat.Rejected,
	} {
		f.fail("download", fault)
		_, err := f.download(files[0])
		requireFailure(t, err, kind)
	}
	_, err := f.download(files[1])
	assert.Contains(t, requireFailure(t, err, chat.Rejected).Reason, "not stored in Slack")
	f.fail("files.info", slacktest.Fault{Code: "missing_scope"})
	_, err = f.download(files[0])
	assert.Contains(t, requireFailure(t, err, chat.Rejected).Reason, "update its manifest")
	_, err = f.download(chat.File{ID: "FGONE"})
	requireFailure(t, err, chat.Rejected)
}

func TestAttachments(t *testing.T) {
	f := newFixture(t)
	file := chat.Attachment{Name: "sales.csv", Data: []byte("a,b")}
	card, upload := chat.Card{Attachments: []chat.Attachment{file}}, &slacktest.Upload{Name: file.Name, Data: file.Data}

	thread := chat.Destination{Chat: "U1", Thread: f.send(chat.Text("Monday"), to("U1")).TS}
	shared := f.send(card, thread)
	assert.Equal(t, slacktest.Message{Channel: "U1", Thread: thread.Thread, TS: shared.TS, Upload: upload}, shared)
	assert.Len(t, f.slack.Messages(), 2)

	assert.Equal(t, "U2", f.send(card, chat.Destination{Chat: "C1", OnlyFor: "U2"}).Channel, "the room must not see it")
	assert.Contains(t, f.send(chat.Card{Attachments: []chat.Attachment{{Name: "none.txt"}}}, to("C1")).Text, "none.txt was not attached: it is empty")

	f.fail("files.getUploadURLExternal", slacktest.Fault{Code: "missing_scope"}, slacktest.Fault{RetryAfter: time.Second})
	assert.Contains(t, f.send(card, to("C1")).Text, "update its manifest")
	_, err := f.try(card, to("C1"))
	assert.Equal(t, time.Second, requireFailure(t, err, chat.Unavailable).RetryAfter)
	_, err = f.try(card, to("C2"))
	requireFailure(t, err, chat.Gone)
}
