package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"errand/bot/chat"
)

const (
	// ackWindow leaves half a second of Slack's three for the network.
	ackWindow = 2500 * time.Millisecond
	// lookupWindow is the part of it that a look-up may take, if the event can do without.
	lookupWindow = time.Second
)

// errMalformed marks a payload that no retry would make readable.
var errMalformed = errors.New("the payload cannot be read")

// inbound is the translation that both transports share.
type inbound struct {
	*Adapter
	host chat.Host
}

// receiver deals with one JSON payload. After a nil error it is acknowledged, with reply if there is one.
type receiver func(ctx context.Context, payload []byte) (reply any, err error)

func acknowledgeBy(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, ackWindow)
}

func decode(payload []byte, into any) error {
	if err := json.Unmarshal(payload, into); err != nil {
		return fmt.Errorf("%w: %w", errMalformed, err)
	}
	return nil
}

func (a *Adapter) logUntaken(err error) {
	a.log.Warn("a delivery from Slack was not taken", "error", a.describe(err))
}

// locate sets where a command or a press happened. Slack names the bot's own direct chat just as it
// names one between two people; when it cannot be told which, the place counts as shared.
func (a *Adapter) locate(ctx context.Context, event *chat.Event, channel, name string) {
	event.Place.Chat, event.Shared = channel, true
	if !isDirectChannel(channel) {
		if name != "privategroup" { // Slack's stand-in for a private channel's name
			event.RoomName = name
		}
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lookupWindow)
	defer cancel()
	if own, err := a.directChannel(ctx, event.User); err == nil && own == channel {
		event.Place.Chat, event.Shared = event.User, false
	}
}

func isDirectChannel(id string) bool { return strings.HasPrefix(id, "D") }

// isUser knows that some ids of users in an Enterprise organisation begin with W.
func isUser(id string) bool { return strings.HasPrefix(id, "U") || strings.HasPrefix(id, "W") }
