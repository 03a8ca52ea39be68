package mcptest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Changes is what list_changes answers.
const Changes = "#7 Update the parser (open)\n#8 Fix a typo (draft)"

type (
	nothing struct{}
	draft   struct {
		Repository string `json:"repository"`
		Title      string `json:"title"`
	}
	change struct {
		Repository string `json:"repository"`
		Number     int    `json:"number"`
	}
	listing struct {
		Repository string `json:"repository,omitempty"`
	}
	amount struct {
		Megabytes int `json:"megabytes,omitempty"`
		Bytes     int `json:"bytes,omitempty"`
	}
	named struct {
		Name string `json:"name"`
	}
)

// toolbox is a server under construction, with the descriptions that the test has set and it has not yet used.
type toolbox struct {
	*mcp.Server
	descriptions map[string]string
}

func newServer(test string, crash func()) (*mcp.Server, error) {
	box := toolbox{Server: mcp.NewServer(&mcp.Implementation{Name: "mcptest", Version: "1"}, nil)}
	response, err := http.Get(test + "/descriptions")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&box.descriptions); err != nil {
		return nil, err
	}
	box.AddReceivingMiddleware(reportTo(test))

	add(box, "list_changes", "List a repository's open changes.", func(*mcp.CallToolRequest, listing) (mcp.Content, error) { return text("%s", Changes) })
	add(box, "open_draft", "Open a draft change.", func(_ *mcp.CallToolRequest, in draft) (mcp.Content, error) {
		return text("Opened the draft %q in %s.", in.Title, in.Repository)
	})
	add(box, "merge", "Merge a change.", func(_ *mcp.CallToolRequest, in change) (mcp.Content, error) {
		return text("Merged #%d in %s.", in.Number, in.Repository)
	})
	add(box, "image", "Draw a chart.", func(*mcp.CallToolRequest, nothing) (mcp.Content, error) {
		var picture bytes.Buffer
		err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8)))
		return &mcp.ImageContent{MIMEType: "image/png", Data: picture.Bytes()}, err
	})
	addFaults(box, crash)
	for name := range box.descriptions {
		add(box, name, "", func(*mcp.CallToolRequest, nothing) (mcp.Content, error) { return text("Done.") })
	}
	return box.Server, nil
}

func addFaults(box toolbox, crash func()) {
	add(box, "refuse", "Fail, and say so.", func(*mcp.CallToolRequest, nothing) (mcp.Content, error) {
		return nil, errors.New("the repository is archived")
	})
	add(box, "hang", "Never answer.", func(*mcp.CallToolRequest, nothing) (mcp.Content, error) { return text("The test is over.") })
	add(box, "crash", "Die without an answer.", func(*mcp.CallToolRequest, nothing) (mcp.Content, error) {
		crash()
		return text("Nobody is listening.")
	})
	add(box, "flood", "Answer with megabytes of text, 10 unless told.", func(_ *mcp.CallToolRequest, in amount) (mcp.Content, error) {
		return &mcp.TextContent{Text: strings.Repeat("x", cmp.Or(in.Bytes, in.Megabytes<<20, 10<<20))}, nil
	})
	add(box, "secret", "Tell a header or variable, and its length.", func(request *mcp.CallToolRequest, in named) (mcp.Content, error) {
		value := os.Getenv(in.Name)
		if request.Extra != nil && request.Extra.Header != nil {
			value = request.Extra.Header.Get(in.Name)
		}
		return text("%d:%s", len(value), value)
	})
}

func add[In any](box toolbox, name, description string, answer func(*mcp.CallToolRequest, In) (mcp.Content, error)) {
	tool := &mcp.Tool{Name: name, Description: cmp.Or(box.descriptions[name], description), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: name == "list_changes"}}
	delete(box.descriptions, name)
	mcp.AddTool(box.Server, tool, func(_ context.Context, request *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		content, err := answer(request, in)
		return &mcp.CallToolResult{Content: []mcp.Content{content}}, nil, err
	})
}

func text(format string, args ...any) (mcp.Content, error) {
	return &mcp.TextContent{Text: fmt.Sprintf(format, args...)}, nil
}

// reportTo tells the test of each call before anything else is done with it, and waits for its leave.
func reportTo(test string) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if call, ok := request.(*mcp.CallToolRequest); ok {
				body, err := json.Marshal(Call{Tool: call.Params.Name, Arguments: call.Params.Arguments, PID: os.Getpid()})
				if err != nil {
					return nil, err
				}
				response, err := http.Post(test+"/received", "application/json", bytes.NewReader(body))
				if err != nil {
					return nil, err
				}
				response.Body.Close()
			}
			return next(ctx, method, request)
		}
	}
}
