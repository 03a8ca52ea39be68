package main

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// site is a loopback web site whose pages a test sets. Any other path is 404.
type site struct {
	URL string

	mu     sync.Mutex
	pages  map[string]http.HandlerFunc
	visits map[string]int
}

func newSite(t *testing.T) *site {
	s := &site{pages: map[string]http.HandlerFunc{}, visits: map[string]int{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		page := s.pages[r.URL.Path]
		s.visits[r.URL.Path]++
		s.mu.Unlock()
		if page == nil {
			page = http.NotFound
		}
		page(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// handle sets how a path answers, and returns its address.
func (s *site) handle(path string, page http.HandlerFunc) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[path] = page
	return s.URL + path
}

// serve has a path answer with a body, whose type is HTML unless one is given.
func (s *site) serve(path, body string, contentType ...string) string {
	return s.handle(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", cmp.Or(cmp.Or(contentType...), "text/html; charset=utf-8"))
		_, _ = io.WriteString(w, body)
	})
}

// fail has a path answer with an error status.
func (s *site) fail(path string, status int) string {
	return s.handle(path, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
}

func (s *site) visitsTo(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.visits[path]
}
