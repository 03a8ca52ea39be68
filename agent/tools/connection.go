package tools

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"errand/agent"
	"errand/agent/connections"
	"errand/agent/llm"
	"errand/scheduler"
	"errand/scheduler/files"
	"errand/storage"
)

// Work is the tools with which a run acts through its job's connections, and asks its owner.
type Work struct {
	*Kit
	Assignment scheduler.Assignment
	Images     []string // received from connections, by their paths in the owner's files
}

var notInToolName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// Tools returns the tools of the job's own connections. A job that only observes gets only the reads.
func (w *Work) Tools() (tools []agent.Tool) {
	mayWrite, taken := w.Assignment.Job.Spec.Mode != "", map[string]bool{}
	for _, connection := range w.Assignment.Connections {
		for _, tool := range connection.Tools {
			if !tool.Read && !mayWrite {
				continue
			}
			name := notInToolName.ReplaceAllString(connection.Name+"_"+tool.Name, "_")
			if name = name[:min(len(name), 58)]; taken[name] {
				name = fmt.Sprint(name, "_", len(tools))
			}
			taken[name] = true
			tools = append(tools, agent.NewRawTool(name, tool.Description, tool.Schema, func(ctx context.Context, arguments string) (agent.Result, error) {
				if arguments = cmp.Or(strings.TrimSpace(arguments), "{}"); tool.Read {
					return w.read(ctx, connection, tool, arguments)
				}
				return w.write(ctx, connection, tool, arguments)
			}))
		}
	}
	if mayWrite || len(tools) > 0 {
		tools = append(tools, newTool("AskOwner", w.ask))
	}
	return tools
}

func (w *Work) read(ctx context.Context, connection storage.Connection, tool storage.ConnectionTool, arguments string) (agent.Result, error) {
	if !json.Valid([]byte(arguments)) {
		return agent.Result{}, agent.Mistakef("The arguments must be a JSON object.")
	}
	result := w.call(ctx, connection, tool, json.RawMessage(arguments))
	return agent.Result{Text: result.Text, Condense: true}, ctx.Err()
}

func (w *Work) write(ctx context.Context, connection storage.Connection, tool storage.ConnectionTool, arguments string) (agent.Result, error) {
	action, err := w.Assignment.Gate.Write(ctx, agent.StepKey(ctx), scheduler.ToolAddress(connection, tool), arguments,
		func(checked json.RawMessage) scheduler.WriteResult { return w.call(ctx, connection, tool, checked) })
	switch {
	case err != nil:
		return agent.Result{}, asMistake(err)
	case action.State == storage.Done || action.State == storage.NotSent:
		w.Private = true
		return agent.Result{Text: action.Result, Condense: true}, nil
	case action.State == storage.Denied:
		return agent.Result{Text: "Not done: the owner declined this call. Do not try it again."}, nil
	}
	return agent.Result{Text: "This call may or may not have taken effect. Do not repeat it; the owner has been asked to check."}, nil
}

// call makes one call, notes how it went, and keeps the files that came back.
func (w *Work) call(ctx context.Context, connection storage.Connection, tool storage.ConnectionTool, arguments json.RawMessage) scheduler.WriteResult {
	address := scheduler.ToolAddress(connection, tool)
	// A call that got no answer is made good only by the same call; the tool's own error, by any that works.
	thisCall := fmt.Sprintf("%s %x", address, sha256.Sum256([]byte(gjson.GetBytes(arguments, `@pretty:{"sortKeys":true}`).Raw)))
	result, err := w.Connections.Call(ctx, connection, tool.Name, arguments)
	if err != nil {
		w.note(Source{ID: thisCall, Failure: address + ": " + err.Error(), Temporary: tool.Read})
		if fault, ok := errors.AsType[*connections.Error](err); ok && !fault.Sent {
			return scheduler.WriteResult{State: storage.NotSent, Text: "The call was not made: " + err.Error()}
		}
		return scheduler.WriteResult{State: storage.Unknown, Text: "The call got no answer: " + err.Error()}
	}
	if w.Private = true; result.Failed {
		w.note(Source{ID: address, Failure: address + ": " + scheduler.Shorten(result.Text, 200)})
		return scheduler.WriteResult{State: storage.Done, Text: AsData("the tool's error", result.Text)}
	}
	w.note(Source{ID: address})
	w.note(Source{ID: thisCall})
	text := AsData("the tool's result", result.Text)
	for i, received := range result.Files {
		// Each run's files take the place of the last one's. Reports keep their own copies.
		name := fmt.Sprintf("received/%s/%s-%d-%s", w.Assignment.Job.ID, agent.StepKey(ctx), i+1, files.CleanName(received.Name))
		file, err := w.Files.Put(ctx, w.PersonID, name, bytes.NewReader(received.Data), files.PutOptions{Chain: w.Chain})
		switch {
		case err != nil:
			text += "\nA file came with it, and could not be kept: " + err.Error()
		case strings.HasPrefix(file.MediaType, "image/"):
			w.Images, text = append(w.Images, file.Path), text+"\nAn image came with it, and goes out with the report."
		default:
			text += fmt.Sprintf("\nA file came with it, and is kept as %q.", file.Path)
		}
	}
	return scheduler.WriteResult{State: storage.Done, Text: text}
}

type questionArgument struct {
	Question string `json:"question"`
}

func (w *Work) ask(ctx context.Context, args questionArgument) (agent.Result, error) {
	answer, err := w.Assignment.Gate.Ask(ctx, agent.StepKey(ctx), llm.StripMarkup(args.Question))
	w.Know(answer)
	return agent.Result{Text: "The owner answers: " + answer}, err
}
