// Package web is the web page: server-rendered, embedded, and a chat platform of its own.
//
// A page is a Section with its routes, and a file in templates. Handlers read through queries that
// know who is asking, and change things only through scheduler.Service.
package web

import (
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"

	"errand/bot"
	"errand/configs"
	"errand/scheduler"
	"errand/storage"
)

// Options are what a Server is made of.
type Options struct {
	Store     *storage.Store
	Settings  *configs.Live
	Jobs      *scheduler.Service
	Bot       *bot.Bot
	Platforms *bot.Platforms
	Logger    *slog.Logger
	Sections  []Section // beyond the built-in ones
}

// Access says who may use a route. The zero value is for members, so that nothing is open by oversight.
type Access int

// The levels of access.
const (
	Members Access = iota
	Admins
	Anyone // the handler gets no Caller
)

// Section is a part of the site.
type Section struct {
	Nav    Nav // zero if it has no entry in the navigation
	Routes []Route
	// Banner may return a line to show above every page. It runs on each request, so it must be cheap.
	Banner func(*Request) *Banner
}

// Nav is an entry in the navigation. It is marked on every page under its path.
type Nav struct {
	Label, Path string
	Icon        string // an id in static/icons.svg
	Who         Access
	Count       func(*Request) (int, error) // shown beside the label, unless it is zero
}

// Banner is something that a person should know wherever they are, with a link to mend it.
type Banner struct {
	Text, Label, Path string
	Landing           bool // the front page leads to Path
}

// Route is one pattern of an http.ServeMux, with its method.
type Route struct {
	Pattern string
	Who     Access
	// Handle answers through the request's Render or Redirect. If it returns a scheduler.Refusal,
	// the person is told the reason; any other error is logged.
	Handle     func(*Request) error
	TakesFiles bool // so a multipart form may be far larger than an ordinary one
}

// maxForm holds the longest job, with every character percent-encoded.
const maxForm = 256 << 10

// Server serves "/". It is also the chat.Platform named "web".
type Server struct {
	Options
	handler   http.Handler
	templates sync.Map // by page, parsed at first use
	version   func() string
}

// New makes the server and connects it to Platforms.
func New(options Options) *Server {
	s := &Server{Options: options, version: sync.OnceValue(staticVersion)}
	s.Sections = slices.Concat(builtIn(), options.Sections)
	mux := http.NewServeMux()
	for _, route := range s.Routes() {
		mux.Handle(route.Pattern, s.serve(route))
	}
	mux.Handle("/", s.serve(Route{Handle: func(*Request) error { return storage.ErrNotFound }}))
	origins := http.NewCrossOriginProtection()
	origins.SetDenyHandler(s.serve(Route{Who: Anyone, Handle: func(*Request) error { return errCrossSite }}))
	s.handler = origins.Handler(mux)
	s.Platforms.Connect(s)
	return s
}

func builtIn() []Section {
	return []Section{frameSection(), signInSection(), jobsSection(), calendarSection(), historySection(), conversationsSection(), inboxSection(), accountSection()}
}

// Routes lists the routes of all sections.
func (s *Server) Routes() (routes []Route) {
	for _, section := range s.Sections {
		routes = append(routes, section.Routes...)
	}
	return routes
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	s.handler.ServeHTTP(w, r)
}

func (s *Server) serve(route Route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r := &Request{Request: request, Server: s, Writer: w, Tx: s.Store.Read(request.Context())}
		limit := int64(maxForm)
		if route.TakesFiles && r.hasUpload() {
			limit = maxUpload
		}
		r.Body = http.MaxBytesReader(w, r.Body, limit)
		err := r.admit(route.Who)
		if err == nil {
			err = r.parseForm()
		}
		if err == nil {
			err = route.Handle(r)
		}
		if err != nil {
			r.fail(err)
		}
	})
}

// problem is an error that is answered with a page of its own.
type problem struct {
	Status      int
	Title, Text string
}

func (p *problem) Error() string { return p.Text }

var (
	errSignedOut = &problem{Status: http.StatusUnauthorized, Title: "Sign in"}
	errCrossSite = &problem{http.StatusForbidden, "Refused", "That request came from another site, so nothing was changed."}
	errNoPage    = &problem{http.StatusNotFound, "Not found", "There is nothing at this address, or nothing that you may see."}
	errTooLarge  = &problem{http.StatusRequestEntityTooLarge, "Too large", "That is more than this form takes. Nothing was changed."}
	errMalformed = &problem{http.StatusBadRequest, "Not understood", "That request could not be read. Nothing was changed."}
	errInternal  = &problem{http.StatusInternalServerError, "Something went wrong", "The fault is on Errand's side, and its log has the cause."}
)

func forbidden(reason string) *problem { return &problem{http.StatusForbidden, "Not allowed", reason} }

func (r *Request) fail(err error) {
	page, known := errors.AsType[*problem](err)
	refusal, refused := errors.AsType[*scheduler.Refusal](err)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case known:
	case tooLarge:
		page = errTooLarge
	case refusal == scheduler.ErrNoSuchJob || errors.Is(err, storage.ErrNotFound):
		page = errNoPage
	case refused && r.Method == http.MethodPost && refusal != scheduler.ErrAdminsOnly:
		r.redirect(r.back(), flash{Text: bot.Sentence(refusal.Reason), Bad: true})
		return
	case refused:
		page = forbidden(refusal.Reason)
	case r.Context().Err() != nil:
		return
	default:
		// The pattern stands in for the address, which may hold a token.
		r.Logger.Error("a page failed", "route", r.Pattern, "error", err)
		page = errInternal
	}
	name := "problem"
	if page == errSignedOut {
		name = "signed_out"
	}
	if r.render(page.Status, name, page) != nil {
		http.Error(r.Writer, page.Text, page.Status)
	}
}
