package doctor

import (
	"context"
	"errors"
	"strings"

	"errand/bot"
	"errand/bot/slack"
	"errand/bot/telegram"
	"errand/configs"
)

func checkTelegram(ctx context.Context, settings *configs.Settings) []Finding {
	const subject, variable = "Telegram", "TELEGRAM_BOT_TOKEN"
	if settings.Telegram.Token == "" {
		return []Finding{{Subject: subject, Level: Off, Text: "There is no bot token."}}
	}
	adapter, err := telegram.New(telegram.Config{Token: settings.Telegram.Token, APIURL: settings.Telegram.APIURL})
	if err != nil {
		return []Finding{refused(subject, variable, err)}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	switch name, err := adapter.Identify(ctx); {
	case errors.Is(err, telegram.ErrBadToken):
		return []Finding{refused(subject, variable, err)}
	case err != nil:
		return []Finding{unreachable(subject, "TELEGRAM_API_URL", err)}
	default:
		return []Finding{{Subject: subject, Level: Fine, Text: "The token is that of @" + name + "."}}
	}
}

func checkSlack(ctx context.Context, settings *configs.Settings) []Finding {
	const subject = "Slack"
	s := settings.Slack
	if s.BotToken == "" {
		return []Finding{{Subject: subject, Level: Off, Text: "There is no bot token."}}
	}
	adapter, err := slack.New(slack.Config{BotToken: s.BotToken, AppToken: s.AppToken, SigningSecret: s.SigningSecret, APIURL: s.APIURL})
	if err != nil {
		return []Finding{refused(subject, slackVariableIn(err), err)}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	name, err := adapter.Identify(ctx)
	if err == nil {
		err = adapter.CheckAppToken(ctx)
	}
	switch {
	case errors.Is(err, slack.ErrBadToken):
		return []Finding{refused(subject, slackVariableIn(err), err)}
	case err != nil:
		return []Finding{unreachable(subject, "SLACK_API_URL", err)}
	case s.AppToken != "":
		return []Finding{{Subject: subject, Level: Fine, Text: "The tokens are those of " + name + ", in Socket Mode."}}
	case settings.PublicURL == "":
		return []Finding{{Subject: subject, Level: Warning, Text: "The token is that of " + name + ", but in HTTP mode Slack must be able to reach Errand.",
			Remedy: "Set ERRAND_PUBLIC_URL and give Slack the addresses under it, or use an app-level token."}}
	}
	return []Finding{{Subject: subject, Level: Fine, Text: "The token is that of " + name + ". Slack must send to " + settings.BaseURL() + "/slack/events, /slack/commands and /slack/actions."}}
}

// slackVariableIn finds the credential that one of the adapter's errors names.
func slackVariableIn(err error) string {
	for _, variable := range []string{"SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET"} {
		if strings.Contains(err.Error(), variable) {
			return variable
		}
	}
	return "SLACK_BOT_TOKEN"
}

// refused needs no remedy of its own, since the adapters' errors hold one.
func refused(subject, variable string, err error) Finding {
	return Finding{Subject: subject, Level: Fault, Text: bot.Sentence(err.Error()), Refused: variable}
}

func unreachable(subject, variable string, err error) Finding {
	return Finding{Subject: subject, Level: Fault, Text: "It does not answer (" + err.Error() + ").", Remedy: "Check this machine's network, and " + variable + "."}
}
