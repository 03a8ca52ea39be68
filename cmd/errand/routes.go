package main

import (
	"fmt"
	"net/http"

	"errand/bot/hooks"
	"errand/bot/web"
)

func (s *service) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		if err := s.store.Ping(r.Context()); err != nil {
			http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	mux.Handle(hooks.Pattern, hooks.Handler(s.jobs, s.log))
	mux.Handle("/slack/", s.fronts)
	mux.Handle("/", s.site)
	return mux
}

// sections are the web page's parts beyond the built-in ones, in the order of the navigation.
func (s *service) sections() []web.Section {
	return []web.Section{}
}
