package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"errand/agent/llm/llmtest"
	"errand/bot/slack/slacktest"
	"errand/bot/telegram/telegramtest"
)

// salesExport is as a German Excel saves it.
const salesExport = "\uFEFFSales, February;;\r\n;;\r\nDate;Region;Amount\r\n22.02.2027;North;1.234,10 €\r\n23.02.2027;South;99,90 €\r\n" +
	"24.02.2027;North;0,20 €\r\nSumme;;1.334,20 €\r\n"

// sendFile sends a document in the direct chat.
func (u user) sendFile(name, content, caption string) messages {
	u.w.t.Helper()
	if u.number != 0 {
		u.w.telegram.SendFile(u.number, name, []byte(content), caption)
	} else {
		u.w.slack.SendFiles(u.w.t, u.id, caption, slacktest.File{Name: name, Data: []byte(content)})
	}
	return u.w.settled()
}

// upload returns the name and content of the file that a message is.
func (m message) upload() (name, content string) {
	switch {
	case m.telegram.Upload != nil:
		return m.telegram.Upload.Name, string(m.telegram.Upload.Data)
	case m.slack.Upload != nil:
		return m.slack.Upload.Name, string(m.slack.Upload.Data)
	}
	return "", ""
}

func onBothPlatforms(t *testing.T, test func(t *testing.T, w *world)) {
	t.Run("Telegram", func(t *testing.T) { test(t, newWorld(t).start()) })
	t.Run("Slack", func(t *testing.T) { test(t, newWorld(t).useSlack(socketMode).start()) })
}

func TestMondaysSalesReportComesFromTheLatestExport(t *testing.T) {
	onBothPlatforms(t, func(t *testing.T, w *world) {
		w.one(w.member.sendFile("sales.csv", "Date,Region,Amount\n2027-01-04,North,1\n", ""), "I have kept sales.csv")
		assert.Zero(t, w.modelCalls(), "a file alone needs no model")
		w.member.add(`{"name": "Sales", "schedule": "weekly mon 09:00", "prompt": "Make a sales report from the latest export"}`)
		w.one(w.member.sendFile("sales.csv", salesExport, ""), "I have kept sales (2).csv")

		// The model knows nothing but what the tools tell it.
		w.model.Answer(func(r llmtest.Request) llmtest.Answer {
			lines := strings.Split(r.Last().Text, "\n")
			switch {
			case strings.Contains(lines[0], "newest first"):
				latest, _, _ := strings.Cut(lines[1], " | ")
				return calls("TableQuery", `{"path": %q, "groupBy": "region", "compute": ["sum(amount)"]}`, latest)
			case strings.Contains(lines[0], "a table"):
				return reports(strings.Join(lines[2:5], "\n\n"))
			}
			return calls("FileList", "{}")
		})
		w.one(w.advance(time.Hour), "North,1234.30 €", "South,99.90 €", "sum(Amount) = 1334.20 €")
	})
}

func TestReportCarriesAFileAndAnImage(t *testing.T) {
	onBothPlatforms(t, func(t *testing.T, w *world) {
		var chart bytes.Buffer
		require.NoError(t, png.Encode(&chart, image.NewGray(image.Rect(0, 0, 40, 30))))
		w.member.sendFile("chart.png", chart.String(), "")
		w.member.add(`{"name": "Sales", "schedule": "daily 09:00", "prompt": "Write it up"}`)

		w.model.Script(calls("FileWrite", `{"path": "out/top.csv", "text": "who,amount\n=HYPERLINK(A1),-5"}`),
			calls("Report", `{"text": "Here it is.", "files": ["out/top.csv", "chart.png"]}`))
		sent := w.advance(time.Hour)
		require.Len(t, sent, 3)
		assert.Contains(t, sent[0].Text, "Here it is.")
		for i, want := range [][2]string{{"chart.png", chart.String()}, {"top.csv", "who,amount\n'=HYPERLINK(A1),-5\n"}} {
			name, content := sent[i+1].upload()
			assert.Equal(t, want, [2]string{name, content})
			assert.Equal(t, w.member.account, sent[i+1].Chat)
			assert.Equal(t, sent[0].slack.TS, sent[i+1].slack.Thread, "on Slack, in the report's thread")
		}

		w.model.Script(calls("Report", `{"files": ["chart.png"]}`))
		sent = w.advance(day)
		require.NotEmpty(t, sent)
		name, _ := sent[len(sent)-1].upload()
		assert.Equal(t, "chart.png", name, "a report may be only a file")
	})
}

func TestDelayedReportKeepsTheContentThatItAttached(t *testing.T) {
	w := newWorld(t).start()
	w.member.sendFile("a.txt", "as it was", "")
	w.member.add(`{"name": "Copy", "schedule": "daily 09:00", "prompt": "Send it"}`)
	w.telegram.Fail(func(method string) *telegramtest.Fault {
		if method == "sendDocument" {
			return &telegramtest.Fault{Status: http.StatusBadGateway}
		}
		return nil
	})
	w.model.Script(calls("Report", `{"text": "Attached.", "files": ["a.txt"]}`))
	w.one(w.advance(time.Hour), "Attached.")

	require.NoError(t, w.service.files.Delete(t.Context(), w.member.caller().Person.ID, "a.txt"))
	w.restart()
	w.telegram.Fail(nil)
	_, content := w.one(w.advance(time.Minute)).upload()
	assert.Equal(t, "as it was", content)
}

func TestImageFromAConnectionGoesOutWithTheReport(t *testing.T) {
	w := newWorld(t).start()
	w.connectTracker()
	w.member.add(`{"name": "Chart", "schedule": "daily 09:00", "prompt": "Chart it", "connections": ["tracker"]}`)
	w.model.Script(calls("tracker_image", "{}"), reports("This week's chart."))
	sent := w.advance(time.Hour)
	require.Len(t, sent, 2)
	require.NotNil(t, sent[1].telegram.Upload)
	assert.True(t, sent[1].telegram.Upload.Photo)
}

func TestRunReachesOnlyItsOwnersFiles(t *testing.T) {
	w := newWorld(t).start()
	w.other.sendFile("salaries.csv", "who,pay\nSECRET,1\n", "")
	w.member.sendFile("mine.txt", "mine", "")
	w.member.add(`{"name": "Look", "schedule": "daily 09:00", "prompt": "Look around"}`)
	for _, c := range []struct {
		call llmtest.Answer
		want string
	}{
		{calls("FileRead", `{"path": "../salaries.csv"}`), "outside your files"},
		{calls("FileRead", `{"path": %q}`, w.file("SECRET")), "outside your files"},
		{calls("FileWrite", `{"path": "a/../../b.txt", "text": "x"}`), "outside your files"},
		{calls("FileList", `{"folder": ".."}`), "outside your files"},
		{calls("TableQuery", `{"path": "salaries.csv"}`), "no such file"},
		{calls("Report", `{"files": ["salaries.csv"]}`), "no such file"},
	} {
		w.model.Script(c.call, reports("Nothing there."))
		w.advance(day) // a run that could read nothing has failed
		assert.Contains(t, w.lastRequest().Last().Text, c.want)
		assert.NotContains(t, w.modelRead(), "SECRET")
	}
}

func TestSharedRoomSeesNoPrivateFiles(t *testing.T) {
	const room = -1001
	w := newWorld(t).start()
	w.telegram.AddGroup(room, "Team", false)
	w.member.sendFile("salaries.csv", "who,pay\nSECRET,1\n", "")

	w.model.Script(calls("FileRead", `{"path": "salaries.csv"}`), llmtest.Say("I cannot."))
	w.telegram.SayIn(w.member.number, room, 0, "@errand_bot show my files")
	w.one(w.settled(), "I cannot.")
	for _, tool := range []string{"FileList", "FileRead", "FileWrite", "TableQuery"} {
		assert.False(t, w.lastRequest().Offers(tool), tool)
	}
	assert.NotContains(t, w.modelRead(), "SECRET")

	w.telegram.SayIn(w.member.number, room, 0, "/files")
	assert.Equal(t, w.member.account, w.one(w.settled().with("salaries.csv")).Chat)
	w.telegram.SendFileIn(w.member.number, room, "salaries.csv", []byte("another"), "/ask keep this")
	w.one(w.settled().with("I have kept"), "salaries.csv")
	assert.NotContains(t, w.modelRead(), "salaries (2)", "which would tell of the first")

	w.member.ask("show my files", calls("FileRead", `{"path": "salaries.csv"}`))
	assert.Contains(t, w.modelRead(), "SECRET", "in private they are there")
}

func TestJobRunsWhenAFileIsAdded(t *testing.T) {
	w := newWorld(t).start()
	w.member.add(`{"name": "Intake", "schedule": "on file added", "prompt": "Summarise the new file"}`)
	w.one(w.other.sendFile("theirs.csv", "a", ""), "I have kept")

	w.model.Script(calls("FileWrite", `{"path": "summary.txt", "text": "Three rows."}`), reports("Summarised."))
	w.one(w.member.sendFile("sales.csv", salesExport, "").with("Intake"), "Summarised.")
	assert.Contains(t, w.modelRead(), "sales.csv")
	assert.Contains(t, w.member.history("Intake"), "loop", "its own file does not start it again")
	w.one(w.member.sendFile("sales.csv", salesExport, ""), "I have kept sales.csv")
}

func TestVoiceNoteIsTakenAsWords(t *testing.T) {
	onBothPlatforms(t, func(t *testing.T, w *world) {
		w.model.Script(llmtest.Say("Remind me in 20 minutes to call the supplier"))
		if w.member.number != 0 {
			w.telegram.SendVoice(w.member.number, []byte("the sound"))
		} else {
			w.slack.SendFiles(t, w.member.id, "", slacktest.File{Name: "audio_message.m4a", Data: []byte("the sound"), Voice: true})
		}
		w.one(w.settled().with("I heard"), "in 20 minutes to call the supplier")
		assert.Contains(t, w.model.Requests()[0].Body, "the sound")
		w.one(w.advance(20*time.Minute), "call the supplier")
		w.one(w.member.say("/files"), "no files")
	})
}

func TestFilesThatCannotBeKept(t *testing.T) {
	w := newWorld(t).useSlack(socketMode).start()
	w.slack.SendFiles(t, w.member.id, "", slacktest.File{Name: "big.csv", Data: make([]byte, largestFile+1)}, slacktest.File{Name: "../small.csv", Data: []byte("a")})
	answers := w.settled()
	w.one(answers.with("not kept big.csv"), "20 MB")
	w.one(answers.with("have kept small.csv"))
	w.none(w.stranger.sendFile("theirs.csv", "a", "").with("kept"))

	w.slack.Fail(func(method string) *slacktest.Fault { return &slacktest.Fault{LoseAnswer: method == "download"} })
	w.none(w.member.sendFile("late.csv", "content", ""))
	w.one(w.advance(3*time.Minute), "not kept late.csv", "broke off")
	w.none(w.member.sendFile("late.csv", "content", ""))
	w.slack.Fail(nil)
	w.one(w.advance(time.Minute), "have kept late.csv")
}

func TestRunSearchesThroughSearXNG(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_SEARXNG_URL"] = w.site.URL
	article := w.site.serve("/article", "<main><p>The kettle now costs 39 EUR.</p></main>")
	w.site.handle("/search", func(out http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(out, `{"results": [{"title": %q, "url": %q}]}`, "About "+r.FormValue("q"), article)
	})
	w.start().member.sendFile("list.txt", "kettle", "")
	w.member.add(`{"name": "Prices", "schedule": "daily 09:00", "prompt": "Find prices", "quiet": true}`)

	w.model.Script(calls("FileRead", `{"path": "list.txt"}`), calls("WebSearch", `{"query": "kettle & price"}`), fetches(article), reports("39 EUR."))
	w.one(w.advance(time.Hour), "39 EUR.")
	assert.Contains(t, w.modelRead(), "About kettle & price")
	assert.Contains(t, w.modelRead(), "now costs 39 EUR", "a result may be fetched even after a file was read")

	w.site.fail("/search", http.StatusForbidden)
	w.model.Answer(func(r llmtest.Request) llmtest.Answer {
		if strings.Contains(r.Last().Text, "could not be read") {
			return findsNothing()
		}
		return calls("WebSearch", `{"query": "kettle"}`)
	})
	w.one(w.advance(day+time.Minute), "search.formats")
}

func TestLargestFileIsKeptAndSummed(t *testing.T) {
	w := newWorld(t).start()
	row := strings.Repeat("x", 1018) + ",0.01\n"
	content := "who,amount\n" + strings.Repeat(row, largestFile/len(row))[len("who,amount\n"):]
	require.Len(t, content, largestFile)
	w.one(w.member.sendFile("all.csv", content, ""), "I have kept all.csv")
	w.member.ask("What is the total?", calls("TableQuery", `{"path": "all.csv", "compute": "sum(amount)"}`))
	assert.Contains(t, w.lastRequest().Last().Text, "\n204.80\n")
}

func TestFileToolsAreSmallAndOnlyForThoseWithFiles(t *testing.T) {
	w := newWorld(t).start()
	w.member.ask("Hello")
	assert.False(t, w.lastRequest().Offers("FileList"))
	w.member.sendFile("a.txt", "a", "Hello")
	size := 0
	for _, tool := range gjson.Get(w.lastRequest().Body, "tools.#.function").Array() {
		if name := tool.Get("name").Str; strings.HasPrefix(name, "File") || name == "TableQuery" {
			size += len(tool.Raw)
		}
	}
	assert.InDelta(t, 1250, size, 250, "every request pays for the file tools' schemas")
}
