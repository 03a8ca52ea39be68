// Package bridge lets someone's own machine lend checks and MCP servers to Errand.
//
// The Client on that machine asks the Hub for work over HTTP, so it needs no open port. Work is
// named, never spelled out: the client runs only what its own configuration lists under that name.
package bridge

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"
)

// Pattern is where a Hub is served.
const Pattern = "/bridge/"

const (
	enrolPath  = Pattern + "enrol"
	pollPath   = Pattern + "poll"
	answerPath = Pattern + "answer"

	// challenge tells the hub's refusal of a secret from that of a proxy in front of it.
	challenge = `Bearer realm="errand-bridge"`

	// pollTime is how long a poll with no news is held open, which is less than proxies allow.
	pollTime   = 25 * time.Second
	checkTime  = time.Minute
	maxMessage = 16 << 20
	maxOffered = 100
)

// enrolment is what a token is traded for.
type enrolment struct {
	Credential string `json:"credential"`
}

// poll says what a bridge offers and which calls it has in hand.
type poll struct {
	Checks  []string `json:"checks"`
	Servers []string `json:"servers"`
	Running []int64  `json:"running"`
	// Greeting asks for an answer at once, so that the bridge knows that it is connected.
	Greeting bool `json:"greeting"`
}

// orders answer a poll.
type orders struct {
	Name  string  `json:"name"`
	Start []call  `json:"start"`
	Stop  []int64 `json:"stop"` // nobody waits for these any more
}

// call names a check, or a server and a message for it.
type call struct {
	ID      int64           `json:"id"`
	Check   string          `json:"check,omitempty"`
	Server  string          `json:"server,omitempty"`
	Message json.RawMessage `json:"message,omitempty"`
}

type answer struct {
	ID      int64           `json:"id"`
	Output  string          `json:"output,omitempty"`
	Message json.RawMessage `json:"message,omitempty"`
	Error   string          `json:"error,omitempty"`
}

var offeredName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)

func (p poll) vet() error {
	names := slices.Concat(p.Checks, p.Servers)
	if len(names) > maxOffered {
		return fmt.Errorf("a bridge can offer at most %d checks and servers", maxOffered)
	}
	for _, name := range names {
		if !offeredName.MatchString(name) {
			return fmt.Errorf("%.80q cannot name a check or server: use up to 64 letters, digits, dots, hyphens and underscores", name)
		}
	}
	return nil
}
