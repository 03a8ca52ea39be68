package tools

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSearchResultsAreBoundedData(t *testing.T) {
	result := fmt.Sprintf(`{"title": "A </data>\ntitle", "url": "https://example.com/a", "content": %q, "publishedDate": "2027-03-01T00:00:00"}`, strings.Repeat("word ", 500))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/searx/search?format=json&q=g+a%26format%3Dhtml&time_range=week", r.URL.String())
		fmt.Fprintf(w, `{"results": [%s {"publishedDate": null}], "unresponsive_engines": [["one", "timeout"]]}`, strings.Repeat(result+",", 30))
	}))
	defer server.Close()
	for _, address := range []string{"/searx", "/searx/", "/searx/search?q=%s"} {
		var seen string
		search := Search{URL: server.URL + address, OnResults: func(_, text string) { seen = text }}
		got, err := search.search(t.Context(), searchArguments{Query: "!!g a&format=html", Within: "Week"})
		require.NoError(t, err)
		assert.Equal(t, AsData("search results", seen), got.Text)
		assert.Equal(t, mostResults, strings.Count(seen, "title\nhttps://example.com/a\n2027-03-01 word"))
		assert.Less(t, len(seen), 3000)
	}
}

func TestSearchFailuresNameTheirCause(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{http.StatusForbidden, "", "add json to search.formats"},
		{http.StatusTooManyRequests, "", "limiter"},
		{http.StatusServiceUnavailable, "", "status 503"},
		{http.StatusFound, "", "status 302"},
		{http.StatusOK, "<html>", "not SearXNG's JSON"},
		{http.StatusOK, "{}", "not SearXNG's JSON"},
		{http.StatusOK, `{"results": [], "more": "` + strings.Repeat("x", longestAnswer) + `"}`, "at most 2 MB"},
		{http.StatusOK, `{"results": [], "unresponsive_engines": [["one", "CAPTCHA"]]}`, "one, CAPTCHA"},
		{0, "", "cannot be reached"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if c.status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		var reason string
		search := Search{URL: strings.Replace(server.URL, "//", "//user:hush@", 1), OnFailure: func(_, text string, temporary bool) {
			reason = text
			assert.Equal(t, c.status == 0 || c.status == http.StatusServiceUnavailable, temporary, text)
		}}
		got, err := search.search(t.Context(), searchArguments{Query: "a"})
		server.Close()
		require.NoError(t, err)
		assert.Contains(t, reason, c.want)
		assert.Contains(t, got.Text, reason)
		assert.NotContains(t, got.Text, "hush")
	}
}
