package jobfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"errand/scheduler"
)

func readAll(t *testing.T, content string) (entries []scheduler.ImportEntry, err error) {
	path := filepath.Join(t.TempDir(), "jobs.json")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	file, err := Read(path, 100)
	if err != nil {
		return nil, err
	}
	for entry, err := range file.Entries() {
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	require.Len(t, entries, file.Count)
	return entries, nil
}

func TestWindowsFilesReadLikeCleanOnes(t *testing.T) {
	samples, err := filepath.Glob("testdata/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, samples)
	for _, sample := range samples {
		clean, err := os.ReadFile(sample)
		require.NoError(t, err)
		want, err := readAll(t, string(clean))
		require.NoError(t, err)

		crlf := strings.ReplaceAll(string(clean), "\n", "\r\n")
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		require.NoError(t, err)
		for _, saved := range []string{crlf, "\uFEFF" + crlf, wide} {
			got, err := readAll(t, saved)
			require.NoError(t, err)
			assert.Equal(t, want, got, sample)
		}
	}
}

func TestHermesHasThreeShapes(t *testing.T) {
	const job = `{"name": "Tea", "prompt": "Brew", "schedule": {"kind": "interval", "minutes": 30}, "deliver": ["origin"],
		"origin": {"platform": "slack", "chat_id": "D1", "user_id": "U1"}}`
	for _, file := range []string{`{"jobs": [` + job + `]}`, `[` + job + `]`, `{"jobs": {"a1": ` + job + `}}`} {
		entries, err := readAll(t, file)
		require.NoError(t, err)
		require.Len(t, entries, 1)
		assert.Equal(t, "every 1800s", entries[0].Schedule)
		assert.Equal(t, "slack:U1", entries[0].Room)
	}
}

func TestWrongFileSaysWhere(t *testing.T) {
	const claw = `{"name": "Tea", "payload": {"message": "x"}, `
	for _, test := range []struct{ file, want string }{
		{"", "line 1 is not valid JSON"},
		{"{\n\"jobs\": [\n{},\n]}", "line 4 is not valid JSON"},
		{"{\"jobs\": [\n{\"name\": \"caf\xe9\"}]}", "line 2 is not UTF-8"},
		{`{"tasks": []}`, "has the form"},
		{`{"jobs": 3}`, "has the form"},
		{`{"jobs": [], "jobs": [{}]}`, "has the form"},
		{`{"jobs": {"tea": {"schedule": "1h"}}}`, "has the form"},
		{`{"version": 2, "jobs": []}`, "version 2"},
		{`{"jobs": [{}, "tea"]}`, "job 2: a job is an object"},
		{`{"jobs": [{"times": "3", "name": "Tea"}]}`, `job 1 ("Tea"), field times: It must be a whole number`},
		{`{"jobs": [{"connections": "mail"}]}`, "field connections: It must be a list"},
		{`{"jobs": [{"nextRun": 5}]}`, "field nextRun"},
		{`{"jobs": [{"when": "1h"}]}`, `field "when"`},
		{`{"jobs": [{"owner": "slack:U1", "schedule": {"kind": "cron"}}]}`, "field schedule: It must be text"},
		{`{"jobs": [{"prompt": "` + strings.Repeat("x", largestJob) + `"}]}`, "1 MB"},
		{`{"jobs": [` + claw + `"schedule": {"kind": "every", "everyMs": "soon"}}]}`, `job 1 ("Tea"), field schedule.everyMs: It must be a number`},
		{`{"jobs": [` + claw + `"schedule": {"kind": "cron"}}]}`, "field schedule.expr: It is missing"},
		{`{"jobs": [` + claw + `"schedule": {"kind": "cron", "expr": "@daily"}, "activeHours": {"start": "early"}}]}`, "field activeHours"},
		{`[{"schedule": {"kind": "cron", "expr": "@daily"}}, {"prompt": "x"}]`, "job 2, field schedule.kind"},
	} {
		_, err := readAll(t, test.file)
		assert.ErrorContains(t, err, test.want)
	}
}

func TestLargeFileIsRefusedUnread(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "jobs.json"))
	require.NoError(t, err)
	defer file.Close()
	require.NoError(t, file.Truncate(100<<20+1))
	_, err = Read(file.Name(), 100)
	assert.ErrorContains(t, err, "100 MB")
}
