package tools

import (
	"context"
	"errors"
	"net/url"

	"errand/agent"
	"errand/scheduler"
	"errand/scheduler/fetch"
	"errand/scheduler/watch"
)

// pageLength is the most characters of one page that a model is given.
const pageLength = 40_000

var errMadeUpAddress = agent.Mistakef("After reading a file or a connection, I fetch only addresses that the person gave, or that a fetched page has.")

type fetchArguments struct {
	URL    string `json:"url"`
	Select string `json:"select,omitempty"`
}

func (k *Kit) fetch(ctx context.Context, args fetchArguments) (agent.Result, error) {
	address, err := fetch.CleanURL(args.URL)
	if err == nil && !k.mayFetch(address) {
		err = errMadeUpAddress
	}
	if err != nil {
		k.note(Source{ID: args.URL, Failure: siteOf(args.URL) + ": " + err.Error()})
		return agent.Result{}, agent.Mistakef("%s", err)
	}
	text, err := watch.Read(ctx, k.Fetcher(), watch.Source{URL: address, Select: args.Select}, pageLength)
	if fault, ok := errors.AsType[*fetch.Error](err); ok && ctx.Err() == nil {
		k.note(Source{ID: address, Failure: siteOf(address) + ": " + fault.Reason, Temporary: fault.Temporary})
		return agent.Result{Text: couldNotRead + fault.Reason}, nil
	} else if err != nil {
		return agent.Result{}, errors.Join(err, ctx.Err())
	}
	k.note(Source{ID: address, Cut: watch.WasCut(text)})
	if args.Select == "" { // a jq selector can print any address that it likes
		k.Know(text)
	}
	return agent.Result{Text: AsData("a page", text), Condense: true}, nil
}

const couldNotRead = "This source could not be read: "

// siteOf leaves out the parts of an address that may hold a key.
func siteOf(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		address = parsed.Host + parsed.Path
	}
	return scheduler.Shorten(address, 100)
}
