//go:build linux

package faults

import (
	"database/sql"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/libtnb/sqlite"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/bot/slack/slacktest"
	"errand/bot/telegram/telegramtest"
	"errand/scheduler"
)

const (
	owner     = 100 // on Telegram; has no jobs, and so hears only of the service itself
	pollPause = 25 * time.Millisecond
	// callTimeout is how long a caller waits for a node before it tries again.
	callTimeout = 3 * time.Second
)

// world is an installation among stand-ins for all that it talks to.
type world struct {
	t        *testing.T
	env      map[string]string // read at each start
	folder   string
	postgres *postgres // nil on SQLite
	nodes    []*node
	front    string // the balancer's address
	client   *http.Client
	db       *sql.DB
	log      journal

	telegram *telegramtest.Server
	slack    *slacktest.Server
	model    *llmtest.Server
	weather  weather
}

// newWorld starts no node yet. One node hears from Slack over a socket, and several over HTTP.
func newWorld(t *testing.T, database *postgres, nodes int) *world {
	w := &world{t: t, folder: t.TempDir(), postgres: database, telegram: telegramtest.New(t), slack: slacktest.New(t), model: llmtest.New(t)}
	w.client = &http.Client{Timeout: callTimeout, Transport: &http.Transport{MaxIdleConnsPerHost: 128, IdleConnTimeout: 30 * time.Second}}
	w.weather.dice = rand.New(rand.NewPCG(*seed, 1))
	for i := range nodes {
		w.nodes = append(w.nodes, &node{w: w, number: i + 1})
	}
	w.front = w.balance()
	w.env = map[string]string{
		"ERRAND_DATA_DIR": w.folder, "ERRAND_LISTEN": "127.0.0.1:0", "ERRAND_TIMEZONE": "UTC", "ERRAND_FETCH_ALLOW": "127.0.0.1/32",
		"ERRAND_OWNER": telegramAccount(owner), "ERRAND_PERSON_DAY_TOKENS": "0", "ERRAND_INSTANCE_DAY_TOKENS": "0",
		"ERRAND_MODEL": "stand-in", "OPENAI_API_KEY": "sk-made-up", "OPENAI_BASE_URL": w.exposed(w.model.URL),
		"TELEGRAM_BOT_TOKEN": telegramtest.Token, "TELEGRAM_API_URL": w.exposed(w.telegram.URL), "TELEGRAM_SEND_RATE": "200",
		"SLACK_BOT_TOKEN": slacktest.BotToken, "SLACK_API_URL": w.exposed(w.slack.APIURL),
	}
	if nodes == 1 {
		w.env["SLACK_APP_TOKEN"] = slacktest.AppToken
	} else {
		w.env["SLACK_SIGNING_SECRET"] = slacktest.SigningSecret
		w.slack.DeliverTo(w.front)
	}
	w.openDatabase()
	t.Cleanup(w.end)
	return w
}

func (w *world) openDatabase() {
	var err error
	if w.postgres != nil {
		w.env["ERRAND_DATABASE_URL"] = w.postgres.url("errand")
		w.db, err = sql.Open("pgx", w.env["ERRAND_DATABASE_URL"])
	} else {
		w.db, err = sql.Open(sqlite.DriverName, "file:"+filepath.Join(w.folder, "errand.db")+"?_timezone=UTC&_time_format=sqlite&_pragma=busy_timeout(60000)")
		w.db.SetMaxIdleConns(0) // an open connection would spare a restarted node the recovery of the file
	}
	require.NoError(w.t, err)
}

func (w *world) start() {
	for _, n := range w.nodes {
		n.start()
	}
}

func (w *world) end() {
	for _, n := range w.nodes {
		if n.process != nil {
			_ = n.process.Kill()
			<-n.exited
		}
	}
	assert.NoError(w.t, w.db.Close())
	lines := w.log.all()
	whole := strings.Join(lines, "\n")
	assert.False(w.t, strings.Contains(whole, "panic:"), "a node panicked")
	if *logDir != "" {
		assert.NoError(w.t, os.WriteFile(filepath.Join(*logDir, strings.ReplaceAll(w.t.Name(), "/", "-")+".log"), []byte(whole), 0o600))
	} else if w.t.Failed() {
		w.t.Logf("the end of the log, all of which -logs keeps:\n%s", strings.Join(lines[max(0, len(lines)-100):], "\n"))
	}
}

// command inherits nothing from the test's environment, and dies with the test.
// It has a process group of its own, since a frozen member can get a whole group hung up on.
func (w *world) command(args ...string) *exec.Cmd {
	command := exec.Command(*binary, args...)
	command.Dir, command.SysProcAttr = w.folder, &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	for name, value := range w.env {
		command.Env = append(command.Env, name+"="+value)
	}
	return command
}

// errand runs a subcommand that has to succeed, and returns what it printed.
func (w *world) errand(args ...string) string {
	command := w.command(args...)
	var problems strings.Builder
	command.Stderr = &problems
	output, err := command.Output()
	require.NoError(w.t, err, problems.String())
	return strings.TrimSpace(string(output))
}

func (w *world) importJobs(jobs []scheduler.FileJob) {
	content, err := json.Marshal(struct {
		Version int                 `json:"version"`
		Jobs    []scheduler.FileJob `json:"jobs"`
	}{1, jobs})
	require.NoError(w.t, err)
	file := filepath.Join(w.t.TempDir(), "jobs.json")
	require.NoError(w.t, os.WriteFile(file, content, 0o600))
	w.errand("import", file)
}

// count answers a query for one number, or -1 while the database does not.
func (w *world) count(query string, args ...any) (n int) {
	if w.db.QueryRow(query, args...).Scan(&n) != nil {
		return -1
	}
	return n
}

// rows reads a query's rows into the fields that columns lists.
func rows[T any](w *world, query string, columns func(*T) []any) (all []T) {
	found, err := w.db.Query(query)
	require.NoError(w.t, err)
	defer found.Close()
	for found.Next() {
		var row T
		require.NoError(w.t, found.Scan(columns(&row)...))
		all = append(all, row)
	}
	require.NoError(w.t, found.Err())
	return all
}
