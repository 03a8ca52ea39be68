package slack

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"errand/bot/chat"
	"errand/bot/slack/slacktest"
)

func TestNewNamesTheWrongSetting(t *testing.T) {
	for want, config := range map[string]Config{
		"SLACK_BOT_TOKEN is not set":                    {AppToken: "xapp-hidden"},
		"SLACK_BOT_TOKEN holds an app-level token":      {BotToken: "xapp-hidden", AppToken: "xoxb-hidden"},
		"SLACK_BOT_TOKEN holds a user token":            {BotToken: "xoxp-hidden", AppToken: "xapp-hidden"},
		"SLACK_APP_TOKEN holds a bot token":             {BotToken: "xoxb-hidden", AppToken: "xoxb-hidden"},
		"SLACK_APP_TOKEN holds the wrong kind":          {BotToken: "xoxb-hidden", AppToken: "hidden"},
		"SLACK_SIGNING_SECRET holds an app-level token": {BotToken: "xoxb-hidden", SigningSecret: "xapp-hidden"},
		"SLACK_APP_TOKEN for Socket Mode":               {BotToken: "xoxb-hidden"},
		"SLACK_API_URL":                                 {BotToken: "xoxb-hidden", AppToken: "xapp-hidden", APIURL: "hidden/api"},
	} {
		_, err := New(config)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hidden")
	}
}

func TestIdentify(t *testing.T) {
	f := newFixture(t, func(c *Config) { c.BotToken, c.APIURL = " "+c.BotToken+"\n", strings.TrimSuffix(c.APIURL, "/") })
	assert.Empty(t, f.slack.Calls())
	description, err := f.adapter.Identify(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "@errand in Test Workspace", description)

	for _, outage := range []slacktest.Fault{{Status: 503}, {Status: 200}} {
		f.fail("auth.test", outage)
		_, err = f.adapter.Identify(t.Context())
		require.Error(t, err)
		assert.NotErrorIs(t, err, ErrBadToken)
	}

	_, err = newFixture(t, func(c *Config) { c.BotToken = "xoxb-hidden" }).adapter.Identify(t.Context())
	require.ErrorIs(t, err, ErrBadToken)
	assert.NotContains(t, err.Error(), "hidden")
}

func (f fixture) profile(user string) chat.Profile {
	f.Helper()
	profile, err := f.adapter.Profile(f.Context(), user)
	require.NoError(f, err)
	return profile
}

func TestOnlyFullMembersAreMembers(t *testing.T) {
	f := newFixture(t)
	f.slack.AddUser(slacktest.User{ID: "UGUEST", Name: "Guest", Guest: true})
	f.slack.AddUser(slacktest.User{ID: "UOUT", Name: "Outsider", Outsider: true})

	f.fail("users.info", slacktest.Fault{Status: 503})
	_, err := f.adapter.Profile(t.Context(), "U1")
	requireFailure(t, err, chat.Unavailable)

	assert.Equal(t, chat.Profile{Name: "First", Timezone: "Asia/Tokyo", Member: true}, f.profile("U1"))
	assert.Equal(t, chat.Profile{Name: "Guest"}, f.profile("UGUEST"))
	assert.Equal(t, chat.Profile{Name: "Outsider"}, f.profile("UOUT"))
	assert.Equal(t, chat.Profile{Name: "Errand"}, f.profile(slacktest.BotUser))
	assert.Zero(t, f.profile("UNKNOWN"))
}

func TestProfileIsCachedUntilItChanges(t *testing.T) {
	overBoth(t, func(t *testing.T, f fixture) {
		before := f.profile("U1")
		f.slack.AddUser(slacktest.User{ID: "U1", Name: "Renamed"})
		assert.Equal(t, before, f.profile("U1"))

		f.slack.Deactivate("U1")
		assert.Equal(t, chat.ProfileChanged, f.event().Kind)
		assert.Equal(t, chat.Profile{Name: "Renamed", Deactivated: true}, f.profile("U1"))
	})
}

func TestRoom(t *testing.T) {
	f := newFixture(t)
	for i := 3; i <= 7; i++ {
		f.slack.AddChannel(fmt.Sprint("C", i), fmt.Sprint("team-", i), true)
	}
	f.slack.Archive("C3")
	for _, given := range []string{"C7", "#team-7", " #Team-7", "team-7"} {
		room, err := f.adapter.Room(t.Context(), given)
		require.NoError(t, err)
		assert.Equal(t, chat.Room{ID: "C7", Name: "team-7"}, room)
	}
	for given, reason := range map[string]string{
		"C2": "not in #board; type /invite @errand", "#board": "/invite @errand", "C99": "/invite @errand", "U2": "/invite @errand",
		"C3": "#team-3 is archived", "#team-3": "#team-3 is archived",
	} {
		_, err := f.adapter.Room(t.Context(), given)
		assert.Contains(t, requireFailure(t, err, chat.Gone).Reason, reason)
	}
}

func TestMakeRoom(t *testing.T) {
	f := newFixture(t)
	for _, c := range []struct{ job, name string }{
		{"Morning review: R&D!", `^errand-morning-review-r-d$`},
		{"morning review (r/d)", `^errand-morning-review-r-d-\w{5}$`},
		{"Přehled 週報", `^errand-přehled-週報$`},
		{"🎉", `^errand$`},
		{strings.Repeat("a", 80), `^errand-a+$`},
		{strings.Repeat("a", 80), `^errand-a+-\w{5}$`},
		{"Ⅻ ½", `^errand-\w{5}$`},
	} {
		room, err := f.adapter.MakeRoom(t.Context(), c.job, "U1")
		require.NoError(t, err)
		assert.Regexp(t, c.name, room.Name)
		assert.Contains(t, f.slack.Channels(), slacktest.Channel{ID: room.ID, Name: room.Name, BotIsMember: true, Private: true, Invited: []string{"U1"}})
		assert.Equal(t, room.ID, f.send(chat.Text("first report"), to(room.ID)).Channel)
	}

	_, err := f.adapter.MakeRoom(t.Context(), "Unused", "UNKNOWN")
	requireFailure(t, err, chat.Gone)
	channels := f.slack.Channels()
	assert.True(t, channels[len(channels)-1].Archived)
}

func TestHomeSaysWhatItLeftOut(t *testing.T) {
	f := newFixture(t)
	show := func(card chat.Card, count int) slacktest.Message {
		require.NoError(t, f.adapter.ShowHome(t.Context(), "U1", slices.Repeat([]chat.Card{card}, count)))
		return f.slack.Home("U1")
	}
	job := withButtons(chat.Button{Label: "Pause", Action: "pause"})
	assert.Empty(t, show(job, 0).Text)
	assert.NotContains(t, show(job, 33).Text, "did not fit")

	crowded := show(job, 50)
	assert.Len(t, crowded.Buttons, 33)
	assert.Contains(t, crowded.Text, "17 more did not fit")
	assert.Contains(t, show(chat.Text(strings.Repeat("語", 2900)), 40).Text, "more did not fit")
}

func TestManifestGrantsWhatTheAdapterUses(t *testing.T) {
	var manifest struct {
		Features struct {
			Home struct {
				Home     bool `yaml:"home_tab_enabled"`
				Messages bool `yaml:"messages_tab_enabled"`
				ReadOnly bool `yaml:"messages_tab_read_only_enabled"`
			} `yaml:"app_home"`
			Commands []struct {
				Command string
				Escape  bool `yaml:"should_escape"`
			} `yaml:"slash_commands"`
		}
		OAuth struct {
			Scopes struct{ Bot []string }
		} `yaml:"oauth_config"`
		Settings struct {
			Socket        bool `yaml:"socket_mode_enabled"`
			Interactivity struct {
				Enabled bool `yaml:"is_enabled"`
			}
			Subscriptions struct {
				Events []string `yaml:"bot_events"`
			} `yaml:"event_subscriptions"`
		}
	}
	file, err := os.ReadFile("../../configs/slack-manifest.yaml")
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(file, &manifest))

	f := newFixture(t)
	features, settings := manifest.Features, manifest.Settings
	require.Len(t, features.Commands, 1)
	assert.Equal(t, f.adapter.Spell("jobs"), features.Commands[0].Command+" jobs")
	assert.True(t, features.Commands[0].Escape)
	assert.True(t, features.Home.Home && features.Home.Messages && !features.Home.ReadOnly)
	assert.True(t, settings.Socket && settings.Interactivity.Enabled)

	// Each of the adapter's abilities is used once, to see which methods it calls.
	f.profile("U1")
	require.NoError(t, f.adapter.Revise(t.Context(), chat.Place{Chat: "U1"}, f.send(chat.Text("old"), to("U1")).TS, chat.Text("new")))
	f.send(chat.Text("private"), chat.Destination{Chat: "C1", OnlyFor: "U1"})
	require.NoError(t, f.adapter.ShowHome(t.Context(), "U1", nil))
	_, _ = f.adapter.Room(t.Context(), "C1")
	_, _ = f.adapter.Room(t.Context(), "#general")
	_, _ = f.adapter.MakeRoom(t.Context(), "Unused", "UNKNOWN")
	_, _ = f.adapter.Download(t.Context(), chat.File{ID: "F1"})
	f.send(chat.Card{Attachments: []chat.Attachment{{Name: "a.txt", Data: []byte("a")}}}, to("C1"))

	scopesOf := map[string]string{
		"files.info": "files:read", "files.getUploadURLExternal": "files:write", "files.completeUploadExternal": "files:write",
		"auth.test": "", "views.publish": "", "users.info": "users:read", "conversations.open": "im:write",
		"chat.postMessage": "chat:write", "chat.postEphemeral": "chat:write", "chat.update": "chat:write",
		"conversations.info": "channels:read groups:read mpim:read", "users.conversations": "channels:read groups:read",
		"conversations.create": "groups:write", "conversations.invite": "groups:write", "conversations.archive": "groups:write",
	}
	needed := []string{"commands"}
	for _, method := range f.slack.Calls() {
		require.Contains(t, scopesOf, method)
		needed = append(needed, strings.Fields(scopesOf[method])...)
	}
	var events []string
	for _, s := range subscriptions() {
		events, needed = append(events, s.name), append(needed, strings.Fields(s.scope)...)
	}
	slices.Sort(needed)
	assert.ElementsMatch(t, slices.Compact(needed), manifest.OAuth.Scopes.Bot)
	assert.ElementsMatch(t, events, settings.Subscriptions.Events)
}
