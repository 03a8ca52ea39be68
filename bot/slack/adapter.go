// Package slack is the bot's Slack front end, over Socket Mode or signed HTTP. It only translates.
package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"

	"errand/bot/chat"
	"errand/bot/pace"
)

const (
	callTimeout = 30 * time.Second

	// Slack takes about one message a second in a channel, with short bursts,
	// and several hundred a minute in a workspace.
	defaultChannelRate = 1
	channelBurst       = 3
	busyChannels       = 5 // the workspace's rate, in channels at full rate
	workspaceBurst     = 50
)

// ErrBadToken means that Slack refuses a token, which no amount of waiting mends.
var ErrBadToken = errors.New("the token was refused by Slack")

// Config says how to reach one Slack app.
type Config struct {
	BotToken      string
	AppToken      string // switches Socket Mode on
	SigningSecret string // switches HTTP mode on
	APIURL        string // empty for Slack's own
	// ChannelRate is messages a second in one channel. Zero is Slack's limit; below zero nothing waits.
	ChannelRate float64
	Cluster     pace.Cluster // shares the rate limits with other nodes; may be nil
	Logger      *slog.Logger // nil for slog's default
}

// Adapter connects one workspace to the bot. It is safe for concurrent use.
type Adapter struct {
	config Config
	apiURL *url.URL
	http   *http.Client
	api    *slack.Client
	log    *slog.Logger
	pacer  *pace.Pacer
	// transfers and uploads are http and api with the time that a file needs.
	transfers *http.Client
	uploads   *slack.Client

	identity       atomic.Pointer[slack.AuthTestResponse]
	directChannels sync.Map // user id to the id of their conversation with the bot
	profiles       profileCache
}

var _ interface {
	chat.Platform
	chat.Reviser
	chat.PressAnswerer
	chat.Threader
	chat.RoomMaker
	chat.HomeKeeper
	chat.Directory
	chat.Downloader
} = (*Adapter)(nil)

// New checks the settings and makes an adapter, without calling Slack.
func New(config Config) (*Adapter, error) {
	for _, setting := range []*string{&config.BotToken, &config.AppToken, &config.SigningSecret, &config.APIURL} {
		*setting = strings.TrimSpace(*setting)
	}
	if err := config.checkCredentials(); err != nil {
		return nil, err
	}
	apiURL, err := url.Parse(strings.TrimSuffix(cmp.Or(config.APIURL, slack.APIURL), "/") + "/")
	if err != nil || apiURL.Host == "" || apiURL.Scheme != "http" && apiURL.Scheme != "https" {
		return nil, errors.New("SLACK_API_URL must be an address such as " + slack.APIURL)
	}

	// A redirect would take the token, or a private answer, to a host that was never checked.
	client := &http.Client{Timeout: callTimeout, CheckRedirect: func(*http.Request, []*http.Request) error {
		return http.ErrUseLastResponse
	}}
	transfers := &http.Client{Timeout: transferTimeout, CheckRedirect: client.CheckRedirect}
	rate := cmp.Or(config.ChannelRate, defaultChannelRate)
	return &Adapter{
		config: config,
		apiURL: apiURL,
		http:   client,
		api: slack.New(config.BotToken, slack.OptionAppLevelToken(config.AppToken),
			slack.OptionAPIURL(apiURL.String()), slack.OptionHTTPClient(client)),
		transfers: transfers,
		uploads:   slack.New(config.BotToken, slack.OptionAPIURL(apiURL.String()), slack.OptionHTTPClient(transfers)),
		log:       cmp.Or(config.Logger, slog.Default()),
		pacer: pace.New(pace.Limit{PerSecond: rate * busyChannels, Burst: workspaceBurst},
			func(string) pace.Limit { return pace.Limit{PerSecond: rate, Burst: channelBurst} }).Across(config.Cluster, "slack"),
	}, nil
}

func (c Config) checkCredentials() error {
	switch {
	case !strings.HasPrefix(c.BotToken, "xoxb-"):
		return fmt.Errorf("SLACK_BOT_TOKEN %s: it needs the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page", describeToken(c.BotToken))
	case c.AppToken != "" && !strings.HasPrefix(c.AppToken, "xapp-"):
		return fmt.Errorf("SLACK_APP_TOKEN %s: it needs an app-level token (xapp-…) from the app's Basic Information page", describeToken(c.AppToken))
	case strings.HasPrefix(c.SigningSecret, "xox"), strings.HasPrefix(c.SigningSecret, "xapp-"):
		return fmt.Errorf("SLACK_SIGNING_SECRET %s: it needs the Signing Secret from the app's Basic Information page", describeToken(c.SigningSecret))
	case c.AppToken == "" && c.SigningSecret == "":
		return errors.New("set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP mode")
	}
	return nil
}

func describeToken(token string) string {
	switch prefix, _, _ := strings.Cut(token, "-"); prefix {
	case "":
		return "is not set"
	case "xoxb":
		return "holds a bot token"
	case "xapp":
		return "holds an app-level token"
	case "xoxp":
		return "holds a user token"
	}
	return "holds the wrong kind of value"
}

// Identify checks the bot token, and names the bot and its workspace.
// The error is ErrBadToken if Slack refuses the token; any other is an outage.
func (a *Adapter) Identify(ctx context.Context) (description string, err error) {
	self, err := a.authenticate(ctx)
	if code := errorCode(err); refusesToken(code) {
		return "", fmt.Errorf("%w (%s): copy SLACK_BOT_TOKEN again from the app's OAuth & Permissions page", ErrBadToken, code)
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("@%s in %s", self.User, self.Team), nil
}

// self says who the bot is, asking Slack only the first time.
func (a *Adapter) self(ctx context.Context) (*slack.AuthTestResponse, error) {
	if self := a.identity.Load(); self != nil {
		return self, nil
	}
	return a.authenticate(ctx)
}

func (a *Adapter) authenticate(ctx context.Context) (self *slack.AuthTestResponse, err error) {
	err = a.call(ctx, func(ctx context.Context) (err error) {
		self, err = a.api.AuthTestContext(ctx)
		if err == nil && self.UserID == "" {
			return errEmptyAnswer
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	a.identity.Store(self)
	return self, nil
}

// Name returns "slack".
func (*Adapter) Name() string { return "slack" }

// Spell returns a command as a subcommand of /errand.
func (*Adapter) Spell(command string) string { return "/errand " + command }
