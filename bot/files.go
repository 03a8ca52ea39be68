package bot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/agent/models"
	"errand/bot/chat"
	"errand/scheduler"
	"errand/scheduler/files"
)

const (
	mostFilesListed = 30
	// downloadPatience is how long a file that cannot be fetched may hold up the chat's later messages.
	downloadPatience = 2 * time.Minute
)

func (t *turn) hear(ctx context.Context) error { return t.ask(ctx, t.in.Text) }

// ask takes a message: it keeps the files, transcribes a voice note, and answers the words, if any.
func (t *turn) ask(ctx context.Context, text string) error {
	words, kept := []string{text}, []string{}
	for _, file := range t.in.Files {
		switch {
		case file.Voice && t.row.Steps != "":
			words = []string{t.row.Text} // an earlier try transcribed it
		case file.Voice:
			heard, err := t.transcribe(ctx, file)
			if err != nil {
				return err
			}
			words = append(words, heard)
			t.show(chat.Card{Blocks: []chat.Block{{Style: chat.Note, Text: "I heard: “" + heard + "”"}}})
		case !t.in.Overheard: // a file that was shared with a room is not meant for the bot
			path, err := t.keep(ctx, file)
			if refusal, refused := errors.AsType[*scheduler.Refusal](err); refused { // which stops no other file
				t.say("I have not kept " + files.CleanName(file.Name) + ". " + refusal.Reason)
				continue
			} else if err != nil {
				return err
			}
			kept = append(kept, path)
			t.say("I have kept " + path + " in your files, for your jobs to read.")
		}
	}
	text = strings.TrimSpace(strings.Join(words, " "))
	if text == "" && len(t.in.Files) > 0 {
		if len(kept) > 0 { // so that the web page shows and lists it
			t.row.Conversation, t.row.Text = t.caller.Place.Conversation, strings.Join(kept, ", ")
		}
		return nil
	}
	if !t.in.Overheard && slices.ContainsFunc(t.in.Files, func(file chat.File) bool { return !file.Voice }) {
		text += fmt.Sprintf("\n(Of the files sent with this message, these were kept: %q)", kept)
	}
	return t.talk(ctx, text)
}

func (t *turn) download(ctx context.Context, file chat.File) ([]byte, error) {
	downloader, ok := t.platform.(chat.Downloader)
	if !ok {
		return nil, &scheduler.Refusal{Reason: "I cannot take files here."}
	}
	if err := t.Reach.Files.CheckSize(file.Size); err != nil {
		return nil, err
	}
	var data []byte
	content, err := downloader.Download(ctx, file)
	if err == nil {
		defer content.Close()
		data, err = t.Reach.Files.ReadAll(content)
	}
	failure, failed := errors.AsType[*chat.Failure](err)
	switch {
	case !failed:
		return data, err
	case (failure.Kind == chat.Unavailable || failure.Kind == chat.Uncertain) && t.Store.Now().Sub(t.row.CreatedAt) < downloadPatience:
		return nil, errPlatformAway
	}
	return nil, &scheduler.Refusal{Reason: "I could not get it. " + Sentence(failure.Reason)}
}

// keep returns the name by which those present may know the file.
func (t *turn) keep(ctx context.Context, file chat.File) (path string, err error) {
	if file.Kept {
		return file.ID, nil
	}
	data, err := t.download(ctx, file)
	if err != nil {
		return "", err
	}
	name := files.CleanName(file.Name)
	stored, err := t.Reach.Files.Put(ctx, t.caller.Person.ID, name, bytes.NewReader(data), files.PutOptions{KeepBoth: true})
	if t.caller.InRoom() { // "name (2)" would tell of a private file
		return name, err
	}
	return stored.Path, err
}

func (t *turn) transcribe(ctx context.Context, file chat.File) (string, error) {
	defer t.showTyping(ctx)()
	audio, err := t.download(ctx, file)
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
		card.AddField(file.Path, files.SizeInWords(file.Size)+", "+file.CreatedAt.Format("2 Jan 2006"))
	}
	if len(own) == 0 {
		card = chat.Text("You have no files. Send me one, and your jobs can read it.")
	} else if len(own) > mostFilesListed {
		card.Add(chat.Note, fmt.Sprintf("And %d older ones, on the web page.", len(own)-mostFilesListed))
	}
	t.showPrivately(card)
	return nil
}
