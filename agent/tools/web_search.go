package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"errand/agent"
	"errand/scheduler"
	"errand/scheduler/fetch"
)

// WebSearch is the name of the tool that searches the web.
const WebSearch = "WebSearch"

const (
	searchTimeout = 30 * time.Second
	longestSearch = 300 // characters of a query
	longestAnswer = 2 << 20
	mostResults   = 8
	longestLink   = 500
)

// Search is the WebSearch tool, which asks the SearXNG at URL. An admin chose that address, so it may be a private one.
type Search struct {
	URL string
	// OnResults, if set, gets the text of each search that worked, even one that found nothing.
	OnResults func(query, text string)
	// OnFailure, if set, is told why a search did not work, and whether that may pass.
	OnFailure func(query, reason string, temporary bool)
}

type searchArguments struct {
	Query  string `json:"query"`
	Within string `json:"within,omitempty"`
}

type searchAnswer struct {
	Results []struct {
		Title, URL, Content string
		Published           string `json:"publishedDate"`
	}
	Unresponsive [][]string `json:"unresponsive_engines"` // each a name and a cause
}

// Tool returns the tool.
func (s *Search) Tool() agent.Tool { return newTool(WebSearch, s.search) }

func (s *Search) search(ctx context.Context, args searchArguments) (agent.Result, error) {
	if len([]rune(args.Query)) > longestSearch {
		return agent.Result{}, agent.Mistakef("A query can be at most %d characters long.", longestSearch)
	}
	// SearXNG reads a word that starts with "!!" as an order to redirect to another site.
	query := url.Values{"q": {strings.ReplaceAll(args.Query, "!!", "")}}
	switch within := strings.ToLower(strings.TrimSpace(args.Within)); within {
	case "":
	case "day", "week", "month", "year":
		query.Set("time_range", within)
	default:
		return agent.Result{}, agent.Mistakef("`within` must be day, week, month or year.")
	}
	answer, err := s.ask(ctx, query)
	if ctx.Err() != nil {
		return agent.Result{}, ctx.Err()
	} else if err != nil {
		if s.OnFailure != nil {
			fault, known := errors.AsType[*fetch.Error](err)
			s.OnFailure(args.Query, err.Error(), known && fault.Temporary)
		}
		return agent.Result{Text: couldNotRead + err.Error()}, nil
	}
	text := answer.text()
	if s.OnResults != nil {
		s.OnResults(args.Query, text)
	}
	return agent.Result{Text: AsData("search results", text)}, nil
}

// Check makes one search, to see that the service answers.
func (s *Search) Check(ctx context.Context) error {
	_, err := s.ask(ctx, url.Values{"q": {"weather"}})
	return err
}

// ask returns errors that are fit for people. They leave out the address, which may hold a password.
func (s *Search) ask(ctx context.Context, query url.Values) (answer searchAnswer, err error) {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSpace(s.URL), nil)
	if err != nil {
		return answer, errors.New("ERRAND_SEARXNG_URL is not an address")
	}
	request.URL.Path = strings.TrimSuffix(strings.TrimRight(request.URL.Path, "/"), "/search") + "/search"
	query.Set("format", "json")
	request.URL.RawQuery = query.Encode()
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return answer, &fetch.Error{Reason: fmt.Sprint("SearXNG cannot be reached: ", errors.Unwrap(err)), Temporary: true}
	}
	defer response.Body.Close()

	switch status := response.StatusCode; {
	case status == http.StatusForbidden:
		return answer, errors.New("SearXNG has its JSON format switched off; an admin must add json to search.formats in its settings.yml")
	case status == http.StatusTooManyRequests:
		return answer, errors.New("SearXNG's limiter turned the search away; an admin can switch server.limiter off, or add Errand's address to its pass_ip")
	case status != http.StatusOK:
		return answer, &fetch.Error{Reason: fmt.Sprintf("SearXNG answered with status %d; an admin should check ERRAND_SEARXNG_URL", status),
			Temporary: status >= http.StatusInternalServerError}
	case json.NewDecoder(io.LimitReader(response.Body, longestAnswer)).Decode(&answer) != nil || answer.Results == nil:
		return answer, fmt.Errorf("the answer was not SearXNG's JSON of at most %d MB; an admin should check ERRAND_SEARXNG_URL", longestAnswer>>20)
	case len(answer.Results) == 0 && len(answer.Unresponsive) > 0:
		// Finding nothing must not look like nothing being new.
		return answer, errors.New("SearXNG found nothing, and its engines failed: " + oneLine(strings.Join(answer.Unresponsive[0], ", "), 100))
	}
	return answer, nil
}

func (a searchAnswer) text() string {
	var results []string
	for _, result := range a.Results {
		if len(results) < mostResults && len(result.URL) <= longestLink {
			day, _, _ := strings.Cut(result.Published, "T")
			results = append(results, oneLine(result.Title, 150)+"\n"+oneLine(result.URL, longestLink)+"\n"+oneLine(day+" "+result.Content, 300))
		}
	}
	if len(results) == 0 {
		return "Nothing was found."
	}
	return strings.Join(results, "\n\n")
}

func oneLine(text string, limit int) string {
	return scheduler.Shorten(singleLine(text), limit)
}
