package tools

import (
	"context"
	"crypto/sha256"
	"fmt"

	"errand/agent"
	"errand/scheduler/files"
)

type writeArguments struct {
	Path   string `json:"path"`
	Text   string `json:"text"`
	Append bool   `json:"append,omitempty"`
}

func (f *Files) write(ctx context.Context, args writeArguments) (agent.Result, error) {
	options := files.PutOptions{Chain: f.Chain}
	if f.Key != "" && args.Append { // replacing twice does no harm
		options.Key = fmt.Sprintf("append %s %s %x", f.Key, agent.StepKey(ctx), sha256.Sum256([]byte(args.Path+"\n"+args.Text)))
	}
	file, err := f.Service.Write(ctx, f.PersonID, args.Path, args.Text, args.Append, options)
	if err != nil {
		return agent.Result{}, f.mistake(ctx, err)
	}
	return agent.Result{Text: fmt.Sprintf("Saved %s (%s).", file.Path, files.SizeInWords(file.Size))}, nil
}
