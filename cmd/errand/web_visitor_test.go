package main

import (
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"errand/bot"
	"errand/scheduler"
	"errand/storage"
)

// visitor uses the web page over plain HTTP, as a browser without JavaScript does.
type visitor struct {
	w      *world
	client *http.Client
	header http.Header
}

// webPage is an answer, after any redirects.
type webPage struct {
	*goquery.Document
	by     *visitor
	status int
	path   string
	header http.Header
	source string
}

func (w *world) anonymous() *visitor {
	jar, _ := cookiejar.New(nil)
	return &visitor{w, &http.Client{Jar: jar}, http.Header{}}
}

// signInPath is the path of a fresh one-time link for the user.
func (u user) signInPath() string {
	u.w.t.Helper()
	var link string
	person := u.caller().Person
	require.NoError(u.w.t, u.w.service.store.Write(u.w.t.Context(), func(tx *storage.Tx) (err error) {
		link, err = bot.SignInLink(tx, u.w.service.settings.Get(), person.ID, time.Hour)
		return err
	}))
	_, token, _ := strings.Cut(link, bot.SignInPath)
	return bot.SignInPath + token
}

func (u user) visit() *visitor {
	u.w.t.Helper()
	v := u.w.anonymous()
	require.Equal(u.w.t, http.StatusOK, v.post(u.signInPath()).status)
	return v
}

// webAccount is the user's account on the web page, which also names their chat there.
func (u user) webAccount() string {
	caller, err := scheduler.WebCaller(u.w.service.store.Read(u.w.t.Context()), u.caller().Person)
	require.NoError(u.w.t, err)
	return caller.Account
}

// has stores a job of the user's, and returns its id.
func (u user) has(spec storage.Spec) string {
	u.w.t.Helper()
	receipt, err := u.w.service.jobs.Add(u.w.t.Context(), u.caller(), scheduler.Draft{Spec: spec})
	require.NoError(u.w.t, err)
	return receipt.Job.ID
}

// runs runs one of the user's jobs as far as it goes, and returns the run's id.
func (u user) runs(jobID string) int64 {
	u.w.t.Helper()
	receipt, err := u.w.service.jobs.RunNow(u.w.t.Context(), u.caller(), jobID)
	require.NoError(u.w.t, err)
	u.w.settle()
	return receipt.RunID
}

func (v *visitor) get(path string) webPage {
	v.w.t.Helper()
	return v.send(http.MethodGet, path, "", nil)
}

// post takes the form's names and values in turn.
func (v *visitor) post(path string, fields ...string) webPage {
	v.w.t.Helper()
	return v.send(http.MethodPost, path, "", formOf(fields))
}

func formOf(fields []string) url.Values {
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return form
}

func (v *visitor) send(method, path, from string, form url.Values) webPage {
	t := v.w.t
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, v.w.url(path), strings.NewReader(form.Encode()))
	require.NoError(t, err)
	request.Header = v.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if from != "" {
		request.Header.Set("Referer", v.w.url(from))
	}
	response, err := v.client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	source, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	document, err := goquery.NewDocumentFromReader(strings.NewReader(string(source)))
	require.NoError(t, err)
	return webPage{document, v, response.StatusCode, response.Request.URL.RequestURI(), response.Header, string(source)}
}

// read is the text of what a selector matches, with single spaces.
func (p webPage) read(selector string) string {
	return strings.Join(strings.Fields(strings.Join(p.all(selector), " ")), " ")
}

func (p webPage) all(selector string) []string {
	return p.Find(selector).Map(func(_ int, found *goquery.Selection) string { return strings.Join(strings.Fields(found.Text()), " ") })
}

func (p webPage) labelled(selector, label string) *goquery.Selection {
	p.by.w.t.Helper()
	found := p.Find(selector).FilterFunction(func(_ int, found *goquery.Selection) bool { return strings.TrimSpace(found.Text()) == label })
	require.NotZero(p.by.w.t, found.Length(), "%s has no %q in: %s", p.path, label, p.read("main"))
	return found.Last()
}

func (p webPage) follow(label string) webPage {
	p.by.w.t.Helper()
	return p.by.get(p.labelled("main a", label).AttrOr("href", ""))
}

// press sends a button's form as it stands, with some fields typed over.
func (p webPage) press(label string, typed ...string) webPage {
	p.by.w.t.Helper()
	button := p.labelled("button", label)
	form := valuesIn(button.Closest("form"))
	if name, named := button.Attr("name"); named {
		form.Set(name, button.AttrOr("value", ""))
	}
	maps.Copy(form, formOf(typed))
	return p.by.send(http.MethodPost, button.AttrOr("formaction", button.Closest("form").AttrOr("action", p.path)), p.path, form)
}

// value is what a field of the page's forms holds.
func (p webPage) value(name string) string { return valuesIn(p.Selection).Get(name) }

func valuesIn(form *goquery.Selection) url.Values {
	values := url.Values{}
	for _, field := range form.Find("input, textarea, select").EachIter() {
		value := field.AttrOr("value", "")
		switch {
		case field.Is("[type=checkbox]:not([checked]), [type=radio]:not([checked])"):
			continue
		case field.Is("textarea"):
			value = strings.ReplaceAll(field.Text(), "\n", "\r\n")
		case field.Is("select"):
			value = field.Find("[selected]").AttrOr("value", field.Find("option").AttrOr("value", ""))
		}
		values.Add(field.AttrOr("name", ""), value)
	}
	return values
}
