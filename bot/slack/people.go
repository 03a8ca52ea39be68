package slack

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"

	"errand/bot/chat"
)

// profileLifetime bounds how long a change goes unnoticed if its event is lost, or reaches another node.
const profileLifetime = time.Minute

type cachedProfile struct {
	chat.Profile
	read time.Time
}

// profileCache has a slot for each user. Forgetting drops the slot itself,
// so a look-up that began before a change cannot bring back what it read.
type profileCache struct{ slots sync.Map }

func (c *profileCache) slot(user string) *atomic.Pointer[cachedProfile] {
	slot, _ := c.slots.LoadOrStore(user, new(atomic.Pointer[cachedProfile]))
	return slot.(*atomic.Pointer[cachedProfile])
}

func (c *profileCache) forget(user string) { c.slots.Delete(user) }

// Profile says who a user is. Someone whom Slack does not show to the bot has the zero Profile.
func (a *Adapter) Profile(ctx context.Context, id string) (chat.Profile, error) {
	slot := a.profiles.slot(id)
	if cached := slot.Load(); cached != nil && time.Since(cached.read) < profileLifetime {
		return cached.Profile, nil
	}
	self, err := a.self(ctx)
	if err != nil {
		return chat.Profile{}, err
	}
	var user *slack.User
	err = a.call(ctx, func(ctx context.Context) (err error) {
		user, err = a.api.GetUserInfoContext(ctx, id)
		if err == nil && user.ID == "" {
			return errEmptyAnswer
		}
		return err
	})
	if code := errorCode(err); code == "user_not_found" || code == "user_not_visible" {
		return chat.Profile{}, nil
	}
	if err != nil {
		return chat.Profile{}, err
	}
	profile := chat.Profile{
		Name:        cmp.Or(user.Profile.DisplayName, user.RealName, user.Name),
		Timezone:    user.TZ,
		Member:      isFullMember(user, self.TeamID),
		Deactivated: user.Deleted,
	}
	slot.Store(&cachedProfile{profile, time.Now()})
	return profile, nil
}

func isFullMember(user *slack.User, team string) bool {
	inTeam := user.TeamID == team || slices.Contains(user.Enterprise.Teams, team)
	guest := user.IsRestricted || user.IsUltraRestricted || user.IsStranger
	bot := user.IsBot || user.IsAppUser || user.ID == slackbot
	return inTeam && !guest && !bot && !user.Deleted
}

// directChannel returns the id of a user's conversation with the bot, which never changes.
func (a *Adapter) directChannel(ctx context.Context, user string) (id string, err error) {
	if known, ok := a.directChannels.Load(user); ok {
		return known.(string), nil
	}
	err = a.call(ctx, func(ctx context.Context) error {
		channel, _, _, err := a.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{user}})
		if err != nil || channel == nil {
			return cmp.Or(err, errEmptyAnswer)
		}
		id = channel.ID
		a.directChannels.Store(user, id)
		return nil
	})
	return id, err
}
