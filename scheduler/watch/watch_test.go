package watch

import (
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestBreakageIsNeitherChangeNorQuiet(t *testing.T) {
	s := newSite(t, "text/html", "")
	const page = "<nav>Home</nav><main>Kettle</main>"
	assert.Equal(t, Page, s.look(page).Kind)
	assert.Contains(t, s.fail(200, " \n"), "empty")
	assert.Contains(t, s.fail(503, "<p>Back soon</p>"), "503")
	assert.Contains(t, s.fail(200, "<nav>Home</nav><main></main>"), "empty")
	assert.Contains(t, s.fail(200, "<noscript>Enable JavaScript</noscript><div id=app></div>"), "JavaScript")
	assert.Contains(t, s.fail(200, `{"error": "busy"}`), "used to give a web page and now gives JSON")
	assert.Contains(t, s.fail(200, "%PDF-1.7\n"), "application/pdf")
	assert.Contains(t, s.fail(200, strings.Repeat("<div>", 1000)), "cannot be read")
	assert.Contains(t, s.fail(200, strings.Repeat("a", 10<<20+1)), "10 MB")
	assert.False(t, s.look(page).Moved)
}

func TestSelectorFailures(t *testing.T) {
	t.Setenv("ERRAND_MODEL_KEY", "made-up-key")
	for _, c := range []struct{ contentType, selector, body, cause string }{
		{"text/html", ".price", "<p>We are redecorating", "matches nothing"},
		{"text/html", ".price", "<p class=price> </p>", "no text"},
		{"text/html", ".a | .b", "<p>Kettle", "not valid CSS"},
		{"text/html", "p[", "<p>Kettle", "neither CSS"},
		{"text/plain", ".price", "Kettle", "only on a web page or JSON"},
		{"application/json", "#price", "{}", "not valid jq"},
		{"application/json", ".price", `{"cost": 1}`, "matches nothing"},
		{"application/json", ".[]", `[]`, "matches nothing"},
		{"application/json", "$ENV.ERRAND_MODEL_KEY, env.ERRAND_MODEL_KEY", "{}", "matches nothing"},
		{"application/json", ".a.b", `{"a": 1}`, "failed on the JSON"},
		{"application/json", `error("a\u0000b")`, `{}`, "a b"},
		{"application/json", `repeat("a" * 1000)`, "{}", "limit of 32 MB"},
		{"application/json", "reduce range(60) as $i (1; [., .])", "{}", "limit of 32 MB"},
		{"application/json", "", `{"price": `, "JSON is broken"},
		{"image/png", "", "\x89PNG\r\n\x1a\n", "image/png"},
		{"application/octet-stream", "", "\x00\x01\x02\x03", "application/octet-stream"},
	} {
		assert.Contains(t, newSite(t, c.contentType, c.selector).fail(200, c.body), c.cause)
	}
}

func TestBudgetEndsWorkThatGrows(t *testing.T) {
	ctx, cancel := withinBudget(t.Context())
	defer cancel()
	runtime.GC()
	ctx.(*budget).heapLimit = heapSize() + 8<<20
	_, err := selectJSON(ctx, `reduce range(27) as $i ("x"; . + .) | length`, []any{nil})
	assert.ErrorContains(t, err, "was stopped")
}

func TestCheckSelect(t *testing.T) {
	for _, selector := range []string{"", ".price", "#a > b:nth-child(2), c", ".items[] | select(.price < 40) | .name"} {
		assert.NoError(t, CheckSelect(selector))
	}
	for _, selector := range []string{"p[", ".a |", "//div[@id]", `import "a" as a; .`, strings.Repeat("a", 1001)} {
		assert.Error(t, CheckSelect(selector), selector)
	}
}

func TestNotModifiedIsQuiet(t *testing.T) {
	s := newSite(t, "", "")
	s.handle(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "a.html", time.Time{}, strings.NewReader("<h1>Kettle</h1><p>EUR49"))
	})
	first, err := s.observe()
	require.NoError(t, err)
	again, err := s.observe()
	require.NoError(t, err)
	assert.Equal(t, Look{Kind: Page, Next: first.Next}, again)

	s.source.Select = "p"
	edited, err := s.observe()
	require.NoError(t, err)
	assert.True(t, edited.First, "a baseline belongs to one address and selector")
	assert.Equal(t, "EUR49", edited.Content)
}

func TestJSON(t *testing.T) {
	for _, c := range []struct{ selector, before, after, want string }{
		{"", `{"a": 1.50, "b": [1, 2]}`, `{"b":[1,2],"a":1.5}`, ""},
		{"", `{"a": 1, "meta": {"requestId": "x"}}`, `{"a": 1, "meta": {"requestId": "y"}}`, ""},
		{"", `{"a": 9007199254740992}`, `{"a": 9007199254740993}`, "- a: **9007199254740992 → 9007199254740993**"},
		{"", `{"a": 1}`, `{"a": "1"}`, `- a: **1 → "1"**`},
		{"", `[{"name": "Kettle", "price": 49}]`, `[{"name": "Kettle", "price": 39}]`, `- \[Kettle\].price: **49 → 39**`},
		{"", `[{"id": 1}]`, `[{"id": 2}, {"id": 1}]`, `- Added: \[2\].id: 2`},
		{"", `{"a": "x"}`, `{"a": "\u0000"}`, `- a: **"x" → "\\u0000"**`},
		{".price", `{"price": 49, "views": 1}`, `{"price": 49, "views": 2}`, ""},
		{".open", `{"open": false}`, `{"open": true}`, "- **false → true**"},
		{"map(select(. < 40))", `[49]`, `[39]`, `- **\[\] → \[39\]**`},
	} {
		assert.Equal(t, c.want, change(t, "text/plain", c.selector, c.before, c.after), c.after)
	}
	assert.Equal(t, `{"a":"<é>","b":[1,2]}`, newSite(t, "application/json", ".x").read(`{"x": {"b": [1, 2], "a": "<é>"}}`, 100))
}

func TestJSONClockIsNotAChange(t *testing.T) {
	s := newSite(t, "application/json", "")
	for i := range 3 {
		s.now = s.now.Add(13*time.Hour + 7*time.Second)
		look := s.look(`{"at": "` + s.now.Format(time.RFC3339) + `", "unix": ` + compact(int(s.now.UnixMilli())) + `, "price": 49}`)
		assert.Equal(t, i == 0, look.Moved, look.Change)
	}
}

func TestDiffRebuildsTheNewSide(t *testing.T) {
	items := rapid.SliceOfN(rapid.IntRange(0, 20), 0, 40)
	for seed := range 500 {
		old, now := items.Example(seed), items.Example(seed+1000)
		rebuilt, done := []int{}, 0
		for _, h := range diff(old, now) {
			rebuilt = append(append(rebuilt, old[done:h.old.from]...), now[h.now.from:h.now.to]...)
			done = h.old.to
		}
		require.Equal(t, append([]int{}, now...), append(rebuilt, old[done:]...))
	}
}
