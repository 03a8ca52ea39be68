package main

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/bot/slack/slacktest"
	"errand/bot/telegram/telegramtest"
	"errand/configs"
	"errand/scheduler"
	"errand/scheduler/settings"
	"errand/storage/secrets"
	"errand/storage/storagetest"
)

// without takes variables out of the environment, so that the page can set them.
func (w *world) without(variables ...string) *world {
	for _, variable := range variables {
		delete(w.env, variable)
	}
	return w
}

func (u user) trySaving(values configs.Values) error {
	return u.w.service.keeper.Save(u.w.t.Context(), u.caller(), settings.Edit{Values: values, Seen: math.MaxInt64})
}

func (w *world) saveSettings(values configs.Values) {
	w.t.Helper()
	require.NoError(w.t, w.owner.trySaving(values))
}

func (w *world) shownSettings() settings.Snapshot {
	snapshot, err := w.service.keeper.Show(w.t.Context(), w.owner.caller())
	require.NoError(w.t, err)
	return snapshot
}

func TestStoredSettingsOutlastARestartBeneathTheEnvironment(t *testing.T) {
	w := newWorld(t).without("OPENAI_API_KEY").start()
	w.saveSettings(configs.Values{"ERRAND_MAX_JOBS": " 7 ", "ERRAND_MAX_WAKEUPS": "8", "ERRAND_MAX_STEPS": "20", "OPENAI_API_KEY": modelKey})
	w.env["ERRAND_MAX_WAKEUPS"] = "9"
	w.restart()

	limits := w.service.settings.Get().Limits
	assert.Equal(t, []int{7, 9}, []int{limits.Jobs, limits.Wakeups})
	shown := w.shownSettings().Values
	assert.Equal(t, settings.Value{Text: "9", IsSet: true, Locked: true}, shown["ERRAND_MAX_WAKEUPS"])
	assert.Equal(t, settings.Value{IsSet: true}, shown["OPENAI_API_KEY"])
	w.member.say("Hello")
	assert.Equal(t, "Bearer "+modelKey, w.lastRequest().Header.Get("Authorization"))

	tx := w.service.store.Read(t.Context())
	rows, err := tx.Settings()
	require.NoError(t, err)
	require.Len(t, rows, 3, "a default is not stored")
	for _, row := range rows {
		assert.Equal(t, row.Name == "OPENAI_API_KEY", strings.HasPrefix(row.Value, secrets.Prefix))
	}
	log, err := tx.AuditLog(0, 3)
	require.NoError(t, err)
	assert.Equal(t, []string{"ERRAND_MAX_WAKEUPS = 8", "ERRAND_MAX_JOBS = 7", "OPENAI_API_KEY"}, []string{log[0].Detail, log[1].Detail, log[2].Detail})
}

func TestWrongEditStoresNothing(t *testing.T) {
	w := newWorld(t)
	w.start().stop()
	w.without("ERRAND_OWNER").start().owner.say("/role " + w.member.account + " admin")
	for _, wrong := range []struct{ variable, value, reason string }{
		{"ERRAND_MAX_JOBS", "many", "whole number"},
		{"ERRAND_CATCH_UP_WINDOW", "8d", "from 1h to 168h"},
		{"ERRAND_TIMEZONE", "Asia/Tokyo", "set in the environment"},
		{"ERRAND_SECRET_KEY", "a-made-up-secret-key", "only in the environment"},
		{"ERRAND_OWNER", w.member.account, "only by the owner"},
		{"ERRAND_SEARXNG_URL", "http://me:secret@127.0.0.1", "password"},
		{"ERRAND_MODEL_REASONING", "low\nhigh", "one line"},
		{"PATH", "/tmp", "not a setting"},
	} {
		err := w.member.trySaving(configs.Values{wrong.variable: wrong.value, "ERRAND_MAX_WAKEUPS": "5"})
		assert.Contains(t, configs.FaultsOf(err).Of(wrong.variable), wrong.reason)
	}
	require.ErrorIs(t, w.other.trySaving(configs.Values{"ERRAND_MAX_WAKEUPS": "5"}), scheduler.ErrAdminsOnly)
	assert.False(t, w.shownSettings().Values["ERRAND_MAX_WAKEUPS"].IsSet)
}

func TestOneOfTwoAdminsEditsWins(t *testing.T) {
	w := newWorld(t).start()
	owner, seen, results := w.owner.caller(), w.shownSettings().Version, make(chan error)
	save := func(variable, value string) error {
		return w.service.keeper.Save(t.Context(), owner, settings.Edit{Values: configs.Values{variable: value}, Seen: seen})
	}
	go func() { results <- save("ERRAND_MAX_JOBS", "5") }()
	go func() { results <- save("ERRAND_MAX_JOBS", "6") }()
	first, second := <-results, <-results
	assert.NotEqual(t, first == nil, second == nil)
	assert.ErrorContains(t, errors.Join(first, second), fmt.Sprint("another admin meanwhile, to ", w.service.settings.Get().Limits.Jobs))
	assert.NoError(t, save("ERRAND_MAX_WAKEUPS", "5"), "another value is no conflict")
}

func TestSecretFollowsNoChangeOfAddress(t *testing.T) {
	w := newWorld(t).without("OPENAI_API_KEY", "OPENAI_BASE_URL", "ERRAND_MODEL").start()
	elsewhere := llmtest.New(t)
	w.saveSettings(configs.Values{"OPENAI_BASE_URL": w.model.URL, "OPENAI_API_KEY": modelKey, "ERRAND_MODEL": "stand-in"})

	moved := configs.Values{"OPENAI_BASE_URL": elsewhere.URL}
	assert.Contains(t, configs.FaultsOf(w.owner.trySaving(moved)).Of("OPENAI_API_KEY"), "enter it again")
	_, err := w.service.keeper.Try(t.Context(), w.owner.caller(), moved)
	require.Error(t, err, "nor does a test send it there")
	w.saveSettings(configs.Values{"OPENAI_BASE_URL": w.model.URL + "/"})

	w.env["OPENAI_BASE_URL"] = elsewhere.URL
	w.restart()
	w.member.say("Hello")
	assert.NotContains(t, elsewhere.Await(t, 1)[0].Header.Get("Authorization"), modelKey)
	assert.Contains(t, w.shownSettings().Values["OPENAI_API_KEY"].Fault, "another address")
	w.saveSettings(configs.Values{"ERRAND_MAX_JOBS": "5"})
	w.saveSettings(configs.Values{"OPENAI_API_KEY": modelKey})
	w.member.say("Hello")
	assert.Contains(t, elsewhere.Await(t, 2)[1].Header.Get("Authorization"), modelKey)

	w.without("OPENAI_BASE_URL").env["OPENAI_API_KEY"] = modelKey
	w.restart()
	assert.Contains(t, configs.FaultsOf(w.owner.trySaving(moved)).Of("OPENAI_BASE_URL"), "changed there too")
}

func TestPlatformsFollowTheSettings(t *testing.T) {
	w := newWorld(t).without("TELEGRAM_BOT_TOKEN", "TELEGRAM_API_URL").start()
	w.importJobs(`{"schedule": "in 1m", "message": "Stretch"}`)
	w.none(w.advance(10 * time.Minute))

	w.saveSettings(configs.Values{"TELEGRAM_BOT_TOKEN": telegramtest.Token, "TELEGRAM_API_URL": w.telegram.URL})
	w.one(w.settled(), "Stretch")

	w.telegram, w.telegramRead = telegramtest.New(t), 0
	w.saveSettings(configs.Values{"TELEGRAM_BOT_TOKEN": telegramtest.Token, "TELEGRAM_API_URL": w.telegram.URL})
	w.one(w.other.say("/help"), "/remind")

	w.slack.AddUser(slacktest.User{ID: "U2", Name: "Member"})
	w.saveSettings(configs.Values{"TELEGRAM_BOT_TOKEN": "", "SLACK_BOT_TOKEN": slacktest.BotToken, "SLACK_APP_TOKEN": slacktest.AppToken})
	assert.Nil(t, w.service.platforms.Named("telegram"))
	w.one(w.user("slack:U2").say("/help"), "/errand remind")

	w.slack.DeliverTo(w.url(""))
	w.saveSettings(configs.Values{"SLACK_APP_TOKEN": "", "SLACK_SIGNING_SECRET": slacktest.SigningSecret})
	w.one(w.user("slack:U2").say("/help"), "/errand remind")
}

func TestOnlyTheEnvironmentsRefusedTokenStopsTheStart(t *testing.T) {
	const revoked = "424242:made-up-and-revoked"
	w := newWorld(t)
	w.errorsExpected, w.env["TELEGRAM_BOT_TOKEN"] = true, revoked
	require.ErrorContains(t, w.launch(), "TELEGRAM_BOT_TOKEN")

	w.without("TELEGRAM_BOT_TOKEN").start().saveSettings(configs.Values{"TELEGRAM_BOT_TOKEN": revoked})
	w.restart()
	assert.Contains(t, w.service.fronts.stateOf("telegram").Fault, "refused")
	w.saveSettings(configs.Values{"TELEGRAM_BOT_TOKEN": telegramtest.Token})
	assert.Empty(t, w.service.fronts.stateOf("telegram").Fault)
	w.one(w.member.say("/help"), "/remind")
	assert.NotContains(t, w.log.String(), revoked)
}

func TestStoredSettingThatBecameWrongDoesNotStopTheStart(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_MAIL_FROM"] = "errand@example.com"
	w.start().saveSettings(configs.Values{"ERRAND_SMTP_URL": "smtp://" + strings.TrimPrefix(w.site.URL, "http://"), "ERRAND_MAX_JOBS": "5"})
	w.without("ERRAND_MAIL_FROM").restart()
	assert.Empty(t, w.service.settings.Get().Mail.SMTPURL)
	assert.Equal(t, 5, w.service.settings.Get().Limits.Jobs)
	assert.Contains(t, w.shownSettings().Values["ERRAND_MAIL_FROM"].Fault, "email address")
}

func TestAnotherKeyStopsTheStartButNoOtherCommand(t *testing.T) {
	w := newWorld(t).without("OPENAI_API_KEY").start()
	w.saveSettings(configs.Values{"OPENAI_API_KEY": modelKey})
	w.stop()
	w.env["ERRAND_SECRET_KEY"] = "another-made-up-secret-key"
	require.ErrorIs(t, w.launch(), settings.ErrOtherKey)
	assert.Empty(t, w.jobs())
	assert.Equal(t, modelKey, w.without("ERRAND_SECRET_KEY").start().service.settings.Get().Model.APIKey)
}

func TestChangeOfSettingsHasItsConsequencesAtOnce(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"name": "Digest", "schedule": "daily 09:00", "prompt": "Sum up"}`)
	w.without("ERRAND_TIMEZONE", "ERRAND_MEMBERS", "OPENAI_API_KEY").restart()
	w.modelAlways(llmtest.Answer{Status: 401})
	w.advance(3 * day)
	require.EqualValues(t, "paused", w.job("Digest").State)

	w.modelAlways(llmtest.Say("ok"))
	w.saveSettings(configs.Values{"OPENAI_API_KEY": modelKey})
	w.settled()
	assert.EqualValues(t, "active", w.job("Digest").State, "the provider is asked at once")

	w.saveSettings(configs.Values{"ERRAND_TIMEZONE": "asia/tokyo", "ERRAND_MEMBERS": w.stranger.account, "ERRAND_LOG_LEVEL": "debug"})
	w.one(w.settled().to(w.member.account), "Asia/Tokyo")
	w.one(w.stranger.say("/help"), "/remind")
	assert.True(t, w.service.log.Enabled(t.Context(), slog.LevelDebug))
}

func TestEveryNodeFollowsAChangeOfSettings(t *testing.T) {
	storagetest.NeedsPostgres(t)
	w := newWorld(t).without("TELEGRAM_BOT_TOKEN").start()
	in, err := openInstance(w.process())
	require.NoError(t, err)
	second, err := startService(in)
	require.NoError(t, err)
	defer func() { assert.NoError(t, errors.Join(second.stop(0), in.store.Close())) }()

	w.saveSettings(configs.Values{"TELEGRAM_BOT_TOKEN": telegramtest.Token, "ERRAND_MAX_JOBS": "5"})
	w.until("the second node to connect", func() bool { return second.platforms.Named("telegram") != nil })
	assert.Equal(t, 5, second.settings.Get().Limits.Jobs)
	w.one(w.member.say("/help"), "/remind")
}
