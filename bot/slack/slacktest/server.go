// Package slacktest is a Slack workspace for tests: the Web API over real HTTP, and events over a
// real WebSocket or as signed requests. It refuses what Slack refuses.
package slacktest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// The made-up credentials and ids of the installed app.
const (
	BotToken      = "xoxb-made-up-bot-token"
	AppToken      = "xapp-made-up-app-token"
	SigningSecret = "made-up-signing-secret"
	BotUser       = "UBOT"
	Team          = "T1"
)

// patience is how long a wait lasts before it fails the test.
const patience = 20 * time.Second

// Server is one workspace with the app installed.
type Server struct {
	APIURL string

	t       testing.TB
	url     string
	began   time.Time
	closing context.Context

	mu       sync.Mutex
	changed  chan struct{} // closed and replaced by unlock
	serial   int
	users    map[string]*account
	channels []*Channel
	messages []Message
	stamps   map[place]bool // every message there has been, and whether it is still there
	homes    map[string]Message
	modals   map[string]Modal
	triggers map[string]*trigger
	tickets  map[string]*ticket
	files    map[string]*storedFile
	fault    func(method string) *Fault
	calls    []string
	rejected []string

	target    string // the app's base URL in HTTP mode
	sockets   []*socket
	acks      map[string][]byte
	lastEvent []byte
}

// User is a person in the workspace, or one from outside who shares a channel with it.
type User struct {
	ID, Name, Timezone string
	Guest, Outsider    bool
}

type account struct {
	User
	deactivated bool
}

// Channel is a channel of the workspace.
type Channel struct {
	ID, Name                       string
	BotIsMember, Private, Archived bool
	Invited                        []string // the users whom the bot invited
}

// place is a message's address. A direct chat is named by its user.
type place struct{ channel, ts string }

// New starts a workspace with no people and no channels, which ends with the test.
func New(t testing.TB) *Server {
	closing, stop := context.WithCancel(context.Background())
	s := &Server{
		t:        t,
		began:    time.Now(),
		closing:  closing,
		changed:  make(chan struct{}),
		users:    map[string]*account{BotUser: {User: User{ID: BotUser, Name: "Errand"}}},
		stamps:   map[place]bool{},
		homes:    map[string]Message{},
		modals:   map[string]Modal{},
		triggers: map[string]*trigger{},
		tickets:  map[string]*ticket{},
		files:    map[string]*storedFile{},
		acks:     map[string][]byte{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("POST /respond/{ticket}", s.serveResponseURL)
	mux.HandleFunc("GET /files/{id}", s.serveFile)
	mux.HandleFunc("POST /upload/{id}", s.takeUpload)
	mux.HandleFunc("GET /socket", s.serveSocket)
	server := httptest.NewUnstartedServer(mux)
	s.url = "http://" + server.Listener.Addr().String()
	s.APIURL = s.url + "/api/"
	server.Start()
	t.Cleanup(func() {
		stop()
		server.Close()
	})
	return s
}

// AddUser adds a person, or replaces their profile without telling the app. Their id starts with U.
func (s *Server) AddUser(user User) {
	s.mu.Lock()
	defer s.unlock()
	s.users[user.ID] = &account{User: user}
}

// AddChannel adds a public channel that everyone is in, or replaces it. Its id starts with C.
func (s *Server) AddChannel(id, name string, botIsMember bool) {
	s.mu.Lock()
	defer s.unlock()
	s.channels = slices.DeleteFunc(s.channels, func(c *Channel) bool { return c.ID == id })
	s.channels = append(s.channels, &Channel{ID: id, Name: name, BotIsMember: botIsMember})
}

// Archive archives a channel without telling the app, which finds out when it next posts there.
// To tell it, Emit a channel_archive event.
func (s *Server) Archive(id string) {
	s.mu.Lock()
	defer s.unlock()
	s.channel(id).Archived = true
}

// Delete removes a message. Replies to it then land in the channel's main flow.
func (s *Server) Delete(message Message) {
	s.mu.Lock()
	defer s.unlock()
	s.stamps[place{message.Channel, message.TS}] = false
	s.messages = slices.DeleteFunc(s.messages, func(m Message) bool { return m.TS == message.TS })
}

// unlock releases the state after a change, and wakes whoever waits for one.
func (s *Server) unlock() {
	close(s.changed)
	s.changed = make(chan struct{})
	s.mu.Unlock()
}

// until waits for done, which is called with the state locked, to return true.
func (s *Server) until(ctx context.Context, done func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		ended := ctx.Err()
		s.mu.Lock()
		ok, changed := done(), s.changed
		s.mu.Unlock()
		if ok {
			return nil
		}
		if ended != nil {
			return ended
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%06d", prefix, s.serial)
}

func (s *Server) newStamp() string { return s.newID(fmt.Sprint(s.began.Unix(), ".")) }

func (s *Server) channel(id string) *Channel {
	for _, channel := range s.channels {
		if channel.ID == id {
			return channel
		}
	}
	return nil
}

// wireID gives Slack's id for a chat: user U1's direct chat with the bot is DU1.
func wireID(chat string) string {
	if strings.HasPrefix(chat, "U") {
		return "D" + chat
	}
	return chat
}

// chatID undoes wireID.
func chatID(id string) string {
	if strings.HasPrefix(id, "DU") {
		return id[1:]
	}
	return id
}
