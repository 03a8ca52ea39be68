package bot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"errand/agent/models"
	"errand/bot/chat"
	"errand/scheduler"
	"errand/scheduler/files"
)

const mostFilesListed = 30

// hear takes a message: it keeps the files, transcribes a voice note, and answers the words, if any.
func (t *turn) hear(ctx context.Context) error {
	words, kept := []string{t.in.Text}, []string{}
	for _, file := range t.in.Files {
		switch {
		case file.Voice && t.row.Steps != "":
			words = []string{t.row.Text} // an earlier try transcribed it
		case file.Voice:
			text, err := t.transcribe(ctx, file)
			if err != nil {
				return err
			}
			words = append(words, text)
			t.show(chat.Card{Blocks: []chat.Block{{Style: chat.Note, Text: "I heard: “" + text + "”"}}})
		case !t.in.Overheard: // a file that was shared with a room is not meant for the bot
			path, err := t.keep(ctx, file)
			if err != nil {
				return err
			}
			kept = append(kept, path)
			t.say("I have kept " + path + " in your files, for your jobs to read.")
		}
	}
	text := strings.TrimSpace(strings.Join(words, " "))
	if text == "" && len(t.in.Files) > 0 {
		return nil
	}
	if len(kept) > 0 {
		text += fmt.Sprintf("\n(With this message came: %q)", kept)
	}
	return t.talk(ctx, text)
}

func (t *turn) download(ctx context.Context, file chat.File) (io.ReadCloser, error) {
	downloader, ok := t.platform.(chat.Downloader)
	switch {
	case !ok:
		return nil, &scheduler.Refusal{Reason: "I cannot take files here."}
	case file.Size > files.MaxSize:
		return nil, files.ErrTooLarge
	}
	content, err := downloader.Download(ctx, file)
	if failure, ok := errors.AsType[*chat.Failure](err); ok {
		if failure.Kind == chat.Unavailable || failure.Kind == chat.Uncertain {
			return nil, errPlatformAway
		}
		return nil, &scheduler.Refusal{Reason: "I could not get that file. " + Sentence(failure.Reason)}
	}
	return content, err
}

func (t *turn) keep(ctx context.Context, file chat.File) (path string, err error) {
	content, err := t.download(ctx, file)
	if err != nil {
		return "", err
	}
	defer content.Close()
	stored, err := t.Reach.Files.Put(ctx, t.caller.Person.ID, files.CleanName(file.Name), content, files.PutOptions{KeepBoth: true, Size: file.Size})
	return stored.Path, err
}

func (t *turn) transcribe(ctx context.Context, file chat.File) (string, error) {
	defer t.showTyping(ctx)()
	content, err := t.download(ctx, file)
	if err != nil {
		return "", err
	}
	defer content.Close()
	audio, err := io.ReadAll(io.LimitReader(content, files.MaxSize))
	if err != nil {
		return "", err
	}
	text, err := t.Models.Transcribe(ctx, models.Payer{PersonID: t.caller.Person.ID, TurnID: t.row.ID}, file.Name, audio)
	if failure, ok := errors.AsType[*scheduler.Failure](models.Explain(err, true)); ok {
		return "", &scheduler.Refusal{Reason: "I could not transcribe that, so please type it. " + failure.Reason}
	}
	if text = strings.TrimSpace(text); err == nil && text == "" {
		err = &scheduler.Refusal{Reason: "I heard no words in that."}
	}
	return text, err
}

func (t *turn) files(ctx context.Context, _ string) error {
	own, err := t.Reach.Files.List(ctx, t.caller.Person.ID, "")
	if err != nil {
		return err
	}
	card := heading("Your files")
	for _, file := range own[:min(len(own), mostFilesListed)] {
		card.AddField(file.Path, fmt.Sprintf("%d KB, %s", (file.Size+1023)/1024, file.CreatedAt.Format("2 Jan 2006")))
	}
	if len(own) == 0 {
		card = chat.Text("You have no files. Send me one, and your jobs can read it.")
	} else if len(own) > mostFilesListed {
		card.Add(chat.Note, fmt.Sprintf("And %d older ones, on the web page.", len(own)-mostFilesListed))
	}
	t.showPrivately(card)
	return nil
}
