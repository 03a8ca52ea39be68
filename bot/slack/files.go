package slack

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"time"

	"github.com/slack-go/slack"

	"errand/bot/chat"
)

// transferTimeout lets 20 MB pass over a slow line.
const transferTimeout = 5 * time.Minute

// sharedFile is a file as an event describes it. One from another organisation has only its id.
type sharedFile struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	MediaType string `json:"mimetype"`
	Size      int64  `json:"size"`
	Subtype   string `json:"subtype"`
}

func filesOf(shared []sharedFile) (files []chat.File) {
	for _, f := range shared {
		file := chat.File{ID: f.ID, Name: cmp.Or(f.Name, f.ID), MediaType: f.MediaType, Size: f.Size, Voice: f.Subtype == "slack_audio"}
		if file.Voice && path.Ext(file.Name) == "" {
			file.Name += ".m4a"
		}
		files = append(files, file)
	}
	return files
}

// Download fetches a file that someone shared with the bot.
func (a *Adapter) Download(ctx context.Context, file chat.File) (io.ReadCloser, error) {
	var info *slack.File
	err := a.call(ctx, func(ctx context.Context) (err error) {
		info, _, _, err = a.api.GetFileInfoContext(ctx, file.ID, 0, 0)
		if err == nil && info.ID == "" {
			return errEmptyAnswer
		}
		return err
	})
	if errorCode(err) == "missing_scope" { // waiting for it would hold up the whole chat
		return nil, &chat.Failure{Kind: chat.Rejected, Reason: err.Error()}
	} else if err != nil {
		return nil, err
	}
	// The token goes with the request, and a file that is only linked, as from a drive, names any address.
	address := cmp.Or(info.URLPrivateDownload, info.URLPrivate)
	if info.IsExternal || !isSlacks(a.apiURL, address) {
		return nil, &chat.Failure{Kind: chat.Rejected, Reason: "that file is not stored in Slack; upload a copy of it"}
	}
	var response *http.Response
	err = a.call(ctx, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err == nil {
			request.Header.Set("Authorization", "Bearer "+a.config.BotToken)
			response, err = a.transfers.Do(request) //nolint:bodyclose // below, or by the caller
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if status := response.StatusCode; status != http.StatusOK {
		_ = response.Body.Close()
		if status < http.StatusInternalServerError && status != http.StatusTooManyRequests { // such as a redirect to the sign-in page
			return nil, &chat.Failure{Kind: chat.Rejected, Reason: fmt.Sprintf("Slack does not let the bot read that file (status %d)", status)}
		}
		return nil, new(sortStatus(status))
	}
	return chat.Receive(response.Body, func(err error) *chat.Failure {
		return &chat.Failure{Kind: chat.Unavailable, Reason: "the download from Slack broke off: " + a.describe(err)}
	}), nil
}

// upload shares a file, which Slack shows as an image if it is one. Slack does not say which message it became.
func (a *Adapter) upload(ctx context.Context, file chat.Attachment, to chat.Destination) (chat.Sent, error) {
	if to.OnlyFor != "" && to.OnlyFor != to.Chat { // no file is ephemeral
		to.Place = chat.Place{Chat: to.OnlyFor}
	}
	instead := func(reason string) (chat.Sent, error) { return a.post(ctx, paginate(file.Instead(reason))[0], to) }
	if len(file.Data) == 0 { // which Slack refuses
		return instead("it is empty")
	}
	channel, err := a.channelOf(ctx, to.Chat)
	if err != nil {
		return chat.Sent{}, err
	}
	err = a.inTurn(ctx, to, func() error {
		return a.call(ctx, func(ctx context.Context) error {
			_, err := a.uploads.UploadFileContext(ctx, slack.UploadFileParameters{
				Filename: file.Name, Title: file.Name, FileSize: len(file.Data), Reader: bytes.NewReader(file.Data),
				Channel: channel, ThreadTimestamp: to.Thread,
			})
			return err
		})
	})
	// Waiting for a permission that an older install lacks would hold up every later report.
	if failedAs(err, chat.Rejected) || errorCode(err) == "missing_scope" {
		return instead(err.Error())
	}
	return chat.Sent{Thread: to.Thread}, err
}
