package main

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/bot/slack/slacktest"
	"errand/bot/telegram/telegramtest"
	"errand/configs"
	"errand/scheduler"
	"errand/storage"
	"errand/storage/storagetest"
)

// bench is the real service on the real clock, among stand-ins that answer at once.
// Run these benchmarks with -benchtime 1x: each takes its own samples.
type bench struct {
	*testing.B
	*instance
	telegram *telegramtest.Server
	slack    *slacktest.Server
	model    *llmtest.Server
	env      configs.Values
}

var label = regexp.MustCompile(`errand-\d+\.`)

func newBench(b *testing.B, unpaced bool) *bench {
	w := &bench{B: b, telegram: telegramtest.New(b), slack: slacktest.New(b), model: llmtest.New(b)}
	database := storagetest.Options(b)
	w.env = configs.Values{"ERRAND_LISTEN": "127.0.0.1:0", "ERRAND_TIMEZONE": "UTC", "ERRAND_OWNER": "telegram:100,slack:UOWNER",
		"ERRAND_DATA_DIR": database.DataDir, "ERRAND_DATABASE_URL": database.DatabaseURL, "ERRAND_MODEL": "stand-in", "OPENAI_BASE_URL": w.model.URL, "ERRAND_MAX_TURNS": "1000",
		"TELEGRAM_BOT_TOKEN": telegramtest.Token, "TELEGRAM_API_URL": w.telegram.URL, "SLACK_API_URL": w.slack.APIURL}
	w.model.Answer(func(r llmtest.Request) llmtest.Answer { return llmtest.Say("done " + label.FindString(r.Last().Text)) })
	w.open(unpaced)
	b.ReportMetric(0, "ns/op")
	return w
}

func (w *bench) open(unpaced bool) {
	in, err := openInstance(&process{ctx: context.Background(), environment: w.env, stdout: io.Discard, stderr: io.Discard, now: time.Now, unpaced: unpaced})
	require.NoError(w, err)
	w.instance = in
	w.Cleanup(func() { require.NoError(w, in.store.Close()) })
}

func (w *bench) serve() {
	service, err := startService(w.instance)
	require.NoError(w, err)
	w.Cleanup(func() { require.NoError(w, service.stop(0)) })
}

// crowd stores n one-time tasks from a time on, each for a person of their own up to 10,000 people.
func (w *bench) crowd(first, n int, at time.Time, apart time.Duration, quiet bool) {
	jobs := func(yield func(scheduler.ImportEntry, error) bool) {
		for i := range n {
			job := scheduler.FileJob{Owner: fmt.Sprint("telegram:", 10_000+(first+i)%10_000), State: storage.Active,
				Schedule: at.Add(time.Duration(i) * apart).Format(time.RFC3339), Prompt: fmt.Sprintf("errand-%d.", first+i), Quiet: quiet}
			if !yield(scheduler.ImportEntry{FileJob: job}, nil) {
				return
			}
		}
	}
	_, err := w.jobs.Import(w.Context(), jobs, scheduler.ImportOptions{})
	require.NoError(w, err)
}

func soon(d time.Duration) time.Time { return time.Now().Add(d + time.Second).Truncate(time.Second) }

func (w *bench) reportMedian(unit string, samples int, sample func(i int) time.Duration) {
	took := make([]time.Duration, samples)
	for i := range took {
		took[i] = sample(i)
	}
	slices.Sort(took)
	w.ReportMetric(float64(took[samples/2].Microseconds())/1000, unit)
}

// BenchmarkLateness times due to delivered, for a task with an instant model, among many stored jobs.
func BenchmarkLateness(b *testing.B) {
	for _, stored := range []int{100, 10_000, 1_000_000} {
		b.Run(fmt.Sprint(stored, "-jobs"), func(b *testing.B) {
			w := newBench(b, false)
			w.crowd(100, stored, soon(day), time.Second, false)
			w.serve()
			first := soon(2 * time.Second)
			w.crowd(0, 15, first, time.Second, false)
			w.reportMedian("late-ms", 15, func(i int) time.Duration {
				w.telegram.Await(b, fmt.Sprintf("done errand-%d.", i))
				return time.Since(first.Add(time.Duration(i) * time.Second))
			})
		})
	}
}

// BenchmarkQuietBurst times 10,000 quiet runs that are due at once, with an instant model.
func BenchmarkQuietBurst(b *testing.B) {
	const runs = 10_000
	w := newBench(b, false)
	w.model.Answer(func(llmtest.Request) llmtest.Answer { return findsNothing() })
	w.crowd(0, runs, time.Now(), 0, true)
	began := time.Now()
	w.serve()
	for idle := false; !idle; time.Sleep(100 * time.Millisecond) {
		_, waiting, err := w.store.Read(b.Context()).EarliestWake()
		require.NoError(b, err)
		idle, err = w.store.Queue.Idle(b.Context())
		require.NoError(b, err)
		idle = idle && !waiting
	}
	b.ReportMetric(time.Since(began).Seconds(), "seconds")
	require.Len(b, w.model.Requests(), runs)
}

// BenchmarkReportBurst times 600 reports that are due at once, with a model that takes a second and Telegram's pacing on.
func BenchmarkReportBurst(b *testing.B) {
	const reports = 600
	w := newBench(b, false)
	w.model.Answer(func(llmtest.Request) llmtest.Answer { time.Sleep(time.Second); return llmtest.Say("done") })
	w.crowd(0, reports, time.Now(), 0, false)
	began := time.Now()
	w.serve()
	for len(w.telegram.Messages()) < reports {
		time.Sleep(20 * time.Millisecond)
	}
	b.ReportMetric(reports/time.Since(began).Seconds(), "reports/s")
}

// BenchmarkAnswers has many people write to the agent, one after another. It is long enough for a CPU profile.
func BenchmarkAnswers(b *testing.B) {
	const people = 1000
	w := newBench(b, true)
	w.crowd(0, people, soon(day), time.Second, false)
	w.serve()
	w.reportMedian("reply-ms", people, func(i int) time.Duration {
		began := time.Now()
		w.telegram.Say(int64(10_000+i), fmt.Sprintf("errand-%d.", i))
		w.telegram.Await(b, fmt.Sprintf("done errand-%d.", i))
		return time.Since(began)
	})
}

// BenchmarkChat times a message in to its answer out, for each thing that people do in chat, on both platforms.
func BenchmarkChat(b *testing.B) {
	for _, stored := range []int{100, 100_000} {
		b.Run(fmt.Sprint(stored, "-jobs"), func(b *testing.B) {
			w := newBench(b, true)
			w.crowd(0, stored, soon(day), time.Second, false)
			w.slack.AddUser(slacktest.User{ID: "UOWNER", Timezone: "UTC"})
			w.env["SLACK_BOT_TOKEN"], w.env["SLACK_APP_TOKEN"] = slacktest.BotToken, slacktest.AppToken
			w.open(true)
			w.serve()
			for _, platform := range []string{"telegram", "slack"} {
				for _, step := range [][2]string{
					{"agent", "errand-%d."}, {"shortcut", "remind me in 2 hours to stretch %d"}, {"add", "/add daily 09:00 job %d"}, {"jobs", "/jobs %d"},
					{"pause", "/pause job %d"}, {"resume", "/resume job %d"}, {"history", "/history job %d"}, {"remove", "/remove job %d"},
				} {
					w.reportMedian(platform+"-"+step[0]+"-ms", 9, func(i int) time.Duration { return w.exchange(platform, fmt.Sprintf(step[1], i)) })
				}
			}
		})
	}
}

// exchange has the owner write, and times the first message that answers.
func (w *bench) exchange(platform, text string) time.Duration {
	time.Sleep(50 * time.Millisecond) // the turn before may still be tidying up
	began := time.Now()
	if platform == "telegram" {
		before := len(w.telegram.Messages())
		w.telegram.Say(100, text)
		w.telegram.AwaitThat(w.B, "an answer", func() bool { return len(w.telegram.Messages()) > before })
		return time.Since(began)
	}
	earlier := w.slack.Messages()
	if command, ok := strings.CutPrefix(text, "/"); ok {
		w.slack.Command(w.B, "UOWNER", "UOWNER", command)
	} else {
		w.slack.DirectMessage(w.B, "UOWNER", text)
	}
	w.slack.AwaitMatch(w.B, func(m slacktest.Message) bool { return len(earlier) == 0 || m.TS > earlier[len(earlier)-1].TS })
	return time.Since(began)
}
