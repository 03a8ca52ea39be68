package scheduler

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"errand/storage"
)

// mostRooms bounds the rooms that an admin is offered.
const mostRooms = 50

// Named is an address or a conversation, with what a person would call it.
type Named struct{ ID, Name string }

// Places lists the conversations under which the caller may file a job, and where they may have it
// report: their own direct chats, the rooms they have spoken in and, for an admin, every known room.
// Where a room can read the answer, that room is the only place.
func (s *Service) Places(ctx context.Context, caller Caller) (conversations, destinations []Named, err error) {
	tx := s.Store.Read(ctx)
	if caller.InRoom() {
		return []Named{{caller.Place.Conversation, "this conversation"}}, []Named{{caller.Place.Chat, "this room"}}, nil
	}
	chats, err := tx.Accounts(caller.Person.ID)
	if err != nil {
		return nil, nil, err
	}
	ids, err := tx.Conversations(caller.Person.ID, MostConversations)
	if err != nil {
		return nil, nil, err
	}
	for _, id := range ids {
		name, err := ConversationName(tx, id)
		if err != nil {
			return nil, nil, err
		}
		conversations = append(conversations, Named{id, name})
		if _, ofJob := JobOfConversation(id); !ofJob {
			chat, _ := SplitConversation(id)
			chats = append(chats, chat)
		}
	}
	var rooms []storage.Room
	if caller.Admin() {
		if rooms, err = tx.Rooms(mostRooms); err != nil {
			return nil, nil, err
		}
	}
	for _, room := range rooms {
		chats = append(chats, room.ID)
	}
	slices.Sort(chats)
	for _, chat := range slices.Compact(chats) {
		name, err := ConversationName(tx, chat)
		if err != nil {
			return nil, nil, err
		}
		destinations = append(destinations, Named{chat, name})
	}
	return conversations, destinations, nil
}

// ConversationName says what one of a person's own conversations is.
func ConversationName(tx *storage.Tx, conversation string) (string, error) {
	if jobID, ok := JobOfConversation(conversation); ok {
		job, err := tx.Job(jobID)
		return job.Name, err
	}
	chat, thread := SplitConversation(conversation)
	name := "Direct chat on " + PlatformName(chat)
	if !IsDirect(chat) {
		room, err := tx.Room(chat)
		if err != nil {
			return "", err
		}
		name = cmp.Or(room.Name, chat)
	}
	if thread != "" {
		name += ", thread " + thread
	}
	return name, nil
}

// PlatformName is the platform of an address, as it is written in a sentence.
func PlatformName(address string) string {
	platform := platformOf(address)
	if platform == WebPlatform || platform == "" {
		return "the web page"
	}
	return strings.ToUpper(platform[:1]) + platform[1:]
}

// Choices is what a person's jobs can be given beyond a prompt.
type Choices struct {
	Connections []storage.Connection
	Assistants  []storage.Assistant // less the default one
	Bridges     []storage.Bridge
	HasFiles    bool
}

// ChoicesFor lists what the caller's jobs may use. Where a room can read the answer, it leaves out what is private.
func (s *Service) ChoicesFor(ctx context.Context, caller Caller) (choices Choices, err error) {
	tx, private := s.Store.Read(ctx), !caller.InRoom()
	if some, err := tx.HasMeans(caller.Person.ID); err != nil || !some { // one query for most turns, in place of four
		return choices, err
	}
	if choices.Connections, err = tx.ConnectionsFor(caller.Person); err != nil {
		return choices, err
	}
	if choices.Assistants, err = tx.AssistantsFor(caller.Person.ID); err != nil {
		return choices, err
	}
	choices.Assistants = slices.DeleteFunc(choices.Assistants, func(a storage.Assistant) bool {
		return a.Name == DefaultAssistant || !a.UsableBy(caller.Person.ID) || !private && a.State != storage.Published
	})
	if !private {
		return choices, nil
	}
	if choices.Bridges, err = tx.Bridges(); err != nil {
		return choices, err
	}
	choices.Bridges = slices.DeleteFunc(choices.Bridges, func(b storage.Bridge) bool { return !b.UsableBy(caller.Person) })
	files, err := tx.FileUsage(caller.Person.ID)
	choices.HasFiles = files.Files > 0
	return choices, err
}
