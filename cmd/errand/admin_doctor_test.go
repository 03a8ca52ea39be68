package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/bot/mail/mailtest"
	"errand/bot/slack/slacktest"
	"errand/bot/telegram/telegramtest"
	"errand/scheduler/check"
)

// confirmsCodes is a model behind a server that keeps only the last so many bytes of its input.
func confirmsCodes(kept int) func(llmtest.Request) llmtest.Answer {
	return func(r llmtest.Request) llmtest.Answer {
		if !r.Offers("Confirm") {
			return reports("This is your first report.")
		}
		text := r.Last().Text
		text = text[max(0, len(text)-kept):]
		codes := strings.Join(regexp.MustCompile(`\d{6}`).FindAllString(text, -1), " ")
		return llmtest.Answer{Body: fmt.Sprintf(`{"usage": {"prompt_tokens": %d, "completion_tokens": 9}, "choices": [{"finish_reason": "tool_calls", "message": {"role": "assistant",
			"tool_calls": [{"id": "c1", "type": "function", "function": {"name": "Confirm", "arguments": "{\"codes\": \"%s\"}"}}]}}]}`, len(text)/4, codes)}
	}
}

const wholeInput = 1 << 30

func TestDoctorPassesWhatWorks(t *testing.T) {
	w := newWorld(t).useSlack(socketMode)
	w.model.ContextSize = 32768
	w.model.Answer(confirmsCodes(wholeInput))
	w.env["ERRAND_SEARXNG_URL"] = strings.TrimSuffix(w.site.serve("/search", `{"results": []}`, "application/json"), "/search")
	w.env["ERRAND_SMTP_URL"], w.env["ERRAND_SMTP_PASSWORD"], w.env["ERRAND_MAIL_FROM"] = mailtest.New(t).URL, mailtest.Password, "errand@example.com"

	var subjects []string
	for line := range strings.Lines(w.mustErrand("doctor")) {
		if subject, _, isFinding := strings.Cut(line, ":"); isFinding {
			subjects = append(subjects, strings.Join(strings.Fields(subject), " "))
		}
	}
	want := []string{"ok Database", "ok Commands", "ok Model", "ok Context size", "ok Telegram", "ok Slack", "ok Mail", "ok Search"}
	if !check.CanConfine() {
		want[1] = "warning Commands"
	}
	assert.Equal(t, want, subjects)
	assert.Greater(t, w.lastRequest().Tokens, 32768*3/4, "the request nearly fills the context")
}

func TestDoctorSaysHowToMendEachFault(t *testing.T) {
	const wrongToken = "424242:made-up-and-revoked"
	for name, fault := range map[string]struct {
		cause func(*world)
		says  string
	}{
		"a cut context":    {func(w *world) { w.model.Answer(confirmsCodes(4 * 4096)) }, `cuts long input in silence: of about \d+ tokens it read 4096\.\s+Lower ERRAND_MODEL_CONTEXT`},
		"no tool call":     {func(w *world) { w.modelAlways(llmtest.Say("Confirmed!")) }, `did not call a tool.*\s+Choose a model that can call tools`},
		"a refused key":    {func(w *world) { w.modelAlways(llmtest.Answer{Status: 401}) }, `Model: .*\s+.*OPENAI_API_KEY`},
		"an unknown model": {func(w *world) { w.modelAlways(llmtest.Answer{Status: 404, ErrorCode: "model_not_found"}) }, `\(ERRAND_MODEL\)`},
		"a small context": {func(w *world) {
			w.model.Answer(func(r llmtest.Request) llmtest.Answer {
				if r.Tokens > 8192 {
					return llmtest.Answer{Status: 400, ErrorCode: "context_length_exceeded"}
				}
				return confirmsCodes(wholeInput)(r)
			})
		}, `refuses a request that would fit in 32768 tokens`},
		"a revoked token": {func(w *world) { w.env["TELEGRAM_BOT_TOKEN"] = wrongToken }, `Telegram: .*refused.*@BotFather`},
		"an outage": {func(w *world) {
			w.telegram.Fail(func(string) *telegramtest.Fault { return &telegramtest.Fault{Status: 502} })
		}, `Telegram: It does not answer.*\s+.*TELEGRAM_API_URL`},
		"a wrong app token":   {func(w *world) { w.useSlack(socketMode).env["SLACK_APP_TOKEN"] = "xapp-made-up-and-wrong" }, `Slack: .*SLACK_APP_TOKEN.*connections:write`},
		"swapped tokens":      {func(w *world) { w.useSlack(socketMode).env["SLACK_BOT_TOKEN"] = slacktest.AppToken }, `SLACK_BOT_TOKEN holds an app-level token`},
		"search without JSON": {func(w *world) { w.env["ERRAND_SEARXNG_URL"] = w.site.fail("/search", 403) }, `search\.formats`},
		"a wrong setting":     {func(w *world) { w.env["ERRAND_TIMEZONE"] = "Mars/Olympus" }, `Settings: ERRAND_TIMEZONE`},
		"no database":         {func(w *world) { w.env["ERRAND_DATABASE_URL"] = "postgres://me@/errand?host=" + w.t.TempDir() }, `Database: Cannot open`},
		"another key":         {func(w *world) { w.start().stop(); w.env["ERRAND_SECRET_KEY"] = "another-made-up-secret-key" }, `Database: .*another ERRAND_SECRET_KEY`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.model.Answer(confirmsCodes(wholeInput))
			fault.cause(w)
			out, err := w.errand("doctor")
			require.ErrorIs(t, err, errFaults, out)
			assert.Regexp(t, fault.says, out)
			assert.Len(t, regexp.MustCompile(`(?m)^fault`).FindAllString(out, -1), 1, out)
			for _, secret := range []string{wrongToken, telegramtest.Token, modelKey, slacktest.AppToken} {
				assert.NotContains(t, out, secret)
			}
		})
	}
}

func TestManualHasEveryCommandAndFlag(t *testing.T) {
	manual, err := os.ReadFile("../../docs/settings.md")
	require.NoError(t, err)
	parser, err := kong.New(&commandLine{})
	require.NoError(t, err)
	for _, command := range parser.Model.Children {
		assert.Contains(t, string(manual), "`errand "+command.Name)
		for _, flag := range command.Flags {
			assert.Regexp(t, "`errand "+command.Name+"[^`]*--"+flag.Name, string(manual))
		}
	}
}
