package web

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"errand/bot/chat"
	"errand/scheduler"
	"errand/storage"
)

const (
	longestMessage = 32 << 10 // bytes, as the bot takes
	longestThread  = 40
	longestAction  = 200
)

var errTooFast = &scheduler.Refusal{Reason: "That is too many messages in a minute. Wait a little, then send this one again."}

// conversation is one that the viewer may read.
type conversation struct {
	ID, Title string
	Job       *scheduler.Summary // if it is a job's
	// Shared marks a room's. It cannot be continued here, or the room would later hear of a private answer.
	Shared bool
}

// Path is the conversation's page.
func (c conversation) Path() string { return conversationPath(c.ID) }

func (r *Request) conversation() (c conversation, err error) {
	c.ID = strings.ToValidUTF8(strings.ReplaceAll(r.PathValue("id"), "\x00", ""), "")
	if jobID, ok := scheduler.JobOfConversation(c.ID); ok {
		job, err := r.jobWithID(jobID, scheduler.Read)
		c.Title, c.Job = job.Name, new(scheduler.Glance(job, r.Caller.Person))
		return c, err
	}
	accounts, err := r.Tx.Accounts(r.Caller.Person.ID)
	if err != nil {
		return c, err
	}
	place, thread := scheduler.SplitConversation(c.ID)
	if c.Shared = !slices.Contains(accounts, place); c.Shared {
		spoken, err := r.Tx.TurnsBefore(r.Caller.Person.ID, c.ID, 0, 1)
		if err != nil {
			return c, err
		} else if len(spoken) == 0 {
			return c, storage.ErrNotFound
		}
	} else if len(thread) > longestThread {
		return c, storage.ErrNotFound
	}
	c.Title, err = r.conversationTitle(c.ID)
	return c, err
}

// writable is conversation for adding to one.
func (r *Request) writable() (conversation, error) {
	c, err := r.conversation()
	if err == nil && c.Shared {
		err = forbidden("That conversation is in a shared place, and can only be continued there.")
	}
	return c, err
}

type chatPage struct {
	conversation
	transcript
	Draft, Error string
}

func showConversation(r *Request) error {
	c, err := r.conversation()
	if err != nil {
		return err
	}
	lines, err := r.transcript(c)
	if err != nil {
		return err
	}
	return r.Render("conversation", chatPage{conversation: c, transcript: lines})
}

func say(r *Request) error {
	c, err := r.writable()
	if err != nil {
		return err
	}
	var sent upload
	if r.hasUpload() {
		if sent, err = r.receiveFiles(r.Bot.Reach.Files); err != nil {
			return err
		}
	}
	text := strings.TrimSpace(r.PostFormValue("text"))
	event := eventFor(text)
	for _, file := range sent.kept {
		event.Files = append(event.Files, chat.File{ID: file.Path, Name: file.Name(), Kept: true})
		r.PostForm.Add("kept", file.Path) // other files make it another submission
	}
	switch {
	case len(sent.refused) > 0:
		return r.handBack(c, text, sent.summary()+" Your message was not sent.")
	case text == "" && len(sent.kept) == 0:
		return r.Redirect(c.Path(), "")
	case len(text) > longestMessage:
		return r.handBack(c, text, "That message is too long. The limit is 32 KB.")
	case event.Command == "settings" || isLinking(event) && event.Text == "":
		// The bot would answer with a secret, which is erased before this page could show it.
		return r.Redirect("/me", "")
	}
	if err = r.accept(c.ID, event); errors.Is(err, errTooFast) {
		return r.handBack(c, text, errTooFast.Reason)
	}
	return err
}

// handBack returns a message that was not taken to the field that it was typed in.
func (r *Request) handBack(c conversation, text, reason string) error {
	lines, err := r.transcript(c)
	if err != nil {
		return err
	}
	return r.RenderRefused("conversation", chatPage{c, lines, text, reason})
}

func isLinking(event chat.Event) bool { return event.Command == "link" || event.Command == "claim" }

// eventFor reads a message as a command if its first word is a slash and letters.
func eventFor(text string) chat.Event {
	word := text[:strings.IndexFunc(text+" ", unicode.IsSpace)]
	if name, slashed := strings.CutPrefix(strings.ToLower(word), "/"); slashed && name != "" && strings.TrimFunc(name, unicode.IsLetter) == "" {
		return chat.Event{Kind: chat.Commanded, Command: name, Text: strings.TrimSpace(text[len(word):])}
	}
	return chat.Event{Kind: chat.Said, Text: text}
}

func pressInConversation(r *Request) error {
	c, err := r.writable()
	if err != nil {
		return err
	}
	return r.press(c.ID)
}

// press hands a card's button to the bot, which checks it like any other platform's.
func (r *Request) press(conversationID string) error {
	action := r.PostFormValue("action")
	if len(action) > longestAction {
		return errMalformed
	}
	return r.accept(conversationID, chat.Event{Kind: chat.Pressed, Action: action})
}

func (r *Request) accept(conversationID string, event chat.Event) error {
	_, user := scheduler.SplitAddress(r.Caller.Account)
	event.Key, event.User, event.Place.Chat, event.Conversation = r.submission(), user, user, conversationID
	if err := r.Bot.Host(r.Server).Accept(r.Context(), event); err != nil {
		return err
	}
	if taken, err := r.Tx.HasTurn(scheduler.WebPlatform + " " + event.Key); err != nil {
		return err
	} else if !taken {
		return errTooFast
	}
	return r.Redirect(conversationPath(conversationID), "")
}
