package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"errand/configs"
	"errand/scheduler"
	"errand/storage"
	"errand/storage/storagetest"
)

// BenchmarkAPI times the lists and the metrics with 100,000 jobs and 1,000,000 runs.
func BenchmarkAPI(b *testing.B) {
	options := storagetest.Options(b)
	crowd := storagetest.Seed(b, storagetest.Open(b, options), 100_000, 1_000_000)
	env := configs.Values{"ERRAND_DATA_DIR": options.DataDir, "ERRAND_DATABASE_URL": options.DatabaseURL, "ERRAND_LISTEN": "127.0.0.1:0", "ERRAND_LOG_LEVEL": "warn"}
	for _, address := range []string{"OPENAI_BASE_URL", "TELEGRAM_API_URL", "SLACK_API_URL"} {
		env[address] = "http://127.0.0.1:1"
	}
	in, err := openInstance(&process{ctx: b.Context(), environment: env, stdout: io.Discard, stderr: b.Output(), now: time.Now})
	require.NoError(b, err)
	defer in.store.Close()
	service, err := startService(in)
	require.NoError(b, err)
	defer func() { require.NoError(b, service.stop(0)) }()

	for _, person := range []storage.Person{crowd.Owner, crowd.Member} {
		token, err := in.jobs.NewAPIToken(b.Context(), scheduler.Caller{Person: person}, "benchmark")
		require.NoError(b, err)
		paths := strings.Fields("/api/v1/jobs /api/v1/jobs?limit=200 /api/v1/jobs?q=nothing /api/v1/proposals /api/v1/runs /api/v1/runs?outcome=problems")
		if person.Role == storage.Owner {
			paths = append(paths, "/metrics")
		}
		for _, path := range paths {
			b.Run(string(person.Role)+"/"+regexp.MustCompile(`\W`).ReplaceAllString(path, "_"), func(b *testing.B) {
				for b.Loop() {
					request, answer := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
					request.Header.Set("Authorization", "Bearer "+token)
					service.server.Handler.ServeHTTP(answer, request)
					require.Equal(b, http.StatusOK, answer.Code)
				}
			})
		}
	}
}
