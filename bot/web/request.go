package web

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"errand/scheduler"
	"errand/storage"
)

// Request is one request, from someone who may use its route.
type Request struct {
	*http.Request
	*Server
	Writer http.ResponseWriter
	Caller scheduler.Caller // with no Place, since pages show results themselves
	Tx     *storage.Tx      // for reading
}

// parseForm reads the query and a posted form, less what no database or page can hold.
func (r *Request) parseForm() error {
	if err := r.ParseForm(); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return err
		}
		return errMalformed
	}
	for _, form := range []url.Values{r.Form, r.PostForm} {
		for _, values := range form {
			for i, value := range values {
				values[i] = cleanField(value)
			}
		}
	}
	return nil
}

var fieldCleaner = strings.NewReplacer("\r\n", "\n", "\x00", "")

func cleanField(value string) string {
	return fieldCleaner.Replace(strings.ToValidUTF8(value, "\uFFFD"))
}

// ID reads a number in the path. What is no number gives zero, which names nothing.
func (r *Request) ID(name string) int64 { return number(r.PathValue(name)) }

// Number reads a number in the query or form, or zero.
func (r *Request) Number(name string) int64 { return number(r.FormValue(name)) }

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return max(n, 0)
}

// With returns this page's address with some of its query changed. It takes names and values in
// turn, and an empty value drops its name.
func (r *Request) With(pairs ...string) string {
	address := url.URL{Path: r.URL.Path}
	query := r.URL.Query()
	for i := 0; i+1 < len(pairs); i += 2 {
		if query.Del(pairs[i]); pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	address.RawQuery = query.Encode()
	return address.String()
}

// Paging is what the template "paging" draws. An empty address leaves its link out.
type Paging struct{ Previous, Next, Label string }

// Newest pages through rows that were fetched newest first, below the query's "before", with a limit
// of size+1. It returns those to show.
func Newest[T any](r *Request, rows []T, size int, id func(T) int64) ([]T, Paging) {
	var paging Paging
	if r.Number("before") > 0 {
		paging.Previous = r.With("before", "")
	}
	if len(rows) > size {
		rows = rows[:size]
		paging.Next = r.With("before", strconv.FormatInt(id(rows[size-1]), 10))
	}
	return rows, paging
}

// Nonce is for a hidden field of a form that must take effect once, however often it is sent.
func (r *Request) Nonce() string {
	if r.refreshing() {
		return "" // the open page keeps the one that it has
	}
	return rand.Text()
}

// submission is the same for each sending of a form with a Nonce, and for nothing else.
func (r *Request) submission() string {
	if r.PostFormValue("nonce") == "" {
		return rand.Text()
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(r.Caller.Account+" "+r.URL.Path+" "+r.PostForm.Encode())))
}

// flash is a message for the next page. It travels in a cookie, so it is trusted with nothing.
type flash struct {
	Text    string
	Bad     bool
	Restore string // the id of a job whose removal can be undone
}

const flashCookie = "errand_flash"

// Redirect sends the browser to a path of this site, which shows the message if there is one.
func (r *Request) Redirect(path, message string) error {
	r.redirect(path, flash{Text: message})
	return nil
}

// Back is Redirect to the page whose button was pressed.
func (r *Request) Back(message string) error { return r.Redirect(r.back(), message) }

func (r *Request) back() string {
	from, err := url.Parse(r.Referer())
	if err != nil || from.Path == "" || strings.HasPrefix(from.Path, "//") {
		return "/"
	}
	return (&url.URL{Path: "/" + strings.TrimPrefix(from.Path, "/"), RawQuery: from.RawQuery}).String()
}

func (r *Request) redirect(path string, message flash) {
	if message.Text != "" {
		message.Text = scheduler.Shorten(message.Text, 450) // a cookie holds 4 KB
		encoded, _ := json.Marshal(message)                 // it is only strings
		r.setCookie(flashCookie, base64.RawURLEncoding.EncodeToString(encoded), time.Minute)
	}
	http.Redirect(r.Writer, r.Request, path, http.StatusSeeOther)
}

func (r *Request) takeFlash() (message flash) {
	value := r.cookie(flashCookie)
	if value == "" || r.refreshing() {
		return message
	}
	r.setCookie(flashCookie, "", 0)
	if encoded, err := base64.RawURLEncoding.DecodeString(value); err != nil || json.Unmarshal(encoded, &message) != nil {
		return flash{}
	}
	return message
}

// refreshing reports whether an open page is asking for its own news.
func (r *Request) refreshing() bool { return r.Header.Get("Errand-Refresh") != "" }

func (r *Request) cookie(name string) string {
	if cookie, err := r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

// setCookie deletes a cookie that has no life.
func (r *Request) setCookie(name, value string, life time.Duration) {
	http.SetCookie(r.Writer, &http.Cookie{Name: name, Value: value, Path: "/", MaxAge: cmp.Or(int(life.Seconds()), -1),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(r.Settings.Get().BaseURL(), "https:")})
}
