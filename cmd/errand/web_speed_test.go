//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"errand/configs"
	"errand/storage"
	"errand/storage/storagetest"
)

// BenchmarkPages times every page with 100,000 jobs and 1,000,000 runs. Beside the mean it reports the
// quickest answer and this process's CPU time, which a busy machine distorts less.
func BenchmarkPages(b *testing.B) {
	options := storagetest.Options(b)
	crowd := storagetest.Seed(b, storagetest.Open(b, options), 100_000, 1_000_000)
	in, err := openInstance(&process{ctx: b.Context(), stdout: io.Discard, stderr: b.Output(), now: time.Now, environment: configs.Values{
		"ERRAND_DATA_DIR": options.DataDir, "ERRAND_DATABASE_URL": options.DatabaseURL, "ERRAND_LISTEN": "127.0.0.1:0", "ERRAND_TIMEZONE": "Europe/Prague", "ERRAND_LOG_LEVEL": "warn",
		"OPENAI_BASE_URL": "http://127.0.0.1:1", "TELEGRAM_API_URL": "http://127.0.0.1:1", "SLACK_API_URL": "http://127.0.0.1:1/"}})
	require.NoError(b, err)
	defer in.store.Close()
	service, err := startService(in)
	require.NoError(b, err)
	defer func() { require.NoError(b, service.stop(0)) }()

	for _, who := range []struct {
		name, job string
		person    storage.Person
	}{{"owner", crowd.OwnersJob, crowd.Owner}, {"admin", crowd.AdminsJob, crowd.Admin}, {"member", crowd.MembersJob, crowd.Member}} {
		token := func(purpose storage.Purpose) (secret string) {
			require.NoError(b, in.store.Write(b.Context(), func(tx *storage.Tx) (err error) {
				secret, err = tx.IssueToken(storage.Token{Purpose: purpose, PersonID: who.person.ID})
				return err
			}))
			return secret
		}
		runs, err := in.store.Read(b.Context()).LatestRuns(who.job, 1)
		require.NoError(b, err)
		session, paths := token(storage.Session), strings.Fields(`
			jobs jobs?q=supplier jobs?q=supplier+9999 jobs?q=nothing jobs?q=99&after=CURSOR jobs?kind=watch jobs?whose=mine jobs?show=paused jobs?show=failing jobs?show=review
			jobs?show=stopped jobs?show=ended jobs?show=removed jobs?after=CURSOR jobs/JOB jobs/JOB/edit jobs/new calendar calendar?whose=all calendar/feed/FEED
			runs runs?before=500000 runs?show=reported runs?show=problems runs?show=open runs?job=JOB runs?job=JOB&show=problems runs?job=JOB&show=open runs/RUN
			conversations conversations/job:JOB conversations/web:WHO inbox me usage files assistants bridges tokens`)
		if who.person.Role == storage.Owner {
			paths = append(paths, "people", "audit", "connections", "providers", "settings/model", "setup/report")
		}
		fill := strings.NewReplacer("JOB", who.job, "WHO", who.name, "RUN", fmt.Sprint(runs[0].ID), "FEED", token(storage.CalendarToken),
			"CURSOR", storage.Job{ID: "j", CreatedAt: in.store.Now().Add(-90_000 * time.Second)}.Cursor())
		for _, path := range paths {
			b.Run(who.name+"/"+regexp.MustCompile(`\W`).ReplaceAllString(path, "_"), func(b *testing.B) { timePage(b, service.site, "/"+fill.Replace(path), session) })
		}
	}
}

func timePage(b *testing.B, site http.Handler, path, session string) {
	load := func() time.Duration {
		request, answer, start := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder(), time.Now()
		request.AddCookie(&http.Cookie{Name: "errand_session", Value: session})
		site.ServeHTTP(answer, request)
		require.Equal(b, http.StatusOK, answer.Code)
		return time.Since(start)
	}
	cpuTime := func() time.Duration {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	best := load() // which also parses the page's template
	before := cpuTime()
	for b.Loop() {
		best = min(best, load())
	}
	b.ReportMetric((cpuTime()-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
	b.ReportMetric(best.Seconds()*1000, "best-ms")
}
