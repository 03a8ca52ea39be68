package telegram

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"errand/bot/chat"
)

const largestPhoto = 10 << 20

// filesOf returns the file that a message carries, if it has one. The files of an album come as a message each.
func filesOf(m *models.Message) []chat.File {
	named := func(kind, extension string) string {
		return kind + time.Unix(int64(m.Date), 0).UTC().Format("-2006-01-02-150405") + extension
	}
	switch {
	case m.Animation != nil: // it has a document too, and is meant as a sticker is
	case m.Document != nil:
		d := m.Document
		return []chat.File{{ID: d.FileID, Name: cmp.Or(d.FileName, named("file", "")), MediaType: d.MimeType, Size: d.FileSize}}
	case len(m.Photo) > 0:
		p := slices.MaxFunc(m.Photo, func(a, b models.PhotoSize) int { return cmp.Compare(a.Width*a.Height, b.Width*b.Height) })
		return []chat.File{{ID: p.FileID, Name: named("photo", ".jpg"), MediaType: "image/jpeg", Size: int64(p.FileSize)}}
	case m.Voice != nil:
		v := m.Voice
		extension := cmp.Or(map[string]string{"audio/mpeg": ".mp3", "audio/mp4": ".m4a"}[v.MimeType], ".ogg")
		return []chat.File{{ID: v.FileID, Name: named("voice", extension), MediaType: cmp.Or(v.MimeType, "audio/ogg"), Size: v.FileSize, Voice: true}}
	case m.Audio != nil:
		s := m.Audio
		return []chat.File{{ID: s.FileID, Name: cmp.Or(s.FileName, named("audio", ".mp3")), MediaType: s.MimeType, Size: s.FileSize}}
	}
	return nil
}

// Download fetches a file that someone sent. Telegram hands out none over 20 MB.
func (a *Adapter) Download(ctx context.Context, file chat.File) (io.ReadCloser, error) {
	found, err := a.api.GetFile(ctx, &bot.GetFileParams{FileID: file.ID})
	if refusalIn(err).says("file is too big") {
		return nil, &chat.Failure{Kind: chat.Rejected, Reason: "Telegram gives bots no file over 20 MB"}
	} else if err != nil {
		return nil, a.failure(err)
	}
	if path.IsAbs(found.FilePath) {
		return nil, &chat.Failure{Kind: chat.Rejected, Reason: "the Bot API server keeps files on its own disk; an admin must run it without --local"}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.api.FileDownloadLink(found), nil)
	if err != nil {
		return nil, a.failure(err)
	}
	response, err := exchange(a.client.transfers, request) //nolint:bodyclose // the caller closes it
	if err != nil {
		return nil, a.failure(err)
	}
	return chat.Receive(response.Body, func(err error) *chat.Failure {
		return &chat.Failure{Kind: chat.Unavailable, Reason: "the download from Telegram broke off: " + a.client.scrub(err.Error())}
	}), nil
}

// upload sends an image as a photo, and anything else, or an image that Telegram will not show, as a document.
func (a *Adapter) upload(ctx context.Context, to chat.Destination, file chat.Attachment) (chat.Sent, error) {
	if len(file.Data) == 0 { // which Telegram refuses
		return a.send(ctx, to, layOut(file.Instead("it is empty"))[0])
	}
	to, thread, err := address(to)
	if err != nil {
		return chat.Sent{}, err
	}
	content := func() models.InputFile {
		return &models.InputFileUpload{Filename: file.Name, Data: bytes.NewReader(file.Data)}
	}
	var sent *models.Message
	photo := len(file.Data) <= largestPhoto && slices.Contains([]string{"image/jpeg", "image/png", "image/webp"}, file.MediaType)
	if photo {
		err = a.inTurn(ctx, to.Chat, to.Urgency, func() (err error) {
			sent, err = a.api.SendPhoto(ctx, &bot.SendPhotoParams{ChatID: to.Chat, MessageThreadID: thread, Photo: content()})
			return err
		})
	}
	if !photo || fileRefused(err) {
		err = a.inTurn(ctx, to.Chat, to.Urgency, func() (err error) {
			sent, err = a.api.SendDocument(ctx, &bot.SendDocumentParams{ChatID: to.Chat, MessageThreadID: thread, Document: content()})
			return err
		})
	}
	if fileRefused(err) {
		return a.send(ctx, to, layOut(file.Instead(a.client.scrub(refusalIn(err).Error())))[0])
	} else if err != nil {
		return chat.Sent{}, a.failure(err)
	}
	return chat.Sent{Message: strconv.Itoa(sent.ID), Thread: topicOf(sent)}, nil
}

// fileRefused reports that a chat which takes text will never take this file.
func fileRefused(err error) bool {
	return err != nil && (sorted(err).Kind == chat.Rejected || refusalIn(err).says("rights to send photos", "rights to send documents"))
}

func isUpload(request *http.Request) bool {
	return strings.HasSuffix(request.URL.Path, "/sendPhoto") || strings.HasSuffix(request.URL.Path, "/sendDocument")
}
