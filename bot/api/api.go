// Package api is the JSON API, and the metrics. It acts through scheduler.Service as the token's holder.
//
// A resource is a file with its routes, listed in routes, and its paths in openapi.yaml.
package api

import (
	"cmp"
	_ "embed" // for the description
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"errand/scheduler"
	"errand/scheduler/files"
)

// Prefix starts the path of every route.
const Prefix = "/api/v1"

// largestBody holds the longest job, with every character escaped.
const largestBody = 256 << 10

//go:embed openapi.yaml
var description []byte

// Options are what an API is made of.
type Options struct {
	Jobs   *scheduler.Service
	Files  *files.Service
	Logger *slog.Logger
}

// API serves the paths under /api/.
type API struct {
	Options
	*http.ServeMux
}

// route is one operation. Its handler answers through the call, or returns an error for call.fail.
type route struct {
	method, path string
	handle       func(*call) error
	maxBody      int64 // in bytes, if it differs from largestBody
}

func (a *API) routes() []route {
	return slices.Concat(jobRoutes(), proposalRoutes(), runRoutes(), actionRoutes(), fileRoutes(a.Files))
}

// New makes the API.
func New(options Options) *API {
	a := &API{Options: options, ServeMux: http.NewServeMux()}
	methods := map[string][]string{}
	for _, r := range a.routes() {
		a.Handle(r.method+" "+Prefix+r.path, a.serve(r))
		methods[r.path] = append(methods[r.path], r.method)
	}
	for path, allowed := range methods {
		a.Handle(Prefix+path, a.serve(route{handle: func(c *call) error {
			c.writer.Header().Set("Allow", strings.Join(allowed, ", "))
			return &problem{Status: http.StatusMethodNotAllowed, Message: "This path takes " + strings.Join(allowed, ", ") + "."}
		}}))
	}
	a.Handle("/", a.serve(route{handle: func(*call) error {
		return &problem{Status: http.StatusNotFound, Message: "There is no such path. " + Prefix + "/openapi.yaml lists them."}
	}}))
	a.HandleFunc("GET "+Prefix+"/openapi.yaml", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8") // which browsers show, unlike application/yaml
		_, _ = w.Write(description)
	})
	return a
}

func (a *API) serve(r route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		request.Body = http.MaxBytesReader(w, request.Body, cmp.Or(r.maxBody, largestBody))
		c := &call{Options: a.Options, Request: request, writer: w, tx: a.Jobs.Store.Read(request.Context())}
		err := c.authenticate()
		if err == nil {
			err = r.handle(c)
		}
		if err != nil {
			c.fail(err)
		}
	})
}
