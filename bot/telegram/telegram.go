// Package telegram translates between the Telegram Bot API and package chat.
package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"errand/bot/chat"
	"errand/bot/pace"
)

const (
	defaultAPIURL   = "https://api.telegram.org"
	defaultSendRate = 30
)

// ErrBadToken means that Telegram refuses the bot's token.
var ErrBadToken = errors.New("the bot token was refused by Telegram; get the current one from @BotFather")

// Config sets an Adapter up. Only Token is required.
type Config struct {
	Token  string
	APIURL string
	// SendRate is the most messages a second over all chats. Zero is Telegram's limit, 30.
	SendRate int
	// ChatRate is the most messages a second in any one chat. Zero is Telegram's limits,
	// one a second in a private chat and twenty a minute in a group.
	ChatRate int
	// WebhookURL is where Telegram reaches Handler. Without it, Listen polls.
	WebhookURL string
	Cluster    pace.Cluster // shares the rate limits with other nodes; may be nil
	Commands   []Command    // the menu
	Logger     *slog.Logger
}

// Command is an entry of the bot's menu. Its name has no slash.
type Command struct{ Name, Description string }

// Adapter is one Telegram bot. It can send before and without Listen.
type Adapter struct {
	api      *bot.Bot
	client   *client
	baseURL  string // holds the token
	pacer    *pace.Pacer
	commands []Command
	log      *slog.Logger

	webhookURL, webhookSecret string

	// pollDeadline is when a poll that Telegram should have ended is given up.
	pollDeadline time.Duration
	// selfAge is how often the bot's own settings are asked for again.
	selfAge time.Duration

	self atomic.Pointer[models.User] // nil until getMe has answered
	// selfAt is when it last did, in Unix nanoseconds.
	selfAt atomic.Int64
}

var _ interface {
	chat.Platform
	chat.Typist
	chat.PressAnswerer
	chat.Reviser
	chat.TopicMaker
	chat.Downloader
} = (*Adapter)(nil)

// New checks the settings and makes an adapter. It does not use the network.
func New(config Config) (*Adapter, error) {
	token := strings.TrimSpace(config.Token)
	if fault := tokenFault(token); fault != "" {
		return nil, fmt.Errorf("the Telegram bot token %s; @BotFather gives one like 123456:ABC-def", fault)
	}
	apiURL := strings.TrimRight(cmp.Or(strings.TrimSpace(config.APIURL), defaultAPIURL), "/")
	if u, err := url.Parse(apiURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the Telegram API URL must be an http or https address, like " + defaultAPIURL)
	}

	client := newClient(token)
	api, err := bot.New(token, bot.WithSkipGetMe(), bot.WithServerURL(apiURL), bot.WithHTTPClient(pollWait, client))
	if err != nil {
		return nil, err
	}
	return &Adapter{
		api:           api,
		client:        client,
		baseURL:       apiURL + "/bot" + token,
		pacer:         newPacer(cmp.Or(config.SendRate, defaultSendRate), config.ChatRate).Across(config.Cluster, "telegram"),
		webhookURL:    strings.TrimSpace(config.WebhookURL),
		webhookSecret: webhookSecret(token),
		commands:      config.Commands,
		log:           cmp.Or(config.Logger, slog.Default()),
		pollDeadline:  pollWait + 10*time.Second,
		selfAge:       time.Minute,
	}, nil
}

var (
	botID     = regexp.MustCompile(`^[1-9]\d{0,17}$`)
	botSecret = regexp.MustCompile(`^[\w-]+$`)
)

// tokenFault says what is wrong with a token, without repeating any of it.
func tokenFault(token string) string {
	id, secret, found := strings.Cut(token, ":")
	switch {
	case token == "":
		return "is empty"
	case !found:
		return "has no colon"
	case !botID.MatchString(id):
		return "does not begin with the bot's number"
	case secret == "":
		return "ends at its colon"
	case !botSecret.MatchString(secret):
		return "has a space, a quote or another stray character after its colon"
	}
	return ""
}

func newPacer(sendRate, chatRate int) *pace.Pacer {
	overall := pace.Limit{PerSecond: float64(sendRate), Burst: sendRate / 3}
	return pace.New(overall, func(chatID string) pace.Limit {
		switch {
		case chatRate > 0:
			return pace.Limit{PerSecond: float64(chatRate), Burst: chatRate}
		case isRoom(chatID):
			return pace.Limit{PerSecond: 15.0 / 60, Burst: 5} // twenty in any minute
		}
		return pace.Limit{PerSecond: 1, Burst: 5}
	})
}

// isRoom tells a group or channel from a private chat, whose id is positive.
func isRoom(chatID string) bool { return strings.HasPrefix(chatID, "-") }

// Name is the prefix of Telegram's accounts and rooms.
func (a *Adapter) Name() string { return "telegram" }

// Spell returns a command as people type it.
func (a *Adapter) Spell(command string) string { return "/" + command }

// Identify asks Telegram for the bot's username, which has no "@". The error is ErrBadToken
// if Telegram refuses the token; any other is an outage.
func (a *Adapter) Identify(ctx context.Context) (username string, err error) {
	if err := a.identify(ctx); err != nil {
		return "", a.listenError(err)
	}
	return a.self.Load().Username, nil
}

func (a *Adapter) identify(ctx context.Context) error {
	self, err := a.api.GetMe(ctx)
	if err == nil {
		a.self.Store(self)
		a.selfAt.Store(time.Now().UnixNano())
	}
	return err
}

// freshSelf asks again on a node that does not listen, and so does not keep self fresh. It returns nil if that fails.
func (a *Adapter) freshSelf(ctx context.Context) *models.User {
	if time.Since(time.Unix(0, a.selfAt.Load())) >= 2*a.selfAge && a.identify(ctx) != nil {
		return nil
	}
	return a.self.Load()
}

// listenError is failure, except that a refused token or webhook is not worth waiting out.
func (a *Adapter) listenError(err error) error {
	if refused := refusalIn(err); refused.Code == http.StatusUnauthorized {
		return ErrBadToken
	} else if errors.Is(err, ErrBadWebhook) {
		return err
	}
	return a.failure(err)
}
