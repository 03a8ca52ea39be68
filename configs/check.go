package configs

import (
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"errand/scheduler/schedule"
)

// Fault is one wrong setting.
type Fault struct{ Variable, Reason string }

func (f *Fault) Error() string { return f.Variable + ": " + f.Reason }

// Faults is all that is wrong with some settings, so that one try names everything.
type Faults []*Fault

func (f Faults) Error() string {
	lines := make([]string, len(f))
	for i, fault := range f {
		lines[i] = fault.Error()
	}
	return strings.Join(lines, "\n")
}

// Of is the first reason why a variable is wrong, or empty.
func (f Faults) Of(variable string) string {
	if i := slices.IndexFunc(f, func(fault *Fault) bool { return fault.Variable == variable }); i >= 0 {
		return f[i].Reason
	}
	return ""
}

// FaultsOf returns the faults that an error is, or nil.
func FaultsOf(err error) Faults {
	faults, _ := errors.AsType[Faults](err)
	return faults
}

var accountForm = regexp.MustCompile(`^(telegram:[1-9][0-9]{0,17}|slack:[UW][A-Z0-9]{1,30}|web:[a-z0-9]{1,30})$`)

// ParseAccount returns the one spelling of a person's account.
func ParseAccount(text string) (string, error) {
	platform, user, _ := strings.Cut(strings.ToLower(text), ":")
	platform, user = strings.TrimSpace(platform), strings.TrimSpace(user)
	if platform == "slack" {
		user = strings.ToUpper(user)
	}
	if account := platform + ":" + user; accountForm.MatchString(account) {
		return account, nil
	}
	return "", fmt.Errorf("%q is not an account; write the platform and the user's id, as in telegram:123456789 or slack:U012AB3CD", text)
}

type checker struct{ faults Faults }

func (c *checker) require(ok bool, variable, reason string) {
	if !ok {
		c.faults = append(c.faults, &Fault{variable, reason})
	}
}

func (c *checker) passes(variable string, err error) bool {
	if err != nil {
		c.require(false, variable, err.Error())
	}
	return err == nil
}

// address never quotes the value, which may hold a password.
func (c *checker) address(variable, value string, schemes ...string) {
	parsed, err := url.Parse(value)
	c.require(value == "" || err == nil && slices.Contains(schemes, parsed.Scheme) && (parsed.Host != "" || schemes[0] == "postgres"),
		variable, "must be a URL that starts with "+schemes[0]+"://")
}

func (c *checker) accounts(variable string, accounts Accounts) {
	for i, typed := range accounts {
		account, err := ParseAccount(typed)
		c.passes(variable, err)
		accounts[i] = account
	}
}

func (c *checker) atLeast(variable string, value, least int) {
	c.require(value >= least, variable, fmt.Sprintf("must be at least %d", least))
}

func (c *checker) within(variable string, value, least, most int) {
	c.require(value >= least && value <= most, variable, fmt.Sprintf("must be from %d to %d", least, most))
}

// check also gives zones and accounts their one spelling.
func (s *Settings) check() error {
	var c checker
	if s.Timezone != "" {
		if zone, err := schedule.ParseZone(s.Timezone); c.passes("ERRAND_TIMEZONE", err) {
			s.Timezone = zone.String()
		}
	}
	_, _, err := net.SplitHostPort(s.Listen)
	c.require(err == nil, "ERRAND_LISTEN", "must be a host and port, such as 127.0.0.1:8321")
	c.address("ERRAND_DATABASE_URL", s.DatabaseURL, "postgres", "postgresql")
	c.address("ERRAND_PUBLIC_URL", s.PublicURL, "https", "http")
	c.address("OPENAI_BASE_URL", s.Model.BaseURL, "https", "http")
	c.address("TELEGRAM_API_URL", s.Telegram.APIURL, "https", "http")
	c.address("TELEGRAM_WEBHOOK_URL", s.Telegram.WebhookURL, "https", "http")
	c.address("SLACK_API_URL", s.Slack.APIURL, "https", "http")
	c.accounts("ERRAND_OWNER", s.Owner)
	c.accounts("ERRAND_MEMBERS", s.Members)
	c.require(slices.Contains([]string{"", "chat", "responses"}, s.Model.API), "ERRAND_MODEL_API", "must be chat or responses")
	c.require(s.Slack.BotToken != "" || s.Slack.AppToken+s.Slack.SigningSecret == "", "SLACK_BOT_TOKEN", "is needed beside the other Slack settings")

	c.require(s.CatchUpWindow >= time.Hour && s.CatchUpWindow <= 7*24*time.Hour, "ERRAND_CATCH_UP_WINDOW", "must be from 1h to 168h")
	c.require(s.Model.Timeout >= time.Second, "ERRAND_MODEL_TIMEOUT", "must be at least 1s")
	c.require(s.Limits.RunTime >= time.Second, "ERRAND_RUN_TIMEOUT", "must be at least 1s")
	c.require(s.Limits.MinInterval >= 5*time.Second, "ERRAND_MIN_INTERVAL", "must be at least 5s")
	c.within("ERRAND_CONCURRENCY", s.Model.Concurrency, 1, 10_000)
	c.atLeast("ERRAND_MODEL_CONTEXT", s.Model.ContextSize, 4096)
	c.atLeast("TELEGRAM_SEND_RATE", s.Telegram.SendRate, 1)
	c.atLeast("ERRAND_MAX_ACTIVE_JOBS", s.Limits.ActiveJobs, 0)
	c.atLeast("ERRAND_MAX_JOBS", s.Limits.Jobs, 0)
	c.atLeast("ERRAND_MAX_WAKEUPS", s.Limits.Wakeups, 0)
	c.atLeast("ERRAND_RUN_ATTEMPTS", s.Limits.RunAttempts, 1)
	c.atLeast("ERRAND_MAX_TURNS", s.Limits.Turns, 1)
	c.atLeast("ERRAND_MAX_STEPS", s.Limits.Steps, 2)
	c.require(s.Limits.CheckTime >= time.Second, "ERRAND_CHECK_TIMEOUT", "must be at least 1s")
	c.atLeast("ERRAND_MAX_WEBHOOK_CALLS", s.Limits.WebhookCalls, 1)
	c.within("ERRAND_MAX_WEBHOOK_KB", s.Limits.WebhookKB, 1, 1024)
	c.within("ERRAND_MAX_PAGE_MB", s.Limits.PageMB, 1, 50)
	c.within("ERRAND_MAX_STORAGE_MB", s.Limits.StorageMB, 1, 1_000_000)
	c.within("ERRAND_MAX_FILE_MB", s.Limits.FileMB, 1, LargestFileMB)
	c.within("ERRAND_MAX_CHECK_KB", s.Limits.CheckKB, 1, 1024)
	c.within("ERRAND_MAX_NAME_LENGTH", s.Limits.NameLength, 80, LongestName)
	c.within("ERRAND_MAX_TEXT_LENGTH", s.Limits.TextLength, 100, LongestText)
	c.require(s.FetchGap >= 0 && s.FetchGap <= 10*time.Second, "ERRAND_FETCH_GAP", "must be from 0s to 10s")
	c.atLeast("ERRAND_RUN_TOKENS", s.Limits.RunTokens, 1000)
	c.atLeast("ERRAND_TURN_TOKENS", s.Limits.TurnTokens, 1000)
	c.atLeast("ERRAND_KEEP_QUIET_DAYS", s.Retention.QuietDays, 0)
	c.atLeast("ERRAND_KEEP_REPORT_DAYS", s.Retention.ReportDays, 0)
	c.require(s.Limits.WaitTime >= time.Second, "ERRAND_WAIT_TIMEOUT", "must be at least 1s")
	c.address("ERRAND_SEARXNG_URL", s.SearchURL, "https", "http")
	c.budgets(s.Budgets)
	c.mail(s.Mail)
	if c.faults != nil {
		return c.faults
	}
	return nil
}

func (c *checker) budgets(b Budgets) {
	c.atLeast("ERRAND_PERSON_DAY_TOKENS", b.PersonTokens, 0)
	c.atLeast("ERRAND_INSTANCE_DAY_TOKENS", b.InstanceTokens, 0)
	c.money("ERRAND_RUN_MONEY", b.RunMoney)
	c.money("ERRAND_TURN_MONEY", b.TurnMoney)
	c.money("ERRAND_PERSON_DAY_MONEY", b.PersonMoney)
	c.money("ERRAND_INSTANCE_DAY_MONEY", b.InstanceMoney)
}

func (c *checker) money(variable string, amount float64) {
	c.require(amount >= 0 && amount <= 1e9, variable, "must be from 0 to 1000000000")
}

func (c *checker) mail(m Mail) {
	c.address("ERRAND_SMTP_URL", m.SMTPURL, "smtp", "smtps")
	if server, err := url.Parse(m.SMTPURL); err == nil {
		_, hasPassword := server.User.Password()
		c.require(!hasPassword, "ERRAND_SMTP_URL", "must not hold the password, which goes in ERRAND_SMTP_PASSWORD")
	}
	_, err := mail.ParseAddress(m.From)
	c.require(err == nil || m.From+m.SMTPURL == "", "ERRAND_MAIL_FROM", "must be an email address, such as errand@example.com")
	c.require(m.MailDelay >= 0, "ERRAND_MAIL_DELAY", "must not be negative")
}
