package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"strings"

	"github.com/dustin/go-humanize"

	"errand/bot"
	"errand/scheduler"
	"errand/storage"
)

// A template whose name starts with an underscore is parsed with every page.
//
//go:embed templates/*.html static
var embedded embed.FS

func frameSection() Section {
	return Section{Routes: []Route{
		{Pattern: "GET /{$}", Handle: showFront},
		{Pattern: "GET /static/{file}", Who: Anyone, Handle: serveStatic},
	}}
}

func showFront(r *Request) error {
	for _, banner := range r.banners() {
		if banner.Landing {
			return r.Redirect(banner.Path, "")
		}
	}
	return r.Redirect("/jobs", "")
}

func serveStatic(r *Request) error {
	if r.FormValue("v") == r.version() {
		r.Writer.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	name := "static/" + r.PathValue("file")
	if _, err := fs.Stat(embedded, name); err != nil {
		return errNoPage
	}
	http.ServeFileFS(r.Writer, r.Request, embedded, name)
	return nil
}

// staticVersion changes whenever a static file does.
func staticVersion() string {
	sum := sha256.New()
	names, _ := fs.Glob(embedded, "static/*") // embedded files cannot fail to be read
	for _, name := range names {
		content, _ := embedded.ReadFile(name)
		sum.Write(content)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:6])
}

// view is what every template gets. The handler's own data is in Data.
type view struct {
	Data any
	Me   storage.Person // zero if nobody is signed in
	clock
	Admin         bool
	Nav, AdminNav []navLink
	Banners       []*Banner
	Flash         flash
	Theme, Path   string
	FromPost      bool // the page cannot be fetched again
	*Request
}

type navLink struct {
	Nav
	Number  int
	Current bool
}

// Render answers with templates/PAGE.html, which defines "title" and "content", inside the layout.
func (r *Request) Render(page string, data any) error { return r.render(http.StatusOK, page, data) }

// RenderRefused is Render for a form that comes back with an error.
func (r *Request) RenderRefused(page string, data any) error {
	return r.render(http.StatusUnprocessableEntity, page, data)
}

func (r *Request) render(status int, page string, data any) (err error) {
	v := view{Data: data, Request: r, Me: r.Caller.Person, Admin: r.Caller.Admin(), clock: r.clock(),
		Flash: r.takeFlash(), Theme: r.cookie(themeCookie), Path: r.URL.Path, FromPost: r.Method == http.MethodPost}
	if v.Me.ID != 0 {
		v.Banners = r.banners()
		if v.Nav, err = r.navigation(Members); err == nil && v.Admin {
			v.AdminNav, err = r.navigation(Admins)
		}
	}
	if err != nil {
		return err
	}
	return r.execute(status, page, "layout", v)
}

const themeCookie = "errand_theme"

// execute answers with one of a page's templates. An open page that has this very answer is told only that.
func (r *Request) execute(status int, page, name string, data any) error {
	parsed, err := r.template(page)
	if err != nil {
		return err
	}
	var body bytes.Buffer
	if err := parsed.ExecuteTemplate(&body, name, data); err != nil {
		return err
	}
	if r.refreshing() && status == http.StatusOK {
		tag := fmt.Sprintf(`"%x"`, sha256.Sum256(body.Bytes()))
		r.Writer.Header().Set("ETag", tag)
		if strings.HasSuffix(r.Header.Get("If-None-Match"), tag) { // a proxy may have made it weak
			r.Writer.WriteHeader(http.StatusNotModified)
			return nil
		}
	}
	r.Writer.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.Writer.WriteHeader(status)
	_, _ = body.WriteTo(r.Writer) // a browser that has left needs no answer
	return nil
}

func (s *Server) template(page string) (*template.Template, error) {
	if parsed, ok := s.templates.Load(page); ok {
		return parsed.(*template.Template), nil
	}
	parsed, err := template.New(page).Funcs(template.FuncMap{
		"static":        func(name string) string { return "/static/" + name + "?v=" + s.version() },
		"plural":        scheduler.Plural,
		"sentence":      bot.Sentence,
		"capital":       capital,
		"runBadge":      runBadge,
		"kindIcon":      kindIcon,
		"deliveryBadge": deliveryBadge,
		"table":         func(v view, rows []runRow, named bool) runTable { return runTable{v.clock, rows, named} },
		"comma":         func(n int) string { return humanize.Comma(int64(n)) },
	}).ParseFS(embedded, "templates/_*.html", "templates/"+page+".html")
	if err == nil {
		s.templates.Store(page, parsed)
	}
	return parsed, err
}

// capital starts a label, which is in English, with a capital.
func capital(label string) string {
	first := min(len(label), 1)
	return strings.ToUpper(label[:first]) + label[first:]
}

func (r *Request) navigation(who Access) (links []navLink, err error) {
	for _, section := range r.Sections {
		link := navLink{Nav: section.Nav, Current: strings.HasPrefix(r.URL.Path+"/", section.Nav.Path+"/")}
		if link.Label == "" || link.Who != who {
			continue
		}
		if link.Count != nil {
			if link.Number, err = link.Count(r); err != nil {
				return nil, err
			}
		}
		links = append(links, link)
	}
	return links, nil
}

func (r *Request) banners() (banners []*Banner) {
	for _, section := range r.Sections {
		if section.Banner != nil {
			if banner := section.Banner(r); banner != nil {
				banners = append(banners, banner)
			}
		}
	}
	return banners
}
