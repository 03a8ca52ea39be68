package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"errand/configs"
	"errand/storage/storagetest"
)

// timed runs a subcommand once, and reports its seconds under a name.
func timed(b *testing.B, name string, env configs.Values, args ...string) {
	began := time.Now()
	require.NoError(b, run(&process{ctx: b.Context(), environment: env, stdout: io.Discard, stderr: io.Discard, now: time.Now}, args))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(time.Since(began).Seconds(), "s/"+name)
}

func emptyInstallation(b *testing.B) configs.Values {
	options := storagetest.Options(b)
	storagetest.Open(b, options)
	return configs.Values{"ERRAND_DATA_DIR": options.DataDir, "ERRAND_DATABASE_URL": options.DatabaseURL}
}

// manyJobs writes a job file in which each person has ten jobs.
func manyJobs(b *testing.B, count int) string {
	schedules := []string{"weekdays 09:00", "every 90m", "30 7 * * 1-5", "2037-10-01T09:00:00Z"}
	jobs := make([]string, count)
	for i := range jobs {
		jobs[i] = fmt.Sprintf(`{"name": "Digest %d", "owner": "telegram:%d", "schedule": %q, "timezone": "Europe/Prague", "prompt": "Sum up what is new about topic %d in three lines"}`,
			i, 1000+i/10, schedules[i%len(schedules)], i)
	}
	path := filepath.Join(b.TempDir(), "jobs.json")
	require.NoError(b, os.WriteFile(path, []byte(`{"jobs": [`+strings.Join(jobs, ",\n")+`]}`), 0o600))
	return path
}

func BenchmarkImportAndExport(b *testing.B) {
	for _, count := range []int{100, 100_000, 500_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			env, file := emptyInstallation(b), manyJobs(b, count)
			timed(b, "dry-run", env, "import", "--dry-run", file)
			timed(b, "import", env, "import", file)
			timed(b, "again", env, "import", file)
			timed(b, "export", env, "export")
		})
	}
}

// BenchmarkBackupAndRestore moves 100,000 jobs with ten runs each.
func BenchmarkBackupAndRestore(b *testing.B) {
	source, backup := configs.Values{"ERRAND_DATA_DIR": b.TempDir()}, filepath.Join(b.TempDir(), "errand.backup")
	timed(b, "import", source, "import", manyJobs(b, 100_000))
	file := storagetest.OpenFile(b, source["ERRAND_DATA_DIR"])
	values := file.Texts(`SELECT CASE
		WHEN name IN ('job_id', 'owner_id') THEN 'jobs.' || replace(name, 'job_', '')
		WHEN name = 'key' THEN 'day.value' WHEN name = 'state' THEN '''reported'''
		WHEN name = 'report' THEN 'jobs.spec || hex(randomblob(40))'
		WHEN type = 'DATETIME' THEN 'jobs.created_at' WHEN pk OR NOT "notnull" THEN 'NULL' WHEN type = 'TEXT' THEN '''''' ELSE '0' END
		FROM pragma_table_info('runs') ORDER BY cid`)
	_, err := file.Exec("INSERT INTO runs SELECT " + strings.Join(values, ", ") + " FROM json_each('[0,1,2,3,4,5,6,7,8,9]') day CROSS JOIN jobs")
	require.NoError(b, err)
	timed(b, "backup", source, "backup", backup)

	env := emptyInstallation(b)
	timed(b, "restore", env, "restore", backup)
	timed(b, "backup", env, "backup", backup)
}
