package telegramtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"
)

const batchSize = 100

// inbox is the bot's queue of updates.
type inbox struct {
	pending    []*update // not yet confirmed
	last       update
	nextUpdate int64
	allowed    []string // the kinds of update that the bot last asked for; empty is all
	polls      int      // only the latest is served
	expired    int      // the polls up to this one have waited their time
	webhook    *webhook
}

type update struct {
	id   int64
	kind string
	body any
	// again keeps a repeated update from being confirmed before it has been served.
	again bool
}

// Push delivers an update of any kind, such as "edited_message", whose content is the given JSON.
func (s *Server) Push(kind, content string) {
	defer s.change()()
	s.push(kind, json.RawMessage(content))
}

// Redeliver sends the last update again, under the same id.
func (s *Server) Redeliver() {
	defer s.change()()
	repeat := s.last
	repeat.again = true
	s.pending = append(s.pending, &repeat)
}

// RestartUpdateIDs acts out a quiet week: a waiting poll ends, and update ids start again lower.
func (s *Server) RestartUpdateIDs() {
	defer s.change()()
	s.nextUpdate, s.expired = 1, s.polls
}

// SetWebhook leaves a webhook behind, which makes polls fail until the bot deletes it.
func (s *Server) SetWebhook() {
	defer s.change()()
	s.webhook = &webhook{url: "https://elsewhere.invalid/"}
}

func (s *Server) push(kind string, body any) {
	if len(s.allowed) > 0 && !slices.Contains(s.allowed, kind) {
		return
	}
	s.last = update{id: s.nextUpdate, kind: kind, body: body}
	s.pending = append(s.pending, new(s.last))
	s.nextUpdate++
}

func (s *Server) getUpdates(r *http.Request) (any, *Fault) {
	poll := s.beginPoll(r)
	timeout := time.After(time.Duration(min(number(r, "timeout"), 50)) * time.Second)
	for {
		batch, changed, refused := s.batch(poll)
		if changed == nil {
			return batch, refused
		}
		select {
		case <-changed:
			continue
		case <-timeout:
		case <-r.Context().Done():
		case <-s.closing:
		}
		return batch, nil
	}
}

// beginPoll confirms the updates before the poll's offset, and returns the poll's number.
func (s *Server) beginPoll(r *http.Request) int {
	defer s.change()()
	_ = json.Unmarshal([]byte(r.FormValue("allowed_updates")), &s.allowed) // if absent, the last list stands
	if offset := number(r, "offset"); offset < 0 {
		s.pending = s.pending[max(len(s.pending)+int(offset), 0):]
	} else {
		s.pending = slices.DeleteFunc(s.pending, func(u *update) bool { return u.id < offset && !u.again })
	}
	s.polls++
	return s.polls
}

// batch returns a poll's answer so far, and a signal to wait for unless that answer is final.
func (s *Server) batch(poll int) (batch []object, changed <-chan struct{}, refused *Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.webhook != nil {
		return nil, nil, refuse(http.StatusConflict, "can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
	}
	if poll != s.polls {
		return nil, nil, refuse(http.StatusConflict, "terminated by other getUpdates request; make sure that only one bot instance is running")
	}
	batch = []object{}
	for _, u := range s.pending[:min(len(s.pending), batchSize)] {
		u.again = false
		batch = append(batch, object{"update_id": u.id, u.kind: u.body})
	}
	if len(batch) > 0 || poll <= s.expired {
		return batch, nil, nil
	}
	return batch, s.changed, nil
}
