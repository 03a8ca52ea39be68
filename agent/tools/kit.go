package tools

import (
	"errand/agent"
	"errand/agent/connections"
	"errand/configs"
	"errand/scheduler/fetch"
	"errand/scheduler/files"
)

// Reach is the services through which tools reach beyond the jobs.
type Reach struct {
	Settings    *configs.Live
	Fetcher     func() *fetch.Client
	Files       *files.Service
	Connections *connections.Service
}

// Kit is the tools with which one turn or run reads and writes outside, and its record of that.
type Kit struct {
	Reach
	Sources
	PersonID  int64
	Key       string   // names the turn or run, so that what it repeats after a crash happens once
	sawFiles  bool     // if only their names
	Chain     []string // the jobs whose runs led here
	AfterPage string   // follows each fetched page
}

// WebTools returns WebFetch and, if an admin has set a search engine up, WebSearch. A small model that
// is offered a selector too soon guesses one, and so misses most of the page.
func (k *Kit) WebTools(selectors func() bool) []agent.Tool {
	tools := []agent.Tool{newTool(webFetch, k.fetch).WithoutUntil("select", selectors)}
	if address := k.Settings.Get().SearchURL; address != "" {
		search := Search{URL: address,
			OnResults: func(query, text string) { k.note(Source{ID: WebSearch + " " + query}); k.Know(text) },
			OnFailure: func(query, reason string, temporary bool) {
				k.note(Source{ID: WebSearch + " " + query, Failure: "the web search: " + reason, Temporary: temporary})
			}}
		tools = append(tools, search.Tool())
	}
	return tools
}

// FileTools returns the tools on the person's own files. Without any, only writing is of use.
// The files count as one source, so a wrong path that the model then mends is no failure.
func (k *Kit) FileTools(hasFiles bool) []agent.Tool {
	own := Files{Service: k.Files, PersonID: k.PersonID, Chain: k.Chain, Key: k.Key,
		OnRead:    func() { k.Private, k.sawFiles = true, true },
		OnContent: func(failure string) { k.note(Source{ID: "files", Failure: failure}) }}
	if !hasFiles {
		return []agent.Tool{own.WriteTool()}
	}
	return own.Tools()
}
