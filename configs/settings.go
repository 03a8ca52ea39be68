// Package configs holds Errand's typed settings, and samples for running it.
package configs

import (
	"log/slog"
	"net"
	"path/filepath"
	"strings"
	"time"
)

// Settings is everything that an admin can set. The tags give each variable's name and default.
type Settings struct {
	DataDir     string     `env:"ERRAND_DATA_DIR"`
	DatabaseURL string     `env:"ERRAND_DATABASE_URL"`
	SecretKey   string     `env:"ERRAND_SECRET_KEY"`
	Listen      string     `env:"ERRAND_LISTEN" envDefault:"127.0.0.1:8321"`
	PublicURL   string     `env:"ERRAND_PUBLIC_URL"`
	LogLevel    slog.Level `env:"ERRAND_LOG_LEVEL" envDefault:"info"`
	Confine     bool       `env:"ERRAND_CONFINE_COMMANDS" envDefault:"true"`

	Timezone string   `env:"ERRAND_TIMEZONE"`
	Owner    Accounts `env:"ERRAND_OWNER"`
	Members  Accounts `env:"ERRAND_MEMBERS"`

	Scheduling    bool          `env:"ERRAND_SCHEDULING" envDefault:"true"`
	ConfirmJobs   bool          `env:"ERRAND_CONFIRM_JOBS" envDefault:"false"`
	CatchUpWindow time.Duration `env:"ERRAND_CATCH_UP_WINDOW" envDefault:"24h"`
	FetchAllow    Ranges        `env:"ERRAND_FETCH_ALLOW"`
	FetchGap      time.Duration `env:"ERRAND_FETCH_GAP" envDefault:"1s"`

	SearchURL string `env:"ERRAND_SEARXNG_URL"`

	Model     Model
	Budgets   Budgets
	Mail      Mail
	Telegram  Telegram
	Slack     Slack
	Limits    Limits
	Retention Retention
}

// Model is the default provider and its default model.
type Model struct {
	Name            string        `env:"ERRAND_MODEL"`
	APIKey          string        `env:"OPENAI_API_KEY"`
	BaseURL         string        `env:"OPENAI_BASE_URL" envDefault:"https://api.openai.com/v1"`
	API             string        `env:"ERRAND_MODEL_API"`
	ReasoningEffort string        `env:"ERRAND_MODEL_REASONING"`
	ContextSize     int           `env:"ERRAND_MODEL_CONTEXT" envDefault:"32768"`
	Timeout         time.Duration `env:"ERRAND_MODEL_TIMEOUT" envDefault:"3m"`
	Transcriber     string        `env:"ERRAND_TRANSCRIPTION_MODEL" envDefault:"whisper-1"`
	Concurrency     int           `env:"ERRAND_CONCURRENCY" envDefault:"64"`
}

// Budgets bound a day's spending. Zero is no bound. Money is in the currency of the prices that an admin entered.
type Budgets struct {
	PersonTokens   int     `env:"ERRAND_PERSON_DAY_TOKENS" envDefault:"2000000"`
	InstanceTokens int     `env:"ERRAND_INSTANCE_DAY_TOKENS" envDefault:"20000000"`
	RunMoney       float64 `env:"ERRAND_RUN_MONEY" envDefault:"0"`
	TurnMoney      float64 `env:"ERRAND_TURN_MONEY" envDefault:"0"`
	PersonMoney    float64 `env:"ERRAND_PERSON_DAY_MONEY" envDefault:"0"`
	InstanceMoney  float64 `env:"ERRAND_INSTANCE_DAY_MONEY" envDefault:"0"`
}

// Mail is the SMTP server through which waiting notices are emailed, if it has an address.
type Mail struct {
	SMTPURL      string        `env:"ERRAND_SMTP_URL"` // smtp://user@host:587, or smtps:// for TLS from the start
	SMTPPassword string        `env:"ERRAND_SMTP_PASSWORD"`
	From         string        `env:"ERRAND_MAIL_FROM"`
	MailDelay    time.Duration `env:"ERRAND_MAIL_DELAY" envDefault:"5m"`
}

// Telegram is connected when it has a token.
type Telegram struct {
	Token      string `env:"TELEGRAM_BOT_TOKEN"`
	APIURL     string `env:"TELEGRAM_API_URL" envDefault:"https://api.telegram.org"`
	SendRate   int    `env:"TELEGRAM_SEND_RATE" envDefault:"30"`
	WebhookURL string `env:"TELEGRAM_WEBHOOK_URL"`
}

// Slack is connected when it has a bot token.
type Slack struct {
	BotToken      string `env:"SLACK_BOT_TOKEN"`
	AppToken      string `env:"SLACK_APP_TOKEN"`
	SigningSecret string `env:"SLACK_SIGNING_SECRET"`
	APIURL        string `env:"SLACK_API_URL" envDefault:"https://slack.com/api/"`
}

// Limits bound what a person may schedule, and what one run or chat turn may use.
type Limits struct {
	ActiveJobs   int           `env:"ERRAND_MAX_ACTIVE_JOBS" envDefault:"20"`
	Jobs         int           `env:"ERRAND_MAX_JOBS" envDefault:"30"`
	Wakeups      int           `env:"ERRAND_MAX_WAKEUPS" envDefault:"200"`
	MinInterval  time.Duration `env:"ERRAND_MIN_INTERVAL" envDefault:"15m"`
	RunTime      time.Duration `env:"ERRAND_RUN_TIMEOUT" envDefault:"15m"`
	WaitTime     time.Duration `env:"ERRAND_WAIT_TIMEOUT" envDefault:"24h"`
	RunAttempts  int           `env:"ERRAND_RUN_ATTEMPTS" envDefault:"3"`
	Turns        int           `env:"ERRAND_MAX_TURNS" envDefault:"60"`
	Steps        int           `env:"ERRAND_MAX_STEPS" envDefault:"20"`
	RunTokens    int           `env:"ERRAND_RUN_TOKENS" envDefault:"100000"`
	TurnTokens   int           `env:"ERRAND_TURN_TOKENS" envDefault:"200000"`
	NameLength   int           `env:"ERRAND_MAX_NAME_LENGTH" envDefault:"80"`
	TextLength   int           `env:"ERRAND_MAX_TEXT_LENGTH" envDefault:"4000"`
	CheckKB      int           `env:"ERRAND_MAX_CHECK_KB" envDefault:"64"`
	CheckTime    time.Duration `env:"ERRAND_CHECK_TIMEOUT" envDefault:"1m"`
	WebhookCalls int           `env:"ERRAND_MAX_WEBHOOK_CALLS" envDefault:"60"`
	WebhookKB    int           `env:"ERRAND_MAX_WEBHOOK_KB" envDefault:"64"`
	PageMB       int           `env:"ERRAND_MAX_PAGE_MB" envDefault:"10"`
	FileMB       int           `env:"ERRAND_MAX_FILE_MB" envDefault:"20"`
	StorageMB    int           `env:"ERRAND_MAX_STORAGE_MB" envDefault:"500"`
}

// Retention says for how many days history is kept. Zero keeps it for good.
type Retention struct {
	QuietDays  int `env:"ERRAND_KEEP_QUIET_DAYS" envDefault:"90"`
	ReportDays int `env:"ERRAND_KEEP_REPORT_DAYS" envDefault:"0"`
}

// The most that Limits.FileMB, NameLength and TextLength can be.
const (
	LargestFileMB = 100
	LongestName   = 120
	LongestText   = 16_000
)

// The files in the data folder.
const (
	DatabaseFile = "errand.db"
	KeyFile      = "secret.key"
)

// HiddenFiles are those that the service's commands must not read. None means that they run unconfined.
func (s *Settings) HiddenFiles() []string {
	if !s.Confine {
		return nil
	}
	hidden := []string{envFile}
	for _, name := range []string{KeyFile, DatabaseFile, DatabaseFile + "-wal", DatabaseFile + "-shm"} {
		hidden = append(hidden, filepath.Join(s.DataDir, name))
	}
	return hidden
}

// BaseURL is the start of the links that are sent to people.
func (s *Settings) BaseURL() string {
	if s.PublicURL != "" {
		return strings.TrimRight(s.PublicURL, "/")
	}
	host, port, _ := net.SplitHostPort(s.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}
