package llm

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/sashabaranov/go-openai"
)

// audioBytesPerToken is about right for a voice note, and errs on the high side for richer formats.
const audioBytesPerToken = 200

// AudioTokens estimates how many tokens a recording takes.
func AudioTokens(audio []byte) int { return len(audio)/audioBytesPerToken + 1 }

// Transcribe returns the words in a recording. Only the extension of its name, which gives the format, is sent.
func (p *Provider) Transcribe(ctx context.Context, model, fileName string, audio []byte, meter Meter) (string, error) {
	extension := strings.ToLower(path.Ext(fileName))
	if extension == ".oga" || extension == ".opus" { // the same container, under names that providers refuse
		extension = ".ogg"
	}
	response, err := p.send(ctx, call{meter: meter, ask: func(ctx context.Context, client *openai.Client, exchange *exchange) (Response, error) {
		answer, err := client.CreateTranscription(ctx, openai.AudioRequest{Model: model, FilePath: "audio" + extension, Reader: bytes.NewReader(audio)})
		if err != nil {
			return Response{}, err
		}
		if !exchange.get("text").Exists() {
			return Response{}, errNoAnswer
		}
		usage := exchange.usage()
		usage.Input, usage.Output = cmp.Or(usage.Input, AudioTokens(audio)), cmp.Or(usage.Output, EstimateTokens(answer.Text))
		return Response{Message: Message{Text: strings.TrimSpace(answer.Text)}, Usage: usage}, nil
	}})
	return response.Message.Text, err
}
