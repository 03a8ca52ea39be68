package tools

import (
	"context"
	"errors"
	"net/url"
	"slices"

	"errand/agent"
	"errand/scheduler"
	"errand/scheduler/fetch"
	"errand/scheduler/watch"
)

// pageLength is the most characters of one page that a model is given.
const pageLength = 40_000

// Web is the WebFetch tool of one turn or run. It remembers which sources could be read.
type Web struct {
	Fetcher *fetch.Client
	tried   []source
}

type source struct {
	address string
	fault   *fetch.Error // nil if it was read
}

type fetchArguments struct {
	URL    string `json:"url"`
	Select string `json:"select,omitempty"`
}

// Tool returns the tool.
func (w *Web) Tool() agent.Tool { return newTool(webFetch, w.fetch) }

func (w *Web) fetch(ctx context.Context, args fetchArguments) (agent.Result, error) {
	address, err := fetch.CleanURL(args.URL)
	if err != nil {
		w.note(args.URL, &fetch.Error{Reason: err.Error()})
		return agent.Result{}, agent.Mistakef("%s", err)
	}
	text, err := watch.Read(ctx, w.Fetcher, watch.Source{URL: address, Select: args.Select}, pageLength)
	if fault, ok := errors.AsType[*fetch.Error](err); ok && ctx.Err() == nil {
		w.note(address, fault)
		return agent.Result{Text: couldNotRead + fault.Reason}, nil
	} else if err != nil {
		return agent.Result{}, errors.Join(err, ctx.Err())
	}
	w.note(address, nil)
	return agent.Result{Text: AsData("a page", text), Condense: true}, nil
}

const couldNotRead = "This source could not be read: "

// note keeps one verdict for each address. One that was read once has not failed.
func (w *Web) note(address string, fault *fetch.Error) {
	at := slices.IndexFunc(w.tried, func(s source) bool { return s.address == address })
	if at < 0 {
		w.tried = append(w.tried, source{address, fault})
	} else if w.tried[at].fault != nil {
		w.tried[at].fault = fault
	}
}

// ReadSomething reports whether outside content has reached the model.
func (w *Web) ReadSomething() bool {
	return slices.ContainsFunc(w.tried, func(s source) bool { return s.fault == nil })
}

// Failures names each source that could not be read, with the cause, and reports whether all those causes may pass.
func (w *Web) Failures() (failures []string, temporary bool) {
	temporary = true
	for _, s := range w.tried {
		if s.fault != nil {
			failures, temporary = append(failures, siteOf(s.address)+": "+s.fault.Reason), temporary && s.fault.Temporary
		}
	}
	return failures, temporary
}

// siteOf leaves out the parts of an address that may hold a key.
func siteOf(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		address = parsed.Host + parsed.Path
	}
	return scheduler.Shorten(address, 100)
}
