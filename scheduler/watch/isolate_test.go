package watch

import (
	"context"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestGreedySelectorFailsOnlyItsOwnLook(t *testing.T) {
	before := allocated()
	for _, selector := range []string{`"x" * 2e9`, `null | .[5e8] = 1`, `reduce range(40) as $i ("x"; . + .) | length`} {
		assert.Contains(t, newSite(t, "application/json", selector).fail(200, "{}"), "256 MB of memory", selector)
	}
	assert.Less(t, allocated()-before, uint64(32<<20))
	assert.Equal(t, "3", newSite(t, "application/json", "add").read("[1, 2]", 100))
}

func TestEndlessSelectorIsStopped(t *testing.T) {
	for _, doc := range []document{
		{kind: JSON, text: "{}", selector: "until(false; .)"},
		{kind: JSON, text: "{}", selector: "reduce range(60) as $i (1; [., .]) | . == ."},
		{kind: Page, text: strings.Repeat("<div>", 100), selector: strings.Repeat("div:has(", 30) + "a" + strings.Repeat(")", 30)},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		_, err := doc.lines(ctx, false)
		cancel()
		assert.ErrorContains(t, err, "was stopped", doc.selector)
	}
}

func TestOnlyPlainSelectorsRunInTheService(t *testing.T) {
	for kind, selectors := range map[Kind][]string{JSON: {"", ".", ".items[0].version", ".[].name?"}, Page: {"", ".price", "#main > span.now"}} {
		for _, selector := range selectors {
			assert.False(t, (&document{kind: kind, selector: selector}).needsWorker(), selector)
		}
	}
	for kind, selectors := range map[Kind][]string{JSON: {"..", ".a|.b", ".[.a]", "add"}, Page: {"a b c", "a~b", "a:has(b)"}} {
		for _, selector := range selectors {
			assert.True(t, (&document{kind: kind, selector: selector}).needsWorker(), selector)
		}
	}
}

func TestWorkerSeesWhatTheServiceSees(t *testing.T) {
	page := func(offer string) string {
		return `<base href="https://shop.example/a/"><div id=offers><h2>Offers</h2><p>Toaster</p>` + offer + `</div>`
	}
	before, after := page(""), page(`<p><a href="kettle">Kettle for 39 €</a>`)
	plain := change(t, "text/html", "#offers", before, after)
	assert.Contains(t, plain, "https://shop.example/a/kettle")
	assert.Equal(t, plain, change(t, "text/html", "div:has(h2)", before, after))
}
