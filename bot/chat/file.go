package chat

import (
	"context"
	"io"
)

// File is something that a person sent, still held by the platform. All but ID may be missing or untrue.
type File struct {
	ID        string `json:"id"` // only the adapter interprets it
	Name      string `json:"name"`
	MediaType string `json:"mediaType,omitempty"`
	Size      int64  `json:"size,omitempty"`
	// Voice marks speech recorded in the chat. Its Name has an extension that transcription services know.
	Voice bool `json:"voice,omitempty"`
	// Kept marks a file that the front end has put among the person's own already. ID is then its path.
	Kept bool `json:"kept,omitempty"`
}

// Downloader fetches what people sent. Its errors, also those of reading, are a *Failure.
type Downloader interface {
	Download(ctx context.Context, file File) (io.ReadCloser, error)
}

// Attachment is a file that goes out with a card.
type Attachment struct {
	Name, MediaType string
	Data            []byte
}

// Instead is the card that takes the place of a file which a platform will not take.
func (a Attachment) Instead(reason string) Card {
	return Text("The file " + a.Name + " was not attached: " + reason + ".")
}

// Receive returns the body of a download, with the errors of reading it turned into failures.
func Receive(body io.ReadCloser, failure func(error) *Failure) io.ReadCloser {
	return received{body, failure}
}

type received struct {
	io.ReadCloser
	failure func(error) *Failure
}

func (r received) Read(into []byte) (int, error) {
	n, err := r.ReadCloser.Read(into)
	if err != nil && err != io.EOF {
		return n, r.failure(err)
	}
	return n, err
}
