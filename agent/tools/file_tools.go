package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"errand/agent"
	"errand/scheduler"
	"errand/scheduler/files"
	"errand/storage"
)

// The names of the tools that show the model a person's files.
const (
	FileList   = "FileList"
	FileRead   = "FileRead"
	TableQuery = "TableQuery"
)

const (
	mostListed  = 50
	pieceLength = 12_000 // characters of a file in one result
)

// Files is the tools on one person's files, for one turn or run.
type Files struct {
	Service  *files.Service
	PersonID int64
	Chain    []string // the ids of the jobs that led to this run, and its own
	// Key, if set, names the turn or run, so that a write which a crash makes it repeat happens once.
	Key string
	// OnRead, if set, is called when a file's content or names reach the model.
	OnRead func()
	// OnContent, if set, is called after each try to read a file, with why it failed or "".
	OnContent func(failure string)
}

// Tools returns the tools.
func (f *Files) Tools() []agent.Tool {
	return []agent.Tool{newTool(FileList, f.list), newTool(FileRead, f.read), f.WriteTool(), newTool(TableQuery, f.query)}
}

// WriteTool returns the one tool that is of use to someone who has no files yet.
func (f *Files) WriteTool() agent.Tool { return newTool("FileWrite", f.write) }

type folderArgument struct {
	Folder string `json:"folder,omitempty"`
}

func (f *Files) list(ctx context.Context, args folderArgument) (agent.Result, error) {
	found, err := f.Service.List(ctx, f.PersonID, args.Folder)
	if err != nil {
		return agent.Result{}, f.mistake(ctx, err)
	} else if len(found) == 0 {
		return agent.Result{Text: "There are no files there."}, nil
	}
	return agent.Result{Text: f.listing(found, mostListed)}, nil
}

func (f *Files) listing(found []storage.File, limit int) string {
	var lines []string
	for _, file := range found[:min(len(found), limit)] {
		lines = append(lines, fmt.Sprintf("%s | %s | %s", file.Path, files.SizeInWords(file.Size), file.CreatedAt.UTC().Format("2006-01-02 15:04 UTC")))
	}
	text := f.show("files, newest first", strings.Join(lines, "\n"))
	if len(found) > limit {
		text += fmt.Sprintf("\n%d older files are not shown.", len(found)-limit)
	}
	return text
}

type readArguments struct {
	Path string `json:"path"`
	Part int    `json:"part,omitempty"`
}

func (f *Files) read(ctx context.Context, args readArguments) (agent.Result, error) {
	file, data, err := f.Service.Get(ctx, f.PersonID, args.Path)
	if f.noteContent(args.Path, err); err != nil {
		return agent.Result{}, f.mistake(ctx, err)
	}
	text, isText := files.Text(file, data)
	if !isText {
		return agent.Result{Text: fmt.Sprintf("This file is not text (%s, %s). It cannot be read, only attached to a report.", file.MediaType, files.SizeInWords(file.Size))}, nil
	}
	parts, part := pieces(text), max(args.Part, 1)
	if part > len(parts) {
		return agent.Result{}, agent.Mistakef("The last part of this file is %d.", len(parts))
	}
	result := f.show("a file", parts[part-1])
	if len(parts) > 1 {
		result += fmt.Sprintf("\nThis is part %d of %d.", part, len(parts))
	}
	return agent.Result{Text: result, Condense: true}, nil
}

// pieces cuts text into at least one piece, at the ends of lines where it can.
func pieces(text string) (parts []string) {
	start, length := 0, 0
	for at, letter := range text {
		if length >= pieceLength || length >= pieceLength*9/10 && text[at-1] == '\n' && letter != '\n' {
			parts, start, length = append(parts, text[start:at]), at, 0
		}
		length++
	}
	return append(parts, text[start:])
}

// show hands the model something from the files.
func (f *Files) show(about, text string) string {
	f.noteRead()
	return AsData(about, text)
}

func (f *Files) noteRead() {
	if f.OnRead != nil {
		f.OnRead()
	}
}

func (f *Files) noteContent(path string, err error) {
	switch {
	case f.OnContent == nil:
	case err == nil:
		f.OnContent("")
	default:
		f.OnContent(scheduler.Shorten(path+": "+err.Error(), 200))
	}
}

// mistake hands a refusal to the model. A path that names no file comes back with those that do.
func (f *Files) mistake(ctx context.Context, err error) error {
	refusal, refused := errors.AsType[*scheduler.Refusal](err)
	if !refused {
		return err
	}
	reason := refusal.Reason
	if refusal == files.ErrNoSuchFile {
		found, err := f.Service.List(ctx, f.PersonID, "")
		if err != nil {
			return err
		} else if len(found) > 0 {
			reason += "\n" + f.listing(found, 10)
		}
	}
	return &agent.Mistake{Reason: reason}
}
