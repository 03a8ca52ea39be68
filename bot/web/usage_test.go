package web_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"errand/agent/models"
	"errand/bot"
	"errand/bot/web"
	"errand/configs"
	"errand/scheduler"
	"errand/storage"
	"errand/storage/storagetest"
)

// BenchmarkUsagePage is an admin's view of a month in which 10,000 jobs of 500 people made 1,000,000 requests.
func BenchmarkUsagePage(b *testing.B) {
	options := storagetest.Options(b)
	options.Now = func() time.Time { return time.Date(2027, 3, 25, 12, 0, 0, 0, time.UTC) }
	store, log := storagetest.Open(b, options), slog.New(slog.DiscardHandler)
	for _, rows := range []string{
		`requests (day, person_id, job_id, run_id, turn_id, model, input, cached, output, cost, created_at)
			SELECT '2027-03-' || substr('' || (101 + i % 25), 2), 1 + i % 500, 'job' || (i % 10000), i, 0, 'model', 900 + i % 77, 0, 50, 1000, CURRENT_TIMESTAMP
			FROM (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000) SELECT i FROM n) AS n`,
		`totals (period, person_id, job_id, requests, input, output, cost)
			SELECT '2027-03', person_id, job_id, count(*), sum(input), sum(output), sum(cost) FROM requests GROUP BY person_id, job_id
			UNION ALL SELECT day, person_id, '', count(*), sum(input), sum(output), sum(cost) FROM requests GROUP BY day, person_id
			UNION ALL SELECT day, -1, '', count(*), sum(input), sum(output), sum(cost) FROM requests GROUP BY day`,
	} {
		_, err := store.Queue.DB.ExecContext(b.Context(), "INSERT INTO "+rows)
		require.NoError(b, err)
	}
	request := httptest.NewRequest(http.MethodGet, "/usage", nil)
	require.NoError(b, store.Write(b.Context(), func(tx *storage.Tx) error {
		owner, err := tx.EnsureOwner()
		require.NoError(b, err)
		session, err := tx.IssueToken(storage.Token{Purpose: storage.Session, PersonID: owner.ID})
		request.AddCookie(&http.Cookie{Name: "errand_session", Value: session})
		return err
	}))
	parsed, err := configs.Parse(configs.Values{"ERRAND_DATA_DIR": options.DataDir})
	require.NoError(b, err)
	settings := configs.NewLive(parsed)
	site := web.New(web.Options{Store: store, Settings: settings, Platforms: &bot.Platforms{}, Logger: log,
		Jobs:     scheduler.New(scheduler.Options{Store: store, Settings: settings, Logger: log}),
		Sections: []web.Section{web.UsageSection(models.New(models.Options{Store: store, Settings: settings, Logger: log}))}})

	for b.Loop() {
		response := httptest.NewRecorder()
		site.ServeHTTP(response, request)
		require.Contains(b, response.Body.String(), "1,000,000")
	}
}
