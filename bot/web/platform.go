package web

import (
	"context"

	"errand/bot/chat"
	"errand/scheduler"
)

// Name implements chat.Platform.
func (*Server) Name() string { return scheduler.WebPlatform }

// Listen implements chat.Platform. Events come in through the pages, so there is nothing to do.
func (*Server) Listen(ctx context.Context, _ chat.Host) error {
	<-ctx.Done()
	return nil
}

// Draw implements chat.Platform. The row in the outbox is the message, so sending it always succeeds.
func (*Server) Draw(chat.Card) []chat.Part {
	return []chat.Part{func(context.Context, chat.Destination) (chat.Sent, error) { return chat.Sent{}, nil }}
}

// Spell implements chat.Platform.
func (*Server) Spell(command string) string { return "/" + command }

// Room implements chat.Platform.
func (*Server) Room(context.Context, string) (chat.Room, error) {
	return chat.Room{}, &chat.Failure{Kind: chat.Gone, Reason: "name the platform too, as in slack:C012AB3CD or telegram:-100123"}
}
