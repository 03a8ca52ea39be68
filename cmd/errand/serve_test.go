package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/bot/slack/slacktest"
	"errand/bot/telegram/telegramtest"
)

func (w *world) health() int {
	w.t.Helper()
	response, err := http.Get(w.url("/healthz"))
	require.NoError(w.t, err)
	require.NoError(w.t, response.Body.Close())
	return response.StatusCode
}

func TestWrongSettingIsNamedAtStart(t *testing.T) {
	for name, value := range map[string]string{
		"TELEGRAM_BOT_TOKEN":  "1234:wrong-token-that-opens-nothing-at-all",
		"SLACK_BOT_TOKEN":     "xoxb-wrong-token",
		"TELEGRAM_API_URL":    "127.0.0.1 port 1",
		"OPENAI_BASE_URL":     "ftp://127.0.0.1",
		"ERRAND_TIMEZONE":     "Mars/Olympus",
		"ERRAND_OWNER":        "somebody",
		"ERRAND_LISTEN":       "127.0.0.1:port",
		"ERRAND_DATABASE_URL": "postgres://errand:wrong-password@127.0.0.1:port/errand",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).useSlack(socketMode)
			w.env[name] = value

			err := w.launch()
			require.ErrorContains(t, err, name)
			assert.NotContains(t, err.Error()+w.log.String(), "wrong-")
		})
	}
}

func TestServiceStartsWhilePlatformsAndModelAreDown(t *testing.T) {
	w := newWorld(t).useSlack(signedHTTP)
	w.telegram.Fail(func(string) *telegramtest.Fault { return &telegramtest.Fault{Status: 502} })
	w.slack.Fail(func(string) *slacktest.Fault { return &slacktest.Fault{Status: 503} })
	w.modelAlways(llmtest.Answer{Status: 503})
	w.importJobs(`{"schedule": "in 1m", "message": "For Slack"}`, `{"owner": "telegram:200", "schedule": "in 1m", "message": "For Telegram"}`)
	w.start()
	assert.Equal(t, http.StatusOK, w.health())
	w.none(w.advance(time.Minute))

	w.telegram.Fail(nil)
	w.slack.Fail(nil)
	assert.Len(t, w.advance(time.Minute), 2)
	w.one(w.user("telegram:200").say("/jobs"), "no jobs")
}

// Every world's log is searched for secrets. Here the servers quote them back.
func TestSecretsThatServersQuoteStayOutOfTheLog(t *testing.T) {
	w := newWorld(t)
	echo := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		out.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(out, `{"ok": false, "error_code": 400, "description": %q, "error": {"message": %[1]q}}`,
			"Cannot reach "+r.URL.Path+" with "+r.Header.Get("Authorization"))
	}))
	defer echo.Close()
	w.env["TELEGRAM_API_URL"], w.env["OPENAI_BASE_URL"], w.env["ERRAND_LOG_LEVEL"] = echo.URL, echo.URL, "debug"
	w.useSlack(signedHTTP).start().importJobs(hourlyJob)

	notice := w.one(w.advance(61*time.Minute), "Cannot reach")
	assert.NotContains(t, notice.Text, modelKey)
	assert.Contains(t, w.log.String(), "Cannot reach")
	w.stop()
}

func TestUnreadableDatabaseStopsTheStartAndIsLeftUntouched(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_DATABASE_URL"] = ""
	path := filepath.Join(w.env["ERRAND_DATA_DIR"], "errand.db")
	whole, err := migratedSQLite()
	require.NoError(t, err)

	for _, content := range []string{strings.Repeat("not a database ", 1000), string(whole[:len(whole)/2])} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		require.ErrorContains(t, w.launch(), path)
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.True(t, string(after) == content, "the file was changed")
	}
}

func TestNewerDatabaseStopsTheStart(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(digestJob)
	_, err := w.service.store.Queue.DB.ExecContext(t.Context(), `INSERT INTO migrations (id) VALUES ('9999_future')`)
	require.NoError(t, err)
	w.stop()

	require.ErrorContains(t, w.launch(), "newer version")
	_, err = w.errand("export")
	require.ErrorContains(t, err, "newer version")
}

func TestSQLiteTakesOneService(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_DATABASE_URL"] = ""
	w.start()

	_, err := w.errand("serve")
	require.ErrorContains(t, err, "already serving")
	w.one(w.member.say("/jobs"))
}

func TestGracefulStopFinishesTheRunInHand(t *testing.T) {
	w := newWorld(t)
	w.importJobs(hourlyJob)
	w.jump(time.Hour)
	slow, release := held(reports("Finished."))
	w.model.Script(slow)
	ctx, interrupt := context.WithCancel(t.Context())
	p := w.process()
	p.ctx = ctx
	stopped := make(chan error)
	go func() { stopped <- run(p, nil) }()

	w.model.Await(t, 1)
	w.until("the service to serve", func() bool { return strings.Contains(w.log.String(), "msg=serving") })
	interrupt()
	w.until("the service to begin its stop", func() bool { return strings.Contains(w.log.String(), "msg=stopping") })
	release()
	require.NoError(t, <-stopped)

	w.one(w.start().unread(), "Finished.")
	assert.Equal(t, 1, w.modelCalls())
	assert.NotContains(t, w.member.history("Hourly"), "twice")
}
