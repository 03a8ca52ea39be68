package tools

import (
	"context"

	"errand/agent"
	"errand/scheduler/files/table"
)

type queryArguments struct {
	Path    string   `json:"path"`
	Where   []string `json:"where,omitempty"`
	GroupBy []string `json:"groupBy,omitempty"`
	Compute []string `json:"compute,omitempty"`
	Sort    string   `json:"sort,omitempty"`
	Limit   int      `json:"limit,omitempty"`
	Format  string   `json:"format,omitempty"`
}

func (f *Files) query(ctx context.Context, args queryArguments) (agent.Result, error) {
	answer, err := f.Service.Query(ctx, f.PersonID, args.Path, args.Format,
		table.Query{Where: args.Where, GroupBy: args.GroupBy, Compute: args.Compute, Sort: args.Sort, Limit: args.Limit})
	if f.noteContent(args.Path, err); err != nil {
		f.noteRead() // a refusal may quote a cell
		return agent.Result{}, f.mistake(ctx, err)
	}
	return agent.Result{Text: f.show("a table", answer)}, nil
}
