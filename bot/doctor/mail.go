package doctor

import (
	"context"

	"errand/bot"
	"errand/bot/mail"
	"errand/configs"
)

func checkMail(ctx context.Context, settings *configs.Settings) []Finding {
	const subject = "Mail"
	if settings.Mail.SMTPURL == "" {
		return []Finding{{Subject: subject, Level: Off, Text: "There is no SMTP server."}}
	}
	if err := mail.Check(ctx, settings.Mail); err != nil {
		return []Finding{{Subject: subject, Level: Fault, Text: bot.Sentence(err.Error()), Remedy: "Check the scheme, user and port in ERRAND_SMTP_URL, and ERRAND_SMTP_PASSWORD."}}
	}
	return []Finding{{Subject: subject, Level: Fine, Text: "The server answers and lets Errand in. Nothing was sent."}}
}
