package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/storage"
)

func TestDayOfLooksCostsTwoModelCallsAndOneMessage(t *testing.T) {
	w := newWorld(t).start()
	drop := w.now().Add(14 * time.Hour)
	shop := w.site.handle("/kettle", func(out http.ResponseWriter, _ *http.Request) {
		price := map[bool]int{true: 49, false: 39}[w.now().Before(drop)]
		fmt.Fprintf(out, `<html><head><meta name="csrf" content="%[1]s"><script>var nonce = %[1]q</script></head><body>
			<nav>Home</nav><div class="ad-banner">Offer of the minute: %[2]d socks</div>
			<h1>Kettle</h1><p>A steel kettle that holds two litres.</p><p>Price: %[3]d EUR</p>
			<form><input type="hidden" value="%[1]s"></form><a href="/basket?session=%[1]s">Basket</a>
			<footer>Generated at %[4]s</footer></body></html>`, rand.Text(), w.now().Unix()%997, price, w.now().Format(time.TimeOnly))
	})
	w.importJobs(`{"schedule": "every 15m", "watch": "` + shop + `", "prompt": "Tell me when it is under 40 EUR"}`)
	w.model.Script(findsNothing(), reports("It is 39 EUR."))

	w.one(w.advance(day), "It is 39 EUR.")
	assert.Equal(t, 96, w.site.visitsTo("/kettle"))
	require.Equal(t, 2, w.modelCalls())
	assert.Contains(t, w.model.Requests()[0].Body, "49 EUR")
	assert.Contains(t, w.modelRead(), "39")
}

func TestUnchangedWatchAsksConditionallyAndOnlyInItsHours(t *testing.T) {
	w := newWorld(t).start()
	bodies := make(chan struct{}, 100)
	page := w.site.handle("/p", func(out http.ResponseWriter, r *http.Request) {
		if out.Header().Set("ETag", `"1"`); r.Header.Get("If-None-Match") == `"1"` {
			out.WriteHeader(http.StatusNotModified)
			return
		}
		bodies <- struct{}{}
		_, _ = io.WriteString(out, "<html><p>Sold out</p>")
	})
	w.importJobs(`{"schedule": "every 15m", "hours": "9-16", "watch": "` + page + `", "prompt": "Is it back?"}`)
	w.modelAlways(findsNothing())

	w.none(w.advance(day))
	assert.Equal(t, 32, w.site.visitsTo("/p"))
	assert.Len(t, bodies, 1)
	assert.Equal(t, 1, w.modelCalls())
}

func TestModelGetsTheChangeAndAFailedRunLosesNone(t *testing.T) {
	w := newWorld(t).start()
	page := func(stock string) string {
		return w.site.serve("/p", "<p>Far above</p>"+strings.Repeat("<p>Filler</p>", 20)+"<p>"+stock+"</p>")
	}
	w.importJobs(`{"schedule": "every 1h", "watch": "` + page("Sold out") + `", "prompt": "Is it back?"}`)
	w.one(w.nextHour(reports("News", "kettle")), "News")

	page("In stock")
	w.one(w.nextHour(llmtest.Answer{Status: 400}), "failed")
	w.restart()
	w.one(w.nextHour(reports("News", "kettle")).with("News"))
	assert.Contains(t, w.modelRead(), "In stock")
	assert.NotContains(t, w.modelRead(), "Far above")
	w.none(w.nextHour())
	assert.Equal(t, 3, w.modelCalls())
}

func TestBrokenPageIsAFailureAndNeverAChange(t *testing.T) {
	const price = `<p class="price">49 EUR</p>`
	for name, c := range map[string]struct {
		page  http.HandlerFunc
		cause string
	}{
		"empty":    {func(http.ResponseWriter, *http.Request) {}, "empty"},
		"503":      {func(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(http.StatusServiceUnavailable) }, "503"},
		"no match": {func(out http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(out, "<html><p>New design</p>") }, ".price"},
		"endless": {func(out http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(out, strings.Repeat(price, 1000))
			}
		}, "10 MB"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).start()
			receipt := w.member.add(`{"name": "Price", "schedule": "every 1h", "watch": %q, "select": ".price"}`, w.site.serve("/p", "<h1>Shop</h1>"+price))
			assert.Contains(t, receipt.Text, "It sees now: 49 EUR")

			w.site.handle("/p", c.page)
			w.one(w.advance(150*time.Minute), "failed", c.cause)
			w.site.serve("/p", "<h1>Another shop</h1>"+price)
			w.one(w.nextHour(), "works again")
			w.site.serve("/p", `<p class="price">39 EUR</p>`)
			w.one(w.nextHour(), "Price", "49", "39")
		})
	}
}

func TestWatchThatCannotWorkIsRefused(t *testing.T) {
	w := newWorld(t).start()
	page := w.site.serve("/p", "<p>Text</p>")
	w.one(w.member.say("/watch "+w.site.URL+"/missing every 1h"), "Nothing was saved", "404")
	w.one(w.member.ask("Watch it", calls("CronAdd", `{"name": "W", "schedule": "1h", "watch": %q, "select": ".absent"}`, page)), "Nothing was saved", ".absent")
	assert.Empty(t, w.jobs())
	w.one(w.member.say("/watch "+w.site.fail("/busy", 503)+" every 1h"), "Saved", "503")
}

func TestFeedReportsOnlyEntriesNeverSeen(t *testing.T) {
	w := newWorld(t).start()
	feed := func(query string, stories ...string) string {
		var items strings.Builder
		for _, story := range stories {
			fmt.Fprintf(&items, "<item><title>Story %s</title><link>https://news.example/%[1]s%s</link></item>", story, query)
		}
		return w.site.serve("/feed", `<rss version="2.0"><channel><title>News</title>`+items.String()+"</channel></rss>", "application/rss+xml")
	}
	w.one(w.member.say("/watch "+feed("", "A", "B")+" every 1h"), "Story A", "Story B")

	feed("", "B", "C")
	w.restart()
	assert.NotContains(t, w.one(w.nextHour(), "Story C").Text, "Story B")
	feed("?utm_source=rss", "A", "C")
	w.restart()
	w.none(w.nextHour())
	assert.Zero(t, w.modelCalls())
}

func TestJSONWatchAndANewSelector(t *testing.T) {
	w := newWorld(t).start()
	status := func(version, load int) string {
		return w.site.serve("/api", fmt.Sprintf(`{"version": "v%d", "load": %d}`, version, load), "application/json")
	}
	id := w.jobID(w.member.add(`{"name": "Release", "schedule": "every 1h", "watch": %q, "select": ".version"}`, status(1, 10)))
	status(1, 20)
	w.none(w.nextHour())
	status(2, 20)
	w.one(w.nextHour(), "v1", "v2")

	w.one(w.member.change(id, `"select": ".load"`), "It sees now: 20")
	w.none(w.nextHour())
}

// checkWorld has an hourly check of the owner's, and returns the function that sets what it prints.
func checkWorld(t *testing.T, prompt string) (*world, func(output string)) {
	if runtime.GOOS == "windows" {
		t.Skip("checks need a POSIX shell")
	}
	w := newWorld(t).start()
	path := w.file("")
	w.importJobs(fmt.Sprintf(`{"name": "Log", "owner": "telegram:100", "schedule": "every 1h", "check": %q, "prompt": %q}`, "grep . '"+path+"'", prompt))
	return w, func(output string) { require.NoError(t, os.WriteFile(path, []byte(output), 0o600)) }
}

func TestCheckOutputIsKeptUntilARunSucceedsWithIt(t *testing.T) {
	w, prints := checkWorld(t, "Explain the errors")
	w.none(w.nextHour())
	assert.Zero(t, w.modelCalls())

	prints("disk error 17")
	w.one(w.nextHour(llmtest.Answer{Status: 400}), "failed")
	prints("fan error 4")
	w.restart()
	w.one(w.nextHour(reports("Two faults.")).with("Two faults."))
	assert.Contains(t, w.modelRead(), "disk error 17\nfan error 4")
	prints("")
	w.none(w.nextHour())
	assert.Equal(t, 2, w.modelCalls())
}

func TestCheckWithoutAPromptReportsEachOutputOnce(t *testing.T) {
	w, prints := checkWorld(t, "")
	prints("**disk** full")
	w.one(w.advance(3*time.Hour), "**disk** full")
	prints("")
	w.none(w.nextHour())
	prints("**disk** full")
	w.one(w.nextHour(), "**disk** full")

	w.importJobs(`{"name": "Broken", "owner": "telegram:100", "schedule": "every 1h", "check": "echo partial; exit 2", "prompt": "Explain"}`)
	w.one(w.nextHour(), "Broken", "The check failed")
	assert.Zero(t, w.modelCalls())
}

func TestCheckIsForAdminsAtEveryRun(t *testing.T) {
	w, _ := checkWorld(t, "")
	job := calls("CronAdd", `{"name": "Echo", "schedule": "every 1h", "check": "echo $$"}`)
	w.one(w.member.ask("Run this", job), "Nothing was saved")
	w.owner.say("/role 200 admin")
	proposal := w.one(w.member.ask("Run this", job), "Proposed", "echo $$", "runs a command")
	w.none(w.nextHour())
	w.member.press(proposal, "Activate")
	w.one(w.nextHour(), "Echo")

	w.owner.say("/role 200 member")
	assert.Len(t, w.advance(day).with("Only an admin's job"), 2)
	assert.Equal(t, storage.Paused, w.job("Echo").State)
}
