// Package chat is the vocabulary that the bot shares with its front ends: what people did,
// the cards that answer them, and what a platform must offer. It holds no rules.
package chat

// Place is somewhere that messages go, in the platform's own ids. Only the adapter interprets them.
type Place struct {
	// Chat is a room's id or, for a direct chat, always the user's id.
	Chat string `json:"chat"`
	// Thread is a Telegram topic or a Slack thread; empty for the chat's main flow.
	Thread string `json:"thread,omitempty"`
}

// EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	Said           EventKind = "said"            // Text was written, or Files were sent
	Commanded      EventKind = "commanded"       // Command was given, with Text after it
	Pressed        EventKind = "pressed"         // the button with Action was pressed
	Unreadable     EventKind = "unreadable"      // a message came with neither text nor files, such as a sticker
	RoomJoined     EventKind = "room-joined"     // the bot was added to Place
	RoomLeft       EventKind = "room-left"       // the bot was removed from Place
	RoomMoved      EventKind = "room-moved"      // Place has the id MovedTo from now on
	ProfileChanged EventKind = "profile-changed" // User's profile or standing may have changed
	HomeOpened     EventKind = "home-opened"     // User is looking at their home tab
)

// Event is one thing that happened on a platform. It is stored as JSON before it is acknowledged.
type Event struct {
	// Key is the same for every delivery of one event, and differs between events.
	Key  string    `json:"key"`
	Kind EventKind `json:"kind"`

	// User is empty when no real person stands behind the event, as with an anonymous admin.
	User     string `json:"user,omitempty"`
	UserName string `json:"userName,omitempty"`

	Place    Place  `json:"place"`
	Shared   bool   `json:"shared,omitempty"` // other people can read Place
	RoomName string `json:"roomName,omitempty"`
	// Overheard marks a message in a room's thread that does not address the bot. The bot takes
	// it only if the thread is a job's. Adapters drop all other talk that is not for the bot.
	Overheard bool `json:"overheard,omitempty"`
	// Unseen marks an event that the room did not see, so its answer is for User alone.
	Unseen bool `json:"unseen,omitempty"`

	// Conversation names the person's conversation that this continues, if it is not that of Place.
	Conversation string `json:"conversation,omitempty"`
	// Forwarded marks text that someone else wrote.
	Forwarded bool `json:"forwarded,omitempty"`

	Command string `json:"command,omitempty"` // lower case, without slash or bot name
	Text    string `json:"text,omitempty"`    // as the person typed it, less any mention of the bot
	Files   []File `json:"files,omitempty"`   // sent with the message, whose Text may then be empty
	Action  string `json:"action,omitempty"`
	// Message is the bot's message that was replied to, or whose button was pressed.
	Message string `json:"message,omitempty"`
	// Ticket is the adapter's handle for answering: a callback id or a response URL. It is a secret.
	Ticket  string `json:"ticket,omitempty"`
	MovedTo string `json:"movedTo,omitempty"`
}
