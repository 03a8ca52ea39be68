package llmtest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"

	"errand/agent/llm"
)

// readAudio gives a recording as one message, whose text is "audio: " and the file's name.
func readAudio(header http.Header, body []byte) (Request, error) {
	upload := http.Request{Method: http.MethodPost, Header: header, Body: io.NopCloser(bytes.NewReader(body))}
	file, about, err := upload.FormFile("file")
	if err != nil {
		return Request{}, err
	}
	defer file.Close()
	request := Request{Model: upload.FormValue("model"), Messages: []llm.Message{{Role: llm.User, Text: "audio: " + about.Filename}}}
	if !slices.Contains([]string{".flac", ".m4a", ".mp3", ".mp4", ".mpeg", ".mpga", ".ogg", ".wav", ".webm"}, path.Ext(about.Filename)) {
		return request, fmt.Errorf("the format of %s is not supported", about.Filename)
	}
	return request, nil
}

func writeAudio(answer Answer, _ llm.Usage) any {
	return struct {
		Text string `json:"text"`
	}{answer.Text}
}
