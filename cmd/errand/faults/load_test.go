//go:build linux

package faults

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"errand/agent/llm"
	"errand/agent/llm/llmtest"
	"errand/bot/slack/slacktest"
	"errand/scheduler"
)

const (
	interval = 5 * time.Second // of every recurring job
	// The load's sources, each of which acts once in an interval.
	feeds, hooks, telegramTalkers, slackTalkers = 2, 2, 3, 2
	// importedName is that of jobs which are stored beside the load, and never due. It is short, so that a million fit in a file.
	importedName  = "I"
	telegramTurns = `SELECT count(*) FROM turns WHERE key LIKE 'telegram %'`
	// These bound what one source does. Its tries outlast an import of a million jobs.
	mostActs, mostTries = 100_000, 720
)

// Everything that must arrive carries a marker of its own, by which it is followed.
var (
	marker       = regexp.MustCompile(`\bm\d{7}\b`)
	webhookBody  = regexp.MustCompile(`call (m\d{7})`)
	agentRequest = regexp.MustCompile(`Please arrange (m\d{7})`)
)

// load is the jobs of a world, and the people, callers and feeds that keep it busy.
type load struct {
	*world
	firstDue map[string]time.Time // of each recurring job
	markers  atomic.Int64
	sources  sync.WaitGroup
	halt     context.CancelFunc

	mu sync.Mutex
	// acts has the markers that each source gave, in order, by its job or its account.
	acts map[string][]string
}

func telegramAccount(user int) string { return fmt.Sprint("telegram:", user) }
func slackUser(number int) string     { return fmt.Sprint("U", number+1) }
func feedJob(number int) string       { return fmt.Sprint("feed", number) }
func hookJob(number int) string       { return fmt.Sprint("hook", number) }
func talker(number int) int           { return 200 + number }

// startLoad starts the nodes, and returns once every source is at work.
func (w *world) startLoad(jobs int) *load {
	l := &load{world: w, firstDue: map[string]time.Time{}, acts: map[string][]string{}}
	w.model.Answer(l.think)
	var members []string
	for i := range telegramTalkers {
		members = append(members, telegramAccount(talker(i)))
	}
	w.env["ERRAND_MEMBERS"] = strings.Join(members, ",")
	for i := range 2 * slackTalkers {
		w.slack.AddUser(slacktest.User{ID: slackUser(i), Name: "Member", Timezone: "UTC"})
	}
	w.start()
	w.importJobs(l.jobs(jobs))
	until(w.t, "the watches' first looks", func() bool { return w.count(`SELECT count(*) FROM memories WHERE baseline <> ''`) == feeds })

	ctx, halt := context.WithCancel(w.t.Context())
	l.halt = halt
	w.t.Cleanup(l.sources.Wait)
	for i := range feeds {
		l.keepActing(ctx, feedJob(i), func(int, string) bool { return true }) // the feed shows its acts
	}
	for i := range hooks {
		l.keepActing(ctx, hookJob(i), l.caller(hookJob(i)))
	}
	for i := range telegramTalkers {
		l.keepActing(ctx, telegramAccount(talker(i)), func(n int, mark string) bool {
			w.telegram.Say(int64(talker(i)), request(n+i, mark))
			return true
		})
	}
	for i := range slackTalkers {
		l.keepActing(ctx, "slack:"+slackUser(i), l.slackWriter(slackUser(i)))
	}
	return l
}

// jobs spreads recurring jobs over the interval, two to a chat: watches, then tasks and reminders.
func (l *load) jobs(count int) (jobs []scheduler.FileJob) {
	require.Greater(l.t, count, feeds+slackTalkers, "-jobs is too small")
	site, begin := l.serve(l.showFeed), time.Now().Add(time.Second).Truncate(time.Millisecond)
	for i := range count {
		job := scheduler.FileJob{ID: fmt.Sprint("job", i), Owner: telegramAccount(1000 + i/2), Name: "Recurring", Schedule: "every 5s"}
		switch {
		case i < feeds:
			job.ID, job.Watch = feedJob(i), site+"/"+feedJob(i)
		case i < feeds+slackTalkers:
			job.Owner, job.Prompt = "slack:"+slackUser(slackTalkers+i-feeds), "Find something."
		case i%3 == 0:
			job.Prompt = "Find something."
		default:
			job.Message = "Stand up."
		}
		job.NextRun = begin.Add(interval * time.Duration(i) / time.Duration(count)).Truncate(time.Millisecond)
		l.firstDue[job.ID], jobs = job.NextRun, append(jobs, job)
	}
	for i := range hooks {
		jobs = append(jobs, scheduler.FileJob{ID: hookJob(i), Owner: telegramAccount(300 + i),
			Name: "Hook", Schedule: "on webhook", Prompt: "Say what came."})
	}
	return jobs
}

func (l *load) newMarker() string { return fmt.Sprintf("m%07d", l.markers.Add(1)) }

// keepActing has a source act once in each interval. It repeats an act until that is acknowledged.
func (l *load) keepActing(ctx context.Context, source string, act func(n int, mark string) (acknowledged bool)) {
	_, offset := l.weather.draw()
	l.sources.Go(func() {
		time.Sleep(offset * (interval / longestLag))
		for n := 0; n < mostActs && ctx.Err() == nil; n++ {
			mark := l.newMarker()
			l.mu.Lock()
			l.acts[source] = append(l.acts[source], mark)
			l.mu.Unlock()
			for tries := 1; l.t.Context().Err() == nil && !act(n, mark); tries++ {
				if time.Sleep(250 * time.Millisecond); tries == mostTries {
					l.t.Errorf("%s of %s was never acknowledged", mark, source)
					return
				}
			}
			select {
			case <-ctx.Done():
			case <-time.After(interval):
			}
		}
	})
}

// request asks for a reminder in one of the ways that need no model, or through the agent.
func request(n int, mark string) string {
	return []string{"Please arrange ", "remind me in 5 seconds to do ", "/remind in 5s do "}[n%3] + mark
}

func (l *load) slackWriter(user string) func(int, string) bool {
	return func(n int, mark string) bool {
		ctx, cancel := context.WithTimeout(l.t.Context(), callTimeout)
		defer cancel()
		const event = `{"type": "message", "channel_type": "im", "user": %q, "channel": "D%[1]s", "text": %q, "ts": "1700000000.%s"}`
		return l.slack.Emit(ctx, fmt.Sprintf(event, user, request(n%2, mark), mark[1:])) == nil
	}
}

func (l *load) caller(job string) func(int, string) bool {
	token := l.errand("token", "--job", job)
	return func(_ int, mark string) bool {
		call, _ := http.NewRequest(http.MethodPost, l.front+"/hooks/"+job, strings.NewReader("call "+mark))
		call.Header = http.Header{"Authorization": {"Bearer " + token}, "Idempotency-Key": {mark}}
		response, err := l.client.Do(call)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusAccepted
	}
}

// showFeed serves a feed with an entry for each of its source's latest acts.
func (l *load) showFeed(w http.ResponseWriter, r *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	marks := l.acts[strings.TrimPrefix(r.URL.Path, "/")]
	w.Header().Set("Content-Type", "application/rss+xml")
	fmt.Fprint(w, `<rss version="2.0"><channel><title>News</title>`)
	for _, mark := range marks[max(0, len(marks)-50):] {
		fmt.Fprintf(w, `<item><guid>%s</guid><title>Entry %[1]s</title></item>`, mark)
	}
	fmt.Fprint(w, `<item><guid>first</guid><title>The first entry</title></item></channel></rss>`)
}

// think is the model. A task's every answer is new, so a report that came from a second run would show.
func (l *load) think(request llmtest.Request) llmtest.Answer {
	last := request.Last()
	called, asked := webhookBody.FindStringSubmatch(last.Text), agentRequest.FindStringSubmatch(last.Text)
	switch {
	case request.Offers("Report") && called != nil:
		return llmtest.Call("Report", `{"text": "Got `+called[1]+`"}`)
	case request.Offers("Report"):
		return llmtest.Call("Report", `{"text": "Found `+l.newMarker()+`"}`)
	case last.Role == llm.User && asked != nil:
		return llmtest.Call("ScheduleWakeup", `{"when": "in 5s", "message": "do `+asked[1]+`"}`)
	}
	return llmtest.Say("")
}

// finish ends the load and the bad weather, waits for the nodes to catch up by themselves, and stops them.
func (l *load) finish() {
	l.log.note("the load ends")
	l.weather.set(0)
	l.halt()
	l.sources.Wait()
	ended := time.Now().UTC()
	written := 0
	for i := range telegramTalkers {
		written += len(l.acts[telegramAccount(talker(i))])
	}
	until(l.t, "every message from Telegram to be stored", func() bool { return l.count(telegramTurns) >= written })
	until(l.t, "every job to have had its time since the load ended", func() bool {
		return l.count(`SELECT count(*) FROM jobs WHERE wake_at < $1`, ended.Add(interval)) == 0
	})
	for i := range feeds {
		until(l.t, "a last look at each feed", func() bool {
			return l.count(`SELECT count(*) FROM runs WHERE job_id = $1 AND due_at > $2 AND state IN ('quiet', 'reported')`, feedJob(i), ended) > 0
		})
	}
	// Only the clock is stopped. Nothing wakes a lane that was left behind, so it would show.
	until(l.t, "the recurring jobs to be taken off the clock", func() bool {
		_, err := l.db.Exec(`UPDATE jobs SET wake_at = NULL WHERE NOT once AND name <> $1`, importedName)
		return err == nil
	})
	until(l.t, "all work to be done", func() bool {
		return l.count(`SELECT (SELECT count(*) FROM turns WHERE NOT done) + (SELECT count(*) FROM jobs WHERE once AND wake_at IS NOT NULL) +
			(SELECT count(*) FROM runs WHERE finished_at IS NULL) + (SELECT count(*) FROM outbox WHERE state = 'pending')`) == 0
	})
	for _, n := range l.nodes {
		n.stop()
	}
}
