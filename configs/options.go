package configs

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Group is a set of options that are shown and saved together.
type Group struct {
	Key, Title, Help string
	Options          []Option
}

// Option describes one variable of Settings for people.
type Option struct {
	Variable, Label, Help string
	Choices               []string // all the values that it takes, if they are few

	Secret          bool   // sealed at rest, and never shown
	SentTo          string // for a secret, the variable with the address that gets it
	EnvironmentOnly bool   // needed before the database is open
	OwnerOnly       bool   // an admin could take over the instance with it
	Advanced        bool   // most installations leave it alone

	// These follow the field in Settings.
	Default string
	Switch  bool
}

// Clean gives a typed value its one spelling, which for the default is empty.
func (o Option) Clean(typed string) string {
	value := strings.TrimSpace(typed)
	if on, err := parseSwitch(value); o.Switch && err == nil {
		value = strconv.FormatBool(on)
	}
	if value == o.Default {
		return ""
	}
	return value
}

// Groups describes every setting.
func Groups() []Group {
	groups := slices.Concat(connectionGroups(), ruleGroups(), serverGroups())
	fields := variables(reflect.TypeFor[Settings]())
	for _, group := range groups {
		for i := range group.Options {
			option := &group.Options[i]
			field := fields[option.Variable]
			option.Default, option.Switch = field.Tag.Get("envDefault"), field.Type == reflect.TypeFor[bool]()
		}
	}
	return groups
}

// Options is the options of all groups.
func Options() (options []Option) {
	for _, group := range Groups() {
		options = append(options, group.Options...)
	}
	return options
}

// OptionNamed returns the option of a variable.
func OptionNamed(variable string) (Option, bool) {
	options := Options()
	if i := slices.IndexFunc(options, func(option Option) bool { return option.Variable == variable }); i >= 0 {
		return options[i], true
	}
	return Option{}, false
}

func connectionGroups() []Group {
	return []Group{
		{"model", "Model", "Any OpenAI-compatible provider whose model can call tools. Without one, commands, reminders and plain watches still work.", []Option{
			{Variable: "OPENAI_BASE_URL", Label: "Provider address", Help: "With its /v1. For Ollama on this machine, http://127.0.0.1:11434/v1."},
			{Variable: "OPENAI_API_KEY", Label: "API key", Help: "Local servers need none.", Secret: true, SentTo: "OPENAI_BASE_URL"},
			{Variable: "ERRAND_MODEL", Label: "Model", Help: "The default model, as the provider names it."},
			{Variable: "ERRAND_MODEL_CONTEXT", Label: "Context size", Help: "In tokens. No request exceeds it. Local servers often hold less than their model could."},
			{Variable: "ERRAND_MODEL_API", Label: "API", Help: "By default OpenAI's own host gets the Responses API, and any other gets chat completions.", Choices: []string{"chat", "responses"}, Advanced: true},
			{Variable: "ERRAND_MODEL_REASONING", Label: "Reasoning effort", Help: "Such as low or high, for models that take one.", Advanced: true},
			{Variable: "ERRAND_MODEL_TIMEOUT", Label: "Time for one answer", Help: "After this a request is given up and tried again.", Advanced: true},
			{Variable: "ERRAND_TRANSCRIPTION_MODEL", Label: "Model for voice notes", Help: "Asked through the provider's audio endpoint.", Advanced: true},
			{Variable: "ERRAND_CONCURRENCY", Label: "Runs at once", Help: "On each node. It backs off by itself when the provider is overloaded. Raising it takes a restart.", Advanced: true},
		}},
		{"telegram", "Telegram", "Errand polls Telegram, so it needs no public address.", []Option{
			{Variable: "TELEGRAM_BOT_TOKEN", Label: "Bot token", Help: "From @BotFather, like 123456:ABC-def.", Secret: true, SentTo: "TELEGRAM_API_URL"},
			{Variable: "TELEGRAM_API_URL", OwnerOnly: true, Label: "API address", Help: "For a Bot API server of your own.", Advanced: true},
			{Variable: "TELEGRAM_WEBHOOK_URL", OwnerOnly: true, Label: "Webhook address", Help: "With none, Errand polls. With one, such as https://errand.example.com/telegram, Telegram posts to it; it must lead to /telegram on any node.", Advanced: true},
			{Variable: "TELEGRAM_SEND_RATE", Label: "Messages a second", Help: "Over all chats.", Advanced: true},
		}},
		{"slack", "Slack", "With an app-level token Errand uses Socket Mode, which needs no public address.", []Option{
			{Variable: "SLACK_BOT_TOKEN", Label: "Bot token", Help: "The Bot User OAuth Token (xoxb-…), under Install App.", Secret: true, SentTo: "SLACK_API_URL"},
			{Variable: "SLACK_APP_TOKEN", Label: "App-level token", Help: "An xapp-… token with the scope connections:write, under Basic Information.", Secret: true, SentTo: "SLACK_API_URL"},
			{Variable: "SLACK_SIGNING_SECRET", OwnerOnly: true, Label: "Signing secret", Help: "For HTTP mode, in place of the app-level token.", Secret: true, Advanced: true},
			{Variable: "SLACK_API_URL", OwnerOnly: true, Label: "API address", Help: "For GovSlack or a proxy.", Advanced: true},
		}},
	}
}

func ruleGroups() []Group {
	return []Group{
		{"scheduling", "Scheduling", "", []Option{
			{Variable: "ERRAND_SCHEDULING", Label: "Run jobs", Help: "While this is off, no job starts. Switching it on again counts as the end of a downtime."},
			{Variable: "ERRAND_CONFIRM_JOBS", Label: "Confirm every new job", Help: "Each new job is a proposal until someone presses Activate."},
			{Variable: "ERRAND_TIMEZONE", Label: "Time zone", Help: "Such as Europe/Prague, for people who have none of their own. A change moves no job, but offers to."},
			{Variable: "ERRAND_CATCH_UP_WINDOW", Label: "Catch-up window", Help: "After downtime, a cron job runs its latest missed time if that is no older than this. From 1h to 168h."},
		}},
		{"limits", "Limits", "The counts and the shortest interval bind everyone but the owner.", []Option{
			{Variable: "ERRAND_MAX_ACTIVE_JOBS", Label: "Active recurring jobs", Help: "For each person."},
			{Variable: "ERRAND_MAX_JOBS", Label: "Recurring jobs in all", Help: "For each person, paused ones included."},
			{Variable: "ERRAND_MAX_WAKEUPS", Label: "Pending wake-ups", Help: "One-time jobs, for each person."},
			{Variable: "ERRAND_MIN_INTERVAL", Label: "Shortest interval", Help: "Between the runs of a task or watch."},
			{Variable: "ERRAND_RUN_TIMEOUT", Label: "Time for a run", Help: "A run that takes longer fails."},
			{Variable: "ERRAND_WAIT_TIMEOUT", Label: "Time to wait for an answer", Help: "A run that waits longer for an approval, an answer or a bridge expires."},
			{Variable: "ERRAND_RUN_ATTEMPTS", Label: "Attempts at a run", Help: "For faults that may pass."},
			{Variable: "ERRAND_MAX_TURNS", Label: "Chat messages a minute", Help: "From one person. More are refused until the minute is over."},
			{Variable: "ERRAND_MAX_STEPS", Label: "Steps", Help: "Model requests in one run or chat turn."},
			{Variable: "ERRAND_MAX_NAME_LENGTH", Label: "Length of a job's name", Help: "In characters, from 80 to 120."},
			{Variable: "ERRAND_MAX_TEXT_LENGTH", Label: "Length of a prompt or message", Help: "In characters, from 100 to 16000. A job keeps a longer text until that is edited."},
			{Variable: "ERRAND_CHECK_TIMEOUT", Label: "Time for a check", Help: "A shell command on the server that takes longer fails. The time for a run bounds it too."},
			{Variable: "ERRAND_MAX_CHECK_KB", Label: "Size of a check's output", Help: "In KB, up to 1024, for a shell command on the server."},
			{Variable: "ERRAND_MAX_WEBHOOK_CALLS", Label: "Webhook calls a minute", Help: "For each job."},
			{Variable: "ERRAND_MAX_WEBHOOK_KB", Label: "Size of a webhook's body", Help: "In KB, up to 1024."},
			{Variable: "ERRAND_MAX_PAGE_MB", Label: "Size of a fetched page", Help: "In MB after decompression, up to 50. Reading one takes about 20 times that in memory."},
			{Variable: "ERRAND_MAX_FILE_MB", Label: "Size of a file", Help: "In MB, up to 100. Telegram hands a bot none over 20. Lowering it deletes nothing."},
			{Variable: "ERRAND_MAX_STORAGE_MB", Label: "Size of a person's files", Help: "In MB, all together. Lowering it deletes nothing."},
		}},
		{"budgets", "Budgets", "Reminders and plain watches go on when a budget is spent. Money counts only for models that have prices, in their currency.", []Option{
			{Variable: "ERRAND_RUN_TOKENS", Label: "Tokens for a run", Help: "At least 1000."},
			{Variable: "ERRAND_TURN_TOKENS", Label: "Tokens for a chat turn", Help: "At least 1000."},
			{Variable: "ERRAND_PERSON_DAY_TOKENS", Label: "Tokens a day for a person", Help: "0 is no bound."},
			{Variable: "ERRAND_INSTANCE_DAY_TOKENS", Label: "Tokens a day for everyone", Help: "0 is no bound."},
			{Variable: "ERRAND_RUN_MONEY", Label: "Money for a run", Help: "0 is no bound."},
			{Variable: "ERRAND_TURN_MONEY", Label: "Money for a chat turn", Help: "0 is no bound."},
			{Variable: "ERRAND_PERSON_DAY_MONEY", Label: "Money a day for a person", Help: "0 is no bound."},
			{Variable: "ERRAND_INSTANCE_DAY_MONEY", Label: "Money a day for everyone", Help: "0 is no bound."},
		}},
		{"retention", "Retention", "", []Option{
			{Variable: "ERRAND_KEEP_QUIET_DAYS", Label: "Days to keep quiet runs and tool traces", Help: "0 keeps them for good."},
			{Variable: "ERRAND_KEEP_REPORT_DAYS", Label: "Days to keep reports and conversations", Help: "0 keeps them for good."},
		}},
	}
}

func serverGroups() []Group {
	return []Group{
		{"mail", "Mail", "What waits in someone's inbox is also emailed to them.", []Option{
			{Variable: "ERRAND_SMTP_URL", Label: "SMTP server", Help: "Such as smtp://user@mail.example.com:587, or smtps:// for TLS from the start."},
			{Variable: "ERRAND_SMTP_PASSWORD", Label: "Password", Help: "Of the user in the server's address.", Secret: true, SentTo: "ERRAND_SMTP_URL"},
			{Variable: "ERRAND_MAIL_FROM", Label: "Sender", Help: "Such as errand@example.com."},
			{Variable: "ERRAND_MAIL_DELAY", Label: "Delay", Help: "How long a notice waits before it is emailed."},
		}},
		{"search", "Search and fetching", "", []Option{
			{Variable: "ERRAND_SEARXNG_URL", Label: "SearXNG address", Help: "Gives the model web search. The server must have json among its search formats."},
			{Variable: "ERRAND_FETCH_ALLOW", Label: "Private addresses to allow", Help: "Ranges such as 192.168.1.0/24 that every member's watches and tasks may read."},
			{Variable: "ERRAND_FETCH_GAP", Label: "Time between requests to a host", Help: "Up to 10s. Less than a second is for sites of your own."},
		}},
		{"accounts", "Accounts", "People can also be let in one by one, in chat or on the People page.", []Option{
			{Variable: "ERRAND_OWNER", Label: "The owner's accounts", Help: "One person, such as telegram:100,slack:U1. Naming someone else hands the instance to them.", OwnerOnly: true},
			{Variable: "ERRAND_MEMBERS", Label: "Members' accounts", Help: "A person each. Taking one off this list does not remove them."},
		}},
		{"server", "Server", "", []Option{
			{Variable: "ERRAND_PUBLIC_URL", OwnerOnly: true, Label: "Public address", Help: "The start of the links that are sent to people. By default it follows the listen address."},
			{Variable: "ERRAND_LOG_LEVEL", Label: "Log level", Help: "The least level that is logged.", Choices: []string{"debug", "info", "warn", "error"}},
			{Variable: "ERRAND_LISTEN", Label: "Listen address", Help: "For the web page, the API and webhooks.", EnvironmentOnly: true},
			{Variable: "ERRAND_DATA_DIR", Label: "Data folder", Help: "Holds the SQLite file and the secret key. By default ~/.local/share/errand.", EnvironmentOnly: true},
			{Variable: "ERRAND_DATABASE_URL", Label: "PostgreSQL", Help: "A postgres:// URL, in place of SQLite. Several nodes need it.", Secret: true, EnvironmentOnly: true},
			{Variable: "ERRAND_SECRET_KEY", Label: "Secret key", Help: "Encrypts stored secrets, and all nodes share it. By default it is made in the data folder, as secret.key.", Secret: true, EnvironmentOnly: true},
			{Variable: "ERRAND_CONFINE_COMMANDS", Label: "Confine commands", Help: "On Linux, checks and MCP servers cannot read Errand's database, key, .env file or memory. Nor can they use sudo.", EnvironmentOnly: true},
		}},
	}
}
