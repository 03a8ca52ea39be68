package configs

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/joho/godotenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func defaults() map[string]string {
	all := map[string]string{}
	for name, field := range variables(reflect.TypeFor[Settings]()) {
		all[name] = field.Tag.Get("envDefault")
	}
	return all
}

func TestEverySettingHasOneOption(t *testing.T) {
	var described []string
	for _, option := range Options() {
		described = append(described, option.Variable)
		assert.NotEmpty(t, option.Label, option.Variable)
		assert.NotEmpty(t, option.Help, option.Variable)
		if option.SentTo != "" {
			assert.Contains(t, defaults(), option.SentTo)
		}
		for _, choice := range option.Choices {
			_, err := Parse(Values{option.Variable: choice})
			assert.NoError(t, err)
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(defaults())), described)
}

func TestSampleFileHasEverySettingWithItsDefault(t *testing.T) {
	sample, err := godotenv.Unmarshal(regexp.MustCompile(`(?m)^#(\w+=)`).ReplaceAllString(read(t, "errand.env"), "$1"))
	require.NoError(t, err)
	assert.Equal(t, defaults(), sample)
}

func TestManualHasEverySettingWithItsDefault(t *testing.T) {
	documented := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([A-Z_]+)` \\|([^|]*)\\|").FindAllStringSubmatch(read(t, "../docs/settings.md"), -1) {
		documented[row[1]] = strings.Trim(row[2], "` ")
	}
	assert.Equal(t, defaults(), documented)
}

func TestEverySecretIsScrubbed(t *testing.T) {
	values := Values{"SLACK_BOT_TOKEN": "xoxb-beside-the-others"}
	for _, option := range Options() {
		if option.Secret {
			values[option.Variable] = "made-up-" + option.Variable
		}
	}
	values["ERRAND_DATABASE_URL"] = "postgres://errand:made-up-password@127.0.0.1/errand"
	settings, err := Parse(values)
	require.NoError(t, err)
	assert.NotContains(t, NewLive(settings).Scrub(fmt.Sprint(values)), "made-up")
}

func TestValuesAreReadAsPeopleTypeThem(t *testing.T) {
	settings, err := Parse(Values{"ERRAND_PERSON_DAY_TOKENS": " 3,000,000 ", "ERRAND_CATCH_UP_WINDOW": "2d", "ERRAND_RUN_TIMEOUT": "1H 30M",
		"ERRAND_SCHEDULING": "Off", "ERRAND_TIMEZONE": "europe/prague", "ERRAND_MEMBERS": "Slack:u1; telegram:5", "ERRAND_MAX_JOBS": ""})
	require.NoError(t, err)
	assert.Equal(t, 3_000_000, settings.Budgets.PersonTokens)
	assert.Equal(t, 48*time.Hour, settings.CatchUpWindow)
	assert.Equal(t, 90*time.Minute, settings.Limits.RunTime)
	assert.False(t, settings.Scheduling)
	assert.Equal(t, "Europe/Prague", settings.Timezone)
	assert.Equal(t, Accounts{"slack:U1", "telegram:5"}, settings.Members)
	assert.Equal(t, 30, settings.Limits.Jobs)
}

func TestWrongValuesAreNamed(t *testing.T) {
	for _, wrong := range []struct{ variable, value, reason string }{
		{"ERRAND_PERSON_DAY_TOKENS", "-1", "at least 0"},
		{"ERRAND_INSTANCE_DAY_TOKENS", "1,5", "whole number"},
		{"ERRAND_RUN_MONEY", "NaN", "from 0"},
		{"ERRAND_TURN_MONEY", "Inf", "from 0"},
		{"ERRAND_PERSON_DAY_MONEY", "2,50", "such as 2.50"},
		{"ERRAND_WAIT_TIMEOUT", "0s", "at least 1s"},
		{"ERRAND_CHECK_TIMEOUT", "0s", "at least 1s"},
		{"ERRAND_MAX_WEBHOOK_CALLS", "0", "at least 1"},
		{"ERRAND_MAX_WEBHOOK_KB", "65536", "from 1 to 1024"},
		{"ERRAND_MAIL_DELAY", "5", "a duration"},
		{"ERRAND_MAIL_DELAY", "-5m", "negative"},
		{"ERRAND_MAIL_FROM", "errand", "email address"},
		{"ERRAND_SMTP_URL", "mail.example.com:587", "smtp://"},
		{"ERRAND_SMTP_URL", "smtp://me:made-up-password@mail.example.com", "must not hold the password"},
		{"ERRAND_SEARXNG_URL", "searx.example.com", "https://"},
		{"ERRAND_SCHEDULING", "maybe", "on or off"},
	} {
		_, err := Parse(Values{wrong.variable: wrong.value})
		assert.Contains(t, FaultsOf(err).Of(wrong.variable), wrong.reason, wrong)
		assert.NotContains(t, fmt.Sprint(err), "made-up-password")
	}
}
