package main

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/bot/slack/slacktest"
	"errand/bot/telegram/telegramtest"
	"errand/configs"
	"errand/scheduler"
	"errand/storage"
	"errand/storage/storagetest"
)

const (
	modelKey = "sk-made-up-model-key"
	// patience is how long a wait lasts before it fails the test.
	patience = 30 * time.Second
	day      = 24 * time.Hour
)

// world is the real service among stand-ins for all that it talks to. Its clock stands still until
// a test moves it, and starts on Monday 1 March 2027 at 08:00 UTC.
type world struct {
	t        *testing.T
	env      configs.Values // read at each start and by each command
	telegram *telegramtest.Server
	slack    *slacktest.Server // connected by useSlack
	model    *llmtest.Server
	site     *site
	service  *service // nil unless it is running

	// The people are on Telegram, or on Slack after useSlack.
	owner, member, other, stranger user

	onlyHost       string // see process
	stdout, log    lockedBuffer
	errorsExpected bool // otherwise an error in the log fails the test

	clock                   atomic.Int64
	telegramRead, slackRead int
}

// newWorld makes the test parallel. The service runs once the test calls start.
func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t, telegram: telegramtest.New(t), slack: slacktest.New(t), model: llmtest.New(t), site: newSite(t)}
	w.setClock("2027-03-01T08:00:00Z")
	w.owner, w.member, w.other, w.stranger = w.user("telegram:100"), w.user("telegram:200"), w.user("telegram:300"), w.user("telegram:900")
	w.env = configs.Values{
		"ERRAND_LISTEN": "127.0.0.1:0", "ERRAND_TIMEZONE": "UTC", "ERRAND_FETCH_ALLOW": "127.0.0.1/32",
		"ERRAND_OWNER": w.owner.account, "ERRAND_MEMBERS": w.member.account + "," + w.other.account,
		"ERRAND_MODEL": "stand-in", "OPENAI_API_KEY": modelKey, "OPENAI_BASE_URL": w.model.URL,
		"TELEGRAM_BOT_TOKEN": telegramtest.Token, "TELEGRAM_API_URL": w.telegram.URL, "SLACK_API_URL": w.slack.APIURL,
	}
	w.useEmptyDatabase()
	t.Cleanup(w.end)
	return w
}

// useEmptyDatabase points the next start or command at a new installation.
func (w *world) useEmptyDatabase() {
	options := storagetest.Options(w.t)
	w.t.Cleanup(w.stop) // before the database is dropped
	w.env["ERRAND_DATA_DIR"], w.env["ERRAND_DATABASE_URL"] = options.DataDir, options.DatabaseURL
	if options.DatabaseURL == "" {
		file, err := migratedSQLite()
		require.NoError(w.t, err)
		require.NoError(w.t, os.WriteFile(filepath.Join(options.DataDir, "errand.db"), file, 0o600))
	}
}

// migratedSQLite spares each test the migrations.
var migratedSQLite = sync.OnceValues(func() ([]byte, error) {
	folder, err := os.MkdirTemp("", "errand")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	store, err := storage.Open(context.Background(), storage.Options{DataDir: folder, Now: time.Now, Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		err = store.Close()
	}
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(folder, "errand.db"))
})

// end holds every test to what must always be true.
func (w *world) end() {
	w.stop()
	for _, request := range w.model.Requests() {
		assert.Empty(w.t, request.Refusal, "the provider refused a request")
	}
	for _, secret := range []string{modelKey, telegramtest.Token, slacktest.BotToken, slacktest.AppToken, slacktest.SigningSecret} {
		assert.NotContains(w.t, w.log.String(), secret)
	}
	assert.False(w.t, !w.errorsExpected && strings.Contains(w.log.String(), "level=ERROR"), "the service logged an error")
	if w.t.Failed() {
		w.t.Logf("the service's log:\n%s", w.log.String())
	}
}

func (w *world) process() *process {
	return &process{ctx: context.Background(), environment: maps.Clone(w.env), stdout: &w.stdout, stderr: &w.log, now: w.now, unpaced: true, onlyHost: w.onlyHost}
}

// launch starts the service, and does not wait for the work that it finds.
func (w *world) launch() error {
	in, err := openInstance(w.process())
	if err != nil {
		return err
	}
	if w.service, err = startService(in); err != nil {
		return errors.Join(err, in.store.Close())
	}
	if w.env["SLACK_SIGNING_SECRET"] != "" {
		w.slack.DeliverTo(w.url(""))
	}
	return nil
}

// start starts the service and settles.
func (w *world) start() *world {
	w.t.Helper()
	require.NoError(w.t, w.launch())
	w.settle()
	return w
}

// stop interrupts the work in hand, as a crash does.
func (w *world) stop() {
	w.t.Helper()
	if running := w.service; running != nil {
		w.service = nil
		assert.NoError(w.t, errors.Join(running.stop(0), running.store.Close()))
	}
}

func (w *world) restart() {
	w.t.Helper()
	w.stop()
	w.start()
}

// url is the address of a path on the running service.
func (w *world) url(path string) string { return "http://" + w.service.address + path }

// errand runs a subcommand, and returns what it printed.
func (w *world) errand(args ...string) (string, error) {
	var out strings.Builder
	p := w.process()
	p.stdout = &out
	err := run(p, args)
	return out.String(), err
}

// mustErrand runs a subcommand that has to succeed.
func (w *world) mustErrand(args ...string) string {
	w.t.Helper()
	out, err := w.errand(args...)
	require.NoError(w.t, err)
	return strings.TrimSpace(out)
}

// file writes a file and returns its path.
func (w *world) file(content string) string {
	path := filepath.Join(w.t.TempDir(), "file")
	require.NoError(w.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// importJobs imports jobs, each a JSON object. Those that name no owner are the member's.
func (w *world) importJobs(jobs ...string) {
	w.t.Helper()
	w.mustErrand("import", "--owner", w.member.account, w.file(`{"version": 1, "jobs": [`+strings.Join(jobs, ",")+`]}`))
}

// jobs is what errand export lists.
func (w *world) jobs() []scheduler.FileJob {
	w.t.Helper()
	var file struct{ Jobs []scheduler.FileJob }
	require.NoError(w.t, json.Unmarshal([]byte(w.mustErrand("export")), &file))
	return file.Jobs
}

// job is the exported job with that name.
func (w *world) job(name string) scheduler.FileJob {
	w.t.Helper()
	jobs := w.jobs()
	for _, job := range jobs {
		if job.Name == name {
			return job
		}
	}
	require.FailNowf(w.t, "no such job", "%q is not among %+v", name, jobs)
	return scheduler.FileJob{}
}

func (w *world) now() time.Time { return time.UnixMilli(w.clock.Load()).UTC() }

// setClock only sets the clock. While the service is stopped, that is downtime.
func (w *world) setClock(rfc3339 string) { w.clock.Store(w.instant(rfc3339).UnixMilli()) }

func (w *world) instant(rfc3339 string) time.Time {
	at, err := time.Parse(time.RFC3339, rfc3339)
	require.NoError(w.t, err)
	return at
}

// jump moves the clock in one step and waits for nothing. It suits a test that holds up the model.
func (w *world) jump(d time.Duration) {
	w.t.Helper()
	w.clock.Add(d.Milliseconds())
	if w.service != nil {
		w.wake()
	}
}

// advance lets time pass, and settles at each moment at which something is due.
// It returns the messages that the test has not yet seen.
func (w *world) advance(d time.Duration) messages {
	w.t.Helper()
	for end := w.now().Add(d); ; {
		w.settle()
		if !w.now().Before(end) {
			return w.unread()
		}
		next := w.nextDue()
		if next.IsZero() || next.After(end) {
			next = end
		}
		w.clock.Store(max(next.UnixMilli(), w.clock.Load()))
	}
}

func (w *world) advanceTo(rfc3339 string) messages {
	w.t.Helper()
	return w.advance(w.instant(rfc3339).Sub(w.now()))
}

// nextDue is when a job or a sleeping lane next needs attention, or zero.
func (w *world) nextDue() time.Time {
	store := w.service.store
	next, found, err := store.Read(w.t.Context()).EarliestWake()
	require.NoError(w.t, err)
	if !found || !w.service.settings.Get().Scheduling {
		next = time.Time{}
	}
	var sleeper sql.NullInt64
	require.NoError(w.t, store.Queue.Reader.QueryRowContext(w.t.Context(), "SELECT min(wake_at) FROM lanes").Scan(&sleeper))
	if at := time.UnixMilli(sleeper.Int64); sleeper.Valid && (next.IsZero() || at.Before(next)) {
		return at
	}
	return next
}

func (w *world) wake() {
	_, err := w.service.jobs.Tick(w.t.Context())
	require.NoError(w.t, errors.Join(err, w.service.store.Queue.WakeSleepers(w.t.Context())))
}

// settle returns once the service has done all that it will do before the clock moves,
// so that a test can say that nothing was sent.
func (w *world) settle() {
	w.t.Helper()
	w.telegram.AwaitConfirmed(w.t)
	idle := func() bool {
		idle, err := w.service.store.Queue.Idle(w.t.Context())
		require.NoError(w.t, err)
		return idle
	}
	w.wake()
	w.until("the service to be idle", func() bool {
		wasIdle := idle()
		if next := w.nextDue(); !next.IsZero() && !next.After(w.now()) {
			w.wake()
			return false
		}
		return wasIdle && idle()
	})
}

// until waits for a condition that sends no signal.
func (w *world) until(what string, done func() bool) {
	w.t.Helper()
	timeout := time.After(patience)
	for pause := time.Millisecond; !done(); pause = min(pause+time.Millisecond, 20*time.Millisecond) {
		select {
		case <-timeout:
			require.FailNow(w.t, "gave up waiting for "+what, w.unread().text())
		case <-time.After(pause):
		}
	}
}

// lockedBuffer can be read while the service writes to it.
type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
